// How each block type is shown, in a message and in a document alike. The page declares exactly the types that are here.

import { html } from "../ui/html.js";
import { Icon } from "../ui/icon.js";
import { ExternalLink } from "../ui/link.js";
import { memo } from "../ui/memo.js";
import { useMemo } from "../vendor/hooks.js";
import { AskBlock } from "./ask-block.js";
import { Choices } from "./choices.js";
import { FileBlock } from "./file-block.js";
import { LISTING_TYPES, ListingCard, Picture, SearchResults } from "./listings.js";
import { RichText, Table, inline } from "./rich-text.js";
import { Sources } from "./sources.js";

/** @typedef {import("../app/api-types.js").Schema["Block"]} Block */
/** @template Type @typedef {(props: {block: Extract<Block, {type: Type}>, isInert?: boolean, hasCall?: boolean}) => import("../ui/html.js").Children} View */

/** @type {{[Type in Block["type"]]?: View<Type>}} */
const VIEWS = {
  plain_text: ({ block }) => html`<p class="plain">${block.text}</p>`,
  rich_text: RichText,
  table: Table,
  image_block: ({ block }) => html`<${Picture} url=${block.url} label=${block.description ?? block.alt} />`,
  choices: Choices,
  ask: AskBlock,
  user_file_ref: FileBlock,
  reasoning: ({ block }) => html`
    <details class="reasoning">
      <summary><${Icon} name="brain" />Reasoning<${Icon} name="chevron-down" /></summary>
      <p class="plain">${block.text}</p>
    </details>
  `,
  citation: ({ block }) => html`
    <p class="source" dir="auto"><span class="citation">${block.label}</span><span>${inline(block.inline)}</span></p>
  `,
  crisis_resource: ({ block: { name, text, phone, sms, url } }) => html`
    <div class="card stack helpline" dir="auto">
      <strong>${name}</strong>
      <p>${text}</p>
      <div class="row">
        ${phone && html`<${ExternalLink} class="button" href="tel:${phone}"><${Icon} name="phone" />Call ${phone}<//>`}
        ${sms && html`<span>Text ${sms}</span>`}
        ${url && html`<${ExternalLink} href=${url}>${url}<//>`}
      </div>
    </div>
  `,
  listing_photo: ({ block: { urls = {}, alt } }) =>
    html`<${Picture} url=${urls.Large ?? Object.values(urls)[0] ?? ""} label=${alt} />`,
  listing_ref: ({ block }) => html`<p><${Icon} name="tag" /> Listing ${block.ref.split("/").pop()}</p>`,
  search_results: SearchResults,
  search_results_with_coordinates: SearchResults,
  ...Object.fromEntries(LISTING_TYPES.map((type) => [type, ListingCard])),
};

export const BLOCK_TYPES = Object.keys(VIEWS);

const BlockView = memo((/** @type {{block: Block}} */ props) =>
  Object.hasOwn(VIEWS, props.block.type)
    ? html`<${VIEWS[props.block.type]} ...${props} />`
    : html`<p class="muted">This cannot be shown here.</p>`,
);

/**
 * @param {object} props
 * @param {Block[]} props.blocks
 * @param {import("./tool-calls.js").ToolCall[]} [props.calls] Those that are shown above them.
 * @param {boolean} [props.isInert] Its choices are only listed, as in a document.
 * @param {import("../ui/html.js").Children} [props.children] What comes after the blocks, and before their sources.
 */
export function Blocks({ blocks, calls, isInert, children }) {
  const cited = blocks.filter((block) => block.type === "citation");
  const sources = useMemo(() => cited, [cited.length, cited[0]]);
  /** @param {Block} block @param {number} n */
  const show = (block, n) => {
    const hasCall = block.type === "ask" && calls?.some((call) => call.askId === block.askId);
    return html`<${BlockView} key=${n} block=${block} isInert=${isInert} hasCall=${hasCall} />`;
  };
  return html`
    <${Sources} value=${sources}>
      ${blocks.filter((block) => block.type !== "citation").map(show)}
      ${children}
      ${sources.length > 0 && html`<div class="sources" role="group" aria-label="Sources"><strong>Sources</strong>${sources.map(show)}</div>`}
    <//>
  `;
}
