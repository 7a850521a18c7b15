// One open conversation.

import { button, fill, h, loading, placeholder, report, wordsOf } from "../app/dom.js";
import { asksChanged, go } from "../app/navigation.js";
import { watchSignIn } from "../app/session.js";
import { ApiError, Conversation } from "../liaison.js";
import { artifactPanel } from "./artifacts.js";
import { BLOCK_TYPES } from "./blocks.js";
import { composer } from "./composer.js";
import { openDetails, roleIn } from "./people.js";
import { transcript } from "./transcript.js";

/** @typedef {import("./page.js").Place} Place */

/** @param {Place} place @param {string} id @param {() => void} onListChange */
export function conversationView(place, id, onListChange) {
  const { client, me, kind, signal, main, menu } = place;
  const conversation = new Conversation(client, kind, id, BLOCK_TYPES);
  const title = h("h1", {}, "Conversation");
  /** @param {HTMLElement} content */
  const only = (content) => fill(main, h("header", {}, menu, title), content);
  /** @returns {Promise<import("./people.js").Summary>} */
  const summarise = async () => {
    const summary = await client.call("GET", conversation.path, { signal });
    fill(title, summary.title ?? "New conversation");
    return summary;
  };
  const refresh = () => (onListChange(), summarise().catch(() => {}));

  let isFollowing = false;
  watchSignIn(client, signal, () => !isFollowing);
  const open = async () => {
    only(loading());
    try {
      isFollowing = roleIn(await summarise(), me.member) !== "invited";
      if (isFollowing) await follow(place, conversation, title, refresh);
      else only(invitation());
    } catch (error) {
      isFollowing = false;
      const isGone = error instanceof ApiError && error.status === 403;
      only(
        isGone
          ? placeholder("This conversation is deleted, or is not yours", h("a", { href: "/" }, "Start a new one"))
          : placeholder(wordsOf(error), button("Try again", open)),
      );
      if (isGone) onListChange();
    }
  };
  const invitation = () => {
    const own = `${conversation.path}/participants/${encodeURIComponent(me.member)}`;
    const accept = () =>
      client.call("PATCH", own, { body: { role: "member" } }).then(() => void (onListChange(), open()));
    const decline = () => client.call("DELETE", own).then(() => go("/"));
    return placeholder(
      "You are invited to this conversation",
      h("div", { class: "row" }, button("Accept", accept, { class: "primary" }), button("Decline", decline)),
    );
  };
  open();
}

/** @param {Place} place @param {Conversation} conversation @param {HTMLElement} title @param {() => void} refresh */
async function follow({ client, me, kind, signal, main, menu }, conversation, title, refresh) {
  const asks = new EventTarget();
  const say = (/** @type {string} */ text) => conversation.send([{ type: "plain_text", text }]);
  const messages = transcript({ conversation, say, asks }, me.member, placeholder("Nothing has been said yet"));
  const stop = () => conversation.stop().then(render);
  const entry = composer(
    { client, kind, dropZone: main },
    { send: (blocks, key) => conversation.send(blocks, key), stop },
  );
  const toggle = () => {
    panel.element.hidden = !panel.element.hidden;
    documents.ariaExpanded = String(!panel.element.hidden);
    (panel.element.hidden ? documents : panel.element.querySelector("button"))?.focus();
    panel.refresh();
  };
  const panel = artifactPanel(conversation, toggle);
  const documents = button("Documents", toggle, { class: "quiet", "aria-expanded": "false" });
  const details = button("Details", () => openDetails(conversation, me.member, refresh), { class: "quiet" });
  const offline = h("p", { class: "banner", role: "status" });
  fill(main, h("header", {}, menu, title, documents, details), offline, messages.element, entry.element);
  main.after(panel.element);
  entry.focus();

  let frameRequest = 0;
  function render() {
    frameRequest ||= requestAnimationFrame(() => {
      frameRequest = 0;
      const { connection, unanswered, messages: all } = conversation.state;
      messages.render();
      entry.setRunning(unanswered.length > 0 || all.some((it) => it.state === "pending"));
      fill(offline, connection === "reconnecting" && "Connection lost. Trying again…");
    });
  }
  /** @param {import("../liaison.js").Frame} frame */
  const react = ({ method, params }) => {
    if (method === "ask/updated") asks.dispatchEvent(new CustomEvent(params.askId, { detail: params }));
    if (method === "ask/updated" || params.block?.type === "ask") asksChanged();
    if (method === "artifact/updated") panel.refresh();
    if (method === "message/created") refresh();
    if (method === "message/created" && params.redacted) report("Something private was taken out of the message.");
  };
  await conversation
    .follow((_, frame) => (frame && react(frame), render()), signal)
    .finally(() => panel.element.remove());
}
