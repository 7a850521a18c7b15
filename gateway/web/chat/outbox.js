// Messages on their way. Each is saved with its key before it is sent, and stays until the server has answered, so
// it is neither lost nor doubled by a reload, a failed request or another tab.

import { draftsUnder, readDraft, useDraft, writeDraft } from "../app/drafts.js";
import { useSession } from "../app/context.js";
import { isAbort, wordsOf } from "../app/errors.js";
import { go } from "../app/navigation.js";
import { ApiError, Conversation, randomId } from "../liaison.js";
import { useTask } from "../ui/hooks.js";
import { moveAttachments, reattach } from "./attachments.js";
import { assistantApi, conversationsChanged, draftName, pathOf } from "./context.js";

/** @typedef {import("./context.js").Place} Place */
/** @typedef {import("../app/context.js").Session} Session */
/** @typedef {import("../liaison.js").Block} Block */
/**
 * @typedef {object} Entry
 * @property {string} key
 * @property {Block[]} blocks
 * @property {number} askedAt When the member last asked for it to be sent.
 * @property {number | null} afterSeq It will come after this message. Null if the history had not been read yet.
 * @property {string} [trouble] Why the last try got no answer.
 * @property {string} [messageId] Set once it is stored. It is still shown, until the stream brings the message.
 */

const RETRY_MS = 2000;
/** A message that has waited for longer is sent only if the member asks again: it may no longer be meant. */
const STALE_MS = 10 * 60_000;

/** The outboxes that this tab is sending. @type {Set<string>} */
const flushing = new Set();

/** @param {Place} place @returns {Entry[]} */
const entriesOf = (place) => readDraft(draftName("outbox", place)) ?? [];
/** @param {Place} place @param {Entry[]} entries */
const save = (place, entries) => writeDraft(draftName("outbox", place), entries.length ? entries : undefined);
/** @param {Place} place @param {Entry} entry @param {Partial<Entry>} change */
const amend = (place, { key }, change) =>
  save(
    place,
    entriesOf(place).map((it) => (it.key === key ? { ...it, ...change } : it)),
  );

/** @param {Place} place @param {Entry} entry */
export const drop = (place, { key }) =>
  save(
    place,
    entriesOf(place).filter((it) => it.key !== key),
  );
/** @param {Entry} entry */
export const isStale = ({ askedAt, messageId }) => !messageId && Date.now() - askedAt > STALE_MS;
/** @param {Block[]} blocks */
export const textOf = (blocks) => blocks.flatMap((it) => (it.type === "plain_text" ? it.text : [])).join("\n\n");

/** What is on its way from a place. Whatever an earlier page left there is sent on. @param {Place} place @returns {Entry[]} */
export function useOutbox(place) {
  const session = useSession();
  useTask(() => flush(session, place), [place.kind, place.id]);
  return useDraft(draftName("outbox", place), []).value;
}

/** @param {Session} session @param {Place} place @param {Block[]} blocks @param {import("../liaison.js").State} [state] */
export function send(session, place, blocks, state) {
  const afterSeq = state?.messages.at(-1)?.seq ?? (state?.connection === "connecting" ? null : 0);
  // A message that was taken back may have arrived after all. Sent again unchanged, it keeps its key.
  const takenBack = readDraft(draftName("taken-back", place));
  const key = takenBack?.json === JSON.stringify(blocks) ? takenBack.key : randomId();
  for (const what of ["taken-back", "refusal"]) writeDraft(draftName(what, place), undefined);
  save(place, [...entriesOf(place), { key, blocks, askedAt: Date.now(), afterSeq }]);
  flush(session, place);
}

/** @param {Session} session @param {Place} place @param {Entry} entry */
export function sendAgain(session, place, entry) {
  amend(place, entry, { askedAt: Date.now(), trouble: undefined });
  flush(session, place);
}

/** Returns a message to the composer. @param {Place} place @param {Entry} entry */
export function takeBack(place, entry) {
  writeDraft(draftName("taken-back", place), { key: entry.key, json: JSON.stringify(entry.blocks) });
  returnToComposer(place, entry.blocks);
  drop(place, entry);
}

/** The same words, written afresh, are another message. @param {Place} place */
export function forgetTakenBack(place) {
  writeDraft(draftName("taken-back", place), undefined);
}

/** Puts them before whatever has been typed since. @param {Place} place @param {Block[]} blocks */
export function returnToComposer(place, blocks) {
  const name = draftName("text", place);
  writeDraft(name, [textOf(blocks), readDraft(name)].filter(Boolean).join("\n\n") || undefined);
  reattach(place, blocks);
}

/** Moves all that is written in one place, sent or not, to the composer of another. @param {Place} from @param {Place} to */
export function moveWriting(from, to) {
  const unsent = entriesOf(from).flatMap((entry) => (entry.messageId ? [] : entry.blocks));
  const edits = [...editsOf(from), ...draftsUnder(`document/${from.id}/`)].map(([, it]) => it.text ?? it.markdown);
  const texts = [...edits, readDraft(draftName("text", from))].filter(Boolean);
  returnToComposer(to, [...unsent, ...texts.map((text) => ({ type: "plain_text", text }))]);
  moveAttachments(from, to);
  dropWriting(from);
}

/** @param {Place} place */
export function dropWriting(place) {
  for (const what of ["text", "attachments", "outbox", "taken-back"]) writeDraft(draftName(what, place), undefined);
  for (const [name] of [...editsOf(place), ...draftsUnder(`document/${place.id}/`)]) writeDraft(name, undefined);
}

/** The drafts of the messages that are being edited, by name. @param {Place} place */
export const editsOf = (place) => draftsUnder(`${draftName("edit", place)}/`);

/** Sends a place's messages, in order. @param {Session} session @param {Place} place */
async function flush(session, place) {
  const name = draftName("outbox", place);
  if (flushing.has(name)) return;
  flushing.add(name);
  for (let entry; (entry = entriesOf(place).find((it) => !it.messageId && !isStale(it)));) {
    try {
      await (place.id ? deliver(session, place, place.id, entry) : startConversation(session, place, entry));
    } catch (error) {
      if (isAbort(error) || (error instanceof ApiError && error.status === 401)) break;
      if (error instanceof ApiError && error.isPassing) {
        // Those behind it are held up too.
        for (const waiting of entriesOf(place))
          if (!waiting.messageId) amend(place, waiting, { trouble: wordsOf(error) });
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      } else refuse(place, entry, error);
    }
  }
  flushing.delete(name);
  for (const entry of entriesOf(place).filter(isStale)) amend(place, entry, { trouble: undefined });
}

/** @param {Session} session @param {Place} place @param {string} id @param {Entry} entry */
async function deliver({ client }, place, id, entry) {
  const messageId = await new Conversation(client, place.kind, id).send(entry.blocks, entry.key);
  amend(place, entry, { messageId, trouble: undefined });
  conversationsChanged();
}

/** @param {Session} session @param {Place} start @param {Entry} entry */
async function startConversation(session, start, { key }) {
  const { id } = await assistantApi(session.api, start.kind).post("/conversations", { body: {}, key });
  const [place, entries] = [{ kind: start.kind, id }, entriesOf(start)];
  // Another tab has done this, or the member has taken the message back.
  if (!entries.some((it) => it.key === key)) return;
  save(
    place,
    entries.map((it) => ({ ...it, trouble: undefined })),
  );
  save(start, []);
  if (["/", pathOf(start)].includes(location.pathname)) {
    moveWriting(start, place);
    go(pathOf(place));
  }
  flush(session, place);
}

/** @param {Place} place @param {Entry} entry @param {unknown} error */
function refuse(place, entry, error) {
  // Another tab may have had the same answer first.
  if (entriesOf(place).some((it) => it.key === entry.key)) returnToComposer(place, entry.blocks);
  drop(place, entry);
  writeDraft(draftName("refusal", place), `Not sent. ${wordsOf(error)}`);
}
