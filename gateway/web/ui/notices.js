// What stands in for content, or beside it: problems, empty places and waits.

import { wordsOf } from "../app/errors.js";
import { html } from "./html.js";
import { Icon } from "./icon.js";

/** @typedef {import("./html.js").Children} Children */

/** Shows nothing while there is no error. @param {{error: unknown, id?: string}} props */
export function Problem({ error, id }) {
  if (!error) return null;
  return html`<p class="problem" role="alert" id=${id}><${Icon} name="circle-exclamation-point" /><span>${wordsOf(error)}</span></p>`;
}

/** @param {{icon?: string, title: string, children?: Children}} props */
export function Placeholder({ icon, title, children }) {
  return html`<div class="placeholder">${icon && html`<${Icon} name=${icon} />`}<h2>${title}</h2>${children}</div>`;
}

export function Loading() {
  return html`<p class="loading" role="status"><${Icon} name="loader-circle" />Loading…</p>`;
}

/** Stands in for data that has not come. @param {{error: unknown}} props */
export function Pending({ error }) {
  return error ? html`<${Problem} error=${error} />` : html`<${Loading} />`;
}

/** @param {{isLost: boolean}} props */
export function ConnectionBanner({ isLost }) {
  return html`<p class="banner" role="status">${isLost && "Connection lost. Trying again…"}</p>`;
}
