// Editing one of the member's own messages, in its place.

import { readDraft, useDraft, writeDraft } from "../app/drafts.js";
import { forgetSending, isSending, sendOnce } from "../app/once.js";
import { Button } from "../ui/button.js";
import { confirmed } from "../ui/dialog.js";
import { Form } from "../ui/form.js";
import { html } from "../ui/html.js";
import { toast } from "../ui/toast.js";
import { useChat } from "./context.js";
import { MessageBox } from "./message-box.js";
import { returnToComposer, textOf } from "./outbox.js";

/** @typedef {import("../liaison.js").Message} Message */

/** @param {string} id */
const nameOf = (id) => `edit/${id}`;

/** The text of an edit, which is null while the message is not being edited. @param {Message} message */
export const useEdit = ({ id }) => useDraft(nameOf(id), /** @type {string | null} */ (null));

/** A message has gone. An edit of it that was not what replaced it moves to the composer. @param {import("./context.js").Place} place @param {string} id */
export function rescueEdit(place, id) {
  const [name, text] = [nameOf(id), readDraft(nameOf(id))];
  if (text === undefined) return;
  if (text && !isSending(name)) {
    returnToComposer(place, [{ type: "plain_text", text }]);
    toast("The message that you were editing was replaced. Your text is in the box below.");
  }
  forgetSending(name);
  writeDraft(name, undefined);
}

/** @param {{message: Message, edit: ReturnType<typeof useEdit>}} props */
export function MessageEditor({ message, edit }) {
  const { conversation } = useChat();
  const text = edit.value ?? "";
  const save = async () => {
    const kept = message.blocks.filter((it) => it.type !== "plain_text");
    const blocks = [...(text.trim() ? [{ type: "plain_text", text }] : []), ...kept];
    if (!blocks.length) throw new Error("Write something, or cancel the edit.");
    await sendOnce(nameOf(message.id), blocks, (key) => conversation.send(blocks, key, { replaces: message.id }));
    edit.discard();
  };
  const cancel = async () => {
    const isChanged = text !== textOf(message.blocks);
    if (!isChanged || (await confirmed("Discard your edit?", "The message stays as it was.", "Discard")))
      edit.discard();
  };
  return html`
    <${Form} class="editor stack" onSubmit=${save} onKeyDown=${(/** @type {KeyboardEvent} */ event) => event.key === "Escape" && (event.preventDefault(), cancel())}>
      <${MessageBox} label="Edit your message" value=${text} onChange=${edit.set} />
      <div class="row end">
        <small>This replaces the message, and all that follows it.</small>
        <${Button} onClick=${cancel}>Cancel<//>
        <${Button} class="primary">Save and send<//>
      </div>
    <//>
  `;
}
