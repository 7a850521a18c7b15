// What a message says: all that its digest covers, besides the question.

import { showDiff } from "../app/diff.js";
import { h, link } from "../app/dom.js";
import { exact, legible } from "../app/exact.js";
import { verbatim } from "./verbatim.js";

/** @param {string} text */
export const code = (text) => h("pre", { tabindex: 0 }, h("code", {}, exact(text)));

/** @param {{label: string, value: string}[]} fields */
export function pairs(fields) {
  return h(
    "dl",
    { class: "pairs" },
    fields.map(({ label, value }) => [h("dt", {}, legible(label)), h("dd", {}, legible(value))]),
  );
}

/** @param {any} block */
function showBlock(block) {
  switch (block.type) {
    case "code":
      return h("figure", {}, block.language && h("figcaption", {}, exact(block.language)), code(block.text));
    case "diff":
      return h(
        "figure",
        {},
        block.path && h("figcaption", {}, exact(block.path)),
        showDiff(exact(block.text).replace(/\n$/, "").split("\n")),
      );
    case "fields":
      return pairs(block.fields);
    case "quote":
      return h("blockquote", { class: "plain" }, legible(block.text));
    default:
      return h("p", { class: "problem" }, "Part of this message cannot be shown here.");
  }
}

/** @param {any} media @param {(id: string) => Promise<string>} freshUrl */
function attachment({ id, url, kind, filename, caption, size }, freshUrl) {
  const label = `📎 ${legible(filename ?? "Attachment")} (${size < 1000 ? `${size} B` : `${Math.round(size / 1000).toLocaleString()} kB`})`;
  /** The URL in the message lasts only minutes. @param {Event} event */
  const open = (event) => (event.preventDefault(), freshUrl(id).then((fresh) => link(fresh, "").click()));
  const image =
    kind === "image" &&
    url &&
    h("img", { src: url, alt: caption ?? filename ?? "Attached image", onerror: () => image && image.remove() });
  return h(
    "figure",
    { class: "file" },
    image,
    h("figcaption", {}, link(url ?? "", label, { onclick: open }), caption && ` ${legible(caption)}`),
  );
}

/** @param {{name: string, args?: object, description?: string}} action */
export function showAction({ name, args, description }) {
  return h(
    "figure",
    { class: "action" },
    h("figcaption", {}, "Action ", h("code", {}, exact(name)), description && h("span", {}, legible(description))),
    args && code(JSON.stringify(args, null, 2)),
  );
}

/** @param {import("./types.js").AskMessage} message @param {(id: string) => Promise<string>} freshUrl */
export function content({ body, message, fields, blocks, action, attachments, links }, freshUrl) {
  return [
    [body, message].filter(Boolean).map((text) => verbatim(legible(text))),
    fields?.length > 0 && pairs(fields),
    blocks.map(showBlock),
    action && showAction(action),
    attachments.map((/** @type {any} */ media) => attachment(media, freshUrl)),
    links.length > 0 &&
      h(
        "p",
        { class: "row" },
        links.map((/** @type {any} */ it) => link(it.url, `${legible(it.label)} ↗`, { title: it.url })),
      ),
  ];
}
