// Descriptions, which are Markdown: paragraphs, lists, tables and code. Anything else stays as it was written.

import { html } from "../ui/html.js";
import { Lexer } from "../vendor/marked.js";

/** @param {{text?: string}} props */
export function Prose({ text }) {
  return text ? html`<div class="description">${viewsOf(Lexer.lex(text))}</div>` : null;
}

/** @param {any[]} tokens @returns {import("../ui/html.js").Children} */
function viewsOf(tokens) {
  return tokens.map((token) => {
    switch (token.type) {
      case "space":
        return null;
      case "paragraph":
        return html`<p>${viewsOf(token.tokens)}</p>`;
      case "codespan":
        return html`<code>${token.text}</code>`;
      case "list":
        return html`<ul>${viewsOf(token.items)}</ul>`;
      case "list_item":
        return html`<li>${viewsOf(token.tokens)}</li>`;
      case "table":
        return html`
          <table>
            <thead>${rowOf(token.header, "th")}</thead>
            <tbody>${token.rows.map((/** @type {any[]} */ cells) => rowOf(cells, "td"))}</tbody>
          </table>
        `;
      default:
        return token.type === "text" && token.tokens ? viewsOf(token.tokens) : token.raw;
    }
  });
}

/** @param {any[]} cells @param {string} tag */
function rowOf(cells, tag) {
  return html`<tr>${cells.map(({ tokens }) => html`<${tag}>${viewsOf(tokens)}<//>`)}</tr>`;
}
