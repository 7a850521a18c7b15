// One notice or ask: the same card in the inbox, in a chat, and behind an answer link.

import { fill, h, wordsOf } from "../app/dom.js";
import { legible } from "../app/exact.js";
import { asksChanged } from "../app/navigation.js";
import { countdown, timestamp } from "../app/time.js";
import { ApiError, randomId } from "../liaison.js";
import { assertOver } from "../settings/passkeys.js";
import { content } from "./content.js";
import { controls } from "./controls.js";
import { outcome } from "./outcome.js";
import { digestOf } from "./receipt.js";
import { steady } from "./steady.js";

/** @typedef {import("./types.js").AskMessage} AskMessage */

/**
 * @param {import("../liaison.js").Client} client @param {AskMessage} message
 * @param {{heading?: "h1" | "h2" | "h3", onChange?: (message: AskMessage) => void}} [options]
 */
export function askCard(client, message, { heading = "h2", onChange } = {}) {
  const element = h("article", { class: "card ask stack", "data-id": message.id });
  const path = `/v2/messages/${message.id}`;
  /** An answer that is sent again unchanged keeps its key, so a lost response does not turn into a refusal. */
  const keys = new Map();
  let isSending = false;
  /** @param {string} id */
  const freshUrl = async (id) =>
    (await client.call("GET", path)).attachments.find((/** @type {any} */ it) => it.id === id).url;

  /** @param {HTMLElement} problem @returns {import("./controls.js").Respond} */
  const responder = (problem) => async (answer, goesAhead) => {
    if (isSending) return;
    isSending = true;
    fill(problem);
    try {
      // The digest is that of what this page shows, so the answer cannot count for anything else.
      const digest = isSecureContext ? await digestOf(message) : message.digest;
      const assertion =
        goesAhead && message.ask?.irreversible ? await assertOver(client, `${message.id}.${digest}`) : undefined;
      const body = { ...answer, digest, assertion };
      const key = keys.get(JSON.stringify(body)) ?? randomId();
      keys.set(JSON.stringify(body), key);
      update(await client.call("POST", `${path}/responses`, { body, headers: { "idempotency-key": key } }));
    } catch (error) {
      fill(problem, wordsOf(error));
      if (error instanceof ApiError && error.code === "already_settled") update(await client.call("GET", path));
    } finally {
      isSending = false;
    }
  };

  function render() {
    const { title, ask, status, sender, project_name, source, priority, expires_at, created_at, appearance } = message;
    const isOpen = status === "pending";
    const problem = h("p", { class: "problem", role: "alert" });
    const tags = [
      ["high", "urgent"].includes(priority) && priority,
      isOpen && ask?.irreversible && "irreversible",
    ].filter(Boolean);
    // A sender chooses its names, so they come after a word that it does not choose.
    const names = message.operation
      ? [sender.name]
      : [message.kind !== "steer" && "API key", project_name, sender.name, source];
    const origin = h("span", { class: "origin" }, legible(names.filter(Boolean).join(" · ")));
    Object.assign(element.dataset, { accent: appearance?.accent ?? "", status });
    fill(
      element,
      message.operation && h("p", { class: "seal" }, "From an assistant"),
      h(
        "p",
        { class: "byline" },
        origin,
        tags.map((tag) => h("span", { class: "tag bad" }, tag)),
        isOpen && expires_at ? countdown(expires_at) : timestamp(created_at),
      ),
      h(heading, { class: "title" }, legible(title ?? "The content was erased")),
      content(message, freshUrl),
      isOpen && ask
        ? [controls(message, ask, responder(problem)), problem]
        : message.kind === "ask" && outcome(client, message),
    );
  }

  /** An open card is rebuilt only once it settles or says something else, so nothing that the person has typed is lost. @param {AskMessage} newer */
  function update(newer) {
    if (newer.version <= message.version) return;
    const hadFocus = element.contains(document.activeElement);
    const isSame = newer.status === "pending" && newer.digest === message.digest && newer.title === message.title;
    message = newer;
    if (isSame) return;
    render();
    onChange?.(message);
    asksChanged();
    if (hadFocus) /** @type {HTMLElement | null} */ (element.querySelector(".verdict"))?.focus({ preventScroll: true });
  }

  steady(element);
  render();
  return { element, update };
}
