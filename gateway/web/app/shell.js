// The bar above a member's pages, and which page each path is.

import { InboxPage } from "../asks/inbox.js";
import { ChatPage } from "../chat/page.js";
import { SettingsPage } from "../settings/page.js";
import { Brand } from "../ui/brand.js";
import { Failure } from "../ui/failure.js";
import { useEvent, useLoad, usePolling } from "../ui/hooks.js";
import { html } from "../ui/html.js";
import { Icon } from "../ui/icon.js";
import { useErrorBoundary } from "../vendor/hooks.js";
import { CurrentSession, useSession } from "./context.js";
import { followLink, useLocation } from "./navigation.js";

/** Each page gets the `rest` of the path's parts, and sets the document's title. */
const PAGES = [
  { path: "", name: "Chat", icon: "message-square", Page: ChatPage },
  { path: "inbox", name: "Inbox", icon: "inbox", Page: InboxPage },
  { path: "settings", name: "Settings", icon: "settings", Page: SettingsPage },
];
const COUNT_MS = 30_000;
const COUNTED = 9;

/** @param {{session: import("./context.js").Session}} props */
export function Shell({ session }) {
  const [first, ...rest] = useLocation().parts;
  const current = PAGES.find(({ path }) => path === first) ?? PAGES[0];
  useEvent(document, "click", followLink);
  useEvent(window, "popstate", () => location.hash.includes("sign-in=") && location.reload());
  const tabs = PAGES.map(
    ({ path, name, icon }) => html`
      <a href="/${path}" aria-current=${path === current.path ? "page" : undefined}>
        <${Icon} name=${icon} />${name}${path === "inbox" && html`<${PendingCount} />`}
      </a>
    `,
  );
  return html`
    <${CurrentSession} value=${session}>
      <header class="bar">
        <${Brand} />
        <nav aria-label="Pages">${tabs}</nav>
        <span class="who muted" dir="auto">${session.me.name ?? session.me.member}</span>
      </header>
      <${FailSafe} key=${current.path}><${current.Page} rest=${rest} /><//>
    <//>
  `;
}

function PendingCount() {
  const { api } = useSession();
  const query = /** @type {const} */ ({ status: "pending", limit: COUNTED });
  const { data: page, reload } = useLoad((signal) => api.get("/v2/messages", { query, signal }), []);
  useEvent(window, "askschanged", reload);
  usePolling(reload, COUNT_MS);
  return page?.data.length ? html`<span class="badge">${page.data.length}${page.has_more && "+"}</span>` : null;
}

/** A page that fails to render says so, where it would otherwise stand still and look right. @param {{children: import("../ui/html.js").Children}} props */
function FailSafe({ children }) {
  const [error] = useErrorBoundary((error) => reportError(error));
  if (!error) return children;
  return html`
    <main class="page">
      <${Failure} error=${error} label="Reload" />
    </main>
  `;
}
