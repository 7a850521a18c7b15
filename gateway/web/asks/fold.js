// A part of a card that folds away, but never with something typed in it.

import { Button, ErrorReporter } from "../ui/button.js";
import { html } from "../ui/html.js";
import { Icon } from "../ui/icon.js";
import { report } from "../ui/toast.js";
import { useContext, useLayoutEffect, useRef, useState } from "../vendor/hooks.js";

/** @typedef {ReturnType<typeof useFold>} FoldState */

/** @param {boolean} isChanged @param {() => void} discard */
export function useFold(isChanged, discard) {
  const [wasOpened, setOpen] = useState(false);
  // One that a draft opened must not close when its last character is deleted.
  useLayoutEffect(() => void (isChanged && setOpen(true)), [isChanged]);
  return { isOpen: wasOpened || isChanged, isChanged, setOpen, discard };
}

/** @typedef {import("../ui/html.js").Children} Children */

/** @param {{fold: FoldState, title: string, icon: string, shortcut: string, action?: Children, children: Children}} props */
export function Fold({ fold, title, icon, shortcut, action, children }) {
  const summary = useRef(/** @type {HTMLElement | null} */ (null));
  const showFailure = useContext(ErrorReporter);
  /** @param {Event} event */
  const toggle = (event) => {
    event.preventDefault();
    if (fold.isChanged) report("What you typed stays in view until you send it or discard it.");
    else fold.setOpen(!fold.isOpen);
  };
  const discard = () => {
    fold.discard();
    fold.setOpen(false);
    showFailure(undefined);
    summary.current?.focus();
  };
  return html`
    <details class="fold" open=${fold.isOpen}>
      <summary ref=${summary} data-shortcut=${shortcut} onClick=${toggle}><${Icon} name=${icon} />${title}</summary>
      ${
        fold.isOpen &&
        html`
          <div class="stack">
            ${children}
            <div class="row">${action}<${Button} onClick=${discard}>Discard<//></div>
          </div>
        `
      }
    </details>
  `;
}
