// A member's session in this browser: how it starts, and how it ends in every tab.

import { ApiError, Client } from "../liaison.js";
import { closeNotifications, dropAtServer, dropHere, handOver } from "../settings/push.js";
import { Button } from "../ui/button.js";
import { useLoad, usePolling } from "../ui/hooks.js";
import { html } from "../ui/html.js";
import { Problem } from "../ui/notices.js";
import { report } from "../ui/toast.js";
import { PageClient, apiOf } from "./api.js";
import { useSession } from "./context.js";
import { closeDrafts, dropDrafts, openDrafts, readDraft, writeDraft } from "./drafts.js";
import { wordsOf } from "./errors.js";
import { ownHistory } from "./navigation.js";
import { show } from "./root.js";
import { SignInPage, redeemCode } from "./sign-in.js";

/** @typedef {import("./context.js").Session} Session */

const TOKEN = "liaison.token";
/** The draft that says where the member was when their sign-in ended. */
const LAST_PAGE = "last-page";
const CHECK_MS = 3000;
const SIGN_OUT_MS = 10_000;

/** Calls `react` once the browser's token is no longer `token`. @param {string | null} token @param {() => void} react @param {AbortSignal} [signal] */
function onTokenChange(token, react, signal) {
  const check = () => localStorage.getItem(TOKEN) !== token && react();
  // A tab that is frozen, or in the back/forward cache, hears of no change until it is shown again.
  for (const type of ["storage", "pageshow", "visibilitychange"]) addEventListener(type, check, { signal });
  addEventListener("pagehide", () => (document.body.hidden = true), { signal });
  addEventListener("pageshow", () => (document.body.hidden = false));
  check();
}

/** For a page that has no session: calls `react` when whoever is signed in here signs out or is replaced. @param {() => void} react */
export function onSignOut(react) {
  const token = localStorage.getItem(TOKEN);
  if (token) onTokenChange(token, react);
}

/** A stream ends with its token. A page that holds none has to ask. */
export function useSignInCheck(isNeeded = true) {
  const { api } = useSession();
  usePolling(() => isNeeded && api.get("/v2/me").catch(() => {}), CHECK_MS);
}

/** Makes `token` the browser's, in place of any other. @param {string} token */
async function adopt(token) {
  const [client, previous] = [new Client({ token }), localStorage.getItem(TOKEN)];
  await apiOf(client).get("/v2/me");
  await handOver(client, previous ? new Client({ token: previous }) : undefined).catch(report);
  localStorage.setItem(TOKEN, token);
}

/** Forgets a token that the server refuses, unless another tab has replaced it. @param {string} token */
function forget(token) {
  if (localStorage.getItem(TOKEN) !== token) return;
  localStorage.removeItem(TOKEN);
  closeNotifications().catch(report);
}

/** Clears the page where it stands: with the server down, it could not be loaded again. @param {import("../ui/html.js").Children} [notice] */
function showSignIn(notice) {
  ownHistory(null);
  /** @param {string} token */
  const signIn = (token) => adopt(token).then(() => location.reload());
  show(html`<${SignInPage} onToken=${signIn}>${notice}<//>`);
  addEventListener("hashchange", () => location.reload());
  onTokenChange(null, () => location.reload());
}

/** Ends the token and this browser's notifications. Gives what stood in the way, if anything did. @param {string} token */
async function revoke(token) {
  const client = new Client({ token, signal: AbortSignal.timeout(SIGN_OUT_MS) });
  const droppedAtServer = dropAtServer(client);
  const droppedHere = dropHere().catch(report);
  try {
    await droppedAtServer;
    await apiOf(client).post("/v2/sign-out");
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 401)) return { obstacle: wordsOf(error) };
  }
  await droppedHere;
  return {};
}

/** @param {{token: string}} props */
function SigningOut({ token }) {
  const { data, reload } = useLoad(() => revoke(token), []);
  if (!data?.obstacle) return html`<p role="status">${data ? "You are signed out." : "Signing out…"}</p>`;
  const words = `You are signed out of this browser, but the sign-in has not been ended: a copy of its token, and an ntfy topic that was saved with it, may still work. ${data.obstacle}`;
  return html`<${Problem} error=${words} /><${Button} onClick=${reload}>Try again<//>`;
}

/** @param {string} token @param {(session: Session) => void} start */
async function open(token, start) {
  const me = await apiOf(new Client({ token })).get("/v2/me");
  const ending = new AbortController();
  /** @param {import("../ui/html.js").Children} [notice] */
  const end = (notice) => {
    if (ending.signal.aborted) return;
    ending.abort();
    closeDrafts();
    if (!localStorage.getItem(TOKEN)) return showSignIn(notice);
    show(null);
    location.reload();
  };
  const onUnauthorized = () => {
    if (localStorage.getItem(TOKEN) === token) writeDraft(LAST_PAGE, location.pathname + location.search);
    forget(token);
    end(html`<${Problem} error="Your sign-in has ended. Sign in again to go on where you were." />`);
  };
  const signOut = async () => {
    dropDrafts();
    localStorage.removeItem(TOKEN);
    end(html`<${SigningOut} token=${token} />`);
  };
  onTokenChange(token, end, ending.signal);
  if (ending.signal.aborted) return;

  const owner = JSON.stringify([me.org, me.member]);
  ownHistory(owner);
  openDrafts(owner);
  if (location.pathname === "/") history.replaceState(history.state, "", readDraft(LAST_PAGE));
  writeDraft(LAST_PAGE, undefined);
  const client = new PageClient({ token, onUnauthorized, signal: ending.signal });
  start({ client, api: apiOf(client), me, signOut });
}

/** Starts the session that the URL or the browser holds. With none, it shows the sign-in page. @param {(session: Session) => void} start */
export async function restore(start) {
  /** @type {unknown} */
  let refusal;
  /** @param {unknown} error */
  const note = (error) => {
    if (!(error instanceof ApiError) || error.isPassing) throw error;
    refusal ??= error;
  };
  // A link that was used already is no reason to lock out somebody who is signed in.
  await redeemCode()
    .then((token) => (token ? adopt(token) : undefined))
    .catch(note);
  const token = localStorage.getItem(TOKEN);
  try {
    if (token) return await open(token, start);
  } catch (error) {
    note(error);
    if (token) forget(token);
  }
  showSignIn(html`<${Problem} error=${refusal} />`);
}
