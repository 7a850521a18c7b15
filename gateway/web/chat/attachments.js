// The files of a message that is being written. One that is uploaded outlasts a reload, as the text does.

import { readDraft, useDraft, writeDraft } from "../app/drafts.js";
import { isAbort, wordsOf } from "../app/errors.js";
import { randomId, upload } from "../liaison.js";
import { IconButton } from "../ui/button.js";
import { classes, html } from "../ui/html.js";
import { Icon } from "../ui/icon.js";
import { draftName } from "./context.js";

/** @typedef {import("./context.js").Place} Place */
/** @typedef {import("../liaison.js").Block} Block */
/** @typedef {{id: string, name: string, percent?: number, block?: Block, problem?: string}} Attachment */

const INTERRUPTED = "Its upload did not finish here. Attach it again.";

/** This tab's uploads, by the attachment's id. @type {Map<string, {place: Place, stop: AbortController, done?: Promise<void>}>} */
const uploads = new Map();

/** @param {Place} place @returns {Attachment[]} */
const listOf = (place) => readDraft(draftName("attachments", place)) ?? [];
/** @param {Place} place @param {Attachment[]} list */
const save = (place, list) => writeDraft(draftName("attachments", place), list.length ? list : undefined);
/** @param {Attachment} attachment */
const problemOf = ({ id, block, problem }) => problem ?? (block || uploads.has(id) ? undefined : INTERRUPTED);

/** @param {import("../liaison.js").Client} client @param {Place} place @param {File} file */
export function attach(client, place, file) {
  const id = randomId();
  /** @type {NonNullable<ReturnType<typeof uploads.get>>} */
  const running = { place, stop: new AbortController() };
  /** @param {Partial<Attachment>} change */
  const amend = (change) =>
    save(
      running.place,
      listOf(running.place).map((it) => (it.id === id ? { ...it, ...change } : it)),
    );
  const signal = AbortSignal.any([running.stop.signal, client.signal ?? running.stop.signal]);
  uploads.set(id, running);
  save(place, [...listOf(place), { id, name: file.name, percent: 0 }]);
  running.done = upload(client, place.kind, file, {
    signal,
    onProgress: (share) => amend({ percent: Math.floor(share * 100) }),
  })
    .then(
      (block) => amend({ block }),
      (error) => void (isAbort(error) || amend({ problem: wordsOf(error) })),
    )
    .finally(() => uploads.delete(id));
}

/** Attaches the files among `blocks`, which are uploaded already. @param {Place} place @param {Block[]} blocks */
export function reattach(place, blocks) {
  const files = blocks.filter((it) => it.type === "user_file_ref");
  save(place, [...files.map((block) => ({ id: randomId(), name: block.alt, block })), ...listOf(place)]);
}

/** @param {Place} from @param {Place} to */
export function moveAttachments(from, to) {
  const moved = listOf(from);
  for (const { id } of moved) Object.assign(uploads.get(id) ?? {}, { place: to });
  save(to, [...listOf(to), ...moved]);
  save(from, []);
}

/** What is still to be waited for, if anything. @param {Place} place */
export function pendingUpload(place) {
  return listOf(place)
    .map(({ id }) => uploads.get(id)?.done)
    .find(Boolean);
}

/** Takes the files off the composer, as blocks. A message is never sent without a file that it seems to have. @param {Place} place */
export function takeAttachments(place) {
  const list = listOf(place);
  const failed = list.find((it) => !it.block);
  if (failed) throw new Error(`${failed.name} is not uploaded. Remove it, or attach it again.`);
  save(place, []);
  return list.flatMap((it) => it.block ?? []);
}

/** @param {{place: Place}} props */
export function Attachments({ place }) {
  const list = useDraft(draftName("attachments", place), /** @type {Attachment[]} */ ([])).value;
  /** @param {Attachment} attachment */
  const chip = (attachment) => {
    const { id, name, percent, block } = attachment;
    const problem = problemOf(attachment);
    const remove = () => {
      uploads.get(id)?.stop.abort();
      save(
        place,
        listOf(place).filter((it) => it.id !== id),
      );
    };
    return html`
      <li key=${id} class=${classes("attachment", problem && "failed")}>
        <${Icon} name=${problem ? "circle-exclamation-point" : "file"} />
        <div>
          <bdi>${name}</bdi>
          ${problem && html`<small role="alert">${problem}</small>`}
          ${!problem && !block && html`<progress max="100" value=${percent} aria-label="Uploading ${name}" />`}
        </div>
        <${IconButton} icon="x" label="Remove ${name}" onClick=${remove} />
      </li>
    `;
  };
  return list.length ? html`<ul class="attachments" aria-label="Attached files">${list.map(chip)}</ul>` : null;
}
