// The fields of a form ask.

import { FieldError, wordsOf } from "../app/errors.js";
import { legible } from "../app/exact.js";
import { Field, FieldGroup } from "../ui/form.js";
import { html } from "../ui/html.js";
import { own, useAnswerDraft } from "./answer-draft.js";
import { parseNumber } from "./typed-json.js";

/** @typedef {import("./types.js").Schema["FormField"]} FieldSchema */
/** @typedef {{key: string, name: string, schema: FieldSchema, isRequired: boolean, held: any}} Entry `held` is what its control holds. */

/** @type {Record<string, string>} */
const INPUT_TYPES = { email: "email", uri: "url", date: "date", "date-time": "datetime-local" };
/** A one-line input would drop the line breaks of such a text, or hide its end. */
const LONG = /[\r\n]|.{30}/;

/** @param {import("./types.js").ControlProps} props @returns {import("./controls.js").Control} */
export function useFormFields({ message, ask, respond }) {
  const { typed, change } = useAnswerDraft(message);
  const entries = Object.entries(ask.schema?.properties ?? {}).map(([key, schema]) => ({
    key,
    name: `values.${key}`,
    schema,
    isRequired: ask.schema?.required?.includes(key) ?? false,
    held: own(typed.values, key) ?? initialOf(schema),
  }));
  const fields = entries.map((entry) => {
    const set = (/** @type {any} */ held) => change({ values: { ...typed.values, [entry.key]: held } });
    return html`<${FormField} key=${entry.key} entry=${entry} set=${set} />`;
  });
  return {
    fields,
    submit: () => respond({ values: Object.fromEntries(entries.map((it) => [it.key, read(it)])) }, true),
  };
}

/** @param {FieldSchema} schema */
function initialOf({ type, format, default: given, enum: choices }) {
  if (type === "boolean") return given === true;
  if (type === "array") return given ?? [];
  if (given == null) return "";
  return format === "date-time" && !choices ? localTime(String(given)) : String(given);
}

/** As a `datetime-local` input holds it. @param {string} time */
function localTime(time) {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 16) ?? "";
}

/** Undefined for a field that is left empty. @param {Entry} entry */
function read({ name, schema, isRequired, held }) {
  if (schema.type === "boolean") return held;
  if (schema.type === "array") {
    if (!isRequired && !held.length) return undefined;
    checkCount(name, held.length, schema.minItems, schema.maxItems);
    return held;
  }
  if (!held) return isRequired && schema.enum?.includes("") ? "" : undefined;
  try {
    if (schema.type !== "string") return parseNumber(held);
  } catch (error) {
    throw new FieldError(name, wordsOf(error));
  }
  return schema.format === "date-time" && !schema.enum ? new Date(held).toISOString() : held;
}

/** @param {{entry: Entry, set: (held: unknown) => void}} props */
function FormField({ entry: { key, name, schema, isRequired, held }, set }) {
  const title = schema.title ?? key;
  const label = legible(title) + (isRequired ? "" : " (optional)");
  const hint = schema.description && legible(schema.description);
  const choices = schema.enum ?? schema.items?.enum;
  /** @param {string} value @param {number} n */
  const nameOf = (value, n) => schema.enumNames?.[n] ?? value;

  if (schema.type === "boolean")
    return html`<${Tick} label=${title} description=${schema.description} checked=${held} onTick=${set} />`;
  if (schema.type === "array" && choices) {
    const boxes = choices.map((value, n) => {
      const tick = (/** @type {boolean} */ isOn) => set(toggled(choices, held, value, isOn));
      return html`<${Tick} name=${name} label=${nameOf(value, n)} checked=${held.includes(value)} onTick=${tick} />`;
    });
    return html`<${FieldGroup} name=${name} legend=${label} hint=${hint}>${boxes}<//>`;
  }
  const shared = { name, label, hint, required: isRequired, draft: { value: held, set } };
  if (choices) {
    return html`
      <${Field} as="select" ...${shared}>
        ${!choices.includes("") && html`<option value="">Choose…</option>`}
        ${choices.map((value, n) => html`<option value=${value}>${legible(nameOf(value, n))}</option>`)}
      <//>
    `;
  }
  if (schema.type !== "string") {
    const step = schema.type === "integer" ? 1 : "any";
    return html`<${Field} type="number" step=${step} min=${schema.minimum} max=${schema.maximum} ...${shared} />`;
  }
  const isLong = schema.format !== "date-time" && LONG.test(String(schema.default ?? ""));
  const kind = isLong ? { as: "textarea" } : { type: INPUT_TYPES[schema.format ?? ""] ?? "text" };
  return html`<${Field} minlength=${schema.minLength} ...${kind} ...${shared} />`;
}

/** @param {{type?: string, name?: string, label: string, description?: string | null, checked: boolean, onTick: (isOn: boolean) => void}} props */
export function Tick({ type = "checkbox", name, label, description, checked, onTick }) {
  return html`
    <label class="option">
      <input type=${type} name=${name} checked=${checked} onChange=${(/** @type {any} */ event) => onTick(event.target.checked)} />
      <span dir="auto">${legible(label)}${description && html`<small>${legible(description)}</small>`}</span>
    </label>
  `;
}

/** What is ticked after one box changed, in the order of `all`. @param {string[]} all @param {string[]} ticked @param {string} one @param {boolean} isOn */
export const toggled = (all, ticked, one, isOn) => all.filter((it) => (it === one ? isOn : ticked.includes(it)));

/** @param {number | null} [least] @param {number | null} [most] */
export const rangeOf = (least, most) =>
  [least && least > 1 && `at least ${least}`, most && `at most ${most}`].filter(Boolean).join(" and ");

/** @param {string} name @param {number} count @param {number | null} [least] @param {number | null} [most] */
export function checkCount(name, count, least, most) {
  if (count < (least ?? 0)) throw new FieldError(name, `Pick at least ${least}.`);
  if (count > (most ?? count)) throw new FieldError(name, `Pick at most ${most}.`);
}
