// What a schema says, in words: its type and its limits.

import { html } from "../ui/html.js";

/** @typedef {import("./openapi.js").OpenApi} OpenApi */
/** @typedef {import("./openapi.js").Schema} Schema */

/** @param {OpenApi} api @param {Schema} schema Resolved. @param {number} [depth] @returns {string} */
export function typeOf(api, schema, depth = 0) {
  /** @param {Schema} inner */
  const of = (inner) => (depth > 2 ? "…" : typeOf(api, api.resolve(inner), depth + 1));
  if (schema.items) return `array of ${of(schema.items)}`;
  if (schema.properties) return schema.name ?? "object";
  if (schema.variants) return schema.name ?? [...new Set(schema.variants.map(of))].join(" or ");
  if (typeof schema.additionalProperties === "object") return `map of ${of(schema.additionalProperties)}`;
  return schema.type?.join(" or ") ?? ("const" in schema ? typeof schema.const : "any JSON");
}

/** One phrase for each thing that narrows the type. @param {Schema} schema Resolved. @returns {import("../ui/html.js").Children[]} */
export function limitsOf(schema) {
  /** @param {unknown} value */
  const json = (value) => html`<code>${JSON.stringify(value)}</code>`;
  const values = "const" in schema ? [schema.const] : schema.enum;
  return [
    values && [
      values.length > 1 ? "one of" : "always",
      values.map((/** @type {unknown} */ value) => [" ", json(value)]),
    ],
    schema.format,
    schema.contentEncoding,
    schema.contentMediaType && `holds ${schema.contentMediaType}`,
    range(schema.minimum, schema.maximum),
    "exclusiveMinimum" in schema && `above ${schema.exclusiveMinimum}`,
    "exclusiveMaximum" in schema && `below ${schema.exclusiveMaximum}`,
    range(schema.minLength, schema.maxLength, "character"),
    range(schema.minItems, schema.maxItems, "item"),
    range(schema.minProperties, schema.maxProperties, "field"),
    schema.uniqueItems && "no duplicates",
    schema.pattern && ["matches ", html`<code>${schema.pattern}</code>`],
    schema.propertyNames && limitsOf(schema.propertyNames).map((limit, n) => [n ? ", " : "names: ", limit]),
    schema.default != null && ["default ", json(schema.default)],
    schema.deprecated && "deprecated",
  ].filter(Boolean);
}

/** @param {number} [least] @param {number} [most] @param {string} [unit] */
function range(least, most, unit) {
  /** @param {number} n */
  const count = (n) => n.toLocaleString("en") + (unit ? ` ${unit}${n === 1 ? "" : "s"}` : "");
  if (unit && !least) least = undefined;
  // A maximum that only says how wide the integer is cannot be shown exactly.
  if (most === undefined || most > Number.MAX_SAFE_INTEGER) return least !== undefined && `at least ${count(least)}`;
  if (least === undefined) return `at most ${count(most)}`;
  return least === most ? `exactly ${count(most)}` : `${least.toLocaleString("en")} to ${count(most)}`;
}
