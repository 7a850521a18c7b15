// Editing one of the member's own messages, in its place.

import { useDraft, writeDraft } from "../app/drafts.js";
import { forgetSending, sendOnce } from "../app/once.js";
import { Button } from "../ui/button.js";
import { confirmed } from "../ui/dialog.js";
import { Form } from "../ui/form.js";
import { html } from "../ui/html.js";
import { toast } from "../ui/toast.js";
import { draftName, useChat } from "./context.js";
import { MessageBox } from "./message-box.js";
import { editsOf, returnToComposer, textOf } from "./outbox.js";

/** @typedef {import("../liaison.js").Message} Message */

/** @typedef {{text: string, seq: number}} Edit */

/** The names of the edits that this tab is sending. @type {Set<string>} */
const sending = new Set();

/** @param {import("./context.js").Place} place @param {Message} message */
const nameOf = (place, { id }) => `${draftName("edit", place)}/${id}`;

/** Null while the message is not being edited. @param {Message} message */
export const useEdit = (message) => useDraft(nameOf(useChat().place, message), /** @type {Edit | null} */ (null));

/** Moves to the composer each edit whose message has gone, unless it is what replaced that. @param {import("./context.js").Chat} chat */
export function rescueEdits({ place, conversation: { state } }) {
  const { messages, hasEarlier, connection } = state;
  for (const [name, { text, seq }] of connection === "live" ? editsOf(place) : []) {
    const isNotLoaded = hasEarlier && seq < messages[0]?.seq;
    if (sending.has(name) || isNotLoaded || messages.some((it) => it.seq === seq)) continue;
    if (text && !messages.some((it) => it.seq > seq && it.kind === "user" && textOf(it.blocks) === text)) {
      returnToComposer(place, [{ type: "plain_text", text }]);
      toast("The message that you were editing was replaced. Your text is in the box below.");
    }
    forgetSending(name);
    writeDraft(name, undefined);
  }
}

/** @param {{message: Message, edit: ReturnType<typeof useEdit>}} props */
export function MessageEditor({ message, edit }) {
  const chat = useChat();
  const [name, text] = [nameOf(chat.place, message), edit.value?.text ?? ""];
  const save = async () => {
    const kept = message.blocks.filter((it) => it.type !== "plain_text");
    const blocks = [...(text.trim() ? [{ type: "plain_text", text }] : []), ...kept];
    if (!blocks.length) throw new Error("Write something, or cancel the edit.");
    sending.add(name);
    try {
      await sendOnce(name, blocks, (key) => chat.conversation.send(blocks, key, { replaces: message.id }));
      edit.discardIf(edit.value);
    } finally {
      sending.delete(name);
      rescueEdits(chat);
    }
  };
  const cancel = async () => {
    const isChanged = text !== textOf(message.blocks);
    if (!isChanged || (await confirmed("Discard your edit?", "The message stays as it was.", "Discard")))
      edit.discard();
  };
  return html`
    <${Form} class="editor stack" onSubmit=${save} onKeyDown=${(/** @type {KeyboardEvent} */ event) => event.key === "Escape" && (event.preventDefault(), cancel())}>
      <${MessageBox} label="Edit your message" value=${text} onChange=${(/** @type {string} */ text) => edit.set({ text, seq: message.seq })} />
      <div class="row end">
        <small>This replaces the message, and all that follows it.</small>
        <${Button} onClick=${cancel}>Cancel<//>
        <${Button} class="primary">Save and send<//>
      </div>
    <//>
  `;
}
