// How the reference names an operation, and links to it.

import { classes, html } from "../ui/html.js";

/** @type {Record<string, string>} */
const TONES = { GET: "accent", POST: "good", PUT: "warn", PATCH: "warn", DELETE: "bad" };

/** @param {{method: string}} props */
export function Method({ method }) {
  return html`<span class=${classes("tag method", TONES[method])}>${method}</span>`;
}

/** A path that breaks after its slashes. @param {{path: string}} props */
export function Path({ path }) {
  return html`<span class="code">${path.split(/(?<=\/)/).map((part) => html`${part}<wbr />`)}</span>`;
}

/** @param {import("./openapi.js").Example} example */
export function hrefOf(example) {
  const position = example.operation.examples.indexOf(example);
  return `#${example.operation.id}${position ? `/${position + 1}` : ""}`;
}
