// Where a message is written.

import { useSession } from "../app/context.js";
import { readDraft, useDraft, writeDraft } from "../app/drafts.js";
import { wordsOf } from "../app/errors.js";
import { activeInput } from "../liaison.js";
import { IconButton } from "../ui/button.js";
import { Form } from "../ui/form.js";
import { useEvent, useTask } from "../ui/hooks.js";
import { html } from "../ui/html.js";
import { Problem } from "../ui/notices.js";
import { useContext, useRef } from "../vendor/hooks.js";
import { Attachments, attach, pendingUpload, takeAttachments } from "./attachments.js";
import { CurrentChat, draftName } from "./context.js";
import { MessageBox, hasKeyboard } from "./message-box.js";
import { forgetTakenBack, send } from "./outbox.js";

/** Longer than a double tap, so that the second does not stop the next turn. */
const STOP_HOLD_MS = 800;

/** @param {{place: import("./context.js").Place}} props */
export function Composer({ place }) {
  const [session, chat] = [useSession(), useContext(CurrentChat)];
  const text = useDraft(draftName("text", place), "");
  const refusal = useDraft(draftName("refusal", place), "");
  const [area, picker] = [
    useRef(/** @type {HTMLElement | null} */ (null)),
    useRef(/** @type {HTMLInputElement | null} */ (null)),
  ];
  const focus = () => area.current?.querySelector("textarea")?.focus();
  // On a phone, focus would raise the keyboard over what the member came to read.
  useTask(() => hasKeyboard() && focus(), [place.kind, place.id]);

  /** @param {FileList | null | undefined} files */
  const add = (files) => [...(files ?? [])].forEach((file) => attach(session.client, place, file));
  useEvent(document, "dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
  useEvent(
    document,
    "drop",
    (event) => event.dataTransfer?.files.length && (event.preventDefault(), add(event.dataTransfer.files)),
  );

  const isWaiting = useDraft(draftName("awaits-upload", place), false).value;
  const submit = () => {
    if (hasKeyboard() || area.current?.contains(document.activeElement)) focus();
    sendWritten(session, place, chat);
  };
  /** @param {string} value */
  const type = (value) => {
    text.set(value);
    refusal.discard();
    if (!value) forgetTakenBack(place);
  };

  const running = chat && activeInput(chat.conversation.state);
  const stop = async () => {
    await chat?.conversation.stop(running || undefined);
    chat?.refresh();
    await new Promise((resolve) => setTimeout(resolve, STOP_HOLD_MS));
  };
  return html`
    <div class="composer column" ref=${area}>
      <${Form} onSubmit=${submit}>
        <div class="entry">
          <${Attachments} place=${place} />
          <${IconButton} icon="paperclip" label="Attach a file" onClick=${() => picker.current?.click()} />
          <${MessageBox}
            label="Message"
            placeholder="Write a message"
            value=${text.value}
            onChange=${type}
            onPaste=${(/** @type {ClipboardEvent} */ event) => add(event.clipboardData?.files)}
          />
          <input type="file" multiple hidden ref=${picker} onChange=${(/** @type {any} */ { target }) => (add(target.files), (target.value = ""))} />
          <${IconButton} icon="square" label="Stop" class="round" hidden=${!running} onClick=${stop} />
          <${IconButton} icon="arrow-up" label="Send" class="primary round" />
        </div>
        <${Problem} error=${refusal.value} />
        <small role="status">${isWaiting && "This is sent when the upload is done."}</small>
      <//>
    </div>
  `;
}

/** Sends what is written in a place now, once its files are uploaded. @param {import("../app/context.js").Session} session @param {import("./context.js").Place} place @param {import("./context.js").Chat | null} chat */
async function sendWritten(session, place, chat) {
  const [name, waiting] = [draftName("text", place), draftName("awaits-upload", place)];
  if (readDraft(waiting)) return;
  const typed = readDraft(name) ?? "";
  for (let upload; (upload = pendingUpload(place));) {
    // An upload ends with its page, and so must the wait.
    writeDraft(waiting, true, { secret: true });
    await upload;
  }
  writeDraft(waiting, undefined);
  const written = readDraft(name) ?? "";
  try {
    if (!written.startsWith(typed))
      throw new Error("You changed the message during the upload. Send it when it is ready.");
    const blocks = [...(typed.trim() ? [{ type: "plain_text", text: typed }] : []), ...takeAttachments(place)];
    if (!blocks.length) return;
    send(session, place, blocks, chat?.conversation.state);
    writeDraft(name, written.slice(typed.length) || undefined);
  } catch (error) {
    writeDraft(draftName("refusal", place), wordsOf(error));
  }
}
