// The chat page: the list of conversations, beside the open one or the start of a new one.

import { button, field, fill, h, loading, wordsOf } from "../app/dom.js";
import { go } from "../app/navigation.js";
import { watchSignIn } from "../app/session.js";
import { timestamp } from "../app/time.js";
import { Conversation } from "../liaison.js";
import { composer } from "./composer.js";
import { conversationView } from "./conversation.js";
import { roleIn } from "./people.js";

/** @typedef {import("../app/session.js").Session & {kind: string, signal: AbortSignal, main: HTMLElement, menu: HTMLElement}} Place */

const PER_PAGE = 50;
/** Invitations and others' messages reach the list by polling. */
const REFRESH_MS = 10_000;

/** @type {import("../app/main.js").Page} The path is `/`, `/chat/KIND` or `/chat/KIND/ID`. */
export function chatPage(session, [named, id], signal) {
  const { assistants } = session.me;
  const kind = assistants.includes(named) ? named : assistants[0];
  const main = h("main", { class: "conversation" });
  const toggle = () => (menu.ariaExpanded = String(page.classList.toggle("listing-open")));
  const menu = button("☰", toggle, { class: "quiet menu", "aria-label": "Conversations", "aria-expanded": "false" });
  const place = { ...session, kind, signal, main, menu };

  const list = conversationList(place, id);
  const options = assistants.map((name) => h("option", { selected: name === kind }, name));
  const picker = h("select", { onchange: () => go(`/chat/${picker.value}`) }, options);
  const start = h("a", { class: "button", href: `/chat/${kind}` }, "+ New conversation");
  const side = h(
    "nav",
    { class: "side", "aria-label": "Conversations" },
    options.length > 1 && field("Assistant", picker),
    start,
    list.element,
  );
  const page = h("div", { class: "chat" }, side, main);
  if (id) conversationView(place, id, list.refresh);
  else welcome(place);
  return page;
}

/** @param {Place} place @param {string} [current] */
function conversationList({ client, me, kind, signal }, current) {
  const element = h("div", { class: "conversations" }, loading());
  let [pages, shown] = [1, ""];
  const refresh = async () => {
    try {
      /** @param {number} n */
      const read = (n) =>
        client.call("GET", `/api/v1/assistant/${kind}/conversations?per_page=${PER_PAGE}&page=${n + 1}`, { signal });
      const loaded = await Promise.all(Array.from({ length: pages }, (_, n) => read(n)));
      /** @type {import("./people.js").Summary[]} */
      const summaries = loaded.flatMap((page) => page.conversations);
      if (shown === (shown = JSON.stringify(summaries))) return;
      const rows = summaries.map((summary) => {
        const note =
          roleIn(summary, me.member) === "invited"
            ? h("span", { class: "tag accent" }, "Invited")
            : timestamp(summary.updatedAt);
        const props = { href: `/chat/${kind}/${summary.id}`, "aria-current": summary.id === current && "page" };
        return h("a", props, h("span", {}, summary.title ?? "New conversation"), note);
      });
      const more =
        loaded[0].total > summaries.length && button("Show more", () => (pages++, refresh()), { class: "quiet" });
      fill(element, rows.length ? rows : h("p", { class: "muted" }, "No conversations yet."), more);
    } catch (error) {
      if (!shown) fill(element, h("p", { class: "problem" }, wordsOf(error)));
    }
  };
  const timer = setInterval(() => document.hidden || refresh(), REFRESH_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  refresh();
  return { element, refresh };
}

/** The conversation is created with its first message, so that looking around leaves no empty ones. @param {Place} place */
function welcome({ client, kind, signal, main, menu }) {
  const assistant = `/api/v1/assistant/${kind}`;
  /** @type {string | undefined} */
  let id;
  /** @param {import("../liaison.js").Block[]} blocks @param {string} [key] */
  const send = async (blocks, key) => {
    const created = (id ??= (await client.call("POST", `${assistant}/conversations`, { body: {} })).id);
    await new Conversation(client, kind, created).send(blocks, key);
    go(`/chat/${kind}/${created}`);
  };
  const starters = h("div", { class: "starters" });
  /** @param {{symbol: string, text: string}} starter */
  const offer = ({ symbol, text }) =>
    button([h("span", { "aria-hidden": "true" }, symbol), text], () => send([{ type: "plain_text", text }]));
  client.call("POST", `${assistant}/prompt-starters?max_prompts=4`, { body: {}, signal }).then(
    ({ prompts }) => fill(starters, prompts.map(offer)),
    () => {},
  );
  const entry = composer({ client, kind, dropZone: main }, { send });
  const greeting = h("div", { class: "welcome column" }, h("h2", {}, "What can I help with?"), starters);
  fill(main, h("header", {}, menu, h("h1", {}, "New conversation")), greeting, entry.element);
  queueMicrotask(entry.focus);
  watchSignIn(client, signal);
}
