// Buttons.

import { createContext } from "../vendor/preact.js";
import { useContext, useState } from "../vendor/hooks.js";
import { useAction } from "./hooks.js";
import { classes, html } from "./html.js";
import { Icon } from "./icon.js";
import { report } from "./toast.js";

const COPIED_MS = 2000;

/** Where a button's failure is shown. A form shows it in place. */
export const ErrorReporter = createContext(report);

/**
 * With `onClick`, it is busy until what that returns has settled, and a double click counts once unless it `repeats`.
 * Without, it submits its form. It is never `disabled`, which would take the focus away.
 * @param {{onClick?: (event: MouseEvent) => unknown, icon?: string, repeats?: boolean, children?: import("./html.js").Children, [attribute: string]: unknown}} props
 */
export function Button({ onClick, icon, repeats, children, ...attributes }) {
  /** @param {MouseEvent} event */
  const click = (event) => (event.detail > 1 && !repeats ? event.preventDefault() : onClick?.(event));
  const { run, isBusy } = useAction(click, useContext(ErrorReporter));
  return html`
    <button type=${onClick ? "button" : "submit"} aria-busy=${isBusy || undefined} onClick=${run} ...${attributes}>
      ${icon && html`<${Icon} name=${icon} />`}${children}
    </button>
  `;
}

/** A button whose label is only read out, or shown on hover. @param {{icon: string, label: string, class?: string, [attribute: string]: unknown}} props */
export function IconButton({ label, class: name = "quiet", ...props }) {
  return html`<${Button} class=${classes("square", name)} aria-label=${label} title=${label} ...${props} />`;
}

/** @param {{text: string | (() => string | Promise<string>), label?: string}} props */
export function CopyButton({ text, label = "Copy" }) {
  const [isCopied, setCopied] = useState(false);
  const copy = async () => {
    await writeClipboard(typeof text === "string" ? text : await text());
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_MS);
  };
  return html`<${IconButton} icon=${isCopied ? "check" : "copy"} label=${isCopied ? "Copied" : label} onClick=${copy} />`;
}

/** `navigator.clipboard` exists only on secure origins, and a phone on the local network has none. @param {string} text */
async function writeClipboard(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  /** @param {ClipboardEvent} event */
  const fill = (event) => (event.preventDefault(), event.clipboardData?.setData("text/plain", text));
  document.addEventListener("copy", fill);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  if (!isCopied) throw new Error("This browser does not let the page copy. Select the text, and copy it yourself.");
}
