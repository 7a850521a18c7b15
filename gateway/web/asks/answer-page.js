// The page behind an answer link. The token is in the URL's fragment, and opens this one ask.

import { PageClient, apiOf } from "../app/api.js";
import { closeDrafts, openTabDrafts } from "../app/drafts.js";
import { isAbort } from "../app/errors.js";
import { show } from "../app/root.js";
import { onSignOut } from "../app/session.js";
import { streamTurn } from "../app/streams.js";
import { ApiError, persist } from "../liaison.js";
import { Brand } from "../ui/brand.js";
import { useTask, useTitle } from "../ui/hooks.js";
import { html } from "../ui/html.js";
import { ConnectionBanner, Loading, Placeholder } from "../ui/notices.js";
import { useState } from "../vendor/hooks.js";
import { AskCard } from "./card.js";

/** @typedef {import("./types.js").AskMessage} AskMessage */

const WAIT_SECONDS = 25;

/** @param {string} token */
function open(token) {
  openTabDrafts();
  const signedOut = new AbortController();
  // The link came to this browser for whoever was signed in.
  onSignOut(() => {
    signedOut.abort();
    closeDrafts();
    sessionStorage.clear();
    history.replaceState(null, "", "/");
    show(html`<${Frame}><${Ended} title="You are signed out" /><//>`);
  });
  return apiOf(new PageClient({ token, signal: signedOut.signal }));
}

/** @param {{id: string, token: string}} props */
export function AnswerPage({ id, token }) {
  useTitle("A request");
  const [api] = useState(() => open(token));
  const [message, setMessage] = useState(/** @type {AskMessage | undefined} */ (undefined));
  const [link, setLink] = useState(/** @type {"live" | "lost" | "refused"} */ ("live"));
  /** @param {AskMessage} newer */
  const take = (newer) => setMessage((old) => (old && old.version >= newer.version ? old : newer));
  const isSettled = Boolean(message && message.status !== "pending");

  /** @param {AbortSignal} signal */
  async function follow(signal) {
    const path = { message_id: id };
    try {
      take(await api.get("/v2/messages/{message_id}", { path, signal }));
      setLink("live");
      const turn = AbortSignal.any([signal, await streamTurn(signal)]);
      take(await api.get("/v2/messages/{message_id}", { path, query: { wait: WAIT_SECONDS }, signal: turn }));
    } catch (error) {
      if (error instanceof ApiError) setLink(error.isPassing ? "lost" : "refused");
      else if (!isAbort(error) && !(error instanceof DOMException && error.name === "TimeoutError")) throw error;
    }
  }
  const isOver = isSettled || link === "refused";
  useTask((signal) => isOver || persist(signal, () => follow(signal)), [isOver]);

  const refused = html`
    <${Ended} title="This link no longer works">
      <p>The request has run out of time, or the device that it was sent to was removed.</p>
    <//>
  `;
  const card = message
    ? html`<${AskCard} api=${api} message=${message} onChange=${take} heading="h1" />`
    : html`<${Loading} />`;
  return html`<${Frame} isLost=${link === "lost" && !isSettled}>${link === "refused" && !isSettled ? refused : card}<//>`;
}

/** @typedef {import("../ui/html.js").Children} Children */

/** @param {{isLost?: boolean, children: Children}} props */
function Frame({ isLost = false, children }) {
  return html`
    <main class="page">
      <${ConnectionBanner} isLost=${isLost} />
      <div class="column stack">
        <header><${Brand} /><a href="/inbox">Open your inbox</a></header>
        ${children}
      </div>
    </main>
  `;
}

/** @param {{title: string, children?: Children}} props */
function Ended({ title, children }) {
  return html`<h1 class="unseen">A request</h1><${Placeholder} icon="lock" title=${title}>${children}<//>`;
}
