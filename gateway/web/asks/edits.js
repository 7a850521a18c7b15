// Edited arguments: which input each one gets, and what the inputs come to. One that was not touched stays as it was.

import { FieldError, wordsOf } from "../app/errors.js";
import { exact } from "../app/exact.js";
import { own } from "./answer-draft.js";
import { MAX_DEPTH, MAX_ROWS, jsonOf } from "./arguments.js";
import { isObject, propertiesOf, resolve } from "./schema.js";
import { parseJson, parseNumber } from "./typed-json.js";

/**
 * @typedef {object} Slot
 * @property {string} id Its path, as JSON.
 * @property {string} name As the server's errors name it.
 * @property {"text" | "number" | "choice" | "json" | "group"} kind
 * @property {unknown} value Undefined if the action does not have it.
 * @property {string} initial What its input holds at first.
 * @property {boolean} isRequired
 * @property {unknown[]} choices
 * @property {Input[]} parts
 *
 * @typedef {import("./schema.js").Property & Slot} Input
 */

/** None if they do not suit a form. @param {import("./types.js").Action} action */
export function inputsOf({ args, args_schema: root }) {
  /** @param {Record<string, unknown>} values @param {import("./schema.js").JsonSchema} parent @param {string[]} path @returns {Input[]} */
  function within(values, parent, path) {
    const keys = Object.keys({ ...values, ...parent.properties });
    if (keys.length > MAX_ROWS || path.length >= MAX_DEPTH) return [];
    return propertiesOf(keys, parent, root).map((property) => {
      const [{ key, schema }, here] = [property, [...path, property.key]];
      const value = own(values, key);
      const parts = isObject(value) ? within(value, schema, here) : [];
      const choices = schema.enum ?? (typeOf(value, schema) === "boolean" ? [true, false] : []);
      const kind = parts.length ? "group" : kindOf(value, schema, choices);
      const initial = value === undefined ? "" : kind === "text" ? String(value) : jsonOf(value);
      const [id, name] = [JSON.stringify(here), ["edited_args", ...here].join(".")];
      return {
        ...property,
        id,
        name,
        kind,
        value,
        initial,
        choices,
        parts,
        isRequired: parent.required?.includes(key),
      };
    });
  }
  return within(args ?? {}, resolve(root, root), []);
}

/** @param {unknown} value @param {import("./schema.js").JsonSchema} schema */
const typeOf = (value, schema) =>
  value === undefined ? [schema.type].flat().find((it) => it !== "null") : typeof value;

/** @param {unknown} value @param {import("./schema.js").JsonSchema} schema @param {unknown[]} choices @returns {Slot["kind"]} */
function kindOf(value, schema, choices) {
  if (choices.length && (value === undefined || choices.includes(value))) return "choice";
  // An input would not show a hidden character, and would drop a carriage return.
  if (typeof value === "string" && (exact(value) !== value || value.includes("\r"))) return "json";
  const type = typeOf(value, schema);
  return type === "string" ? "text" : type === "number" || type === "integer" ? "number" : "json";
}

/** Throws a `FieldError` for an input that cannot be read. @param {Input[]} inputs @param {Record<string, string>} edits @returns {Record<string, unknown>} */
export function edited(inputs, edits) {
  /** @param {Input} input */
  const valueOf = (input) => {
    if (input.kind === "group") return edited(input.parts, edits);
    try {
      return input.id in edits ? read(input, edits[input.id]) : input.value;
    } catch (error) {
      throw new FieldError(input.name, wordsOf(error));
    }
  };
  return Object.fromEntries(inputs.map((it) => [it.key, valueOf(it)]).filter(([, value]) => value !== undefined));
}

/** @param {Input} input @param {string} text */
export const isLeftOut = ({ kind, isRequired }, text) => !isRequired && !(kind === "text" ? text : text.trim());

/** @param {Input} input @param {string} text */
function read(input, text) {
  if (isLeftOut(input, text)) return undefined;
  if (input.kind === "text") return text;
  if (!text.trim()) throw new Error("Fill this in.");
  return input.kind === "number" ? parseNumber(text.trim()) : parseJson(text);
}

/** The name of the innermost input that holds what the server's `param` names. @param {Input[]} inputs @param {string} param @returns {string | undefined} */
export function inputFor(inputs, param) {
  const input = inputs.find(({ name }) => param === name) ?? inputs.find(({ name }) => param.startsWith(`${name}.`));
  return input?.kind === "group" ? inputFor(input.parts, param) : input?.name;
}
