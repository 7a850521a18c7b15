// Writing a document. An edit remembers the version that it started from, so that it never undoes another unseen.

import { readDraft, useDraft, writeDraft } from "../../app/drafts.js";
import { go } from "../../app/navigation.js";
import { sendOnce } from "../../app/once.js";
import { ApiError } from "../../liaison.js";
import { Button } from "../../ui/button.js";
import { confirmed } from "../../ui/dialog.js";
import { Diff, diff } from "../../ui/diff.js";
import { Field, Form } from "../../ui/form.js";
import { html } from "../../ui/html.js";
import { Problem } from "../../ui/notices.js";
import { useChat } from "../context.js";
import { NEW, VERSIONS, editName, showSaved, urlOf } from "./document.js";

/** @typedef {import("./document.js").Head} Head */
/** @typedef {{name: string, markdown: string}} Text */
/** `clash` is the base before somebody else's change, which is on show. @typedef {Text & {base: Text & {versionId?: string}, clash?: Text}} Edit */

const CLASH =
  "Somebody changed this while you were editing, as shown below. Take in what you want to keep, and save again.";

/** @param {Head} [head] */
const baseOf = (head) => ({
  name: head?.nameHint ?? "",
  markdown: String(head?.payload.markdown ?? ""),
  versionId: head?.versionId,
});

/** Moves an edit onto a newer version. What only one side has changed is kept. @param {Edit} edit @param {Head} head @returns {Edit} */
function rebase(edit, head) {
  const [before, base] = [edit.base, baseOf(head)];
  const fields = /** @type {const} */ (["name", "markdown"]);
  const [name, markdown] = fields.map((it) => (edit[it] === before[it] ? base[it] : edit[it]));
  const clashes = fields.some((it) => ![before[it], base[it]].includes(edit[it]) && base[it] !== before[it]);
  return { name, markdown, base, clash: clashes ? before : undefined };
}

/** @param {{head?: Head, onSaved?: (head: Head) => void}} props With no `head`, it makes a new document. */
export function Editor({ head, onSaved }) {
  const { api, place } = useChat();
  const [name, base] = [editName(place, head?.id ?? NEW), baseOf(head)];
  const draft = useDraft(name, /** @type {Edit} */ ({ name: base.name, markdown: base.markdown, base }));
  const edit = draft.value;

  /** @param {Head} current @param {Edit} edit @returns {Promise<Head | undefined>} Nothing, if there is a clash to look at. */
  const update = async (current, edit) => {
    const body = {
      payload: { ...current.payload, markdown: edit.markdown },
      nameHint: edit.name,
      expectedHeadVersionId: edit.base.versionId ?? "",
    };
    try {
      return await api.post(VERSIONS, { path: { artifact_id: current.id }, body });
    } catch (error) {
      /** @type {Head | undefined} */
      const newer = error instanceof ApiError ? error.body?.head : undefined;
      if (!newer) throw error;
      const merged = rebase(edit, newer);
      // It is there already, by a try whose answer was lost.
      if (merged.name === merged.base.name && merged.markdown === merged.base.markdown) return newer;
      if (!merged.clash) return update(newer, merged);
      draft.update((now) => rebase(now, newer));
    }
  };
  const create = () => {
    const body = /** @type {const} */ ({
      artifactType: "document",
      nameHint: edit.name,
      payload: { markdown: edit.markdown },
    });
    return sendOnce(name, body, (key) => api.post("/artifacts", { body, key }));
  };
  const save = async () => {
    const saved = await (head ? update(head, edit) : create());
    if (!saved) return;
    // What was typed while it was being saved goes on, as an edit of the saved version.
    const now = readDraft(name);
    draft.discard();
    if (now && (now.name !== edit.name || now.markdown !== edit.markdown))
      writeDraft(editName(place, saved.id), { ...rebase({ ...now, base: edit }, saved), clash: undefined });
    if (onSaved) onSaved(saved);
    else showSaved(place, saved.id, NEW);
  };
  const cancel = async () => {
    if (draft.exists && !(await confirmed("Discard your changes?", "They have not been saved.", "Discard"))) return;
    draft.discard();
    go(urlOf(place, head?.id), { replace: true });
  };
  /** @param {keyof Text} field */
  const part = (field) => ({
    value: edit[field],
    set: (/** @type {string} */ value) => draft.set({ ...edit, [field]: value }),
  });
  /** @param {Text} text */
  const whole = ({ name, markdown }) => `Name: ${name}\n\n${markdown}`;
  return html`
    <${Form} class="stack" onSubmit=${save}>
      <${Field} label="Name" name="nameHint" maxlength="500" draft=${part("name")} />
      <${Field} label="Markdown" name="payload" as="textarea" class="code" rows="16" draft=${part("markdown")} />
      ${edit.clash && html`<${Problem} error=${CLASH} /><${Diff} lines=${diff(whole(edit.clash), whole(edit.base))} />`}
      <div class="row">
        <${Button} class="primary">Save<//>
        <${Button} onClick=${cancel}>Cancel<//>
        ${draft.exists && html`<small>Not saved yet. It is kept in this browser.</small>`}
      </div>
    <//>
  `;
}
