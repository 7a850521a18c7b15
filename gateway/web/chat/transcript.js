// A conversation's messages. Each block is built once, so a streaming reply disturbs nothing above it.

import { arrange, button, fill, h } from "../app/dom.js";
import { timestamp } from "../app/time.js";
import { scrollToEnd } from "../asks/steady.js";
import { view } from "./blocks.js";

/** @typedef {import("../liaison.js").Message} Message */

/** Within this many pixels of the end, the transcript keeps following it. */
const NEAR_END = 80;

/** @param {import("./blocks.js").Context} context @param {string} me @param {HTMLElement} whenEmpty */
export function transcript(context, me, whenEmpty) {
  const list = h("div", { class: "messages" });
  const status = h("div", { class: "activity", role: "status" });
  const column = h("div", { class: "column" }, list, status);
  const element = h("div", { class: "transcript", tabindex: 0, role: "log", "aria-label": "Messages" }, column);
  /** @type {WeakMap<object, HTMLElement>} */
  const built = new WeakMap();
  /** @param {object} source @param {() => HTMLElement} build */
  const once = (source, build) =>
    built.get(source) ?? /** @type {HTMLElement} */ (built.set(source, build()).get(source));

  /** When the history is read again, an ask keeps its card, and so what was typed in it. @type {Map<string, HTMLElement>} */
  const cards = new Map();
  /** @param {import("../liaison.js").Block} block @param {Message} message */
  const build = (block, message) => {
    if (block.type !== "ask") return view(block, context);
    const key = `${message.id} ${block.askId}`;
    if (cards.has(key)) context.asks.dispatchEvent(new CustomEvent(block.askId));
    else cards.set(key, view(block, context));
    return /** @type {HTMLElement} */ (cards.get(key));
  };

  let follows = true;
  element.addEventListener(
    "scroll",
    () => (follows = element.scrollHeight - element.scrollTop - element.clientHeight < NEAR_END),
  );
  new ResizeObserver(() => follows && scrollToEnd(element)).observe(column);
  const earlier = button("Show earlier messages", () => context.conversation.loadEarlier().then(render), {
    class: "quiet",
  });

  /** @param {Message} message */
  function show(message) {
    const { author, kind, blocks, provisional, draft, state, stopped } = message;
    const article = once(message, () => {
      const name = author.memberId === me ? "You" : (author.displayName ?? author.memberId ?? "Assistant");
      const byline = h("p", { class: "byline" }, h("strong", {}, name), timestamp(message.createdAt));
      return h(
        "article",
        { class: `message ${kind}${author.memberId === me ? " own" : ""}` },
        byline,
        h("div", { class: "blocks" }),
      );
    });
    if (article.dataset.state === "complete") return article;
    Object.assign(article.dataset, { state });
    article.ariaBusy = String(state === "pending");
    /** @param {import("../liaison.js").Block} block */
    const node = (block) => once(block, () => build(block, message));
    const nodes = [
      ...blocks.filter(Boolean).map(node),
      ...(draft ? [h("p", { class: "plain draft" }, draft)] : []),
      ...[...(provisional?.values() ?? [])].map(node),
      ...(stopped ? [h("p", { class: "muted" }, "Stopped")] : []),
    ];
    arrange(/** @type {Element} */ (article.lastElementChild), nodes);
    return article;
  }

  function render() {
    const { messages, hasEarlier, tasks, thinking, unanswered } = context.conversation.state;
    arrange(list, messages.length ? [...(hasEarlier ? [earlier] : []), ...messages.map(show)] : [whenEmpty]);
    const lines = [...tasks.values()].map(({ title, status }) => (status ? `${title}: ${status}` : title));
    const awaitsText = thinking || (unanswered.length && !messages.some((it) => it.state === "pending"));
    const text = lines.join("\n") || (awaitsText ? "Thinking…" : "");
    if (status.textContent !== text) fill(status, text);
  }

  return { element, render };
}
