// The table of contents, and the search above it.

import { useEvent } from "../ui/hooks.js";
import { html } from "../ui/html.js";
import { Icon } from "../ui/icon.js";
import { useLayoutEffect, useRef, useState } from "../vendor/hooks.js";
import { Disclosure } from "./disclosure.js";
import { Method } from "./links.js";
import { search } from "./search.js";

/** @typedef {import("./openapi.js").Operation} Operation */

/** The search stays in the URL, so that it outlasts a reload. @param {string} current */
function useQuery(current) {
  const [query, setQuery] = useState(() => new URLSearchParams(location.search).get("q") ?? "");
  useLayoutEffect(() => {
    const search = query && `?${new URLSearchParams({ q: query })}`;
    if (search !== location.search) history.replaceState(null, "", location.pathname + search + location.hash);
  }, [query, current]);
  return /** @type {const} */ ([query, setQuery]);
}

/** @param {{api: import("./openapi.js").OpenApi, current: string}} props `current` is the id of what is showing. */
export function Contents({ api, current }) {
  const [query, setQuery] = useQuery(current);
  const input = useRef(/** @type {HTMLInputElement | null} */ (null));
  useEvent(document, "keydown", (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target === input.current) return;
    event.preventDefault();
    input.current?.select();
  });
  const found = query.trim() ? search(api, query) : null;

  /** @param {string} id @param {import("../ui/html.js").Children} label @param {string} [title] */
  const row = (id, label, title) =>
    html`<li key=${id}><a href="#${id}" title=${title} aria-current=${id === current ? "page" : undefined}>${label}</a></li>`;
  /** @param {Operation} operation */
  const operationRow = ({ id, method, path, summary, tag }) =>
    row(id, html`<${Method} method=${method} /><span>${summary}${found && html`<small>${tag}</small>`}</span>`, path);
  const groups = api.groups.map(
    ({ name, description, operations }) => html`
      <${Disclosure} summary=${name} opens=${operations.some(({ id }) => id === current)}>
        <small>${description}</small>
        <ul>${operations.map(operationRow)}</ul>
      <//>
    `,
  );
  const all = html`
    <h2>Getting started</h2>
    <ul>
      ${row("", "Overview")}${row("setup", "Set up your shell")}
      ${api.walkthroughs.map(({ id, title }) => row(id, title))}
    </ul>
    <h2>Operations</h2>
    ${groups}
  `;
  return html`
    <nav aria-label="Contents">
      <form class="search" role="search" onSubmit=${(/** @type {Event} */ event) => (event.preventDefault(), found?.[0] && (location.hash = found[0].id))}>
        <${Icon} name="search" />
        <input
          ref=${input}
          type="search"
          placeholder="Search"
          aria-label="Search the operations"
          aria-keyshortcuts="/"
          value=${query}
          onInput=${(/** @type {any} */ event) => setQuery(event.target.value)}
        />
      </form>
      <small role="status">${found && countOf(found)}</small>
      <div>${found ? html`<ul>${found.map(operationRow)}</ul>` : all}</div>
    </nav>
  `;
}

/** @param {Operation[]} found */
function countOf({ length }) {
  return length ? `${length} ${length > 1 ? "operations" : "operation"}` : "No operation has those words.";
}
