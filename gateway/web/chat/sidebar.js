// The member's conversations with an assistant, and the search of them.

import { useSession } from "../app/context.js";
import { useDraft } from "../app/drafts.js";
import { go } from "../app/navigation.js";
import { Button } from "../ui/button.js";
import { Field } from "../ui/form.js";
import { useDebounced, useEvent, useLoad, usePolling } from "../ui/hooks.js";
import { html } from "../ui/html.js";
import { Icon } from "../ui/icon.js";
import { Pending, Problem } from "../ui/notices.js";
import { useRef } from "../vendor/hooks.js";
import { assistantApi, pathOf } from "./context.js";
import { roleIn } from "./details.js";

/** @typedef {import("./details.js").Summary} Summary */

const PER_PAGE = 50;
/** Invitations and others' messages reach the list by polling. */
const REFRESH_MS = 10_000;
const DAY_MS = 86_400_000;

/** @param {{place: import("./context.js").Place}} props */
export function Sidebar({ place }) {
  const { assistants } = useSession().me;
  const search = useDraft(`search/${place.kind}`, "");
  const words = useDebounced(search.value.trim());
  const side = useRef(/** @type {HTMLElement | null} */ (null));
  useEvent(window, "keydown", (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "k" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    side.current?.querySelector("input")?.select();
  });
  const picker = html`
    <${Field} label="Assistant" name="assistant" as="select" value=${place.kind} onChange=${(/** @type {any} */ event) => go(pathOf({ kind: event.target.value }))}>
      ${assistants.map((name) => html`<option>${name}</option>`)}
    <//>
  `;
  return html`
    <nav class="side" aria-label="Conversations" ref=${side}>
      ${assistants.length > 1 && picker}
      <a class="button" href=${pathOf({ kind: place.kind })}><${Icon} name="square-pen" />New conversation</a>
      <div class="search" role="search">
        <${Icon} name="search" />
        <${Field} label="Search conversations" hideLabel name="q" type="search" placeholder="Search" maxlength="200" autocomplete="off" draft=${search} />
      </div>
      <${List} place=${place} words=${words} />
    </nav>
  `;
}

/** @param {{place: import("./context.js").Place, words: string}} props */
function List({ place, words }) {
  const api = assistantApi(useSession().api, place.kind);
  const pages = useRef({ words, count: 1 });
  if (pages.current.words !== words) pages.current = { words, count: 1 };
  const { data, error, reload } = useLoad(
    async (signal) => {
      /** @param {unknown} _ @param {number} n */
      const read = (_, n) =>
        api.get("/conversations", { query: { q: words, per_page: PER_PAGE, page: n + 1 }, signal });
      const loaded = await Promise.all(Array.from({ length: pages.current.count }, read));
      // A conversation that moves while the pages are read can be on two of them.
      const summaries = new Map(loaded.flatMap((page) => page.conversations).map((it) => [it.id, it]));
      return { summaries: [...summaries.values()], hasMore: loaded[0].total > loaded.length * PER_PAGE };
    },
    [words],
  );
  useEvent(window, "conversationschanged", reload);
  usePolling(() => words || reload(), REFRESH_MS);
  if (!data) return html`<${Pending} error=${error} />`;

  const groups = Map.groupBy(data.summaries, (summary) => (words ? "Results" : ageOf(summary.updatedAt)));
  return html`
    <div class="conversations">
      ${[...groups].map(
        ([heading, summaries]) => html`
          <h2 key=${heading}>${heading}</h2>
          ${summaries.map((it) => html`<${Row} key=${it.id} summary=${it} place=${place} words=${words} />`)}
        `,
      )}
      <p class="muted" role="status">${!groups.size && (words ? "Nothing has those words." : "No conversations yet.")}</p>
      ${data.hasMore && html`<${Button} class="quiet" onClick=${() => (pages.current.count++, reload())}>Show more<//>`}
      ${data.hasMore && html`<${Problem} error=${error} />`}
    </div>
  `;
}

/** @param {{summary: Summary, place: import("./context.js").Place, words: string}} props */
function Row({ summary, place, words }) {
  const { id, title, match } = summary;
  const isInvited = roleIn(summary, useSession().me.member) === "invited";
  const href = pathOf({ kind: place.kind, id }) + (match ? `?at=${match.seq}` : "");
  return html`
    <a href=${href} aria-current=${id === place.id ? "page" : undefined}>
      <span class="title" dir="auto">${marked(title ?? "New conversation", words)}</span>
      ${isInvited && html`<span class="tag accent">Invited</span>`}
      ${match && html`<small dir="auto">${marked(match.excerpt, words)}</small>`}
    </a>
  `;
}

/** @param {string} text @param {string} search */
function marked(text, search) {
  const words = search.match(/[\p{L}\p{M}\p{N}]+/gu);
  if (!words) return text;
  return text
    .split(new RegExp(`(${words.join("|")})`, "iu"))
    .map((part, n) => (n % 2 ? html`<mark>${part}</mark>` : part));
}

/** @param {string} time */
function ageOf(time) {
  const days = (new Date().setHours(0, 0, 0, 0) - Date.parse(time)) / DAY_MS;
  return days <= 0 ? "Today" : days <= 1 ? "Yesterday" : days <= 7 ? "Previous 7 days" : "Earlier";
}
