// What the member was sent and no longer waits, with search and filters.

import { useSession } from "../app/context.js";
import { legible } from "../app/exact.js";
import { Button } from "../ui/button.js";
import { Field } from "../ui/form.js";
import { useDebounced } from "../ui/hooks.js";
import { html } from "../ui/html.js";
import { Icon } from "../ui/icon.js";
import { memo } from "../ui/memo.js";
import { Pending, Placeholder, Problem } from "../ui/notices.js";
import { Timestamp } from "../ui/time.js";
import { useLayoutEffect, useState } from "../vendor/hooks.js";
import { own } from "./answer-draft.js";
import { AskCard, titleOf } from "./card.js";
import { useLiveList } from "./live.js";
import { Origin, requesterOf } from "./origin.js";
import { VERDICTS, Verdict } from "./outcome.js";
import { Filter, Filters, Pager, SenderFilters, isFromSender, narrow } from "./query.js";

/** @typedef {import("./types.js").AskMessage} AskMessage */
/** @typedef {import("./query.js").Query} Query */

const PAGE = 50;
const ROOM = 100;
const MAX_SEARCH = 200;
const WIDE = matchMedia("(width >= 40rem)");

/** What each choice of the filter asks the server for. */
const DECISIONS = /** @type {const} */ ({
  approve: { decision: "approve" },
  edit: { decision: "edit" },
  reject: { decision: "reject" },
  respond: { decision: "respond" },
  ignore: { decision: "ignore" },
  expired: { status: "expired" },
  cancelled: { status: "cancelled", kind: "ask" },
  sent: { kind: "notify" },
});

/** A steer is shown with its session, unless it is searched for. */
const KINDS = ["ask", "notify"];

/** @param {{query: Query, senders: import("./query.js").Senders}} props */
export function History({ query, senders }) {
  const { api } = useSession();
  const { q, decision = "", from, to, project, agent, after } = query;
  const words = q?.trim();
  const isSearched = Boolean(words || decision || from || to);
  const filters = {
    q: words,
    project,
    agent,
    created_after: startOf(from),
    created_before: startOf(to, 1),
    // A search also finds what still waits.
    ...(own(DECISIONS, decision) ?? (words ? {} : { settled: true })),
  };
  const { items, next, error, take, hasOverflowed, reload } = useLiveList(
    {
      load: (signal) => api.get("/v2/messages", { query: { ...filters, after, limit: PAGE }, signal }),
      admits: (item) =>
        !isSearched && !after && KINDS.includes(item.kind) && item.status !== "pending" && isFromSender(item, query),
      room: ROOM,
    },
    [words, decision, from, to, project, agent, after],
  );
  const isListed = (/** @type {AskMessage} */ { kind }) => words || KINDS.includes(kind);
  const shown = items && (isSearched ? items : withoutReplaced(newestFirst(items))).filter(isListed);
  const isNarrowed = isSearched || Boolean(project || agent);
  const nothing = isNarrowed
    ? html`<${Placeholder} icon="search" title="Nothing matches"><p>Try other words, or fewer filters.</p><//>`
    : html`<${Placeholder} icon="rotate-ccw-clock" title="No history yet"><p>What you have answered is kept here.</p><//>`;
  return html`
    <${Filters} isSet=${Boolean(decision || from || to || project || agent)} startsOpen=${WIDE.matches} above=${html`<${SearchBox} words=${q ?? ""} />`}>
      <${Filter} type="date" label="From" name="from" max=${to} query=${query} />
      <${Filter} type="date" label="To" name="to" min=${from} query=${query} />
      <${Filter} as="select" label="Decision" name="decision" query=${query}>
        <option value="">All</option>
        ${Object.keys(DECISIONS).map((key) => html`<option value=${key}>${VERDICTS[key][0]}</option>`)}
      <//>
      <${SenderFilters} query=${query} senders=${senders} />
    <//>
    <p class="unseen" role="status">${isNarrowed && shown && `${shown.length}${next ? " or more" : ""} found`}</p>
    ${shown ? html`<${Problem} error=${error} />` : html`<${Pending} error=${error} />`}
    ${hasOverflowed && html`<p><${Button} icon="refresh-cw" onClick=${reload}>Show newer entries<//></p>`}
    ${shown?.length === 0 && !next && nothing}
    <ul class="entries" aria-label="History" hidden=${!shown?.length}>
      ${shown?.map((message) => html`<${Entry} key=${message.id} message=${message} onChange=${take} />`)}
    </ul>
    <${Pager} query=${query} next=${next} what="entries" />
  `;
}

/** The start of a day where the person is, or of one that is some `days` later. @param {string | undefined} day */
function startOf(day, days = 0) {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + days);
  // While a year is being typed, it is 2, 20 and 202.
  return date.getFullYear() > 1970 && date.getFullYear() < 9999 ? date.toISOString() : undefined;
}

/** @param {{words: string}} props */
function SearchBox({ words }) {
  const [value, set] = useState(words);
  const settled = useDebounced(value);
  useLayoutEffect(() => void (settled !== words && narrow({ q: settled })), [settled]);
  // Back, or a link, has changed the URL.
  useLayoutEffect(() => void (settled !== words && set(words)), [words]);
  return html`
    <div class="search" role="search">
      <${Icon} name="search" />
      <${Field} type="search" label="Search the inbox" hideLabel name="q" placeholder="Search" maxlength=${MAX_SEARCH} autocomplete="off" draft=${{ value, set }} />
    </div>
  `;
}

/** Its card is made, and its receipt checked, only once it is opened. @param {{message: AskMessage, onChange: (message: AskMessage) => void}} props */
function EntryView({ message, onChange }) {
  const { api } = useSession();
  const [isOpen, setOpen] = useState(false);
  const requester = requesterOf(message);
  return html`
    <li>
      <details data-entry=${message.id} onToggle=${(/** @type {any} */ event) => setOpen(event.target.open)}>
        <summary>
          <span><bdi class="subject">${titleOf(message)}</bdi><${Timestamp} time=${message.created_at} /></span>
          <span>
            <span class="from"><${Origin} message=${message} />${requester && html` · for <bdi>${legible(requester)}</bdi>`}</span>
            <${Verdict} message=${message} />
          </span>
        </summary>
        ${isOpen && html`<${AskCard} api=${api} message=${message} onChange=${onChange} />`}
      </details>
    </li>
  `;
}

const Entry = memo(EntryView);

/** @param {AskMessage[]} messages */
export const newestFirst = (messages) =>
  messages.toSorted((a, b) => Date.parse(b.created_at) - Date.parse(a.created_at) || (a.id < b.id ? 1 : -1));

/** Leaves out notices that have expired, or that a later one has replaced. @param {AskMessage[]} messages Newest first. */
export function withoutReplaced(messages) {
  const seen = new Set();
  return messages.filter(({ kind, id, project, collapse_key, expires_at }) => {
    if (kind !== "notify") return true;
    const key = collapse_key ? `${project} ${collapse_key}` : id;
    return !seen.has(key) && seen.add(key) && !(expires_at && Date.parse(expires_at) < Date.now());
  });
}
