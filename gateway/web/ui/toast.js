// A short notice over the page, for what has no place of its own.

import { isAbort, wordsOf } from "../app/errors.js";

const SHOWN_MS = 7000;

/** @param {string} words @param {"status" | "alert"} [role] */
export function toast(words, role = "status") {
  document.querySelector(".toast")?.remove();
  const notice = Object.assign(document.createElement("p"), { className: "toast", popover: "manual", role });
  notice.textContent = words;
  // All that is outside an open dialog is inert, and so would not be read out.
  ([...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body).append(notice);
  notice.showPopover();
  setTimeout(() => notice.remove(), SHOWN_MS);
}

/** @param {unknown} error */
export function report(error) {
  if (!isAbort(error)) toast(wordsOf(error), "alert");
}
