// Schemas as nested lists of fields. A nested list is built when it is opened, so a cycle costs nothing.

import { html } from "../ui/html.js";
import { Disclosure } from "./disclosure.js";
import { Prose } from "./prose.js";
import { limitsOf, typeOf } from "./words.js";

/** @typedef {import("./openapi.js").OpenApi} OpenApi */
/** @typedef {import("./openapi.js").Schema} Schema */
/** @typedef {{name: string, schema?: Schema, required?: boolean, description?: string}} Field */

/** A body in each of its media types, with the first level of fields showing. @param {{api: OpenApi, content: import("./openapi.js").Content}} props */
export function Bodies({ api, content }) {
  return Object.entries(content).map(([name, { schema: unresolved }]) => {
    if (!unresolved) return html`<p><b class="code">${name}</b></p>`;
    const schema = api.resolve(unresolved);
    return html`
      <${About} api=${api} field=${{ name }} schema=${schema} />
      <${Members} api=${api} schema=${innermost(api, schema)} />
    `;
  });
}

/** @param {{api: OpenApi, fields: Field[]}} props */
export function Fields({ api, fields }) {
  const rows = fields.map((field) => {
    const schema = api.resolve(field.schema);
    const inner = innermost(api, schema);
    const summary = contentsOf(inner);
    return html`
      <li>
        <${About} api=${api} field=${field} schema=${schema} />
        ${summary && html`<${Disclosure} summary=${summary}><${Members} api=${api} schema=${inner} /><//>`}
      </li>
    `;
  });
  return html`<ul class="schema-fields">${rows}</ul>`;
}

/** @param {{api: OpenApi, field: Field, schema: Schema}} props */
function About({ api, field: { name, required, description }, schema }) {
  const element = elementOf(schema);
  const each = element ? limitsOf(api.resolve(element)) : [];
  const limits = [...limitsOf(schema), ...each.map((limit) => ["each: ", limit])];
  return html`
    <div class="schema-about">
      <p class="row">
        ${name && html`<b class="code">${name}</b>`}
        <span class="muted">${typeOf(api, schema)}${schema.nullable && ", or null"}</span>
        ${required && html`<span class="required">required</span>`}
      </p>
      <${Prose} text=${description ?? schema.description} />
      ${limits.length > 0 && html`<small>${limits.map((limit, n) => [n > 0 && " · ", limit])}</small>`}
    </div>
  `;
}

/** @param {{api: OpenApi, schema: Schema}} props */
function Members({ api, schema: { properties = {}, required = [], variants, isExclusive, additionalProperties } }) {
  const fields = Object.entries(properties)
    .map(([name, schema]) => ({ name, schema, required: required.includes(name) }))
    .sort((a, b) => b.required - a.required);
  const choices = variants?.map((/** @type {Schema} */ schema) => ({ name: nameOf(api, api.resolve(schema)), schema }));
  return [
    fields.length > 0 && html`<${Fields} api=${api} fields=${fields} />`,
    additionalProperties === false && html`<small>No other fields.</small>`,
    choices &&
      html`
        <small>${fields.length ? "And it" : "It"} is ${isExclusive ? "one" : "any"} of these:</small>
        <${Fields} api=${api} fields=${choices} />
      `,
  ];
}

/** What an array, a map or a string of JSON holds. @param {Schema} schema @returns {Schema | undefined} */
function elementOf({ items, contentSchema, additionalProperties, properties }) {
  return (
    items ??
    contentSchema ??
    (!properties && typeof additionalProperties === "object" ? additionalProperties : undefined)
  );
}

/** Looks through containers to the schema that has the fields. @param {OpenApi} api @param {Schema} schema */
function innermost(api, schema) {
  const seen = new Set();
  for (let element; (element = elementOf(schema)) && !seen.has(element); seen.add(element))
    schema = api.resolve(element);
  return schema;
}

/** Such as "3 fields, 2 variants". Empty if there is nothing to open. @param {Schema} schema */
function contentsOf({ properties = {}, variants = [] }) {
  return Object.entries({ field: Object.keys(properties).length, variant: variants.length })
    .filter(([, count]) => count)
    .map(([noun, count]) => `${count} ${noun}${count > 1 ? "s" : ""}`)
    .join(", ");
}

/** What tells a variant from the others: its constant fields, or else those that it requires. @param {OpenApi} api @param {Schema} variant */
function nameOf(api, { name, properties = {}, required = [] }) {
  const constants = Object.entries(properties)
    .map(([field, schema]) => [field, api.resolve(schema).const])
    .filter(([, value]) => value !== undefined);
  if (constants.length) return constants.map(([field, value]) => `${field}: ${JSON.stringify(value)}`).join(", ");
  return !name && required.length ? `with ${required.join(", ")}` : "";
}
