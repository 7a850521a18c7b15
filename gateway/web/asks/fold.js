// A part of a card that folds away, but never with something typed in it.

import { button, h, report } from "../app/dom.js";

/**
 * @param {string} title
 * @param {HTMLInputElement | HTMLTextAreaElement} input
 * @param {import("../app/dom.js").Child} content Holds `input`.
 */
export function fold(title, input, content) {
  const initial = input.value;
  const isChanged = () => input.value !== initial;
  const discard = () => {
    input.value = initial;
    for (const box of element.querySelectorAll("input")) box.checked = false;
    element.open = false;
    summary.focus();
  };
  const summary = h("summary", {}, title);
  const element = h("details", {}, summary, content, button("Discard", discard, { class: "quiet" }));
  element.addEventListener("toggle", () => {
    if (element.open || !isChanged()) return;
    element.open = true;
    report("What you typed stays in view until you send it or discard it.");
  });
  return { element, isChanged };
}
