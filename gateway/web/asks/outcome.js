// How an ask ended, with its receipt.

import { legible } from "../app/exact.js";
import { Code } from "../ui/code.js";
import { useLoad } from "../ui/hooks.js";
import { classes, html } from "../ui/html.js";
import { Icon } from "../ui/icon.js";
import { Timestamp } from "../ui/time.js";
import { own } from "./answer-draft.js";
import { Arguments } from "./arguments.js";
import { optionsOf } from "./confirm.js";
import { Pairs } from "./content.js";
import { verify } from "./receipt.js";

/** @typedef {import("./types.js").Api} Api */
/** @typedef {import("./types.js").AskMessage} AskMessage */
/** @typedef {import("./types.js").Resolution} Resolution */

/** By decision, or else by status: the words, their tone, and an icon. @type {Record<string, [string, string, string]>} */
export const VERDICTS = {
  approve: ["Approved", "good", "check"],
  edit: ["Approved with changes", "good", "pencil"],
  reject: ["Denied", "bad", "x"],
  respond: ["Answered", "accent", "message-square"],
  ignore: ["Dismissed", "", "ban"],
  answered: ["Answered by somebody else", "", "users"],
  expired: ["Ran out of time", "", "clock"],
  cancelled: ["Withdrawn", "", "ban"],
  pending: ["Waiting", "warn", "clock"],
  sent: ["Notice", "", "bell"],
};

/** @param {{message: AskMessage}} props */
export function Verdict({ message: { kind, resolution, status } }) {
  const [words, tone, icon] =
    kind === "steer"
      ? ["Instruction", "", "send"]
      : (VERDICTS[resolution?.decision ?? status] ?? ["Settled", "", "info"]);
  return html`<strong class=${classes("tag", tone)}><${Icon} name=${icon} /> ${words}</strong>`;
}

/** @param {{api: Api, message: AskMessage}} props */
export function Outcome({ api, message }) {
  const { resolution, cancel_reason, settled_at } = message;
  const hasGranted = resolution?.via !== "grant" && resolution?.grant?.scope === "session";
  return html`
    <p class="row verdict" role="status" tabindex="-1">
      <${Verdict} message=${message} />
      ${resolution && meansOf(resolution)} ${hasGranted && html`<a href="/settings">with a grant for repeats</a>`}
      ${cancel_reason && html`<bdi>${legible(cancel_reason)}</bdi>`}
      ${settled_at && html`<${Timestamp} time=${settled_at} />`}
    </p>
    ${
      resolution &&
      html`<${GivenAnswer} message=${message} resolution=${resolution} /><${Receipt} api=${api} message=${message} resolution=${resolution} />`
    }
  `;
}

/** @param {Resolution} resolution */
function meansOf({ via, assurance }) {
  if (via === "grant") return "by your earlier approval";
  if (via === "mcp") return "in your MCP client";
  if (via === "api") return "by an API key, on your behalf";
  return assurance === "biometric" && "with your passkey";
}

/** @param {{message: AskMessage, resolution: Resolution}} props */
function GivenAnswer({ message: { ask, action }, resolution }) {
  const { option, options, text, values, comment, edited_args, correct } = resolution;
  /** @param {string[]} ids */
  const labels = (ids) => ids.map((id) => (ask && optionsOf(ask).find((it) => it.id === id))?.label ?? id).join(", ");
  const picked = labels(options ?? (option ? [option] : []));
  // "Approved" says all that there is to say of a plain Approve.
  const isPlain =
    ask?.type === "confirm" && ["approve Approve", "reject Deny"].includes(`${resolution.decision} ${picked}`);
  const pairs = [
    { label: "Picked", value: !isPlain && picked },
    { label: "Answer", value: text },
    ...Object.entries(values ?? {}).map(([name, value]) => {
      const field = own(ask?.schema?.properties, name);
      return { label: field?.title ?? name, value: valueOf(value, field) };
    }),
    { label: "Comment", value: comment },
    {
      label: "Quiz",
      value: ask?.quiz?.correct && (correct ? "Right" : `The right answer is ${labels(ask.quiz.correct)}`),
    },
  ].filter(({ value }) => value);
  return html`
    ${pairs.length > 0 && html`<${Pairs} pairs=${pairs} />`}
    ${
      edited_args &&
      html`
        <figure class="action">
          <figcaption><strong>Approved arguments</strong></figcaption>
          <${Arguments} args=${edited_args} before=${action?.args ?? {}} schema=${action?.args_schema} />
        </figure>
      `
    }
  `;
}

/** In the words that the form showed. @param {unknown} value @param {import("./types.js").Schema["FormField"]} [field] */
function valueOf(value, field) {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  const choices = field?.enum ?? field?.items?.enum ?? [];
  const names = [value].flat().map((it) => field?.enumNames?.[choices.indexOf(String(it))] ?? String(it));
  return names.join(", ");
}

/** @param {{api: Api, message: AskMessage, resolution: Resolution}} props */
function Receipt({ api, message, resolution }) {
  /** @param {AbortSignal} signal @returns {Promise<{claims?: any, fault?: string}>} */
  async function check(signal) {
    if (!isSecureContext) return { fault: "browsers check signatures only over HTTPS" };
    const keys = await api.get("/.well-known/jwks.json", { signal });
    return verify(message, resolution, keys).then(
      (claims) => ({ claims }),
      (error) => ({ fault: error.name === "Error" ? error.message : "it cannot be read" }),
    );
  }
  const { data: { claims, fault } = {}, error } = useLoad(check, [message]);
  const unchecked = error ? "Receipt not checked yet: the server's keys cannot be fetched" : "Checking the receipt…";
  const facts = claims && [
    { label: "Decision", value: claims.decision },
    { label: "Signed", value: new Date(claims.iat * 1000).toLocaleString() },
    { label: "By", value: claims.responded_by },
    { label: "Request", value: claims.req_digest },
  ];
  return html`
    <details class=${classes("receipt", claims && "good", fault && "bad")}>
      <summary>
        <${Icon} name=${claims ? "shield-check" : fault ? "triangle-exclamation-point" : "clock"} />
        ${claims ? "Receipt verified" : fault ? `Receipt not verified: ${fault}` : unchecked}
      </summary>
      ${facts && html`<${Pairs} pairs=${facts} />`}
      <${Code} text=${resolution.receipt} label="Anybody can check it with liaison verify" />
    </details>
  `;
}
