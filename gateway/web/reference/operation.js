// One operation: what it does, what it takes, what it gives, and commands that call it.

import { html } from "../ui/html.js";
import { Disclosure } from "./disclosure.js";
import { Examples } from "./examples.js";
import { Method, Path } from "./links.js";
import { Prose } from "./prose.js";
import { Bodies, Fields } from "./schema.js";
import { AcceptedTokens } from "./tokens.js";

/** @typedef {import("./openapi.js").OpenApi} OpenApi */
/** @typedef {import("./openapi.js").Operation} Operation */

const PLACES = { path: "Path parameters", query: "Query parameters", header: "Request headers" };

/** @param {{api: OpenApi, operation: Operation, position: number}} props `position` is that of the example to show, from 1. */
export function OperationView({ api, operation, position }) {
  const { method, path, tag, summary, description, security, examples, parameters, requestBody, responses } = operation;
  const places = Object.entries(PLACES).map(([place, title]) => {
    const here = parameters.filter((parameter) => parameter.in === place);
    return here.length > 0 && html`<${Section} title=${title}><${Fields} api=${api} fields=${here} /><//>`;
  });
  const body =
    requestBody &&
    html`
      <${Section} title=${requestBody.required === false ? "Request body (optional)" : "Request body"}>
        <${Bodies} api=${api} content=${requestBody.content} />
      <//>
    `;
  const outcomes = Object.entries(responses)
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([status, response], n) => html`<${Outcome} api=${api} status=${status} response=${response} opens=${!n} />`);
  return html`
    <article class="operation">
      <div class="operation-head stack">
        <header>
          <p class="eyebrow">${tag}</p>
          <h1 tabindex="-1">${summary}</h1>
        </header>
        <p class="route"><${Method} method=${method} /> <${Path} path=${path} /></p>
        <${Prose} text=${description} />
        <${AcceptedTokens} security=${security} />
      </div>
      ${examples.length > 0 && html`<${Examples} api=${api} examples=${examples} shown=${examples[position - 1] ?? examples[0]} />`}
      <div class="operation-shapes stack">${places}${body}<${Section} title="Responses">${outcomes}<//></div>
    </article>
  `;
}

/** @param {{title: string, children: import("../ui/html.js").Children}} props */
function Section({ title, children }) {
  return html`<section class="stack" aria-label=${title}><h2>${title}</h2>${children}</section>`;
}

/** @param {{api: OpenApi, status: string, response: Operation["responses"][string], opens: boolean}} props */
function Outcome({ api, status, response: { description, content, headers = {} }, opens }) {
  const summary = html`<span class="tag ${status < "4" ? "good" : "bad"}">${status}</span> ${description}`;
  const named = Object.entries(headers).map(([name, header]) => ({ ...header, name }));
  return html`
    <${Disclosure} summary=${summary} opens=${opens}>
      ${content ? html`<${Bodies} api=${api} content=${content} />` : html`<p class="muted">No body.</p>`}
      ${named.length > 0 && html`<h3>Headers</h3><${Fields} api=${api} fields=${named} />`}
    <//>
  `;
}
