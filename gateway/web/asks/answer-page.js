// The page behind an answer link. The token is in the URL's fragment, and opens this one ask.

import { fill, h, loading, placeholder, wordsOf } from "../app/dom.js";
import { onSignOut } from "../app/session.js";
import { Client, persist } from "../liaison.js";
import { askCard } from "./card.js";

/** @param {string} id @param {string} token */
export function answerPage(id, token) {
  document.title = "A request · Liaison";
  const [done, signedOut] = [new AbortController(), new AbortController()];
  const client = new Client({ token, signal: signedOut.signal });
  const main = h("main", { class: "page" }, h("div", { class: "column stack" }, loading()));
  /** @type {ReturnType<typeof askCard> | undefined} */
  let card;
  /** @param {import("../app/dom.js").Child} content */
  const show = (content) =>
    fill(
      main,
      h("div", { class: "column stack" }, content, h("a", { href: "/inbox", target: "_self" }, "Open your inbox")),
    );

  // The link came to this browser for whoever was signed in.
  onSignOut(() => {
    done.abort();
    signedOut.abort();
    history.replaceState(null, "", "/");
    show([h("h1", { class: "unseen" }, "A request"), placeholder("You are signed out")]);
  });
  persist(done.signal, async () => {
    const message = await client.call("GET", `/v2/messages/${encodeURIComponent(id)}?wait=${card ? 25 : 0}`);
    if (card) card.update(message);
    else show((card = askCard(client, message, { heading: "h1" })).element);
    if (message.status !== "pending") done.abort();
  }).catch((error) =>
    show([
      h("h1", { class: "unseen" }, "A request"),
      placeholder("This link no longer works", h("p", {}, wordsOf(error))),
    ]),
  );
  return main;
}
