// Reading a tool's JSON Schema for labels and kinds of input. The server does the checking.

import { exact, legible } from "../app/exact.js";
import { own } from "./answer-draft.js";

/** @typedef {Record<string, any>} JsonSchema */

const MAX_INDIRECTIONS = 16;
const MAX_DESCRIPTION = 300;
/** `order_id`, `order-id` and `orderId`. */
const WORDS = /^[a-z][a-z\d]*(?:[_-][a-z\d]+|[A-Z][a-z\d]+)*$/;

/** @param {unknown} value @returns {value is Record<string, any>} */
export const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** Follows `$ref`, and a choice whose only other alternative is null. @param {unknown} schema @param {unknown} root @returns {JsonSchema} */
export function resolve(schema, root) {
  let found = isObject(schema) ? schema : {};
  for (let n = 0; n < MAX_INDIRECTIONS; n++) {
    const { $ref, anyOf, oneOf, allOf, ...rest } = found;
    const others = [anyOf ?? oneOf ?? allOf ?? []].flat().filter((it) => it?.type !== "null");
    const target = typeof $ref === "string" ? pointedAt($ref, root) : others.length === 1 && others[0];
    if (!isObject(target)) break;
    found = { ...target, ...rest };
  }
  return found;
}

/** @param {string} reference @param {any} root */
function pointedAt(reference, root) {
  const steps = reference.split("/").slice(1);
  return steps.reduce((at, step) => own(at, step.replaceAll("~1", "/").replaceAll("~0", "~")), root);
}

/**
 * @typedef {object} Property
 * @property {string} key
 * @property {JsonSchema} schema
 * @property {string} label
 * @property {boolean} showsKey Whether the label alone would leave a doubt about which argument it is.
 * @property {string} [description]
 */

/** @param {string[]} keys @param {JsonSchema} parent @param {unknown} root @returns {Property[]} */
export function propertiesOf(keys, parent, root) {
  /** @param {string} text */
  const letters = (text) => text.toLowerCase().replace(/[ _-]/g, "");
  const uses = new Map();
  const properties = keys.map((key) => {
    const schema = resolve(own(parent.properties, key), root);
    const label = typeof schema.title === "string" && schema.title.trim() ? legible(schema.title) : wordsOf(key);
    uses.set(letters(label), (uses.get(letters(label)) ?? 0) + 1);
    return { key, schema, label, description: descriptionOf(schema) };
  });
  return properties.map((it) => ({
    ...it,
    showsKey: letters(it.label) !== letters(exact(it.key)) || uses.get(letters(it.label)) > 1,
  }));
}

/** @param {string} key */
function wordsOf(key) {
  if (!WORDS.test(key)) return exact(/^\S(.*\S)?$/.test(key) ? key : JSON.stringify(key));
  const words = key.replace(/[_-]|(?=[A-Z])/g, " ").toLowerCase();
  return words[0].toUpperCase() + words.slice(1);
}

/** On one line and short, so that it cannot push a value out of sight. @param {JsonSchema} schema */
function descriptionOf({ description }) {
  if (typeof description !== "string") return undefined;
  const characters = [...legible(description).replace(/\s+/g, " ")];
  return characters.slice(0, MAX_DESCRIPTION).join("") + (characters.length > MAX_DESCRIPTION ? "…" : "");
}
