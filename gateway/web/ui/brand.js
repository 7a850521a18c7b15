// Liaison's mark and name.

import { html } from "./html.js";

export function Brand() {
  return html`<span class="brand"><img src="/web/icon.svg" alt="" width="24" height="24" /><span>Liaison</span></span>`;
}
