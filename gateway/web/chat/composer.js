// Where a message is written.

import { useSession } from "../app/context.js";
import { useDraft } from "../app/drafts.js";
import { activeInput } from "../liaison.js";
import { IconButton } from "../ui/button.js";
import { Form } from "../ui/form.js";
import { useEvent, useLatest, useTask } from "../ui/hooks.js";
import { html } from "../ui/html.js";
import { Problem } from "../ui/notices.js";
import { useContext, useRef } from "../vendor/hooks.js";
import { Attachments, attach, pendingUpload, takeAttachments } from "./attachments.js";
import { CurrentChat, draftName } from "./context.js";
import { MessageBox, hasKeyboard } from "./message-box.js";
import { send } from "./outbox.js";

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

  const latest = useLatest({ place, text });
  /** @param {string} typed */
  const dispatch = (typed) => {
    const blocks = [...(typed.trim() ? [{ type: "plain_text", text: typed }] : []), ...takeAttachments(place)];
    if (!blocks.length) return;
    send(session, place, blocks, chat?.conversation.state.messages.at(-1)?.seq);
    text.update((now) => (now.startsWith(typed) ? now.slice(typed.length) : now));
  };
  /** @param {string} typed */
  const dispatchOnceUploaded = async (typed) => {
    for (let upload; (upload = pendingUpload(place));) await upload;
    // If the member has rewritten it meanwhile, or gone elsewhere, what they asked to send is no longer there.
    if (latest.current.text.value.startsWith(typed) && latest.current.place.id === place.id) dispatch(typed);
  };
  /** @param {FormData} data */
  const submit = (data) => {
    if (hasKeyboard() || area.current?.contains(document.activeElement)) focus();
    return (pendingUpload(place) ? dispatchOnceUploaded : dispatch)(String(data.get("message")));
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
            onChange=${(/** @type {string} */ value) => (text.set(value), refusal.discard())}
            onPaste=${(/** @type {ClipboardEvent} */ event) => add(event.clipboardData?.files)}
          />
          <input type="file" multiple hidden ref=${picker} onChange=${(/** @type {any} */ { target }) => (add(target.files), (target.value = ""))} />
          <${IconButton} icon="square" label="Stop" class="round" hidden=${!running} onClick=${stop} />
          <${IconButton} icon="arrow-up" label="Send" class="primary round" />
        </div>
        <${Problem} error=${refusal.value} />
      <//>
    </div>
  `;
}
