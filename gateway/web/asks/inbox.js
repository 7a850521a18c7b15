// The inbox: its tabs, and the page of a single message.

import { useSession } from "../app/context.js";
import { useLocation } from "../app/navigation.js";
import { ApiError } from "../liaison.js";
import { useTitle } from "../ui/hooks.js";
import { html } from "../ui/html.js";
import { ConnectionBanner, Pending, Placeholder, Problem } from "../ui/notices.js";
import { useLayoutEffect, useRef } from "../vendor/hooks.js";
import { AskCard } from "./card.js";
import { History } from "./history.js";
import { Feed, useFeed, useLiveList } from "./live.js";
import { useSenders } from "./query.js";
import { Sessions } from "./sessions.js";
import { Shortcuts } from "./shortcuts.js";
import { Waiting } from "./waiting.js";

const TABS = [
  { part: "", name: "Waiting", View: Waiting },
  { part: "history", name: "History", View: History },
  { part: "agents", name: "Agents", View: Sessions },
];

/** The path is `/inbox`, that of a tab, or `/inbox/ID` for one message. @param {{rest: string[]}} props */
export function InboxPage({ rest: [part = ""] }) {
  const query = Object.fromEntries(useLocation().query);
  const [{ feed, isLost, error }, senders] = [useFeed(), useSenders()];
  const current = TABS.find((tab) => tab.part === part);
  useTitle(current?.part ? current.name : "Inbox");
  const page = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => page.current?.scrollTo(0, 0), [part, query.after]);

  const tabs = TABS.map(
    (tab, n) => html`
      <a href=${tab.part ? `/inbox/${tab.part}` : "/inbox"} aria-current=${tab === current ? "page" : undefined} data-tab=${n + 1}>
        ${tab.name}
      </a>
    `,
  );
  return html`
    <main class="page inbox" ref=${page}>
      <${ConnectionBanner} isLost=${isLost && !error} />
      <div class="column stack">
        <header><h1>Inbox</h1><${Shortcuts} /></header>
        <nav class="views" aria-label="Inbox">${tabs}</nav>
        <${Problem} error=${error} />
        <${Feed} value=${feed}>
          ${current ? html`<${current.View} query=${query} senders=${senders} />` : html`<${Single} id=${part} />`}
        <//>
      </div>
    </main>
  `;
}

/** @param {{id: string}} props */
function Single({ id }) {
  const { api } = useSession();
  /** @param {AbortSignal} signal */
  const load = async (signal) => ({
    data: [await api.get("/v2/messages/{message_id}", { path: { message_id: id }, signal })],
  });
  const { items, error, take } = useLiveList({ load }, [id]);
  if (error instanceof ApiError && error.status === 404) {
    return html`
      <${Placeholder} icon="inbox" title="This is not in your inbox">
        <p>It is for somebody else to answer, or it was deleted.</p>
      <//>
    `;
  }
  if (!items) return html`<${Pending} error=${error} />`;
  return html`<${AskCard} key=${id} api=${api} message=${items[0]} onChange=${take} />`;
}
