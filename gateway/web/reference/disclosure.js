// A part that is folded away, and is not built until it is opened.

import { html } from "../ui/html.js";
import { Icon } from "../ui/icon.js";
import { useLayoutEffect, useState } from "../vendor/hooks.js";

/** @typedef {import("../ui/html.js").Children} Children */

/** It opens whenever `opens` becomes true. @param {{summary: Children, opens?: boolean, children: Children}} props */
export function Disclosure({ summary, opens = false, children }) {
  const [isOpen, setOpen] = useState(opens);
  useLayoutEffect(() => void (opens && setOpen(true)), [opens]);
  return html`
    <details open=${isOpen} onToggle=${(/** @type {any} */ event) => setOpen(event.target.open)}>
      <summary><${Icon} name="chevron-right" />${summary}</summary>
      ${isOpen && html`<div class="stack">${children}</div>`}
    </details>
  `;
}
