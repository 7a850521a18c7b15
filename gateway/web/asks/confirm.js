// The options of a `confirm`, and its edit.

import { exact, legible } from "../app/exact.js";
import { Button } from "../ui/button.js";
import { html } from "../ui/html.js";
import { ArgumentEditor, EditAsJson, useEditor } from "./editor.js";
import { Fold, useFold } from "./fold.js";
import { canonical } from "./receipt.js";

/** @typedef {import("./types.js").Option} Option */

/** @type {Option[]} */
const USUAL_OPTIONS = [
  { id: "approve", label: "Approve", decision: "approve" },
  { id: "deny", label: "Deny", decision: "reject" },
];

/** The options that an ask offers. @param {import("./types.js").Question} ask */
export const optionsOf = (ask) => ask.options ?? (ask.type === "confirm" ? USUAL_OPTIONS : []);

/** What an option that grants does, or null where it approves only this once. @param {Option} option @param {import("./types.js").AskMessage} message */
function grantOf({ grant, decision }, { session, action, ask, operation }) {
  if (decision !== "approve" || grant !== "session" || !session || !action || ask?.irreversible) return null;
  const where = operation ? "in this conversation" : "in this agent's session";
  return `Approves this, and every repeat of ${exact(action.name)} with the same arguments ${where}, without asking you. That lasts up to 24 hours, or until you end it in Settings.`;
}

/** The sender words the label, so what it means is said beside it whenever the label does not. @param {Option} option */
function meaningOf({ label, decision, grant }) {
  const approves = decision === "approve";
  if (approves && grant === "session") return "Approves this once only";
  return approves === /^(approve|allow|yes)\b/i.test(label) ? null : approves ? "Approves" : "Does not approve";
}

/** @param {import("./types.js").ControlProps} props @returns {import("./controls.js").Control} */
export function useConfirm({ message, ask, respond }) {
  const editor = useEditor(message);
  const fold = useFold(editor.isChanged, editor.discard);
  const options = optionsOf(ask);
  const plain = options.find((option) => option.decision === "approve" && !grantOf(option, message));
  const denial = options.find((option) => option.decision === "reject");

  /** @param {Option} option */
  const button = (option) => {
    const grant = grantOf(option, message);
    const notes = [option.description && legible(option.description), grant ?? meaningOf(option)];
    return html`
      <${Button}
        key=${`option ${option.id}`}
        class=${grant ? "granting" : (option.style ?? (option === plain ? "primary" : undefined))}
        data-shortcut=${option === plain ? "A" : option === denial ? "D" : undefined}
        onClick=${() => respond({ option: option.id }, option.decision === "approve")}
      >
        <bdi>${legible(option.label)}</bdi>${notes.map((note) => note && html`<small dir="auto">${note}</small>`)}
      <//>
    `;
  };

  async function submit() {
    if (!fold.isOpen) return;
    const args = editor.read();
    // The record is not to say that something was changed when nothing was.
    if (plain && canonical(args) === canonical(message.action?.args ?? {})) return respond({ option: plain.id }, true);
    await respond({ decision: "edit", edited_args: args }, true).catch((error) => Promise.reject(editor.place(error)));
  }

  // With the editor open, a plain approval would run what the person is no longer looking at.
  const approveEdit = html`<${Button} key="edit" class="primary" data-shortcut="A">Approve with these arguments<//>`;
  const others = options.filter((option) => option.decision !== "approve");
  return {
    submit,
    actions: fold.isOpen ? [approveEdit, ...others.map(button)] : options.map(button),
    extra:
      ask.allow_edit &&
      html`<${Fold} fold=${fold} title="Edit the arguments" icon="pencil" shortcut="e" action=${html`<${EditAsJson} editor=${editor} />`}><${ArgumentEditor} editor=${editor} /><//>`,
  };
}
