// The chat, with a scripted model.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Client, Conversation } from "../../gateway/web/liaison.js";
import { Liaison, assertUsable, deferred, eventually, press, say, scriptedModel, sees, serve } from "./harness.js";

const model = await scriptedModel();
const liaison = await Liaison.start(model.config);
const replies = (page) =>
  page
    .locator(".message.response .blocks")
    .allInnerTexts()
    .then((texts) => texts.map((text) => text.split(/\n+/)));
const completed = (page) => page.locator('.message.response[data-state="complete"]').waitFor();

for (const [name, disturb] of [
  ["a reload", (page) => page.reload()],
  ["a server restart", () => liaison.restart()],
]) {
  test(`${name} in the middle of a reply loses and repeats nothing`, async (t) => {
    const gate = deferred();
    model.on(name, "One.\n\nTwo.\n\nThr", gate.promise, "ee.\n\nFour.");
    const page = await liaison.signIn(t, "ana");
    await say(page, name);
    await sees(page, "Two.");
    await disturb(page);
    await sees(page, "Two.");
    gate.resolve();
    await completed(page);
    assert.deepEqual(await replies(page), [["One.", "Two.", "Three.", "Four."]]);
    assert.equal(await page.locator(".message.user").count(), 1);
  });
}

test("text streams before its block ends, and Stop keeps it", async (t) => {
  const gate = deferred();
  model.on("long", gate.promise, "Once upon", new Promise(() => {}));
  const page = await liaison.signIn(t, "ana");
  await say(page, "hello");
  await completed(page);
  await say(page, "long");
  // Deltas are not replayed. The member's own message comes by the stream, which shows that it is open.
  await sees(page.locator(".message.user"), "long");
  gate.resolve();
  await sees(page.locator(".draft"), "Once upon");
  await press(page, "Stop");
  await sees(page, "Stopped");
  assert.deepEqual((await replies(page))[1], ["Once upon", "Stopped"]);
  await page.getByRole("button", { name: "Stop" }).waitFor({ state: "hidden" });
});

test("a reply that the provider cut off says so, live and in the history", async (t) => {
  model.on("everything", "It began with", { finish: "length" });
  const page = await liaison.signIn(t, "gus");
  await say(page, "everything");
  await completed(page);
  const [[text, ...notice]] = await replies(page);
  assert.deepEqual([text, notice.length], ["It began with", 1]);
  await page.reload();
  await completed(page);
  assert.deepEqual(await replies(page), [[text, ...notice]]);
});

test("an image on another host is never loaded", async (t) => {
  let loads = 0;
  const { url } = await serve((_, response) => (loads++, response.end()));
  // The model was given this URL, so the server leaves it an image.
  model.on(`Show ${url}/given.png`, `![Given](${url}/given.png)\n\n![Made up](${url}/secret.png)`);
  const page = await liaison.signIn(t, "ana");
  await say(page, `Show ${url}/given.png`);
  await completed(page);
  assert.equal(await page.locator(`.message.response a[href^="${url}"]`).count(), 2);
  assert.deepEqual([await page.locator(".message img").count(), loads], [0, 0]);
});

test("deleting a conversation says what stays", async (t) => {
  const page = await liaison.signIn(t, "hal");
  await say(page, "Hello");
  await completed(page);
  await press(page, "Details");
  await press(page, "Delete");
  const question = page.getByRole("dialog", { name: "Delete this conversation?" });
  await sees(question, /actions that ran.*stays in the audit/);
  await press(question, "Delete");
  await sees(page, "No conversations yet.");
});

test("two members share a conversation, until one leaves", async (t) => {
  const [dee, eli] = [await liaison.signIn(t, "dee"), await liaison.signIn(t, "eli")];
  await say(dee, "Where shall we live?");
  await completed(dee);
  await press(dee, "Details");
  await dee.getByLabel("Invite a member").fill("eli");
  await press(dee, "Invite");
  await sees(dee.getByRole("dialog"), "invited");
  await assertUsable(dee);
  await press(dee, "Close");

  await eli.reload();
  await eli.getByRole("link", { name: "Invited" }).click();
  await press(eli, "Accept");
  await sees(eli.getByRole("log"), "Where shall we live?");
  model.on("By the sea", "A fine choice.");
  await say(eli, "By the sea");
  await sees(dee.locator(".message.user:not(.own)"), "By the sea");
  await Promise.all([sees(dee, "A fine choice."), sees(eli, "A fine choice.")]);
  await press(eli, "Details");
  await press(eli, "Leave");
  await press(eli.getByRole("dialog", { name: "Leave this conversation?" }), "Leave");
  await sees(eli, "No conversations yet.");
});

test("images are attached by paste and by drop, and a refused file says why", async (t) => {
  const page = await liaison.signIn(t, "ana");
  const bytes = [...readFileSync(new URL("../../gateway/web/icon.png", import.meta.url))];
  const bring = (how, name, type, content = bytes) =>
    page.locator("textarea").evaluate(
      (target, [how, name, type, bytes]) => {
        const data = new DataTransfer();
        data.items.add(new File([new Uint8Array(bytes)], name, { type }));
        const Event = how === "paste" ? ClipboardEvent : DragEvent;
        target.dispatchEvent(new Event(how, { bubbles: true, clipboardData: data, dataTransfer: data }));
      },
      [how, name, type, content],
    );
  await bring("drop", "notes.exe", "application/x-msdownload", [77, 90, 0, 1]);
  await sees(page.getByRole("alert"), "notes.exe: ");
  await bring("paste", "pasted.png", "image/png");
  await bring("drop", "dropped.png", "image/png");
  await say(page, "Look");
  await eventually(async () => (await page.locator(".message.user img").count()) === 2);
  assert.deepEqual(
    await page.locator(".message.user img").evaluateAll((all) => all.map((it) => [it.alt, it.naturalWidth])),
    [
      ["pasted.png", 512],
      ["dropped.png", 512],
    ],
  );
});

test("formatted text, tables and choices are shown", async (t) => {
  const text =
    "# Plan\n\n3. **bold** ~~old~~ `code`\n\n> quoted\n\n| A | B |\n|--|--:|\n| 1 | 2 |\n\n```sh\nls\n```\n\n";
  model.on("format", text, `<choices label="Which?" selection="multi" items='["Tea", "Cake", "Jam"]'/>`);
  const page = await liaison.signIn(t, "ana");
  await say(page, "format");
  await page.getByLabel("Tea").check();
  for (const selector of ["h2", 'ol[start="3"] strong', "s", "blockquote", "td.right", "pre code"]) {
    assert.equal(await page.locator(`.message.response ${selector}`).count(), 1, selector);
  }
  await assertUsable(page);
  await page.getByLabel("Jam").check();
  await press(page, "Send these");
  await sees(page.locator(".message.own"), "Tea, Jam");
});

test("a footnote is shown with its source", async (t) => {
  model.on("sources", "Rents rose.[^1]\n\n[^1]: [The survey](https://example.com/survey)");
  const page = await liaison.signIn(t, "ana");
  await say(page, "sources");
  const source = page.getByRole("link", { name: "The survey" });
  assert.equal(await source.getAttribute("href"), "https://example.com/survey");
  assert.equal(await page.locator(".message.response sup").innerText(), "[1]");
});

test("an agent's state is shown as JSON, and cannot be edited", async (t) => {
  const page = await liaison.signIn(t, "ana");
  const payload = { markdown: "# Not a document", steps: [1, 2] };
  const head = { id: "state", artifactType: "agent-state", nameHint: "Plan", payload };
  await page.route("**/artifacts", (route) => route.fulfill({ json: { artifacts: [head] } }));
  await page.route("**/artifacts/state", (route) => route.fulfill({ json: head }));
  await say(page, "Hello");
  await press(page, "Documents");
  const panel = page.getByRole("complementary");
  await press(panel, "Plan");
  assert.equal(await panel.locator("pre").textContent(), JSON.stringify(payload, null, 2));
  assert.deepEqual(await panel.getByRole("button").allTextContents(), ["Close", "All documents", "History"]);
});

test("every block type that the server has is one that the page shows", async (t) => {
  const page = await liaison.signIn(t, "ana");
  const { components } = await liaison.caller("")("GET", "/openapi.json");
  const served = components.schemas.Block.oneOf.map((variant) => variant.properties.type.const);
  const samples = readFileSync(new URL("../../crates/blocks/tests/blocks/kinds.jsonl", import.meta.url), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const { known, texts } = await page.evaluate(async (samples) => {
    const { BLOCK_TYPES, view } = await import("/web/chat/blocks.js");
    const context = { conversation: { client: { call: () => Promise.reject(new Error()) } }, asks: new EventTarget() };
    return { known: BLOCK_TYPES, texts: samples.map((block) => view(block, context).textContent) };
  }, samples);
  assert.deepEqual(known.sort(), served.sort());
  for (const text of texts) assert.doesNotMatch(text, /^$|undefined|null|\[object|cannot be shown/);
});

test("the client module follows a conversation outside a browser too", async () => {
  const gate = deferred();
  model.on("from Node", "Hello.\n\n", gate.promise, "Bye.", { finish: "length" });
  const client = new Client({ url: `http://127.0.0.1:${liaison.port}`, token: liaison.run("token", "create", "fay") });
  const { id } = await client.call("POST", "/api/v1/assistant/default/conversations", { body: {} });
  const [conversation, leaving] = [new Conversation(client, "default", id), new AbortController()];
  const following = conversation.follow(
    ({ messages: [, reply] }) => (reply?.state === "complete" ? leaving.abort() : reply && gate.resolve()),
    leaving.signal,
  );
  await conversation.send([{ type: "plain_text", text: "from Node" }]);
  await following;
  assert.deepEqual(
    conversation.state.messages.map(({ blocks }) => blocks.slice(0, 2).map((block) => block.text)),
    [["from Node"], ["Hello.", "Bye."]],
  );
  assert.equal(conversation.state.messages[1].finishReason, "length");
});
