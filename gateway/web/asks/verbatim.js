// An ask's text, character for character. It may quote a command without marking it as code, so it is not read as
// Markdown: the shell's *tmp* would become italics, its `pwd` code, and its \; an escape.

import { html } from "../ui/html.js";
import { ExternalLink } from "../ui/link.js";

/** Whole lines from one fence to the next. */
const FENCED = /^(```[^`\n]*\n[^]*?^```+)$\n?/m;
/** A URL, without the punctuation of the sentence around it. */
const ADDRESS = /\b(https?:\/\/[^\s<>"'`\\()[\]]*[\w/=])/;

/** A link's label is its target, so it cannot mislead. @param {string} text */
const linked = (text) =>
  text.split(ADDRESS).map((part, n) => (n % 2 ? html`<${ExternalLink} href=${part}>${part}<//>` : part));

/** @param {{text: string}} props */
export function Verbatim({ text }) {
  const parts = text
    .replace(/\r\n?/g, "\n")
    .split(FENCED)
    .map((part, n) =>
      n % 2 ? html`<pre dir="ltr">${part}</pre>` : part && html`<p class="plain">${linked(part)}</p>`,
    );
  return html`<div class="verbatim">${parts}</div>`;
}
