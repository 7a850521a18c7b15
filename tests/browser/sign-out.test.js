// A sign-in ends in every tab, and the next person gets nothing of it.

import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { Liaison, PHONE, assertUsable, composerOf, deferred, press, say, sees, serve } from "./harness.js";

const liaison = await Liaison.start();
const tokenOf = (page) => page.evaluate(() => localStorage.getItem("liaison.token"));
const statusFor = async (token) =>
  (await fetch(`http://127.0.0.1:${liaison.port}/v2/me`, { headers: { authorization: `Bearer ${token}` } })).status;

async function newTab(page, url) {
  const tab = await page.context().newPage();
  await tab.goto(new URL(url, liaison.url).href);
  return tab;
}

/** Leaves a draft on the start page, and another in a conversation. */
async function leaveDrafts(page) {
  await say(page, "guitar");
  await page.getByRole("button", { name: "Show my shortlist" }).waitFor();
  await composerOf(page).fill("A private draft");
  await page.getByRole("link", { name: "Chat", exact: true }).click();
  await sees(page, "What can I help with?");
  await composerOf(page).fill("A private draft");
  await page.goBack();
  await page.getByRole("button", { name: "Show my shortlist" }).waitFor();
}

async function assertSignedOut(page) {
  await page.getByRole("heading", { name: "Sign in to Liaison" }).waitFor();
  assert.deepEqual([page.url(), await tokenOf(page)], [`${liaison.url}/`, null]);
}

async function assertCleared(page) {
  await assertSignedOut(page);
  assert.deepEqual(await page.evaluate(() => [localStorage.length, sessionStorage.length]), [0, 0]);
}

async function assertFreshFor(page, member) {
  await sees(page.locator(".who"), member);
  await sees(page, "No conversations yet.");
  assert.deepEqual([page.url(), await composerOf(page).inputValue()], [`${liaison.url}/`, ""]);
}

test("signing out ends the token, and clears every tab", async (t) => {
  const published = deferred();
  const ntfy = await serve(async (request, response) => {
    if (request.method === "POST") published.resolve(await json(request));
    response.end("{}");
  });
  const chat = await liaison.signIn(t, "ana");
  await leaveDrafts(chat);
  const [settings, token] = [await newTab(chat, "/settings"), await tokenOf(chat)];
  await settings.getByLabel("Topic URL").fill(`${ntfy.url}/ana-phone`);
  await press(settings, "Save topic");
  await settings.getByRole("button", { name: "Remove topic" }).waitFor();
  await liaison.agentOf("ana").ask({});
  const linked = await newTab(chat, (await published.promise).click);
  await sees(linked, "Deploy?");

  await press(settings, "Sign out");
  await sees(settings, "You are signed out.");
  for (const tab of [settings, chat]) await assertCleared(tab);
  await sees(linked, "You are signed out");
  assert.equal(linked.url(), `${liaison.url}/`);
  assert.equal(await statusFor(token), 401);

  await settings.goto(liaison.signInLink("ben"));
  await assertFreshFor(chat, "ben");
});

test("a link for another member replaces the last one in every tab, also in one that was elsewhere", async (t) => {
  const open = await liaison.signIn(t, "cy");
  await leaveDrafts(open);
  const away = await newTab(open, "/");
  await leaveDrafts(away);
  await away.goto(`${liaison.url}/health`);
  await newTab(open, liaison.signInLink("dee"));
  await assertFreshFor(open, "dee");
  await away.goBack();
  await assertFreshFor(away, "dee");
});

test("a token that is revoked elsewhere clears the page, with or without a stream", async (t) => {
  for (const [path, shown] of [
    ["/inbox", "Nothing here yet"],
    ["/settings", "Save topic"],
  ]) {
    const page = await liaison.signIn(t, "eli", path);
    await sees(page, shown);
    liaison.run("token", "revoke", await tokenOf(page));
    await sees(page.getByRole("alert"), "Your sign-in has ended.");
    await assertSignedOut(page);
  }
});

test("the drafts of a sign-in that has ended are dropped when somebody else signs in", async (t) => {
  const page = await liaison.signIn(t, "gil");
  await composerOf(page).fill("A private draft");
  liaison.run("token", "revoke", await tokenOf(page));
  await assertSignedOut(page);
  await page.goto(liaison.signInLink("hal"));
  await assertFreshFor(page, "hal");
  assert.doesNotMatch(await page.evaluate(() => JSON.stringify(localStorage)), /private|gil/);
});

test("with the server down, signing out clears the browser and says what is left to do", async (t) => {
  const page = await liaison.signIn(t, "fay", "/settings", PHONE);
  const token = await tokenOf(page);
  await liaison.kill();
  await press(page, "Sign out");
  await sees(page.getByRole("alert"), "the sign-in has not been ended");
  await assertCleared(page);
  await assertUsable(page);
  await liaison.restart();
  assert.equal(await statusFor(token), 200);
  await press(page, "Try again");
  await sees(page, "You are signed out.");
  assert.equal(await statusFor(token), 401);
});
