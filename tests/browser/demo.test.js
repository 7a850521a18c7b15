// A new user's first minute, with no model.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Liaison, PHONE, answer, assertUsable, eventually, openPage, press, say, sees } from "./harness.js";

const liaison = await Liaison.start();

test("the printed link leads to cards, an approval and a verified receipt, and works once", async (t) => {
  const [page, link] = [await openPage(t), await eventually(() => liaison.printed.match(/http\S+#sign-in=\S+/)?.[0])];
  await page.goto(link);
  await page.getByRole("button", { name: "A three bedroom house for sale" }).waitFor();
  assert.equal(page.url(), `${liaison.url}/`);
  await assertUsable(page);
  await page.getByRole("button", { name: "A three bedroom house for sale" }).click();
  await sees(page.locator(".listing"), "$785,000");
  await press(page, "Add listing 1001 to my watchlist");
  await sees(page.locator(".action"), '"id": "1001"');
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

test("a document is edited, compared and restored, and a clash loses nothing", async (t) => {
  const page = await liaison.signIn(t, "ben");
  await say(page, "guitar");
  await page.getByRole("button", { name: "Show my shortlist" }).waitFor();
  await press(page, "Documents");
  const panel = page.getByRole("complementary");
  await press(panel, "Shortlist");
  await press(panel, "Edit");
  await panel.getByLabel("Markdown").fill("# Shortlist\n\n- A drum kit\n");
  await say(page, "Add listing 1001 to my shortlist");
  await sees(page.locator(".message.response").nth(1), "Search for something");
  await press(panel, "Save");
  await sees(panel.locator("ins"), "Sunny weatherboard house");
  await press(panel, "Save");
  await panel.getByRole("listitem").getByText("A drum kit").waitFor();

  await press(panel, "History");
  await panel.getByText("ben edited it").click();
  await sees(panel.locator("ins"), "A drum kit");
  await sees(panel.locator("del"), "Sunny weatherboard house");
  await panel.locator("summary").nth(1).click();
  await panel.getByRole("button", { name: "Restore this version" }).waitFor();
  await assertUsable(page);
  await press(panel, "Restore this version");
  await sees(panel.locator(".prose"), "Sunny weatherboard house");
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

test("a document is shown from the server's blocks, or as its source if the server refuses it", async (t) => {
  const page = await liaison.signIn(t, "dee");
  await say(page, "guitar");
  await page.getByRole("button", { name: "Show my shortlist" }).waitFor();
  await press(page, "Documents");
  const panel = page.getByRole("complementary");
  const save = async (markdown) => {
    await panel.getByLabel("Markdown").fill(markdown);
    await press(panel, "Save");
  };
  await press(panel, "New document");
  await save(`# Plan\n\n| Day |\n|-|\n| Monday |\n\n> ~~Rest~~\n\n<choices label="Go?" items='["Yes", "No"]'/>`);
  await panel.getByRole("heading", { name: "Plan" }).waitFor();
  assert.deepEqual(await panel.locator("td, blockquote s").allTextContents(), ["Monday", "Rest"]);
  await sees(panel, "Go? Yes, No");
  await assertUsable(page);
  await press(panel, "Edit");
  await save("# Odd \0");
  await sees(panel.locator("pre"), "# Odd");
});
