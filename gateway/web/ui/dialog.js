// Modal dialogs.

import { render } from "../vendor/preact.js";
import { useLayoutEffect, useRef } from "../vendor/hooks.js";
import { Button, IconButton } from "./button.js";
import { html } from "./html.js";

/** It is open for as long as it is rendered. @param {{title: string, onClose: () => void, children: import("./html.js").Children}} props */
export function Dialog({ title, onClose, children }) {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing it gives the focus back to where it was.
    return () => element?.close();
  }, []);
  return html`
    <dialog ref=${dialog} aria-label=${title} onClose=${onClose}>
      <header><h2>${title}</h2><${IconButton} icon="x" label="Close" onClick=${onClose} /></header>
      <div class="stack">${children}</div>
    </dialog>
  `;
}

/** Asks before something that cannot be undone. @param {string} title @param {string} text @param {string} verb @returns {Promise<boolean>} */
export function confirmed(title, text, verb) {
  const host = document.body.appendChild(document.createElement("div"));
  return new Promise((resolve) => {
    /** @param {boolean} answer */
    const close = (answer) => () => (resolve(answer), render(null, host), host.remove());
    const question = html`
      <${Dialog} title=${title} onClose=${close(false)}>
        <p>${text}</p>
        <div class="row end">
          <${Button} onClick=${close(false)}>Cancel<//>
          <${Button} class="destructive" onClick=${close(true)}>${verb}<//>
        </div>
      <//>
    `;
    render(question, host);
  });
}
