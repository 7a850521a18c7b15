// The panel of a conversation's documents: the list, and one document to read.

import { useSession } from "../../app/context.js";
import { readDraft } from "../../app/drafts.js";
import { go, useLocation } from "../../app/navigation.js";
import { ApiError } from "../../liaison.js";
import { Button, CopyButton, IconButton } from "../../ui/button.js";
import { useEvent, useLoad, useTask } from "../../ui/hooks.js";
import { html } from "../../ui/html.js";
import { Pending, Placeholder } from "../../ui/notices.js";
import { Timestamp } from "../../ui/time.js";
import { useRef } from "../../vendor/hooks.js";
import { Blocks } from "../blocks.js";
import { assistantApi, pathOf, useChat } from "../context.js";
import { ARTIFACT, NEW, editName, isMarkdown, nameOf, showSaved, textOf, urlOf } from "./document.js";
import { Editor } from "./editor.js";
import { History } from "./history.js";

/** @typedef {import("./document.js").Head} Head */

export function DocumentsPanel() {
  const [{ place }, { query }] = [useChat(), useLocation()];
  const id = query.get("documents");
  const panel = useRef(/** @type {HTMLElement | null} */ (null));
  // What had the focus has just gone, or is under the panel.
  useTask(
    () =>
      /** @type {HTMLElement | null | undefined} */ (
        panel.current?.querySelector("textarea") ?? panel.current
      )?.focus(),
    [String(query)],
  );
  const close = () => {
    go(pathOf(place));
    /** @type {HTMLElement | null} */ (document.querySelector('button[aria-label="Documents"]'))?.focus();
  };
  const view = () => {
    if (!id) return html`<${List} />`;
    return id === NEW ? html`<${Editor} />` : html`<${Document} key=${id} id=${id} query=${query} />`;
  };
  return html`
    <aside class="panel" aria-label="Documents" tabindex="-1" ref=${panel}>
      <header>
        ${id && html`<${IconButton} icon="arrow-left" label="All documents" onClick=${() => go(urlOf(place))} />`}
        <h2>Documents</h2>
        <${IconButton} icon="x" label="Close" onClick=${close} />
      </header>
      <div class="stack">${view()}</div>
    </aside>
  `;
}

function List() {
  const { api, place, frames } = useChat();
  const { data, error, reload } = useLoad((signal) => api.get("/artifacts", { signal }), []);
  useEvent(frames, "artifact/updated", reload);
  if (!data) return html`<${Pending} error=${error} />`;
  /** @param {string} id */
  const isUnsaved = (id) => Boolean(readDraft(editName(place, id)));
  /** @param {Head} head */
  const row = (head) => html`
    <li key=${head.id}>
      <${Button} class="quiet" icon="file-text" onClick=${() => go(urlOf(place, head.id))}><bdi>${nameOf(head)}</bdi><//>
      ${isUnsaved(head.id) ? html`<span class="tag warn">Unsaved</span>` : html`<${Timestamp} time=${head.lastChangedAt} />`}
    </li>
  `;
  const none = html`<${Placeholder} icon="file-text" title="No documents yet"><p>The assistant's shortlists and drafts appear here.</p><//>`;
  return html`
    ${data.artifacts.length ? html`<ul class="rows">${data.artifacts.map(row)}</ul>` : none}
    <${Button} icon="plus" onClick=${() => go(urlOf(place, NEW))}>${isUnsaved(NEW) ? "Go on with your new document" : "New document"}<//>
  `;
}

/** @param {{id: string, query: URLSearchParams}} props */
function Document({ id, query }) {
  const { api, place, frames } = useChat();
  const {
    data: head,
    error,
    reload,
    set,
  } = useLoad((signal) => api.get(ARTIFACT, { path: { artifact_id: id }, signal }), []);
  useEvent(frames, "artifact/updated", reload);
  if (!head) return html`<${Pending} error=${error} />`;
  /** @param {Head} saved */
  const show = (saved) => (set(saved), showSaved(place, id));
  if (query.has("history")) return html`<${History} head=${head} onRestored=${show} />`;
  if (query.has("edit") || readDraft(editName(place, id))) return html`<${Editor} head=${head} onSaved=${show} />`;
  return html`
    <div class="row">
      <h3 class="name" dir="auto">${nameOf(head)}</h3>
      <${CopyButton} text=${textOf(head)} />
      <${IconButton} icon="rotate-ccw-clock" label="History" onClick=${() => go(urlOf(place, id, "history"))} />
      ${head.artifactType === "document" && html`<${Button} icon="pencil" onClick=${() => go(urlOf(place, id, "edit"))}>Edit<//>`}
    </div>
    <${Content} head=${head} />
  `;
}

/** Markdown as the blocks that a reply would have. Any other artifact, or text that the server refuses, is shown as its source. @param {{head: Head}} props */
function Content({ head }) {
  const api = assistantApi(useSession().api, useChat().place.kind);
  const request = { body: { markdown: textOf(head) }, headers: { "x-anvil-node-capabilities": "math:1,citation:1" } };
  const { data, error } = useLoad(
    async (signal) => (isMarkdown(head) ? api.post("/markdown", { ...request, signal }) : null),
    [head.versionId],
  );
  if (data) return html`<div class="blocks"><${Blocks} blocks=${data.blocks} isInert /></div>`;
  const isRefused = error instanceof ApiError && !error.isPassing;
  return data === null || isRefused
    ? html`<pre tabindex="0">${textOf(head)}</pre>`
    : html`<${Pending} error=${error} />`;
}
