// A member's session in this browser: how it starts, and how it ends in every tab, leaving nothing behind.

import { ApiError, Client } from "../liaison.js";
import { closeNotifications, dropAtServer, dropHere, handOver } from "../settings/push.js";
import { button, fill, h, report, wordsOf } from "./dom.js";
import { ownHistory } from "./navigation.js";
import { redeemCode, signInPage } from "./sign-in.js";

/** @typedef {{member: string, org: string, name: string | null, assistants: string[]}} Me */
/** @typedef {{client: Client, me: Me, ended: AbortSignal, signOut: () => Promise<void>}} Session */

const TOKEN = "liaison.token";
/** Whose drafts the tab's storage holds. */
const OWNER = "liaison.owner";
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

/** A stream ends with its token. A page that holds none has to ask. @param {Client} client @param {AbortSignal} signal */
export function watchSignIn(client, signal, isNeeded = () => true) {
  const check = () => !document.hidden && isNeeded() && client.call("GET", "/v2/me", { signal }).catch(() => {});
  const timer = setInterval(check, CHECK_MS);
  addEventListener("visibilitychange", check, { signal });
  signal.addEventListener("abort", () => clearInterval(timer));
}

/** Gives this tab to a member or to nobody, and drops what it holds of anybody else. @param {Me | null} me */
function claimTab(me) {
  const owner = me && JSON.stringify([me.org, me.member]);
  if (!owner || sessionStorage.getItem(OWNER) !== owner) sessionStorage.clear();
  if (owner) sessionStorage.setItem(OWNER, owner);
  ownHistory(owner);
}

/** Makes `token` the browser's, in place of any other. @param {string} token */
async function adopt(token) {
  const [client, previous] = [new Client({ token }), localStorage.getItem(TOKEN)];
  await client.call("GET", "/v2/me");
  await handOver(client, previous ? new Client({ token: previous }) : undefined).catch(report);
  localStorage.setItem(TOKEN, token);
}

/** Forgets a token that the server refuses, unless another tab has replaced it. @param {string} token */
function forget(token) {
  if (localStorage.getItem(TOKEN) !== token) return;
  localStorage.removeItem(TOKEN);
  closeNotifications().catch(report);
}

/** Clears the page where it stands: with the server down, it could not be loaded again. @param {import("./dom.js").Child} [notice] */
function showSignIn(notice) {
  claimTab(null);
  document.title = "Sign in · Liaison";
  fill(
    document.body,
    signInPage(notice, (token) => adopt(token).then(() => location.reload())),
  );
  addEventListener("hashchange", () => location.reload());
  onTokenChange(null, () => location.reload());
}

/** @param {string} words */
const problem = (words) => h("p", { class: "problem", role: "alert" }, words);

/** Ends the token and this browser's notifications, and says in `notice` how that went. @param {string} token @param {HTMLElement} notice */
async function revoke(token, notice) {
  fill(notice, h("p", { role: "status" }, "Signing out…"));
  const client = new Client({ token, signal: AbortSignal.timeout(SIGN_OUT_MS) });
  const droppedAtServer = dropAtServer(client);
  const droppedHere = dropHere().catch(report);
  try {
    await droppedAtServer;
    await client.call("POST", "/v2/sign-out");
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 401)) {
      const why = error instanceof ApiError ? wordsOf(error) : "The server did not answer.";
      const words = `You are signed out of this browser, but the sign-in has not been ended: a copy of its token, and an ntfy topic that was saved with it, may still work. ${why}`;
      return void fill(
        notice,
        problem(words),
        button("Try again", () => revoke(token, notice)),
      );
    }
  }
  await droppedHere;
  fill(notice, h("p", { role: "status" }, "You are signed out."));
}

/** @param {string} token @returns {Promise<Session | undefined>} */
async function open(token) {
  const me = await new Client({ token }).call("GET", "/v2/me");
  const ending = new AbortController();
  /** @param {import("./dom.js").Child} [notice] */
  const end = (notice) => {
    if (ending.signal.aborted) return;
    ending.abort();
    if (!localStorage.getItem(TOKEN)) return showSignIn(notice);
    fill(document.body);
    location.reload();
  };
  const onUnauthorized = () => (forget(token), end(problem("Your sign-in has ended.")));
  const signOut = () => {
    const notice = h("div", { class: "stack" });
    localStorage.removeItem(TOKEN);
    end(notice);
    return revoke(token, notice);
  };
  claimTab(me);
  onTokenChange(token, end, ending.signal);
  const ended = ending.signal;
  return ended.aborted
    ? undefined
    : { client: new Client({ token, onUnauthorized, signal: ended }), me, ended, signOut };
}

/** The session that the URL or the browser holds. With none, it shows the sign-in page. */
export async function restore() {
  /** @type {string | undefined} */
  let refusal;
  /** @param {unknown} error */
  const note = (error) => {
    if (!(error instanceof ApiError) || error.isPassing) throw error;
    refusal ??= wordsOf(error);
  };
  // A link that was used already is no reason to lock out somebody who is signed in.
  await redeemCode()
    .then((token) => (token ? adopt(token) : undefined))
    .catch(note);
  const token = localStorage.getItem(TOKEN);
  try {
    if (token) return await open(token);
  } catch (error) {
    note(error);
    if (token) forget(token);
  }
  showSignIn(refusal && problem(refusal));
}
