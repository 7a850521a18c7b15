// The API reference at /docs. No test here signs in to read it.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { Liaison, PHONE, assertUsable, buttonOf, openPage, press, sees } from "./harness.js";

const CLIPBOARD = { permissions: ["clipboard-read", "clipboard-write"] };

const liaison = await Liaison.start();
symlinkSync(process.env.LIAISON_BINARY, join(liaison.folder, "liaison"));
const { paths } = await liaison.caller("")("GET", "/openapi.json");
const operations = Object.entries(paths).flatMap(([path, item]) =>
  Object.entries(item).map(([method, it]) => ({ ...it, route: `${method.toUpperCase()} ${path}` })),
);

const contents = (page) => page.getByRole("navigation", { name: "Contents" });
const listed = (page) =>
  contents(page)
    .getByRole("link")
    .evaluateAll((all) => all.map((link) => link.hash));
const title = (page, name) => page.getByRole("heading", { level: 1, name, exact: true });

async function open(t, fragment = "", options = {}) {
  const page = await openPage(t, options);
  await page.goto(`${liaison.url}/docs${fragment}`);
  await page.locator("h1:focus").waitFor();
  return page;
}

/** Presses a copy button, and returns what the copied text prints in an empty shell in the server's folder. */
async function copyAndPaste(button) {
  await button.click();
  await buttonOf(button.page(), "Copied").waitFor();
  const script = await button.page().evaluate(() => navigator.clipboard.readText());
  const env = { ...liaison.options.env, PATH: `${liaison.folder}:${process.env.PATH}` };
  return (await promisify(execFile)("bash", ["-euc", script], { cwd: liaison.folder, env })).stdout;
}

/** Opens what is closed, and then what that shows. Runs in the page. */
async function unfold(levels) {
  for (let level = 0; level < levels; level++) {
    const toggled = [...document.querySelectorAll("main details:not([open])")].map(
      (details) => new Promise((ontoggle) => Object.assign(details, { ontoggle, open: true })),
    );
    await Promise.all(toggled);
    await new Promise((rendered) => setTimeout(rendered));
  }
  return document.querySelector("main").textContent;
}

test("every operation is listed, and opens with its words, tokens, example and fields", async (t) => {
  const page = await open(t);
  await assertUsable(page);
  const groups = await contents(page).locator("summary").all();
  assert.deepEqual(
    [await groups[0].innerText(), await groups.at(-1).innerText()],
    ["Conversations", "Assistant API v1alpha1"],
  );
  await contents(page).evaluate((nav) => nav.querySelectorAll("summary").forEach((summary) => summary.click()));
  await contents(page).locator('a[href="#call_v1alpha1"]').waitFor();
  const hashes = await listed(page);
  assert.deepEqual(
    operations.filter(({ operationId }) => !hashes.includes(`#${operationId}`)),
    [],
  );

  for (const it of operations.filter((it) => !it["x-aliasOf"] || it.operationId === "call_v1beta1")) {
    await page.evaluate((id) => new Promise((done) => ((onhashchange = done), (location.hash = id))), it.operationId);
    const text = await page.evaluate(unfold, 2);
    const scopes = it.security.flatMap(({ apiKey = [] }) => apiKey);
    const token = it.security.some(({ memberToken }) => memberToken)
      ? "A member's token"
      : scopes.length
        ? "An API key"
        : "no token";
    for (const part of [
      it.route,
      it.summary,
      /^[^`\n]*/.exec(it.description)[0],
      token,
      ...scopes,
      it["x-codeSamples"][0].source,
    ])
      assert.ok(text.includes(part), `${it.route} lacks ${part}`);
    assert.doesNotMatch(text, /undefined|\[object|NaN/, it.route);
  }
});

test("search matches every word, puts names first, and outlasts a reload", async (t) => {
  const page = await open(t);
  const search = page.getByRole("searchbox");
  await page.keyboard.press("/");
  await page.keyboard.type("THREADS/{thread}/archive post");
  await sees(contents(page).getByRole("status"), /^1 operation$/);
  await page.keyboard.press("Enter");
  await page.locator("h1:focus", { hasText: "Put a thread away" }).waitFor();
  await page.reload();
  assert.equal(await search.inputValue(), "THREADS/{thread}/archive post");
  await assertUsable(page);

  await search.fill("receipt keys");
  assert.equal((await listed(page))[0], "#getReceiptKeys");
  await search.fill("collapse_key");
  assert.deepEqual(await listed(page), ["#createMessage", "#previewMessage"]);
  await search.fill("prompt-starters");
  assert.deepEqual(await listed(page), ["#getPromptStarters_v1"]);
  await search.fill("prompt-starters v1beta1");
  assert.deepEqual(await listed(page), ["#getPromptStarters_v1beta1"]);
  await search.fill("no-such-thing");
  await sees(contents(page).getByRole("status"), "No operation has those words.");
});

test("an example says where its ids come from, and a link to it survives a reload and going back", async (t) => {
  const page = await open(t, "#no-such-thing");
  await sees(page, "There is no operation no-such-thing.");
  await contents(page).getByText("Files", { exact: true }).click();
  await contents(page).locator('a[href="#downloadSharedFile_v1"]').click();
  const example = page.getByRole("region", { name: "Example" });
  await sees(example, "Start a conversation, for $CONVERSATION_ID");
  await example.getByRole("link", { name: "Attach a file" }).click();
  await page.reload();
  await sees(example.locator("[aria-current]"), "Attach a file");
  await sees(example.locator(".token-variable"), "$FILE_REF");
  assert.match(await contents(page).locator("[aria-current]").getAttribute("title"), /\/rpc$/);
  await page.evaluate(unfold, 1);
  await assertUsable(page);
  await page.goBack();
  await sees(example.locator("code"), "/files/$FILE_ID/content");
});

test("what is copied works in an empty shell", async (t) => {
  const page = await open(t, "#ask-a-person", CLIPBOARD);
  await assertUsable(page);
  assert.match(await copyAndPaste(buttonOf(page, "Copy all steps")), /"receipt": "ey/);
  await page.goto(`${liaison.url}/docs#getBlob`);
  const whole = page.locator("details", { hasText: "All of it as one script" });
  await whole.locator("summary").click();
  assert.match(await copyAndPaste(buttonOf(whole, "Copy code")), /Three bedrooms and a garden$/);
});

test("a phone shows the contents or what they lead to", async (t) => {
  const page = await open(t, "", PHONE);
  await assertUsable(page);
  await press(page, "Contents");
  await page.getByRole("searchbox").fill("answer an ask");
  await assertUsable(page);
  await contents(page).locator('a[href="#respond"]').click();
  await page.locator("h1:focus", { hasText: "Answer an ask" }).waitFor();
  assert.equal(await contents(page).count(), 0);
  await page.evaluate(unfold, 2);
  await assertUsable(page);
  await press(page, "Contents");
  await contents(page).locator("[aria-current]").click();
  await title(page, "Answer an ask").waitFor();
});

test("schemas are merged, limits are worded, and a cycle opens a level at a time", async (t) => {
  const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
  const schemas = {
    Named: {
      properties: { name: { type: "string", maxLength: 9, description: "Is <img src=x> `<b>`\ntext" } },
      required: ["name"],
    },
    Lists: { type: "array", items: ref("Lists") },
    Tree: {
      allOf: [ref("Named"), ref("Tree")],
      properties: {
        parent: { anyOf: [ref("Tree"), { type: "null" }] },
        lists: ref("Lists"),
        season: { type: ["string", "null"], enum: ["wet", "dry", null] },
        crop: { oneOf: ["nut", "fig"].map((kind) => ({ properties: { kind: { const: kind } } })) },
      },
    },
  };
  const post = {
    operationId: "plant",
    summary: "Plant",
    requestBody: { content: { "application/json": { schema: ref("Tree") } } },
  };
  const page = await openPage(t);
  await page.route("**/openapi.json", (route) =>
    route.fulfill({
      json: {
        info: {},
        tags: [],
        paths: { "/trees": { post: { ...post, tags: ["Trees"] } } },
        components: { schemas },
      },
    }),
  );
  await page.goto(`${liaison.url}/docs#plant`);
  const words = ["Is <img src=x> <b> text", "required", "at most 9 characters", "Tree, or null", 'one of "wet" "dry"'];
  for (const text of words) await sees(page, text);
  for (const levels of [1, 2, 3]) {
    assert.equal(await page.getByText("season").count(), levels);
    await page.evaluate(unfold, 1);
  }
  await sees(page, 'kind: "fig"');
});

test("the settings link to it, and the other pages load none of it", async (t) => {
  const page = await liaison.signIn(t, "ana", "/settings");
  assert.equal(await page.getByRole("link", { name: "API reference" }).getAttribute("href"), "/docs");
  await page.getByRole("link", { name: "Inbox" }).click();
  await title(page, "Inbox").waitFor();
  assert.match(await page.evaluate(() => performance.getEntriesByType("navigation")[0].name), /settings/);
  const loaded = await page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
  assert.doesNotMatch(loaded.join(), /reference/);
});
