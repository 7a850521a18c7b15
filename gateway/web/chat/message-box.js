// The field for a message. It grows with its text, and on a keyboard Enter sends.

import { html } from "../ui/html.js";
import { useLayoutEffect, useRef } from "../vendor/hooks.js";

/** A touch screen has no Shift+Enter, so there Enter breaks the line. */
export const hasKeyboard = () => matchMedia("(hover: hover)").matches;

/** @param {{label: string, value: string, onChange: (value: string) => void, [attribute: string]: unknown}} props */
export function MessageBox({ label, value, onChange, ...attributes }) {
  const box = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  useLayoutEffect(() => {
    if (!box.current || CSS.supports("field-sizing", "content")) return;
    box.current.style.height = "auto";
    box.current.style.height = `${box.current.scrollHeight}px`;
  }, [value]);
  /** @param {KeyboardEvent} event */
  const sendOnEnter = (event) => {
    // Safari ends a composition before it reports the Enter that did so, under this code.
    const isComposing = event.isComposing || event.keyCode === 229;
    const sends = event.ctrlKey || event.metaKey || (hasKeyboard() && !event.shiftKey);
    if (event.key !== "Enter" || isComposing || !sends) return;
    event.preventDefault();
    box.current?.form?.requestSubmit();
  };
  return html`
    <textarea
      ref=${box}
      name="message"
      rows="1"
      dir="auto"
      aria-label=${label}
      value=${value}
      onInput=${() => onChange(box.current?.value ?? "")}
      onKeyDown=${sendOnEnter}
      ...${attributes}
    />
  `;
}
