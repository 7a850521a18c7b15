// Whom a message is from.

import { legible } from "../app/exact.js";
import { html } from "../ui/html.js";

/** @typedef {import("./types.js").AskMessage} AskMessage */

/** Only on the ask of an operation is this field the server's own word. @param {AskMessage} message */
export const requesterField = ({ operation, fields }) =>
  operation ? fields?.find(({ label }) => label === "Requested by") : undefined;

/** Whose operation this is, if it is somebody else's. @param {AskMessage} message */
export const requesterOf = (message) => requesterField(message)?.value;

/** A sender chooses its names, so they come after a word that it does not choose. @param {{message: AskMessage}} props */
export function Origin({ message: { operation, kind, project_name, sender, source } }) {
  const names = operation
    ? ["Assistant", sender.name]
    : [kind !== "steer" && "API key", project_name, sender.name, source];
  return html`<${Names} names=${names} />`;
}

/** Each is isolated, so that one in a right-to-left script does not reorder the others. @param {{names: unknown[]}} props */
export function Names({ names }) {
  const parts = names.filter(Boolean).map((name, n) => html`${n > 0 && " · "}<bdi>${legible(String(name))}</bdi>`);
  return html`<span class="origin">${parts}</span>`;
}
