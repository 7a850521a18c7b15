// Icons. `gateway/tools/vendor.js` lists those that there are.

import ICONS from "../vendor/icons.js";
import { h } from "../vendor/preact.js";
import { html } from "./html.js";

/** An icon only decorates: what it stands beside has the words. @param {{name: string}} props */
export function Icon({ name }) {
  const shapes = ICONS[name].map(([tag, attributes]) => h(tag, attributes));
  return html`<svg class="icon icon-${name}" viewBox="0 0 24 24" aria-hidden="true">${shapes}</svg>`;
}
