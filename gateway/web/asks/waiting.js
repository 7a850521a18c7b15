// The asks that wait for the member, and their latest notices. A new ask joins the end and a settled one stays, so
// that none takes another's place.

import { useSession } from "../app/context.js";
import { Button } from "../ui/button.js";
import { useLoad } from "../ui/hooks.js";
import { html } from "../ui/html.js";
import { memo } from "../ui/memo.js";
import { Pending, Placeholder, Problem } from "../ui/notices.js";
import { useEffect, useRef } from "../vendor/hooks.js";
import { Arrivals } from "./arrivals.js";
import { AskCard } from "./card.js";
import { newestFirst, withoutReplaced } from "./history.js";
import { useLiveList } from "./live.js";
import { Filters, Pager, SenderFilters, isFromSender } from "./query.js";

/** @typedef {import("./types.js").AskMessage} AskMessage */
/** @typedef {import("./query.js").Query} Query */

const PAGE = 20;
const ROOM = 40;
const NOTICES_SHOWN = 5;

const ListedCard = memo(AskCard);

/** @param {{query: Query, senders: import("./query.js").Senders}} props */
export function Waiting({ query, senders }) {
  const { api } = useSession();
  const { project, agent, after } = query;
  const asks = useLiveList(
    {
      load: (signal) =>
        api.get("/v2/messages", { query: { project, agent, after, status: "pending", limit: PAGE }, signal }),
      admits: (item) => item.status === "pending" && isFromSender(item, query),
      room: ROOM,
    },
    [project, agent, after],
  );
  const notices = useNotices(query);
  const section = useRef(/** @type {HTMLElement | null} */ (null));
  const showNewest = () => asks.reload().then(() => section.current?.scrollIntoView());

  const { items } = asks;
  // Once all that is shown is settled, nothing can be pushed aside.
  const isStale = asks.hasOverflowed && items?.every(({ status }) => status !== "pending");
  useEffect(() => void (isStale && showNewest()), [isStale]);
  const isNarrowed = Boolean(project || agent || after);
  return html`
    <${Filters} isSet=${Boolean(project || agent)}><${SenderFilters} query=${query} senders=${senders} /><//>
    <section class="stack" aria-label="Waiting for you" ref=${section}>
      ${items ? html`<${Problem} error=${asks.error} />` : html`<${Pending} error=${asks.error} />`}
      ${items?.map((message) => html`<${ListedCard} key=${message.id} api=${api} message=${message} onChange=${asks.take} />`)}
      ${items?.length === 0 && html`<${NothingWaits} isNarrowed=${isNarrowed} hasNotices=${notices.items.length > 0} />`}
    </section>
    <${Pager} query=${query} next=${asks.next} what="requests" />
    ${
      notices.items.length > 0 &&
      html`
        <section class="stack" aria-label="Latest notices">
          <header class="heading"><h2>Latest notices</h2><a href="/inbox/history?decision=sent">All notices</a></header>
          ${notices.items.map((it) => html`<${ListedCard} key=${it.id} api=${api} message=${it} onChange=${notices.take} heading="h3" />`)}
        </section>
      `
    }
    ${
      items &&
      html`
        <${Arrivals} key=${[project, agent, after].join()} list=${section} messages=${items}>
          ${asks.hasOverflowed && html`<${Button} class="chip" icon="refresh-cw" onClick=${showNewest}>Show newer requests<//>`}
        <//>
      `
    }
  `;
}

/** @param {Query} query */
function useNotices(query) {
  const { api } = useSession();
  const { project, agent } = query;
  const { items, take, hasOverflowed, reload } = useLiveList(
    {
      load: (signal) => api.get("/v2/messages", { query: { project, agent, kind: "notify", limit: PAGE }, signal }),
      admits: (item) => item.kind === "notify" && isFromSender(item, query),
      room: ROOM,
    },
    [project, agent],
  );
  useEffect(() => void (hasOverflowed && reload()), [hasOverflowed]);
  return { items: withoutReplaced(newestFirst(items ?? [])).slice(0, NOTICES_SHOWN), take };
}

/** @param {{isNarrowed: boolean, hasNotices: boolean}} props */
function NothingWaits({ isNarrowed, hasNotices }) {
  const { api } = useSession();
  const { data, error } = useLoad((signal) => api.get("/v2/messages", { query: { limit: 1 }, signal }), []);
  if (isNarrowed) return html`<${Placeholder} icon="funnel" title="Nothing is waiting here" />`;
  if (hasNotices || error || data?.data.length)
    return html`<${Placeholder} icon="circle-check" title="Nothing is waiting for you" />`;
  return (
    data &&
    html`
      <${Placeholder} icon="inbox" title="Nothing here yet">
        <p>Questions from agents and scripts appear here as they are asked. Try <code>liaison ask "Deploy?"</code></p>
      <//>
    `
  );
}
