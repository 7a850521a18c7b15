// An operation's examples, each with what has to run before it.

import { Code } from "../ui/code.js";
import { html } from "../ui/html.js";
import { Disclosure } from "./disclosure.js";
import { hrefOf } from "./links.js";
import { Prose } from "./prose.js";
import { scriptOf, setupOf, stepsOf, variablesOf } from "./script.js";

/** @typedef {import("./openapi.js").Example} Example */
/** @typedef {import("./openapi.js").OpenApi} OpenApi */

/** @param {{api: OpenApi, examples: Example[], shown: Example}} props */
export function Examples({ api, examples, shown }) {
  const steps = stepsOf(api, shown);
  const { common = [], own = [] } = Object.groupBy(variablesOf(api, steps), (it) => (it.common ? "common" : "own"));
  const choices = examples.map(
    (example) => html`<a href=${hrefOf(example)} aria-current=${example === shown || undefined}>${example.label}</a>`,
  );
  const earlier = steps
    .slice(0, -1)
    .map((step) => html`<li><a href=${hrefOf(step)}>${step.label}</a><${Sets} names=${step.sets} /></li>`);
  return html`
    <section class="examples card stack" aria-label="Example">
      <h2>Example</h2>
      ${examples.length > 1 && html`<p class="example-choices">${choices}</p>`}
      <${Code} text=${shown.source} language="bash" label=${shown.label} />
      ${own.length > 0 && html`<h3>Set these first</h3><${Variables} variables=${own} />`}
      ${setupOf(own) && html`<${Code} text=${setupOf(own)} language="bash" label="Shell" />`}
      <h3>Run these first</h3>
      <ol class="earlier">
        <li><a href="#setup">Set up your shell</a><${Sets} names=${common.map(({ name }) => name)} /></li>
        ${earlier}
      </ol>
      <${Disclosure} summary="All of it as one script">
        <${Code} text=${scriptOf(api, steps)} language="bash" label="Paste it where you started the server" />
      <//>
    </section>
  `;
}

/** @param {{names: string[]}} props */
function Sets({ names }) {
  if (!names.length) return null;
  return html`<small>, for ${names.map((name, n) => [n > 0 && ", ", html`<code>$${name}</code>`])}</small>`;
}

/** @param {{variables: import("./openapi.js").Variable[]}} props */
export function Variables({ variables }) {
  const rows = variables.map(
    ({ name, description }) => html`<dt class="code">$${name}</dt><dd><${Prose} text=${description} /></dd>`,
  );
  return html`<dl class="terms">${rows}</dl>`;
}
