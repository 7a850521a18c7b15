// A new user's first minute, with no model.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Liaison, PHONE, answer, assertUsable, eventually, openPage, press, say, sees } from "./harness.js";

// Behind a proxy, `serve` prints no link.
const liaison = await Liaison.start("", { hasProxy: false });

test("the printed link leads to cards, an approval and a verified receipt, and works once", async (t) => {
  const [page, link] = [await openPage(t), await eventually(() => liaison.printed.match(/http\S+#sign-in=\S+/)?.[0])];
  await page.goto(link);
  await page.getByRole("button", { name: "A three bedroom house for sale" }).waitFor();
  assert.equal(page.url(), `${liaison.url}/`);
  await assertUsable(page);
  await page.getByRole("button", { name: "A three bedroom house for sale" }).click();
  await sees(page.locator(".listing"), "$785,000");
  await press(page, "Add listing 1001 to my watchlist");
  await sees(page.locator(".action"), "1001");
  await assertUsable(page);
  await answer(page, "Approve");
  await sees(page, "Receipt verified");
  await sees(page, "It is on your watchlist.");

  const stranger = await openPage(t);
  await stranger.goto(link);
  await stranger.getByRole("heading", { name: "Sign in to Liaison" }).waitFor();
  await stranger.getByRole("alert").waitFor();
  await assertUsable(stranger);
});

test("a tool call shows its outcome, and stays when its answer is regenerated", async (t) => {
  const page = await liaison.signIn(t, "ben");
  await say(page, "Add listing 1001 to my watchlist");
  await sees(page.locator(".tool-call"), "Waiting for you");
  await answer(page, "Approve");
  await sees(page, "It is on your watchlist.");
  await page.locator('.tool-call[data-status="succeeded"] summary').click();
  await sees(page.locator(".tool-call pre"), "1001");
  await press(page, "Regenerate");
  await sees(page.locator(".tool-call"), "Done, for an earlier version");
  await page.reload();
  await sees(page.locator(".tool-call"), "Done, for an earlier version");
});

test("the chat fits a phone, and its list opens from the menu", async (t) => {
  const page = await liaison.signIn(t, "cy", "/", PHONE);
  await say(page, "Open listing 1001");
  await sees(page, "The front of the house");
  await page.getByRole("button", { name: "Show my shortlist" }).waitFor();
  await assertUsable(page);
  await press(page, "Conversations");
  await page.getByRole("link", { name: "New conversation" }).click();
  await sees(page, "What can I help with?");
});
