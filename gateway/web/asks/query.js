// What a list shows is in the URL's query, so that it outlasts a reload and can be linked to.

import { useSession } from "../app/context.js";
import { legible } from "../app/exact.js";
import { go } from "../app/navigation.js";
import { IconButton } from "../ui/button.js";
import { Field } from "../ui/form.js";
import { useLoad } from "../ui/hooks.js";
import { html } from "../ui/html.js";
import { Icon } from "../ui/icon.js";
import { useState } from "../vendor/hooks.js";

/** @typedef {Record<string, string | undefined>} Query */
/** @typedef {import("../ui/html.js").Children} Children */

/** This page's URL with some parameters changed. One that is empty is left out. @param {Query} changes */
function urlWith(changes) {
  const all = { ...Object.fromEntries(new URLSearchParams(location.search)), ...changes };
  const search = String(new URLSearchParams(/** @type {string[][]} */ (Object.entries(all).filter(([, it]) => it))));
  return location.pathname + (search && `?${search}`);
}

/** Changes a filter, and so returns to the first page. @param {Query} changes */
export const narrow = (changes) => go(urlWith({ ...changes, after: undefined }), { replace: true });

/**
 * A list's filters, behind a button. They are in view from the start if one is set. What is `above` them always is.
 * @param {{isSet: boolean, startsOpen?: boolean, above?: Children, children: Children}} props
 */
export function Filters({ isSet, startsOpen = false, above, children }) {
  const [isOpen, setOpen] = useState(isSet || startsOpen);
  return html`
    <${IconButton} class="quiet filter-toggle" icon="funnel" label="Filters" aria-expanded=${isOpen} data-set=${isSet} onClick=${() => setOpen(!isOpen)} />
    ${above}
    <div class="filters" hidden=${!isOpen}>
      ${children} ${isSet && html`<a class="button quiet" href=${location.pathname}><${Icon} name="x" />Clear</a>`}
    </div>
  `;
}

/** A `Field` that is one parameter. @param {{query: Query, name: string, clears?: string, [attribute: string]: unknown}} props */
export function Filter({ query, name, clears, ...props }) {
  /** @param {string} value */
  const set = (value) => narrow({ [name]: value, ...(clears && { [clears]: undefined }) });
  return html`<${Field} name=${name} draft=${{ value: query[name] ?? "", set }} ...${props} />`;
}

/** The projects and agents that the member has heard from. */
export function useSenders() {
  const { api } = useSession();
  /** @param {AbortSignal} signal */
  async function load(signal) {
    const options = { query: { limit: 100 }, signal };
    const [projects, agents] = await Promise.all([api.get("/v2/projects", options), api.get("/v2/agents", options)]);
    return { projects: projects.data, agents: agents.data };
  }
  return useLoad(load, []).data;
}

/** @typedef {ReturnType<typeof useSenders>} Senders */

/** @param {{query: Query, senders: Senders}} props */
export function SenderFilters({ query, senders }) {
  const { projects = [], agents = [] } = senders ?? {};
  /** @param {{id: string, name: string}[]} items */
  const options = (items) => items.map(({ id, name }) => html`<option value=${id}>${legible(name)}</option>`);
  return html`
    <${Filter} as="select" label="Project" name="project" clears="agent" query=${query}>
      <option value="">All</option>
      ${options(projects)}
    <//>
    <${Filter} as="select" label="Agent" name="agent" query=${query}>
      <option value="">All</option>
      ${options(agents.filter((it) => !query.project || it.project === query.project))}
    <//>
  `;
}

/** @param {{project: string, agent?: string | null}} item @param {Query} query */
export const isFromSender = (item, { project, agent }) =>
  (!project || item.project === project) && (!agent || item.agent === agent);

/** Links to a list's next page, and back to its first. `name` is the parameter that holds its cursor. @param {{query: Query, name?: string, next?: string | null, what: string}} props */
export function Pager({ query, name = "after", next, what }) {
  if (!next && !query[name]) return null;
  return html`
    <p class="row pager">
      ${query[name] && html`<a class="button" href=${urlWith({ [name]: undefined })}><${Icon} name="arrow-up" />Newest ${what}</a>`}
      ${next && html`<a class="button" href=${urlWith({ [name]: next })}>Older ${what}<${Icon} name="chevron-right" /></a>`}
    </p>
  `;
}
