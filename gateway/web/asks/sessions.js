// The sessions of the member's agents. One that ends or pauses stays where it is.

import { useSession } from "../app/context.js";
import { Button } from "../ui/button.js";
import { html } from "../ui/html.js";
import { memo } from "../ui/memo.js";
import { Pending, Placeholder, Problem } from "../ui/notices.js";
import { useLiveList } from "./live.js";
import { Pager } from "./query.js";
import { SessionCard } from "./session-card.js";

/** @typedef {import("./types.js").AgentSession} AgentSession */

const PAGE = 10;
const ROOM = 20;

const ListedSession = memo(SessionCard);

/** @param {"running" | "paused" | "ended"} status @param {string | undefined} after @param {(item: any) => unknown} [admits] */
function useSessions(status, after, admits) {
  const { api } = useSession();
  /** @param {AbortSignal} signal */
  const load = (signal) => api.get("/v2/sessions", { query: { status, after, limit: PAGE }, signal });
  return useLiveList({ load, admits, room: ROOM }, [after]);
}

/** @param {{query: import("./query.js").Query}} props */
export function Sessions({ query }) {
  const paused = useSessions("paused", query.paused);
  const ended = useSessions("ended", query.ended);
  const running = useSessions(
    "running",
    query.running,
    (item) =>
      item.object === "session" && ![paused, ended].some(({ items }) => items?.some(({ id }) => id === item.id)),
  );
  const error = running.error ?? paused.error ?? ended.error;
  if (!running.items || !paused.items || !ended.items) return html`<${Pending} error=${error} />`;

  // A session that changed between the readings of two lists is in both.
  const shown = new Set();
  /** @param {AgentSession[]} sessions */
  const cardsOf = (sessions) =>
    sessions
      .filter(({ id }) => !shown.has(id) && shown.add(id))
      .map((it) => html`<${ListedSession} key=${it.id} session=${it} />`);
  const [atWork, finished] = [cardsOf([...paused.items, ...running.items]), cardsOf(ended.items)];
  return html`
    <${Problem} error=${error} />
    <section class="stack" aria-label="At work">
      ${atWork}
      ${
        !atWork.length &&
        html`
          <${Placeholder} icon="bot" title="No agent is at work">
            <p>When one starts a session, you can follow it and steer it here.</p>
          <//>
        `
      }
      ${running.hasOverflowed && html`<p><${Button} icon="refresh-cw" onClick=${running.reload}>Show newer sessions<//></p>`}
      <${Pager} query=${query} name="running" next=${running.next} what="running sessions" />
      <${Pager} query=${query} name="paused" next=${paused.next} what="paused sessions" />
    </section>
    <section class="stack" aria-label="Finished">
      ${finished.length > 0 && html`<header class="heading"><h2>Finished</h2></header>`} ${finished}
      <${Pager} query=${query} name="ended" next=${ended.next} what="finished sessions" />
    </section>
  `;
}
