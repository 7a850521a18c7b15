// The inbox: what waits for the member first, then their agents' sessions, then all the rest. It is live.

import { arrange, button, field, fill, h, loading, placeholder, wordsOf } from "../app/dom.js";
import { asksChanged } from "../app/navigation.js";
import { arrivals } from "./arrivals.js";
import { askCard } from "./card.js";
import { sessionCard } from "./sessions.js";

/** @typedef {import("./types.js").AskMessage} AskMessage */
/** @typedef {import("./sessions.js").AgentSession} AgentSession */
/** @typedef {import("../liaison.js").Client} Client */

/** An ended session stays in view for this long. */
const ENDED_MS = 3_600_000;

/** @type {import("../app/main.js").Page} The path is `/inbox`, or `/inbox/ID` for one message. */
export function inboxPage({ client }, [only], signal) {
  const [body, offline] = [h("div", { class: "stack" }, loading()), h("p", { class: "banner", role: "status" })];
  const filters = h("div", { class: "filters" });
  const header = h("header", {}, h("h1", {}, "Inbox"), only ? h("a", { href: "/inbox" }, "All messages") : filters);
  let following = new AbortController();

  /** @param {Record<string, string>} filter */
  const follow = (filter) => {
    following.abort();
    following = new AbortController();
    const stop = AbortSignal.any([signal, following.signal]);
    const view = only ? single(client, only, body) : listing(client, filter, body, stop);
    /** @param {boolean} live */
    const onConnection = (live) => stop.aborted || fill(offline, !live && "Connection lost. Trying again…");
    client.followAsks({ ...view, onConnection }, stop).catch((error) => fill(body, placeholder(wordsOf(error))));
  };
  follow({});
  if (!only)
    filterControls(client, follow, signal).then(
      (controls) => fill(filters, controls),
      () => {},
    );
  return h("main", { class: "page" }, offline, h("div", { class: "column stack" }, header, body));
}

/** @param {Client} client @param {(filter: Record<string, string>) => void} onChange @param {AbortSignal} signal */
async function filterControls(client, onChange, signal) {
  const [projects, agents] = await Promise.all(
    ["projects", "agents"].map(async (what) => (await client.call("GET", `/v2/${what}?limit=100`, { signal })).data),
  );
  /** @param {{id: string, name: string}[]} items */
  const options = (items) => [
    h("option", { value: "" }, "All"),
    items.map(({ id, name }) => h("option", { value: id }, name)),
  ];
  const apply = () =>
    onChange({ ...(project.value && { project: project.value }), ...(agent.value && { agent: agent.value }) });
  const agent = h("select", { onchange: apply }, options(agents));
  const narrow = () =>
    fill(agent, options(agents.filter((/** @type {any} */ it) => !project.value || it.project === project.value)));
  const project = h("select", { onchange: () => (narrow(), apply()) }, options(projects));
  return projects.length + agents.length > 1 && [field("Project", project), field("Agent", agent)];
}

/** @param {Client} client @param {string} id @param {HTMLElement} body */
function single(client, id, body) {
  /** @type {ReturnType<typeof askCard> | undefined} */
  let card;
  return {
    onStart: async () => {
      const message = await client.call("GET", `/v2/messages/${encodeURIComponent(id)}`);
      if (card) card.update(message);
      else fill(body, (card = askCard(client, message)).element);
    },
    onEvent: (/** @type {any} */ { data }) => data.id === id && card?.update(data),
  };
}

/** @param {Client} client @param {Record<string, string>} filter @param {HTMLElement} body @param {AbortSignal} signal */
function listing(client, filter, body, signal) {
  /** @type {Map<string, AskMessage>} */
  const messages = new Map();
  /** @type {Map<string, AgentSession>} */
  const sessions = new Map();
  /** @type {Map<string, {element: HTMLElement, update: Function}>} */
  const cards = new Map();
  /**
   * The asks that were seen waiting, in the order that they are shown. A new one joins the end, and a settled one
   * stays, so that none takes another's place.
   * @type {Set<string>}
   */
  const pinned = new Set();
  const below = arrivals(signal);
  const [waiting, running, earlier] = ["Waiting for you", "Agents at work", "Earlier"].map(section);
  const allDone = h("p", { class: "card muted" }, "Nothing is waiting for you.");
  const nothing = placeholder(
    "Nothing here yet",
    h(
      "p",
      {},
      "Questions from agents and scripts appear here as they are asked. Try ",
      h("code", {}, 'liaison ask "Deploy?"'),
    ),
  );

  /** @param {any} item */
  const keep = (item) => {
    const store = /** @type {Map<string, any>} */ (item.object === "session" ? sessions : messages);
    if (Object.entries(filter).some(([key, id]) => item[key] !== id) || store.get(item.id)?.version > item.version)
      return;
    store.set(item.id, item);
    if (item.status === "pending") pinned.add(item.id);
  };
  /** @param {any} item */
  const change = (item) => {
    const isNew = !pinned.has(item.id);
    keep(item);
    render();
    const card = pinned.has(item.id) && cards.get(item.id)?.element;
    if (card && isNew) below.add(card);
    else if (card && item.status !== "pending") below.forget(card);
  };
  /** Reads a list's first page, and offers a button for the next. @param {string} path @param {Record<string, string>} query @param {HTMLElement} [more] */
  const load = async (path, query, more) => {
    const page = await client.call("GET", `${path}?${new URLSearchParams(query)}`, { signal });
    page.data.forEach(keep);
    const next = () => load(path, { ...query, after: page.next_cursor }, more).then(render);
    if (more) fill(more, page.has_more && button("Show more", next));
  };

  function render() {
    if (signal.aborted) return;
    const all = [...messages.values()].sort((a, b) => b.created_at.localeCompare(a.created_at));
    /** @param {AskMessage} message */
    const show = (message) => {
      const card = cards.get(message.id) ?? askCard(client, message, { heading: "h3", onChange: keep });
      cards.set(message.id, card);
      card.update(message);
      return card.element;
    };
    const active = [...sessions.values()].filter(
      (it) => !it.ended_at || Date.now() - Date.parse(it.ended_at) < ENDED_MS,
    );
    const runs = active
      .sort((a, b) => b.id.localeCompare(a.id))
      .map((session) => {
        const card = cards.get(session.id) ?? sessionCard(client, session.id, change);
        cards.set(session.id, card);
        card.update(
          session,
          all.filter((it) => it.kind === "steer" && it.session === session.id),
        );
        return card.element;
      });
    const open = [...pinned].flatMap((id) => messages.get(id) ?? []).map(show);
    const rest = withoutReplaced(all.filter((it) => it.kind !== "steer" && !pinned.has(it.id))).map(show);
    const parts = [
      waiting.with(open.length ? open : [allDone]),
      running.with(runs),
      earlier.with(rest),
      below.element,
    ].flat();
    arrange(body, open.length + runs.length + rest.length ? parts : [nothing]);
  }

  return {
    onStart: async () => {
      await Promise.all([
        load("/v2/messages", { ...filter, status: "pending", limit: "100" }, waiting.more),
        load("/v2/messages", filter, earlier.more),
        ...["running", "paused"].map((status) => load("/v2/sessions", { status, limit: "100" })),
      ]);
      render();
    },
    /** @param {any} event */
    onEvent: ({ type, data }) => (change(data), type === "message.created" && asksChanged()),
  };
}

/** Leaves out notices that have expired, or that a later one has replaced. @param {AskMessage[]} newestFirst */
function withoutReplaced(newestFirst) {
  const seen = new Set();
  return newestFirst.filter(({ kind, id, project, collapse_key, expires_at }) => {
    if (kind !== "notify") return true;
    const key = collapse_key ? `${project} ${collapse_key}` : id;
    return !seen.has(key) && seen.add(key) && !(expires_at && Date.parse(expires_at) < Date.now());
  });
}

/** @param {string} title */
function section(title) {
  const [cards, more] = [h("div", { class: "stack" }), h("div")];
  const element = h("section", { class: "stack", "aria-label": title }, h("h2", {}, title), cards, more);
  return { more, with: (/** @type {HTMLElement[]} */ nodes) => (arrange(cards, nodes), nodes.length ? [element] : []) };
}
