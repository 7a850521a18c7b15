// The block that is being written. The server parses a block only once it is whole, so this is a preview, which that
// block replaces. It has no links and no images: the server has not judged them yet.

import { Code } from "../ui/code.js";
import { html } from "../ui/html.js";
import { Lexer } from "../vendor/marked.js";
import { RichText, Table } from "./rich-text.js";

/** @typedef {import("../app/api-types.js").Schema} Schema */

/** All of a draft is parsed at each change, so a longer one is shown as it was written. */
const MAX_PARSED = 12_000;
const FENCE = /^\s*(?:`{3,}|~{3,}) *([^\s`]*).*\n/;

/** @param {{markdown: string}} props */
export function Draft({ markdown }) {
  return html`<div class="draft">${markdown.length > MAX_PARSED ? asWritten(markdown) : parsed(markdown)}</div>`;
}

/** @param {string} markdown */
function asWritten(markdown) {
  const [opening, language] = FENCE.exec(markdown) ?? [];
  return opening
    ? html`<${Code} text=${markdown.slice(opening.length)} label=${language} />`
    : html`<p class="plain">${markdown}</p>`;
}

/** @param {string} markdown */
function parsed(markdown) {
  try {
    return Lexer.lex(markdown).map((token) => {
      if (token.type !== "table")
        return token.type !== "space" && html`<${RichText} block=${{ children: elementsOf([token]) }} />`;
      /** @param {any[]} cells */
      const row = (cells) => cells.map((cell) => inlineOf(cell.tokens));
      return html`<${Table} block=${{ align: token.align, header: row(token.header), rows: token.rows.map(row) }} />`;
    });
  } catch {
    // It is nested more deeply than the stack.
    return asWritten(markdown);
  }
}

/** @param {any[]} tokens @returns {Schema["ChildBlock"][]} */
function elementsOf(tokens, depth = 0) {
  /** @param {any} token @returns {any} */
  const elementOf = ({ type, raw, text, tokens, items, ...token }) => {
    switch (depth < 16 && type) {
      case "paragraph":
      case "text":
        return { type: "paragraph", inline: tokens ? inlineOf(tokens) : [{ type: "text", raw: text }] };
      case "heading":
        return { type, level: token.depth, inline: inlineOf(tokens) };
      case "code":
        return { type: "code_block", code: text, language: token.lang?.split(" ")[0] };
      case "blockquote":
        return { type, children: elementsOf(tokens, depth + 1) };
      case "list": {
        const children = items.map((/** @type {any} */ item) => ({ children: elementsOf(item.tokens, depth + 1) }));
        return { type, ordered: token.ordered, start: token.start || null, children };
      }
      case "hr":
        return { type: "divider" };
      default:
        return { type: "plain_text", text: raw };
    }
  };
  return tokens.filter((token) => token.type !== "space").map(elementOf);
}

/** @type {Record<string, "strong" | "emphasis" | "strikethrough">} */
const STYLES = { strong: "strong", em: "emphasis", del: "strikethrough" };

/** @param {any[]} tokens @returns {Schema["InlineNode"][]} */
function inlineOf(tokens, depth = 0) {
  /** @param {any} token @returns {Schema["InlineNode"][]} */
  const nodesOf = ({ type, raw, text, tokens }) => {
    if (type === "codespan") return [{ type: "code_span", raw: text }];
    if (type === "br") return [{ type: "hard_break" }];
    if (type === "link") return inlineOf(tokens, depth + 1);
    // To the server a single `~` is text.
    const style = depth < 12 && !/^~[^~]/.test(raw) && STYLES[type];
    return [
      style
        ? { type: style, children: inlineOf(tokens, depth + 1) }
        : { type: "text", raw: type === "image" ? text : raw },
    ];
  };
  return tokens.flatMap(nodesOf);
}
