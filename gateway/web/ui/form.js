// Forms that are sent once at a time, and say what is wrong beside the field that it is about.

import { FieldError, fieldOf } from "../app/errors.js";
import { createContext } from "../vendor/preact.js";
import { useContext, useId, useRef, useState } from "../vendor/hooks.js";
import { ErrorReporter } from "./button.js";
import { useAction } from "./hooks.js";
import { html } from "./html.js";
import { Problem } from "./notices.js";

/** @typedef {import("./html.js").Children} Children */
/** @typedef {{error?: unknown, field?: string}} Failure */

const LastFailure = createContext(/** @type {Failure} */ ({}));

/**
 * An error is shown by the `Field` that it names, or else by the one named `field`, or else at the form's end.
 * The browser keeps nothing of the form for the next person.
 * @param {{onSubmit: (data: FormData) => unknown, field?: string, children: Children, [attribute: string]: unknown}} props
 */
export function Form({ onSubmit, field, children, ...attributes }) {
  const form = useRef(/** @type {HTMLFormElement | null} */ (null));
  const [failure, setFailure] = useState(/** @type {Failure} */ ({}));
  /** @param {unknown} error */
  const fail = (error) => {
    const controls = /** @type {HTMLInputElement[]} */ ([...(form.current?.querySelectorAll(".field [name]") ?? [])]);
    const control = [fieldOf(error), field].map((name) => controls.find((it) => it.name === name)).find(Boolean);
    setFailure({ error, field: control?.name });
    if (form.current?.contains(document.activeElement)) control?.focus();
  };
  /** @param {SubmitEvent} event */
  const submit = ({ target, submitter }) => {
    const element = /** @type {HTMLFormElement} */ (target);
    const invalid = /** @type {HTMLInputElement | null} */ (element.querySelector(":invalid:not(fieldset)"));
    if (invalid && !submitter?.hasAttribute("formnovalidate")) throw new FieldError(invalid.name, faultOf(invalid));
    setFailure({});
    return onSubmit(new FormData(element, submitter));
  };
  const { run, isBusy } = useAction(submit, fail);
  return html`
    <form
      ref=${form}
      autocomplete="off"
      novalidate
      aria-busy=${isBusy || undefined}
      onSubmit=${(/** @type {SubmitEvent} */ event) => (event.preventDefault(), run(event))}
      ...${attributes}
    >
      <${ErrorReporter} value=${fail}><${LastFailure} value=${failure}>${children}<//><//>
      ${!failure.field && html`<${Problem} error=${failure.error} />`}
    </form>
  `;
}

/**
 * A labelled control: an `input`, unless `as` names another tag. With a `draft`, it shows and keeps that.
 * @param {{label: Children, name: string, as?: string, hint?: Children, hideLabel?: boolean, draft?: import("../app/drafts.js").Draft<string>, [attribute: string]: unknown}} props
 */
export function Field({ label, name, as: tag = "input", hint, hideLabel, draft, ...attributes }) {
  const [id, { error, field }] = [useId(), useContext(LastFailure)];
  const isAtFault = Boolean(field) && field === name;
  const kept = draft && { value: draft.value, onInput: (/** @type {any} */ event) => draft.set(event.target.value) };
  const notes = [hint && `${id}-hint`, isAtFault && `${id}-problem`].filter(Boolean).join(" ");
  return html`
    <div class="field">
      <label for=${id} class=${hideLabel ? "unseen" : undefined}>${label}</label>
      <${tag}
        id=${id}
        name=${name}
        dir="auto"
        aria-invalid=${isAtFault || undefined}
        aria-describedby=${notes || undefined}
        ...${kept}
        ...${attributes}
      />
      ${hint && html`<small id="${id}-hint">${hint}</small>`}
      ${isAtFault && html`<${Problem} id="${id}-problem" error=${error} />`}
    </div>
  `;
}

/** Tick boxes or radio buttons that share a `name`. @param {{legend: Children, name: string, hint?: Children, children: Children}} props */
export function FieldGroup({ legend, name, hint, children }) {
  const { error, field } = useContext(LastFailure);
  return html`
    <fieldset class="field">
      <legend>${legend}</legend>
      ${children}${hint && html`<small>${hint}</small>`}${field === name && html`<${Problem} error=${error} />`}
    </fieldset>
  `;
}

/** @param {HTMLInputElement} control */
function faultOf({ validity, type, min, max, step, minLength, maxLength, validationMessage }) {
  const isChoice = ["radio", "checkbox", "select-one"].includes(type);
  if (validity.customError) return validationMessage;
  if (validity.badInput) return type === "number" ? "Enter a number." : "Finish filling this in.";
  if (validity.valueMissing) return isChoice ? "Choose one." : "Fill this in.";
  if (validity.rangeUnderflow) return `Enter ${min} or more.`;
  if (validity.rangeOverflow) return `Enter ${max} or less.`;
  if (validity.stepMismatch) return Number(step || 1) === 1 ? "Enter a whole number." : `Use steps of ${step}.`;
  if (validity.tooShort) return `Write at least ${minLength} characters.`;
  if (validity.tooLong) return `Write at most ${maxLength} characters.`;
  if (type === "email") return "Enter an e-mail address, such as name@example.com.";
  if (type === "url") return "Enter a whole address, starting with https://.";
  return "This is not in the form that is asked for.";
}
