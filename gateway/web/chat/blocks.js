// How each block type is shown. The page declares exactly the types that are here.

import { askCard } from "../asks/card.js";
import { button, fill, form, h, link, loading } from "../app/dom.js";
import { ApiError } from "../liaison.js";
import { LISTING_TYPES, card, picture, results } from "./listings.js";
import { element, inline, table } from "./rich-text.js";

/** @typedef {import("../liaison.js").Block} Block */
/**
 * @typedef {object} Context
 * @property {import("../liaison.js").Conversation} conversation
 * @property {(text: string) => Promise<unknown>} say Sends a message as the member.
 * @property {EventTarget} asks Has an event, named for the ask's id, when an ask settles.
 */

/** The types that Markdown becomes, other than `choices`. @type {Record<string, (block: Block) => HTMLElement>} */
const MARKDOWN_VIEWS = {
  plain_text: ({ text }) => h("p", { class: "plain" }, text),
  rich_text: ({ children }) => h("div", { class: "prose" }, children.map(element)),
  table,
  image_block: ({ url, alt, description }) => picture(url, description ?? alt),
};

/** @type {Record<string, (block: Block, context: Context) => HTMLElement>} */
const VIEWS = {
  ...MARKDOWN_VIEWS,
  choices,
  ask,
  user_file_ref: file,
  reasoning: ({ text }) => h("details", {}, h("summary", {}, "Reasoning"), h("p", { class: "plain muted" }, text)),
  citation: (source) => h("p", { class: "muted" }, `[${source.label}] `, inline(source.inline)),
  crisis_resource: ({ name, text, phone, sms, url }) => {
    const ways = [
      phone && link(`tel:${phone}`, `Call ${phone}`),
      sms && h("span", {}, `Text ${sms}`),
      url && link(url, url),
    ];
    return h(
      "div",
      { class: "card stack helpline" },
      h("strong", {}, name),
      h("p", {}, text),
      h("div", { class: "row" }, ways),
    );
  },
  listing_photo: ({ urls, alt }) => picture(urls.Large ?? Object.values(urls)[0] ?? "", alt),
  listing_ref: ({ ref }) => h("p", { class: "plain" }, `🏷️ Listing ${ref.split("/").pop()}`),
  search_results: results,
  search_results_with_coordinates: results,
  ...Object.fromEntries(LISTING_TYPES.map((type) => [type, card])),
};

export const BLOCK_TYPES = Object.keys(VIEWS);

/** @param {Block} block @param {Context} context */
export function view(block, context) {
  return Object.hasOwn(VIEWS, block.type)
    ? VIEWS[block.type](block, context)
    : h("p", { class: "muted" }, "This cannot be shown here.");
}

/** A document's blocks. Its choices are only listed, since a document sends no message. @param {Block[]} blocks */
export function documentView(blocks) {
  /** @param {Block} block */
  const listed = ({ label, choices }) =>
    h("p", {}, `${label} ${choices.map((/** @type {any} */ choice) => choice.label).join(", ")}`);
  return h(
    "div",
    { class: "stack" },
    blocks.map((block) => (MARKDOWN_VIEWS[block.type] ?? listed)(block)),
  );
}

/** @param {Block} block @param {Context} context */
function choices({ label, selectionType, choices }, { say }) {
  /** @type {string[]} */
  const labels = choices.map((/** @type {any} */ choice) => choice.label);
  /** @param {(HTMLElement | HTMLElement[])[]} controls */
  const group = (...controls) =>
    h("fieldset", { class: "choices" }, h("legend", {}, label), h("div", { class: "row" }, controls));
  if (selectionType !== "multi") return group(labels.map((text) => button(text, () => say(text), { class: "chip" })));
  const boxes = labels.map((value) =>
    h("label", { class: "chip" }, h("input", { type: "checkbox", name: "picked", value }), value),
  );
  return form(
    (data) => data.has("picked") && say(data.getAll("picked").join(", ")),
    {},
    group(boxes, h("button", { class: "chip" }, "Send these")),
  );
}

/** @param {Block} block @param {Context} context */
function file({ ref, alt }, { conversation }) {
  const [name, root] = [alt || "Attached file", h("p", { class: "file" })];
  /** @returns {Promise<string>} */
  const address = async () =>
    (await conversation.client.call("GET", `${conversation.path}/files/${ref.split("/").pop()}/content`)).getUrl;
  // A URL lasts only minutes, so each opening asks for a fresh one.
  const open = button(`📎 ${name}`, async () => link(await address(), "").click(), { class: "quiet" });
  address().then(
    (src) => {
      const image = h("img", { src, alt: name, onload: () => fill(open, image) });
    },
    (error) =>
      error instanceof ApiError &&
      error.status === 404 &&
      fill(root, h("span", { class: "muted" }, `📎 ${name} (deleted)`)),
  );
  return fill(root, open);
}

/** @param {Block} block @param {Context} context */
function ask({ askId, title }, { conversation: { client }, asks }) {
  const root = h("div", {}, loading());
  /** @type {ReturnType<typeof askCard> | undefined} */
  let shown;
  /** @param {{status: string, decision?: string}} [outcome] */
  const refresh = async (outcome) => {
    try {
      const message = await client.call("GET", `/v2/messages/${encodeURIComponent(askId)}`);
      if (shown) shown.update(message);
      else fill(root, (shown = askCard(client, message)).element);
    } catch (error) {
      if (shown) return;
      const isOthers = error instanceof ApiError && error.status === 404;
      const went = outcome?.decision ? `The answer was: ${outcome.decision}.` : `It was ${outcome?.status}.`;
      const state = isOthers
        ? h("span", { class: "muted" }, "This was put to somebody else. ", outcome && went)
        : button("Load it again", refresh);
      fill(root, h("div", { class: "card stack" }, h("strong", {}, title), state));
    }
  };
  asks.addEventListener(askId, (event) => refresh(/** @type {CustomEvent} */ (event).detail));
  refresh();
  return root;
}
