// Formatted text and tables.

import { h, link } from "../app/dom.js";

/** @typedef {import("../liaison.js").Block} Block */
/** @typedef {import("../app/dom.js").Child} Child */

/** @param {Block[]} nodes @returns {Child[]} */
export function inline(nodes) {
  return nodes.map((node) => {
    switch (node.type) {
      case "code_span":
        return h("code", {}, node.raw);
      case "strong":
        return h("strong", {}, inline(node.children));
      case "emphasis":
        return h("em", {}, inline(node.children));
      case "strikethrough":
        return h("s", {}, inline(node.children));
      case "link":
        return link(node.href, inline(node.children), { title: node.title });
      case "citation_ref":
        return h("sup", {}, `[${node.label}]`);
      case "soft_break":
        return " ";
      case "hard_break":
        return h("br");
      default:
        return node.raw;
    }
  });
}

/** @param {Block} node @returns {Child} */
export function element(node) {
  switch (node.type) {
    case "paragraph":
      return h("p", {}, inline(node.inline));
    case "heading":
      // The page has its own outline, and a reply's headings all sit one level below its title.
      return h("h2", { class: `level-${Math.min(node.level, 3)}` }, inline(node.inline));
    case "code_block":
      return h("pre", { tabindex: 0 }, h("code", {}, node.code));
    case "blockquote":
      return h("blockquote", {}, node.children.map(element));
    case "list":
      return h(node.ordered ? "ol" : "ul", { start: node.start }, node.children.map(element));
    case "list_item":
      return h("li", {}, node.children.map(element));
    case "divider":
      return h("hr");
    default:
      return h("p", { class: "plain" }, node.text);
  }
}

/** @param {Block} block */
export function table({ align, header, rows }) {
  /** @param {"th" | "td"} tag @returns {(cells: Block[][]) => HTMLElement} */
  const row = (tag) => (cells) =>
    h(
      "tr",
      {},
      cells.map((cell, n) => h(tag, { class: align[n] }, inline(cell))),
    );
  const grid = h("table", {}, h("thead", {}, row("th")(header)), h("tbody", {}, rows.map(row("td"))));
  return h("div", { class: "scrolls", tabindex: 0 }, grid);
}
