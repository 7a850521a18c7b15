// A conversation's messages. Only those near the reader are rendered, and only again when they change, so a long one stays smooth.

import { useSession } from "../app/context.js";
import { Button, IconButton } from "../ui/button.js";
import { html } from "../ui/html.js";
import { Icon } from "../ui/icon.js";
import { Loading, Placeholder } from "../ui/notices.js";
import { useEffect, useLayoutEffect, useMemo } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { useChat } from "./context.js";
import { MessageRow, revisionOf } from "./message.js";
import { rescueEdits } from "./message-editor.js";
import { drop, isStale, textOf, useOutbox } from "./outbox.js";
import { useReadingPlace } from "./reading-place.js";
import { rowsOf } from "./rows.js";
import { ToolCalls } from "./tool-calls.js";
import { Unsent } from "./unsent.js";
import { useEarlierVersion } from "./versions.js";

/** @typedef {import("../liaison.js").State} State */

/** @param {{at: number}} props `at` is the `seq` of a message to show, or 0. */
export function Transcript({ at }) {
  const [chat, { me }] = [useChat(), useSession()];
  const { conversation, place } = chat;
  const { state } = conversation;
  const [earlier, onPick] = useEarlierVersion();
  const unsent = useUnsent(state, me.member);
  useEffect(() => rescueEdits(chat), [state.messages, state.connection]);

  const rows = useMemo(
    () =>
      rowsOf(state, earlier, me.member).map((row) =>
        row.versions ? { ...row, versions: { ...row.versions, onPick } } : row,
      ),
    [state.messages, state.toolCalls, state.unanswered.join(), earlier],
  );
  const { scroller, shown, hasStart, hasEnd, isAtEnd, goToEnd, loadEarlier } = useReadingPlace(rows, at);
  useLayoutEffect(() => void (unsent.length && goToEnd()), [unsent.at(-1)?.key]);

  /** @param {(typeof rows)[number]} row */
  const show = ({ key, message, calls, isEarlier, mayRegenerate, versions }) =>
    message
      ? h(/** @type {any} */ (MessageRow), {
          key,
          message,
          revision: revisionOf(message),
          calls,
          isEarlier,
          mayRegenerate,
          versions,
        })
      : html`<${ToolCalls} key=${key} calls=${calls} />`;
  const isEmpty = !rows.length && !unsent.length && !state.hasEarlier;
  return html`
    <div class="transcript" ref=${scroller} tabindex="0" role="log" aria-label="Messages">
      <div class="column">
        ${hasStart && state.hasEarlier && html`<${Button} class="quiet earlier-messages" onClick=${loadEarlier}>Show earlier messages<//>`}
        ${isEmpty && (state.connection === "connecting" ? html`<${Loading} />` : html`<${Placeholder} icon="message-square" title="Nothing has been said yet" />`)}
        <div class="messages">${shown.map(show)}</div>
        ${hasEnd && html`<${Activity} state=${state} />`}
        ${hasEnd && unsent.map((entry) => html`<${Unsent} key=${entry.key} entry=${entry} place=${place} />`)}
      </div>
    </div>
    <div class="to-end">
      ${!isAtEnd && html`<${IconButton} icon="arrow-down" label="Go to the end" class="round" onClick=${goToEnd} />`}
    </div>
  `;
}

/** The member's messages that the stream has not brought yet. @param {State} state @param {string} me */
function useUnsent({ messages }, me) {
  const { place } = useChat();
  const entries = useOutbox(place);
  const stored = entries.filter(({ messageId }) => messageId && messages.some((it) => it.id === messageId));
  // One that is stored and is not here was replaced since, or is on a page that is not loaded.
  const overtaken = entries.filter(
    ({ messageId, afterSeq }) => messageId && (messages.at(-1)?.seq ?? 0) > (afterSeq ?? 0),
  );
  useEffect(() => [...stored, ...overtaken].forEach((entry) => drop(place, entry)));
  /** The stream can bring a message before the answer to its request does. @param {import("./outbox.js").Entry} entry */
  const hasArrived = ({ blocks, afterSeq }) =>
    afterSeq !== null &&
    messages.some((it) => it.seq > afterSeq && it.author.memberId === me && textOf(it.blocks) === textOf(blocks));
  const next = entries.find((entry) => !entry.messageId && !isStale(entry));
  return entries.filter((entry) => !stored.includes(entry) && !(entry === next && hasArrived(entry)));
}

/** What the assistant is doing while it writes nothing. @param {{state: State}} props */
function Activity({ state: { tasks, thinking, unanswered, messages, toolCalls } }) {
  const isCalling = unanswered.length > 0 && [...toolCalls.values()].some((it) => it.status === "running");
  // A running call has a row of its own, so its task adds something only if it reports progress.
  const shown = [...tasks.values()].filter(({ status }) => status || !isCalling);
  const lines = shown.map(({ title, status }) => (status ? `${title}: ${status}` : title));
  const awaitsText = thinking || (unanswered.length > 0 && !messages.findLast((it) => it.state === "pending"));
  if (!lines.length && awaitsText && !isCalling) lines.push("Thinking…");
  return html`
    <div class="activity" role="status">
      ${lines.map((line) => html`<p dir="auto"><${Icon} name="loader-circle" />${line}</p>`)}
    </div>
  `;
}
