// What a message says: all that its digest covers, besides the question.

import { exact, legible } from "../app/exact.js";
import { Code } from "../ui/code.js";
import { Diff } from "../ui/diff.js";
import { html } from "../ui/html.js";
import { Icon } from "../ui/icon.js";
import { ExternalLink, openFile } from "../ui/link.js";
import { Problem } from "../ui/notices.js";
import { report } from "../ui/toast.js";
import { useState } from "../vendor/hooks.js";
import { ActionView } from "./arguments.js";
import { requesterField } from "./origin.js";
import { Verbatim } from "./verbatim.js";

/** @typedef {import("./types.js").Api} Api */
/** @typedef {import("./types.js").AskMessage} AskMessage */

/** @param {{api: Api, message: AskMessage}} props */
export function Content({ api, message }) {
  const { body, blocks, action, attachments, links } = message;
  // The card's header has the requester.
  const fields = message.fields?.filter((field) => field !== requesterField(message)) ?? [];
  const link = (/** @type {AskMessage["links"][0]} */ { url, label }) => html`
    <${ExternalLink} href=${url} title=${url}><bdi>${legible(label)}</bdi> <${Icon} name="external-link" /><//>
  `;
  return html`
    ${[body, message.message].map((text) => text && html`<${Verbatim} text=${legible(text)} />`)}
    ${fields.length > 0 && html`<${Pairs} pairs=${fields} />`}
    ${blocks.map((block) => html`<${Block} block=${block} />`)} ${action && html`<${ActionView} action=${action} />`}
    ${attachments.map((media) => html`<${Attachment} key=${media.id} api=${api} message=${message} media=${media} />`)}
    ${links.length > 0 && html`<p class="row links">${links.map(link)}</p>`}
  `;
}

/** @param {{pairs: {label: string, value: string}[]}} props */
export function Pairs({ pairs }) {
  const rows = pairs.map(
    ({ label, value }) => html`<dt><bdi>${legible(label)}</bdi></dt><dd><bdi>${legible(value)}</bdi></dd>`,
  );
  return html`<dl class="pairs">${rows}</dl>`;
}

/** @param {{block: AskMessage["blocks"][0]}} props */
function Block({ block }) {
  switch (block.type) {
    case "code":
      return html`<${Code} text=${exact(block.text)} language=${block.language} label=${exact(block.language ?? "")} />`;
    case "diff":
      return html`
        <figure>
          ${block.path && html`<figcaption>${exact(block.path)}</figcaption>`}
          <${Diff} lines=${exact(block.text).replace(/\n$/, "").split("\n")} />
        </figure>
      `;
    case "fields":
      return html`<${Pairs} pairs=${block.fields} />`;
    case "quote":
      return html`<blockquote class="plain" dir="auto">${legible(block.text)}</blockquote>`;
    default:
      return html`<${Problem} error="Part of this message cannot be shown here." />`;
  }
}

/** @param {{api: Api, message: AskMessage, media: AskMessage["attachments"][0]}} props */
function Attachment({ api, message, media: { id, url, kind, filename, caption, size } }) {
  // Each reading of a message has new URLs. An image that followed them would load again, and move what is below it.
  const [imageUrl, setImageUrl] = useState(kind === "image" ? url : null);
  /** The URL in the message lasts only minutes. */
  async function open() {
    const { attachments } = await api.get("/v2/messages/{message_id}", { path: { message_id: message.id } });
    const fresh = attachments.find((it) => it.id === id)?.url;
    if (!fresh) throw new Error("That file is no longer there.");
    openFile(fresh);
  }
  const amount = size < 1000 ? `${size} B` : `${Math.round(size / 1000).toLocaleString()} kB`;
  const alt = caption ?? filename ?? "Attached image";
  return html`
    <figure class="file">
      ${imageUrl && html`<img src=${imageUrl} alt=${alt} onError=${() => setImageUrl(null)} />`}
      <figcaption>
        <${ExternalLink} href=${url} onClick=${(/** @type {Event} */ event) => (event.preventDefault(), open().catch(report))}>
          <${Icon} name="paperclip" /> <bdi>${legible(filename ?? "Attachment")}</bdi> (${amount})
        <//>
        ${caption && html` <bdi>${legible(caption)}</bdi>`}
      </figcaption>
    </figure>
  `;
}
