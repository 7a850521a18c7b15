// The controls of the asks that are answered by picking or by writing.

import { FieldError } from "../app/errors.js";
import { legible } from "../app/exact.js";
import { Button } from "../ui/button.js";
import { Field, FieldGroup } from "../ui/form.js";
import { html } from "../ui/html.js";
import { useAnswerDraft } from "./answer-draft.js";
import { optionsOf } from "./confirm.js";
import { Tick, checkCount, rangeOf, toggled } from "./form-fields.js";

/** @typedef {import("./types.js").ControlProps} ControlProps */
/** @typedef {import("./controls.js").Control} Control */

const CONFIDENCE = ["1 (a guess)", "2", "3", "4", "5 (certain)"];

/** @param {ControlProps} props @returns {Control} */
export function usePick({ message, ask, respond }) {
  const { typed, change } = useAnswerDraft(message);
  const { picked = [], confidence = "3" } = typed;
  const [options, several] = [optionsOf(ask), ask.type === "multi" || ask.multiple];
  const name = several ? "options" : "option";
  const text = typed.text?.trim() ? typed.text : undefined;

  // Where only one answer is sent, only one is ever shown.
  /** @param {string} id @param {boolean} isOn */
  const tick = (id, isOn) => {
    const all = options.map((it) => it.id);
    change(several ? { picked: toggled(all, picked, id, isOn) } : { picked: [id], text: undefined });
  };
  /** @param {string} text */
  const write = (text) => change({ text: text || undefined, ...(!several && text.trim() && { picked: undefined }) });

  function submit() {
    if (several) checkCount(name, picked.length + (text ? 1 : 0), ask.min ?? 1, ask.max);
    else if (!picked.length && !text) throw new FieldError(name, "Choose one.");
    const sureness = ask.quiz?.ask_confidence ? Number(confidence) : undefined;
    return respond({ ...(several ? { options: picked } : { option: picked[0] }), text, confidence: sureness }, true);
  }

  const rows = options.map(
    ({ id, label, description }) => html`
      <${Tick}
        type=${several ? "checkbox" : "radio"}
        name=${name}
        label=${label}
        description=${description}
        checked=${picked.includes(id)}
        onTick=${(/** @type {boolean} */ isOn) => tick(id, isOn)}
      />
    `,
  );
  const sureness = { value: confidence, set: (/** @type {string} */ it) => change({ confidence: it }) };
  const fields = html`
    <${FieldGroup} name=${name} legend=${several ? `Pick ${rangeOf(ask.min, ask.max) || "any"}` : "Pick one"}>${rows}<//>
    ${ask.allow_other && html`<${Field} label="Or something else" name="text" draft=${{ value: typed.text ?? "", set: write }} />`}
    ${
      ask.quiz?.ask_confidence &&
      html`
        <${Field} as="select" label="How sure are you?" name="confidence" draft=${sureness}>
          ${CONFIDENCE.map((label, n) => html`<option value=${n + 1}>${label}</option>`)}
        <//>
      `
    }
  `;
  return { submit, fields };
}

/** @param {ControlProps} props @returns {Control} */
export function useText({ message, ask, respond }) {
  const draft = useAnswerDraft(message).textOf("text");
  const suggestions = ask.suggestions?.map(
    (text) => html`<${Button} class="chip" dir="auto" onClick=${() => draft.set(text)}>${legible(text)}<//>`,
  );
  const fields = html`
    <${Field}
      as="textarea"
      rows="3"
      required
      label="Your answer"
      name="text"
      placeholder=${ask.placeholder}
      hint=${ask.max_length && `At most ${ask.max_length} characters.`}
      draft=${draft}
    />
    <div class="row">${suggestions}</div>
  `;
  return { submit: () => respond({ text: draft.value }, true), fields };
}
