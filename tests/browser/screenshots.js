// Takes the README's screenshots: LIAISON_BINARY=$PWD/target/debug/liaison node --test tests/browser/screenshots.js

import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { Liaison, PHONE, press, say, sees } from "./harness.js";

const liaison = await Liaison.start();
const path = (name) => fileURLToPath(new URL(`../../docs/images/${name}.png`, import.meta.url));

test("the chat", async (t) => {
  const page = await liaison.signIn(t, "ana", "/", { viewport: { width: 1180, height: 860 } });
  await say(page, "A house for sale with a garden");
  await page.getByRole("button", { name: "Show my shortlist" }).waitFor();
  await page.getByRole("link", { name: "New conversation" }).click();
  await say(page, "Open listing 1002");
  await press(page, "Add listing 1002 to my watchlist");
  await sees(page, "Edit the arguments");
  await page.getByRole("button", { name: "Deny", disabled: false }).waitFor();
  await page.screenshot({ path: path("chat") });
});

test("the inbox", async (t) => {
  const { ask } = liaison.agentOf("ben");
  const diff = "-replicas: 2\n+replicas: 4\n image: shop:1.8.0";
  const origin = { project: "Shop", agent: "Deployer" };
  await ask({
    ...origin,
    title: "Deploy to production?",
    body: "All 412 tests pass.",
    blocks: [{ type: "diff", path: "deploy/shop.yaml", text: diff }],
    action: { name: "deploy", args: { version: "1.8.0" } },
    ask: { type: "confirm", allow_edit: true },
  });
  const page = await liaison.signIn(t, "ben", "/inbox", {
    ...PHONE,
    viewport: { width: 390, height: 860 },
    colorScheme: "dark",
  });
  await page.getByRole("button", { name: "Deny", disabled: false }).waitFor();
  await page.screenshot({ path: path("inbox") });
});
