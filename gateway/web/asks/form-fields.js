// The fields of a form ask.

import { field, h } from "../app/dom.js";
import { legible } from "../app/exact.js";
import { parseNumber } from "./typed-json.js";

/** @typedef {{element: HTMLElement, read: () => unknown}} Control `read` gives undefined for a field left empty. */

/** @type {Record<string, string>} */
const INPUT_TYPES = { email: "email", uri: "url", date: "date", "date-time": "datetime-local" };
/** A one-line input would drop the line breaks of such a text, or hide its end. */
const LONG = /[\r\n]|.{30}/;

/** @param {string} name @param {any} schema @param {boolean} required @returns {Control} */
export function formField(name, schema, required) {
  const label = `${schema.title ?? name}${required || schema.type === "boolean" ? "" : " (optional)"}`;
  /** @type {string[] | undefined} */
  const values = schema.enum ?? schema.items?.enum;
  /** @param {string} value @param {number} n */
  const nameOf = (value, n) => legible(schema.enumNames?.[n] ?? value);

  if (schema.type === "boolean") {
    const box = h("input", { type: "checkbox", checked: schema.default === true });
    return { element: tickable(box, label, schema.description), read: () => box.checked };
  }
  if (schema.type === "array" && values) {
    const boxes = values.map((value) =>
      h("input", { type: "checkbox", value, checked: schema.default?.includes(value) }),
    );
    const element = h(
      "fieldset",
      { class: "stack" },
      h("legend", {}, label),
      boxes.map((box, n) => tickable(box, nameOf(box.value, n))),
    );
    const picked = () => boxes.filter((box) => box.checked).map((box) => box.value);
    return { element, read: () => (required || picked().length ? picked() : undefined) };
  }
  if (values) {
    const options = values.map((value, n) =>
      h("option", { value: String(n), selected: value === schema.default }, nameOf(value, n)),
    );
    const select = h("select", { required }, h("option", { value: "" }, "Choose…"), options);
    return {
      element: field(label, select, schema.description),
      read: () => (select.value ? values[Number(select.value)] : undefined),
    };
  }
  const [isNumber, isTime] = [schema.type !== "string", schema.format === "date-time"];
  const limits = isNumber
    ? { type: "number", step: schema.type === "integer" ? 1 : "any", min: schema.minimum, max: schema.maximum }
    : { type: INPUT_TYPES[schema.format] ?? "text", minlength: schema.minLength };
  const value = isTime && schema.default ? localTime(schema.default) : schema.default;
  const input =
    !isNumber && !isTime && LONG.test(value ?? "")
      ? h("textarea", { required, minlength: schema.minLength }, value)
      : h("input", { ...limits, required, value });
  const read = () => (isNumber ? parseNumber(input.value) : isTime ? new Date(input.value).toISOString() : input.value);
  return { element: field(label, input, schema.description), read: () => (input.value ? read() : undefined) };
}

/** As a `datetime-local` input holds it. @param {string} time */
function localTime(time) {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 16);
}

/** @param {HTMLInputElement} input @param {string} label @param {string} [description] */
export function tickable(input, label, description) {
  return h(
    "label",
    { class: "option" },
    input,
    h("span", {}, legible(label), description && h("small", {}, legible(description))),
  );
}
