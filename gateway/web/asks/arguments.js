// An action and its arguments, as a table. The rows come from the arguments, and a schema only labels them: it can
// neither hide one nor stand in for its value.

import { exact, legible } from "../app/exact.js";
import { Code } from "../ui/code.js";
import { html } from "../ui/html.js";
import { Icon } from "../ui/icon.js";
import { useState } from "../vendor/hooks.js";
import { own } from "./answer-draft.js";
import { canonical } from "./receipt.js";
import { isObject, propertiesOf, resolve } from "./schema.js";

/** @typedef {import("./schema.js").JsonSchema} JsonSchema */

/** What is deeper, or has more parts, is shown whole as JSON. */
export const MAX_DEPTH = 3;
export const MAX_ROWS = 100;
/** A text that would pass for nothing, a number or JSON, or whose ends would not be seen. */
const NEEDS_QUOTES = /^$|^[\s"[{]|\s$|^(-?\d+(\.\d+)?(e[+-]?\d+)?|true|false|null)$/i;

/** @param {unknown} value */
export const jsonOf = (value) => exact(JSON.stringify(value, null, 2));

/** @param {{action: import("./types.js").Action}} props */
export function ActionView({ action: { name, args, args_schema, description } }) {
  return html`
    <figure class="action">
      <figcaption>
        <span class="tool"><${Icon} name="wrench" /><span class="unseen">Action </span><code dir="ltr">${exact(name)}</code></span>
        ${description && html`<span class="plain">${legible(description)}</span>`}
      </figcaption>
      ${args && html`<${Arguments} args=${args} schema=${args_schema} />`}
    </figure>
  `;
}

/** With `before`, it marks what differs from that. @param {{args: Record<string, unknown>, schema: unknown, before?: Record<string, unknown>}} props */
export function Arguments({ args, schema, before }) {
  const [showsJson, setShowsJson] = useState(false);
  if (!Object.keys({ ...args, ...before }).length) return html`<p class="muted">No arguments</p>`;
  return html`
    <${Value} value=${args} before=${before} schema=${resolve(schema, schema)} root=${schema} depth=${0} />
    <details class="json" onToggle=${(/** @type {any} */ event) => setShowsJson(event.target.open)}>
      <summary data-shortcut="x">Exact JSON</summary>
      ${showsJson && html`<${Code} text=${jsonOf(args)} language="json" />`}
    </details>
  `;
}

/** @param {{property: import("./schema.js").Property}} props */
export function Label({ property: { key, label, showsKey } }) {
  return html`<bdi>${label}</bdi>${showsKey && html` <code dir="ltr">${exact(key)}</code>`}`;
}

/** @typedef {{value: any, before?: Record<string, unknown>, schema: JsonSchema, root: unknown, depth: number}} Props */

/** @param {Props} props @returns {import("../ui/html.js").Children} */
function Value(props) {
  const { value, before, schema, root, depth } = props;
  if (value === undefined) return html`<span class="tag">Left out</span>`;
  if (typeof value === "boolean") return html`<span class="tag">${value ? "Yes" : "No"}</span>`;
  if (typeof value === "string")
    return html`<span class="plain text">${exact(NEEDS_QUOTES.test(value) ? JSON.stringify(value) : value)}</span>`;
  const parts = typeof value === "object" ? Object.keys({ ...value, ...before }).length : 0;
  if (!parts) return html`<code dir="ltr">${jsonOf(value)}</code>`;
  if (parts > MAX_ROWS || depth >= MAX_DEPTH) return html`<pre dir="ltr">${jsonOf(value)}</pre>`;
  if (isObject(value)) return html`<${Table} ...${props} />`;
  const inner = { schema: resolve(schema.items, root), root, depth: depth + 1 };
  return html`<ol>${value.map((/** @type {unknown} */ item) => html`<li><${Value} value=${item} ...${inner} /></li>`)}</ol>`;
}

/** @param {Props} props */
function Table({ value, before, schema, root, depth }) {
  const rows = propertiesOf(Object.keys({ ...value, ...before }), schema, root).map((property) => {
    const now = own(value, property.key);
    const isChanged = before && canonical(now) !== canonical(own(before, property.key));
    return html`
      <tr>
        <th scope="row">
          <${Label} property=${property} />
          ${property.description && html`<small dir="auto">${property.description}</small>`}
        </th>
        <td>
          <${Value} value=${now} schema=${property.schema} root=${root} depth=${depth + 1} />
          ${isChanged && html`<span class="tag warn changed">Changed</span>`}
        </td>
      </tr>
    `;
  });
  return html`<table class="arguments"><tbody>${rows}</tbody></table>`;
}
