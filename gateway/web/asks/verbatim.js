// An ask's text, character for character. It may quote a command without marking it as code, so it is not read as
// Markdown: the shell's *tmp* would become italics, its `pwd` code, and its \; an escape.

import { h, link } from "../app/dom.js";

/** Whole lines from one fence to the next. */
const FENCED = /^(```[^`\n]*\n[^]*?^```+)$\n?/m;
/** A URL, without the punctuation of the sentence around it. */
const ADDRESS = /\b(https?:\/\/[^\s<>"'`\\()[\]]*[\w/=])/;

/** A link's label is its target, so it cannot mislead. @param {string} text */
const linked = (text) => text.split(ADDRESS).map((part, n) => (n % 2 ? link(part, part) : part));

/** @param {string} text */
export function verbatim(text) {
  const parts = text.replace(/\r\n?/g, "\n").split(FENCED);
  return h(
    "div",
    { class: "prose" },
    parts.map((part, n) =>
      n % 2 ? h("pre", { tabindex: 0 }, part) : part && h("p", { class: "plain" }, linked(part)),
    ),
  );
}
