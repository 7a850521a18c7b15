// The little Markdown that asks and documents need. Replies arrive as blocks, and do not come through here.
//
// An ask may quote a command without marking it as code, so its text keeps every mark that could be part of one:
// the shell's *tmp* is also italics, its `pwd` code, and its \; an escape. Only a document drops those.

import { h, link } from "./dom.js";

/** Marks count only around whole words. */
const [OPENS, CLOSES] = [/(?<![^\s(])/.source, /(?=[.,:;!?)]*(?:\s|$))/.source];
const SPAN = new RegExp(
  [
    /\\(?<escaped>[!-/:-@[-`{-~])/.source,
    /(?<!`)(?<ticks>`+)(?!`)(?<code>.+?)(?<!`)\k<ticks>(?!`)/.source,
    OPENS + /\*\*(?<strong>(?![\s./])[^*]+(?<![\s/\\]))\*\*/.source + CLOSES,
    OPENS + /(?<mark>[*_])(?<em>(?![\s./])[^*_]+(?<![\s/\\]))\k<mark>/.source + CLOSES,
    OPENS + /\[(?<label>[^[\]]+)\]\((?<href>(?:https?:\/\/|mailto:|tel:)[^()\s]+)\)/.source,
  ].join("|"),
  "g",
);
const ITEM = /^\s*(?:[-*+]|(\d{1,9})[.)])\s+(.*)$/;
const FENCE = /^(`{3,})\s*([\w#+.-]*)\s*$/;

/** @param {string} text */
const muted = (text) => h("span", { class: "muted" }, text);

/** @param {string} text @param {boolean} keepsMarks @returns {(Node | string)[]} */
function spans(text, keepsMarks) {
  const nodes = [];
  let end = 0;
  for (const match of text.matchAll(SPAN)) {
    const { escaped, ticks, code, strong, mark, em, label, href } = match.groups ?? {};
    /** @param {string} marks @param {Node} node */
    const marked = (marks, node) => (keepsMarks ? [muted(marks), node, muted(marks)] : node);
    nodes.push(text.slice(end, match.index));
    end = match.index + match[0].length;
    if (escaped) {
      nodes.push(keepsMarks ? match[0] : escaped);
    } else if (code) {
      nodes.push(marked(ticks, h("code", {}, code)));
    } else if (strong) {
      nodes.push(marked("**", h("strong", {}, spans(strong, keepsMarks))));
    } else if (em) {
      nodes.push(marked(mark, h("em", {}, em)));
    } else {
      nodes.push(URL.canParse(href) ? link(href, label, { title: href }) : match[0]);
    }
  }
  return [...nodes.flat(), text.slice(end)];
}

/** @param {string} text @param {"ask" | "document"} kind */
export function markdown(text, kind) {
  const isAsk = kind === "ask";
  const root = h("div", { class: isAsk ? "prose written" : "prose" });
  /** @type {HTMLElement | undefined} */
  let open;
  /** The backticks that opened the block of code that the line is in. */
  let fence = "";
  for (const line of text.split(/\r\n?|\n/)) {
    const [item, heading] = [ITEM.exec(line), !isAsk && /^#{1,6} (.*)$/.exec(line)];
    const [, ticks = "", language] = FENCE.exec(line) ?? [];
    if (fence) {
      if (ticks.length >= fence.length && !language) [fence, open] = ["", undefined];
      else open?.append(`${line}\n`);
    } else if (ticks) {
      [fence, open] = [ticks, h("pre", { tabindex: 0 })];
      root.append(h("figure", {}, isAsk && language && h("figcaption", {}, language), open));
    } else if (heading || !line.trim()) {
      if (heading) root.append(h("h3", {}, spans(heading[1], isAsk)));
      open = undefined;
    } else if (item) {
      const tag = item[1] ? "ol" : "ul";
      if (open?.localName !== tag) open = root.appendChild(h(tag, { start: item[1] }));
      open.append(h("li", {}, spans(isAsk ? line : item[2], isAsk)));
    } else {
      if (open?.tagName === "P") open.append(h("br"));
      else open = root.appendChild(h("p"));
      open.append(...spans(line, isAsk));
    }
  }
  return root;
}
