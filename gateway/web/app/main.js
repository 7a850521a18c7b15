// The shell around the pages, and which page each path is.

import { answerPage } from "../asks/answer-page.js";
import { inboxPage } from "../asks/inbox.js";
import { chatPage } from "../chat/page.js";
import { settingsPage } from "../settings/page.js";
import { button, fill, h, placeholder, wordsOf } from "./dom.js";
import { followLink } from "./navigation.js";
import { restore } from "./session.js";

/** @typedef {import("./session.js").Session} Session */
/** @typedef {(session: Session, rest: string[], signal: AbortSignal) => HTMLElement} Page */

/** @type {{path: string, name: string, page: Page}[]} */
const PAGES = [
  { path: "", name: "Chat", page: chatPage },
  { path: "inbox", name: "Inbox", page: inboxPage },
  { path: "settings", name: "Settings", page: settingsPage },
];

const brand = h(
  "span",
  { class: "brand" },
  h("img", { src: "/web/icon.svg", alt: "", width: 24, height: 24 }),
  h("span", {}, "Liaison"),
);

/** @param {Session} session */
function shell(session) {
  const signal = session.ended;
  const badge = h("span", { class: "badge", hidden: true });
  const tabs = PAGES.map(({ path, name }) => h("a", { href: `/${path}` }, name, path === "inbox" && badge));
  const who = h("span", { class: "who muted" }, session.me.name ?? session.me.member);
  const bar = h("header", { class: "bar" }, brand, h("nav", { "aria-label": "Pages" }, tabs), who);

  let leaving = new AbortController();
  const show = () => {
    leaving.abort();
    leaving = new AbortController();
    const [first, ...rest] = location.pathname.split("/").slice(1);
    const current = PAGES.find(({ path }) => path === first) ?? PAGES[0];
    tabs.forEach((tab, n) => (tab.ariaCurrent = PAGES[n] === current ? "page" : null));
    document.title = `${current.name} · Liaison`;
    fill(document.body, bar, current.page(session, rest, AbortSignal.any([leaving.signal, signal])));
  };
  const count = async () => {
    const page = await session.client.call("GET", "/v2/messages?status=pending&limit=10").catch(() => null);
    if (page)
      Object.assign(badge, { hidden: !page.data.length, textContent: page.data.length + (page.has_more ? "+" : "") });
  };
  document.addEventListener("click", followLink, { signal });
  addEventListener("popstate", () => (location.hash.includes("sign-in=") ? location.reload() : show()), { signal });
  addEventListener("askschanged", count, { signal });
  const timer = setInterval(() => document.hidden || count(), 30_000);
  signal.addEventListener("abort", () => clearInterval(timer));
  show();
  count();
}

try {
  if (location.pathname.startsWith("/answer/")) {
    fill(document.body, answerPage(location.pathname.split("/")[2], location.hash.slice(1)));
  } else if (location.pathname === "/docs") {
    await (await import("../reference/page.js")).showReference(brand);
  } else {
    const session = await restore();
    if (session) shell(session);
  }
} catch (error) {
  const retry = button("Try again", () => location.reload());
  fill(document.body, h("main", {}, h("h1", { class: "unseen" }, "Liaison"), placeholder(wordsOf(error), retry)));
}
