// What is read before the operations: the overview, the shell's setup, and the walkthroughs.

import { CopyButton } from "../ui/button.js";
import { Code } from "../ui/code.js";
import { html } from "../ui/html.js";
import { ExternalLink } from "../ui/link.js";
import { Variables } from "./examples.js";
import { Method, Path, hrefOf } from "./links.js";
import { Prose } from "./prose.js";
import { scriptOf, setupOf, variablesOf } from "./script.js";
import { TokenKinds } from "./tokens.js";

/** @typedef {import("./openapi.js").OpenApi} OpenApi */

const WHERE = "Paste this in the folder where you started the server, so that `liaison` finds its data.";

/** @param {{api: OpenApi}} props */
export function Overview({ api }) {
  const { title, version, description } = api.document.info;
  const cards = api.walkthroughs.map(
    ({ id, title, description }) =>
      html`<li><a class="card" href="#${id}"><b>${title}</b><small>${description}</small></a></li>`,
  );
  return html`
    <article class="guide stack">
      <header>
        <p class="eyebrow">Version ${version}</p>
        <h1 tabindex="-1">${title} API</h1>
      </header>
      <${Prose} text=${description} />
      <h2>Start with a job</h2>
      <ul class="jobs">${cards}</ul>
      <h2>Tokens</h2>
      <p>Each operation says which of these it takes. Send it as <code>Authorization: Bearer TOKEN</code>.</p>
      <${TokenKinds} api=${api} />
      <h2>For your tools</h2>
      <p>All of this is in <${ExternalLink} href="/openapi.json">/openapi.json<//>, as OpenAPI 3.1.</p>
    </article>
  `;
}

/** @param {{api: OpenApi}} props */
export function Setup({ api }) {
  const variables = api.variables.filter(({ common }) => common);
  return html`
    <article class="guide stack">
      <header>
        <p class="eyebrow">Getting started</p>
        <h1 tabindex="-1">Set up your shell</h1>
      </header>
      <${Prose} text="The examples are for bash or zsh, with \`jq\` and curl 7.84 or later. ${WHERE}" />
      <${Code} text=${setupOf(variables)} language="bash" label="Shell" />
      <${Variables} variables=${variables} />
      <p>
        An example that makes something keeps its id in a variable, and the examples that need it say so. Paste them
        into the same shell.
      </p>
    </article>
  `;
}

/** @param {{api: OpenApi, walkthrough: import("./openapi.js").Walkthrough}} props */
export function Walkthrough({ api, walkthrough: { title, description, steps } }) {
  const examples = steps.map(({ example }) => api.example(example));
  const rows = examples.map(
    (example, n) => html`
      <li class="stack">
        <h2>${example.label}</h2>
        <${Prose} text=${steps[n].description} />
        <${Code} text=${example.source} language="bash" label="Shell" />
        <a class="route" href=${hrefOf(example)}>
          <${Method} method=${example.operation.method} /> <${Path} path=${example.operation.path} />
        </a>
      </li>
    `,
  );
  return html`
    <article class="guide stack">
      <header>
        <p class="eyebrow">Walkthrough</p>
        <h1 tabindex="-1">${title}</h1>
      </header>
      <${Prose} text=${description} />
      <p class="copy-all">
        <small>Paste the steps into one shell, or copy them all at once.</small>
        <${CopyButton} text=${scriptOf(api, examples)} label="Copy all steps" />
      </p>
      <ol class="steps">
        <li class="stack">
          <h2>Set up your shell</h2>
          <${Prose} text=${WHERE} />
          <${Code} text=${setupOf(variablesOf(api, examples))} language="bash" label="Shell" />
        </li>
        ${rows}
      </ol>
    </article>
  `;
}
