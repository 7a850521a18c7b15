// The controls that answer an ask. A type that is not here gets none, so it can never be approved.

import { FieldError } from "../app/errors.js";
import { Button } from "../ui/button.js";
import { Field, Form } from "../ui/form.js";
import { html } from "../ui/html.js";
import { Problem } from "../ui/notices.js";
import { useAnswerDraft } from "./answer-draft.js";
import { useConfirm } from "./confirm.js";
import { Fold, useFold } from "./fold.js";
import { Tick, useFormFields } from "./form-fields.js";
import { requesterOf } from "./origin.js";
import { usePick, useText } from "./questions.js";

/** @typedef {import("./types.js").ControlProps} ControlProps */
/** @typedef {import("./types.js").Respond} Respond */
/** @typedef {import("../ui/html.js").Children} Children */
/** @typedef {{submit: () => unknown, fields?: Children, actions?: Children, extra?: Children}} Control Without `actions`, it gets Send and Decline. */

/** @type {Record<string, (props: ControlProps) => Control>} */
const CONTROLS = { confirm: useConfirm, choice: usePick, multi: usePick, text: useText, form: useFormFields };

/** @param {ControlProps} props */
export function Controls(props) {
  const { type } = props.ask;
  if (Object.hasOwn(CONTROLS, type)) return html`<${AnswerForm} key=${type} ...${props} />`;
  return html`<${Problem} error="This page does not know this kind of request, so it cannot be answered here." />`;
}

/** @param {ControlProps} props */
function AnswerForm({ message, ask, respond }) {
  const { typed, change, textOf } = useAnswerDraft(message);
  const comment = useFold(Boolean(typed.comment), () => change({ comment: undefined, sharesComment: undefined }));
  const reply = useFold(Boolean(typed.reply), () => change({ reply: undefined }));

  /** @type {Respond} */
  const commented = (answer, goesAhead) => {
    const said = typed.comment?.trim() ? { comment: typed.comment, share_comment: typed.sharesComment } : {};
    return respond({ ...answer, ...said }, goesAhead);
  };
  /** @type {Respond} */
  const withoutReply = (answer, goesAhead) => {
    if (!reply.isChanged) return commented(answer, goesAhead);
    throw new FieldError("text", "Your reply would not go with this answer. Send it, or discard it first.");
  };
  const sendReply = () => {
    if (!typed.reply?.trim()) throw new FieldError("text", "Write your reply first.");
    return commented({ text: typed.reply }, false);
  };
  const { submit, fields, actions, extra } = CONTROLS[ask.type]({ message, ask, respond: withoutReply });

  const isForAnother = Boolean(requesterOf(message));
  const commentHint = isForAnother
    ? "It is for the record. The requester and the assistant see it only if you share it."
    : "It is sent with your answer.";
  const commentBox = html`
    <${Fold} fold=${comment} title="Add a comment" icon="message-square" shortcut="c">
      <${Field} as="textarea" rows="2" label="Comment" name="comment" hint=${commentHint} draft=${textOf("comment")} />
      ${
        isForAnother &&
        html`<${Tick}
          label="Share it with the requester"
          checked=${Boolean(typed.sharesComment)}
          onTick=${(/** @type {boolean} */ isOn) => change({ sharesComment: isOn || undefined })}
        />`
      }
    <//>
  `;
  const replyBox = html`
    <${Fold} fold=${reply} title="Reply instead" icon="send" shortcut="r" action=${html`<${Button} onClick=${sendReply}>Send reply<//>`}>
      <${Field} as="textarea" rows="2" label="Your reply" name="text" hint="A reply approves nothing." draft=${textOf("reply")} />
    <//>
  `;
  const usualActions = html`
    <${Button} class="primary" data-shortcut="A">Send answer<//>
    <${Button} data-shortcut="D" onClick=${() => withoutReply({ decision: "reject" }, false)}>Decline<//>
  `;
  const takesReply = ask.allow_reply && ask.type !== "text" && !ask.allow_other;
  return html`
    <${Form} class="stack" onSubmit=${submit}>
      ${fields}
      <div class="folds">${extra}${ask.allow_comment && commentBox}${takesReply && replyBox}</div>
      <div class="answers">${actions ?? usualActions}</div>
    <//>
  `;
}
