// Formatted text and tables.

import { Code } from "../ui/code.js";
import { html } from "../ui/html.js";
import { ExternalLink } from "../ui/link.js";
import { Formula } from "./formula.js";
import { CitationMark } from "./sources.js";

/** @typedef {import("../app/api-types.js").Schema} Schema */
/** @typedef {import("../ui/html.js").Children} Children */

/** @param {Schema["InlineNode"][]} [nodes] @returns {Children[]} */
export function inline(nodes = []) {
  return nodes.map((node) => {
    switch (node.type) {
      case "code_span":
        return html`<code dir="ltr">${node.raw}</code>`;
      case "strong":
        return html`<strong>${inline(node.children)}</strong>`;
      case "emphasis":
        return html`<em>${inline(node.children)}</em>`;
      case "strikethrough":
        return html`<s>${inline(node.children)}</s>`;
      case "link":
        return html`<${ExternalLink} href=${node.href} title=${node.title}>${inline(node.children)}<//>`;
      case "math":
        return html`<${Formula} tex=${node.tex} isDisplayed=${node.display} />`;
      case "citation_ref":
        return html`<${CitationMark} label=${node.label} />`;
      case "soft_break":
        return " ";
      case "hard_break":
        return html`<br />`;
      default:
        return node.raw;
    }
  });
}

/** @param {Schema["ChildBlock"][]} [nodes] @returns {Children[]} */
export function elements(nodes = []) {
  return nodes.map((node) => {
    switch (node.type) {
      case "paragraph":
        return html`<p>${inline(node.inline)}</p>`;
      case "heading":
        // The page has its own outline, and a reply's headings all sit one level below its title.
        return html`<h2 class="level-${Math.min(node.level, 3)}">${inline(node.inline)}</h2>`;
      case "code_block":
        return html`<${Code} text=${node.code.replace(/\n$/, "")} language=${node.language?.toLowerCase()} />`;
      case "blockquote":
        return html`<blockquote>${elements(node.children)}</blockquote>`;
      case "list": {
        const items = node.children?.map((item) => html`<li>${elements(item.children)}</li>`);
        return node.ordered ? html`<ol start=${node.start ?? undefined}>${items}</ol>` : html`<ul>${items}</ul>`;
      }
      case "divider":
        return html`<hr />`;
      default:
        return html`<p class="plain">${node.text}</p>`;
    }
  });
}

/** @param {{block: Pick<Schema["RichTextBlock"], "children">}} props */
export function RichText({ block }) {
  return html`<div class="prose" dir="auto">${elements(block.children)}</div>`;
}

/** @param {{block: Pick<Schema["TableBlock"], "align" | "header" | "rows">}} props */
export function Table({ block: { align, header, rows } }) {
  /** @param {"th" | "td"} tag @param {Schema["InlineNode"][][]} cells */
  const row = (tag, cells) =>
    html`<tr>${cells.map((cell, n) => html`<${tag} class=${align[n] ?? undefined}>${inline(cell)}<//>`)}</tr>`;
  return html`
    <div class="table" tabindex="0" dir="auto">
      <table>
        <thead>${row("th", header)}</thead>
        <tbody>${rows.map((cells) => row("td", cells))}</tbody>
      </table>
    </div>
  `;
}
