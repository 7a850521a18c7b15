// One message, with what can be done with it.

import { useSession } from "../app/context.js";
import { sendOnce } from "../app/once.js";
import { CopyButton, IconButton } from "../ui/button.js";
import { confirmed } from "../ui/dialog.js";
import { classes, html } from "../ui/html.js";
import { memo } from "../ui/memo.js";
import { Timestamp } from "../ui/time.js";
import { useRef } from "../vendor/hooks.js";
import { Blocks } from "./blocks.js";
import { useChat } from "./context.js";
import { Draft } from "./draft.js";
import { Feedback } from "./feedback.js";
import { MessageEditor, useEdit } from "./message-editor.js";
import { textOf } from "./outbox.js";
import { ToolCalls } from "./tool-calls.js";
import { VersionPicker } from "./versions.js";

/** @typedef {import("../liaison.js").Message} Message */
/** @typedef {import("./tool-calls.js").ToolCall} ToolCall */

/** Frames change a message in place. This differs whenever one has. @param {Message} message */
export const revisionOf = ({ state, blocks, draft, provisional }) =>
  state === "complete" ? state : `${blocks.length} ${draft?.length} ${provisional?.size}`;

/** @type {Record<string, string>} */
const LABELS = { response: "The assistant's reply", update: "A notice" };

/**
 * @param {object} props
 * @param {Message} props.message
 * @param {ToolCall[]} [props.calls] Those that were made for it.
 * @param {boolean} [props.isEarlier] It has been replaced, and can only be read.
 * @param {boolean} [props.mayRegenerate] It ends an answer to the member's own message, or is one that got none.
 * @param {import("./versions.js").Versions} [props.versions] For a member's message that has had others.
 */
function Message({ message, calls, isEarlier, mayRegenerate, versions }) {
  const { id, seq, kind, author, state, blocks, provisional, draft, stopped, createdAt } = message;
  const isOwn = author.memberId === useSession().me.member;
  const article = useRef(/** @type {HTMLElement | null} */ (null));
  const edit = useEdit(message);
  const isEditing = edit.exists && !isEarlier;
  const startEditing = () => {
    edit.set({ text: textOf(blocks), seq });
    requestAnimationFrame(() => article.current?.querySelector("textarea")?.focus());
  };
  const name = isOwn ? "You" : (author.displayName ?? author.memberId);

  const actions = () => html`
    <div class="actions">
      ${versions && html`<${VersionPicker} ...${versions} />`}
      <${Copy} message=${message} />
      ${isOwn && !isEarlier && html`<${IconButton} icon="pencil" label="Edit" onClick=${startEditing} />`}
      ${kind === "response" && !isEarlier && html`<${Feedback} message=${message} />`}
      ${mayRegenerate && html`<${Regenerate} inputId=${message.inputId ?? id} />`}
      <${Timestamp} time=${createdAt} />
    </div>
  `;
  const content = () => html`
    <div class="blocks">
      <${Blocks} blocks=${blocks.filter(Boolean)} calls=${calls} isInert=${isEarlier}>
        ${draft && html`<${Draft} markdown=${draft} />`}
      <//>
      ${provisional && html`<${Blocks} blocks=${[...provisional.values()]} />`}
      ${stopped && html`<p class="muted">Stopped</p>`}
    </div>
    ${state === "complete" && actions()}
  `;
  return html`
    <article
      ref=${article}
      class=${classes("message", kind, isOwn && "own", isEarlier && "earlier")}
      data-seq=${isEarlier ? undefined : seq}
      data-state=${state}
      aria-busy=${state === "pending"}
      aria-label=${LABELS[kind] ?? name}
    >
      ${kind === "user" && !isOwn && html`<p class="byline"><strong dir="auto">${name}</strong></p>`}
      ${calls && html`<${ToolCalls} calls=${calls} />`}
      ${isEditing ? html`<${MessageEditor} message=${message} edit=${edit} />` : content()}
    </article>
  `;
}

export const MessageRow = memo(Message);

/** A reply is copied as the Markdown that the server writes for a client with no blocks. @param {{message: Message}} props */
function Copy({ message: { kind, blocks, seq } }) {
  const { api } = useChat();
  const markdown = async () => {
    const query = /** @type {const} */ ({ after_seq: seq - 1, limit: 1, order: "asc", include_replaced: true });
    // Declared, it stays a block of its own, and so is left out.
    const { messages } = await api.get("/messages", { query, headers: { "accept-nodes": "reasoning:1" } });
    return textOf(messages[0].blocks);
  };
  return html`<${CopyButton} text=${kind === "user" ? textOf(blocks) : markdown} />`;
}

/** @param {{inputId: string}} props */
function Regenerate({ inputId }) {
  const { conversation, refresh } = useChat();
  const regenerate = async () => {
    const { messages } = conversation.state;
    const isLast = messages.findLast((it) => it.kind === "user")?.id === inputId;
    const text = "This replaces the answer, and all the messages that follow it. The JSON export keeps them.";
    if (!isLast && !(await confirmed("Answer this again?", text, "Regenerate"))) return;
    const replaced = messages.filter((it) => it.inputId === inputId).map((it) => it.id);
    await sendOnce(`regenerate/${inputId}`, replaced, (key) => conversation.regenerate(inputId, key));
    refresh();
  };
  return html`<${IconButton} icon="refresh-cw" label="Regenerate" onClick=${regenerate} />`;
}
