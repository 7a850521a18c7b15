// How an ask ended, with its receipt.

import { fill, h, wordsOf } from "../app/dom.js";
import { timestamp } from "../app/time.js";
import { code, pairs } from "./content.js";
import { optionsOf } from "./controls.js";
import { verify } from "./receipt.js";

/** @typedef {import("./types.js").AskMessage} AskMessage */
/** @typedef {import("./types.js").Resolution} Resolution */

/** @type {Record<string, string>} */
const DECISIONS = {
  approve: "Approved",
  edit: "Approved with changes",
  reject: "Denied",
  respond: "Answered",
  ignore: "Dismissed",
};
/** @type {Record<string, string>} */
const STATUSES = { answered: "Answered by somebody else", expired: "Ran out of time", cancelled: "Withdrawn" };

/** @param {import("../liaison.js").Client} client @param {AskMessage} message */
export function outcome(client, message) {
  const { resolution, status, cancel_reason, settled_at } = message;
  const tone = { approve: "good", edit: "good", reject: "bad" }[resolution?.decision ?? ""] ?? "";
  const verdict = h(
    "strong",
    { class: `tag ${tone}` },
    resolution ? (DECISIONS[resolution.decision] ?? "Settled") : (STATUSES[status] ?? status),
  );
  const how =
    resolution?.via === "grant"
      ? "by your earlier approval"
      : resolution?.via === "mcp"
        ? "in your MCP client"
        : resolution?.assurance === "biometric" && "with your passkey";
  const granted = resolution?.via !== "grant" && resolution?.grant?.scope === "session";
  return [
    h(
      "p",
      { class: "row verdict", role: "status", tabindex: -1 },
      verdict,
      how,
      granted && h("a", { href: "/settings" }, "with a grant for repeats"),
      cancel_reason,
      settled_at && timestamp(settled_at),
    ),
    resolution && [answer(message, resolution), receipt(client, message, resolution)],
  ];
}

/** @param {AskMessage} message @param {Resolution} resolution */
function answer({ ask }, { option, options, text, values, comment, edited_args, correct }) {
  /** @param {string[]} ids */
  const labels = (ids) => ids.map((id) => (ask && optionsOf(ask).find((it) => it.id === id))?.label ?? id).join(", ");
  const rows = [
    ["Picked", ask?.type !== "confirm" && labels(options ?? (option ? [option] : []))],
    ["Answer", text],
    ...Object.entries(values ?? {}).map(([name, value]) => [
      ask?.schema?.properties[name]?.title ?? name,
      String(value),
    ]),
    ["Comment", comment],
    ["Quiz", ask?.quiz?.correct && (correct ? "Right" : `The right answer is ${labels(ask.quiz.correct)}`)],
  ].filter(([, value]) => value);
  return [
    rows.length > 0 && pairs(rows.map(([label, value]) => ({ label, value }))),
    edited_args &&
      h(
        "figure",
        { class: "action" },
        h("figcaption", {}, "Approved arguments"),
        code(JSON.stringify(edited_args, null, 2)),
      ),
  ];
}

/** @param {import("../liaison.js").Client} client @param {AskMessage} message @param {Resolution} resolution */
function receipt(client, message, resolution) {
  const summary = h("summary", {}, "Checking the receipt…");
  const details = h("details", { class: "receipt stack" }, summary);
  const check = async () => {
    if (!isSecureContext) throw new Error("browsers check signatures only over HTTPS");
    return verify(message, resolution, await client.call("GET", "/.well-known/jwks.json"));
  };
  const signed = h(
    "figure",
    {},
    h("figcaption", {}, "Anybody can check it with ", h("code", {}, "liaison verify")),
    code(resolution.receipt),
  );
  check().then(
    (claims) => {
      const facts = {
        Decision: claims.decision,
        Signed: new Date(claims.iat * 1000).toLocaleString(),
        By: claims.responded_by,
        Request: claims.req_digest,
      };
      details.classList.add("good");
      details.append(pairs(Object.entries(facts).map(([label, value]) => ({ label, value }))), signed);
      fill(summary, "✓ Receipt verified");
    },
    (error) => {
      details.classList.add("bad");
      details.append(signed);
      fill(summary, `Receipt not verified: ${wordsOf(error)}`);
    },
  );
  return details;
}
