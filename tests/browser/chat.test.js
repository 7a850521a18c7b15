// What the chat shows, with a scripted model.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Client, Conversation } from "../../gateway/web/liaison.js";
import {
  Liaison,
  assertTranscript,
  assertUsable,
  buttonOf,
  composerOf,
  deferred,
  eventually,
  press,
  say,
  scriptedModel,
  sees,
  serve,
} from "./harness.js";

const model = await scriptedModel();
const liaison = await Liaison.start(`${model.config}show_reasoning = true\n`);
const completed = (page) => page.locator('.message.response[data-state="complete"]').waitFor();
const FOR_EVER = new Promise(() => {});

test("a reload and a restart in the middle of a block lose and repeat nothing", async (t) => {
  const gate = deferred();
  model.on("count", "One.\n\nTwo.\n\nThr", gate.promise, "ee.\n\nFour.");
  const page = await liaison.signIn(t, "ana");
  await say(page, "count");
  await sees(page.locator(".draft"), "Thr");
  liaison.network.requests.length = 0;
  await page.reload();
  await sees(page.locator(".draft"), "Thr");
  if (!process.env.LIAISON_PAGES)
    assert.deepEqual(
      liaison.network.requests.filter((it) => it.endsWith(".js")),
      [],
    );
  await liaison.restart();
  gate.resolve();
  await assertTranscript(page, ["count", "One. Two. Three. Four."]);
});

test("code is code while it streams, and a double click on Stop ends one turn and keeps its text", async (t) => {
  model.on("code", "```python\ndef answer():\n    return 42", FOR_EVER);
  const page = await liaison.signIn(t, "ana");
  await say(page, "code");
  await sees(page.locator(".draft pre .token-keyword"), "return");
  await say(page, "next");
  await sees(page.locator(".message.user"), "next");
  await buttonOf(page, "Stop").dblclick({ delay: 100 });
  await assertTranscript(page, ["code", "python def answer():     return 42 Stopped", "next", "Noted."]);
  await buttonOf(page, "Stop").waitFor({ state: "hidden" });
});

test("a reply that the provider cut off says so, live and in the history", async (t) => {
  model.on("everything", "It began with", { finish: "length" });
  const page = await liaison.signIn(t, "gus");
  const expected = ["everything", "It began with (This reply is incomplete: it reached a length limit.)"];
  await say(page, "everything");
  await assertTranscript(page, expected);
  await page.reload();
  await assertTranscript(page, expected);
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

test("formatted text, formulas, sources, reasoning, right-to-left text and choices are shown", async (t) => {
  model.on(
    "format",
    { reasoning: "Let me think." },
    "# Plan\n\n3. **bold** ~~old~~ `code`\n\n> quoted\n\n| A | B |\n|--|--:|\n| 1 | 2 |\n\n",
    "$$\\frac{a}{b} \\label{x} \\pmb{c}$$\n\nBroken: $\\nosuch{x}$.[^1]\n\nשלום עולם\n\n",
    `<choices label="Which?" selection="multi" items='["Tea", "Cake", "Jam"]'/>\n\n`,
    "[^1]: [The survey](https://example.com/survey)",
  );
  const page = await liaison.signIn(t, "ana");
  await say(page, "format");
  await completed(page);
  const reply = page.locator(".message.response");
  await reply.locator("math mfrac").waitFor();
  for (const selector of ["h2", 'ol[start="3"] strong', "s", "blockquote", "td.right", ".prose:dir(rtl)"])
    assert.equal(await reply.locator(selector).count(), 1, selector);
  assert.deepEqual(await reply.locator(".formula code").allTextContents(), ["\\nosuch{x}"]);
  for (const name of ["Source 1", "The survey"])
    assert.equal(await reply.getByRole("link", { name }).getAttribute("href"), "https://example.com/survey");
  assert.equal(await reply.getByText("Let me think.").isVisible(), false);
  await reply.getByText("Reasoning").click();
  await sees(reply, "Let me think.");

  await press(page, "Send these");
  await sees(reply.getByRole("alert"), "Choose at least one.");
  await assertUsable(page);
  for (const choice of ["Tea", "Jam"]) await page.getByLabel(choice).check();
  await press(page, "Send these");
  await sees(page.locator(".message.own"), "Tea, Jam");
});

test("every block type that the server has is one that the page shows", async (t) => {
  const page = await liaison.signIn(t, "ana");
  const loading = page.waitForRequest(/messages\?limit/);
  await say(page, "Hello");
  await completed(page);
  const { components } = await liaison.caller("")("GET", "/openapi.json");
  const served = components.schemas.Block.oneOf.map((variant) => variant.properties.type.const);
  const declared = (await loading).headers()["accept-nodes"].split(",");
  assert.deepEqual(
    served.filter((type) => !declared.includes(`${type}:1`)),
    [],
  );

  const samples = readFileSync(new URL("../../crates/blocks/tests/blocks/kinds.jsonl", import.meta.url), "utf8");
  await page.route("**/messages?limit=*", async (route) => {
    const json = await (await route.fetch()).json();
    json.messages[0].blocks = samples
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    await route.fulfill({ json });
  });
  await page.reload();
  await page.locator(".listing").first().waitFor();
  for (const text of await page.locator(".message.response .blocks > *").allTextContents())
    assert.doesNotMatch(text, /^$|undefined|null|\[object|cannot be shown/);
});

test("an answer is regenerated, a message is edited, and the earlier versions can be read", async (t) => {
  const answers = ["First.", "A **second**."];
  model.on("Book Lisbon", () => [answers.shift()]);
  const page = await liaison.signIn(t, "ida", "/", { permissions: ["clipboard-read", "clipboard-write"] });
  await say(page, "Book Lisbon");
  await assertTranscript(page, ["Book Lisbon", "First."]);
  await buttonOf(page, "Regenerate").dblclick();
  await assertTranscript(page, ["Book Lisbon", "A second."]);
  await press(page.locator(".message.response"), "Copy");
  await buttonOf(page, "Copied").waitFor();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "A **second**.");

  await say(page, "And a car");
  await assertTranscript(page, ["Book Lisbon", "A second.", "And a car", "Noted."]);
  await buttonOf(page, "Edit").first().click();
  await page.getByLabel("Edit your message").fill("Book Porto");
  await page.reload();
  assert.equal(await page.getByLabel("Edit your message").inputValue(), "Book Porto");
  await assertUsable(page);
  // The first answer is lost, so the edit is sent twice.
  liaison.network.loseAnswers(/^POST .*\/rpc$/);
  await press(page, "Save and send");
  await assertTranscript(page, ["Book Porto", "Noted."]);
  liaison.network.heal();
  await sees(page.getByRole("group", { name: "Versions" }), "3 / 3");
  assert.equal(await composerOf(page).inputValue(), "");

  for (const answer of ["A second.", "First."]) {
    await press(page, "Previous version");
    await assertTranscript(page, ["Book Lisbon", answer]);
  }
  assert.equal(await buttonOf(page, "Regenerate").count(), 0);
  await page.reload();
  await assertTranscript(page, ["Book Porto", "Noted."]);
  await sees(page.getByRole("group", { name: "Versions" }), "3 / 3");

  await press(page, "Edit");
  await page.getByLabel("Edit your message").fill("Book Faro");
  const call = liaison.caller(liaison.run("token", "create", "ida"));
  const path = `/api/v1/assistant/default/conversations/${page.url().split("/").pop()}`;
  await page.getByRole("link", { name: "Settings" }).click();
  const { messages } = await call("GET", `${path}/messages?order=asc`);
  const params = { replaces: messages[0].id, blocks: [{ type: "plain_text", text: "Elsewhere" }] };
  await call("POST", `${path}/rpc`, { jsonrpc: "2.0", id: 1, method: "message/send", params });
  await page.goBack();
  await eventually(async () => (await composerOf(page).inputValue()) === "Book Faro");
});

test("a reply is rated, found by its words, and exported", async (t) => {
  model.on("My flat", "The Boiler is **old**.");
  const page = await liaison.signIn(t, "jo");
  await say(page, "My flat");
  await completed(page);
  liaison.network.loseAnswers(/feedback/);
  await press(page, "Good answer");
  await sees(page.getByRole("alert"), "Liaison cannot be reached.");
  assert.equal(await buttonOf(page, "Good answer").getAttribute("aria-pressed"), "false");
  liaison.network.heal();
  await press(page, "Bad answer");
  await page.getByLabel("What was wrong?").fill("Too short.");
  await page.reload();
  await press(page, "Send feedback");
  await sees(page, "Your feedback is saved.");

  await page.getByRole("link", { name: "New conversation" }).click();
  await say(page, "The roof");
  await assertTranscript(page, ["The roof", "Noted."]);
  const side = page.getByRole("navigation", { name: "Conversations" });
  await page.keyboard.press("Control+k");
  await page.keyboard.type("boil");
  await sees(side.locator("mark"), "Boil");
  assert.equal(await side.locator(".conversations a").count(), 1);
  await side.locator(".conversations a").click();
  await sees(page.locator("[data-found]"), "The Boiler is");
  assert.equal(await buttonOf(page, "Bad answer").getAttribute("aria-pressed"), "true");
  await assertUsable(page);

  await press(page, "Export");
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Markdown")]);
  assert.match(download.suggestedFilename(), /^My.flat.*\.md$/i);
  assert.match(readFileSync(await download.path(), "utf8"), /The Boiler is \*\*old\*\*\./);
});

test("two members share a conversation, which its owner hands over and the other deletes", async (t) => {
  const [dee, eli] = [await liaison.signIn(t, "dee"), await liaison.signIn(t, "eli")];
  const invite = async (who) => {
    await dee.getByLabel("Invite a member").fill(who);
    await press(dee, "Invite");
  };
  await say(dee, "Where shall we live?");
  await completed(dee);
  await press(dee, "Details");
  await invite("eli");
  await sees(dee.getByRole("dialog"), "Invited");
  await press(dee, "Leave");
  await sees(dee.getByRole("alert"), "Make somebody else an owner first.");
  await assertUsable(dee);

  await eli.reload();
  await eli.getByRole("link", { name: "Invited" }).click();
  await press(eli, "Accept");
  await sees(eli.getByRole("log"), "Where shall we live?");
  await say(eli, "By the sea");
  for (const page of [dee, eli])
    await assertTranscript(page, ["Where shall we live?", "Noted.", "By the sea", "Noted."]);
  await invite("eli");
  await sees(dee.getByRole("dialog"), "eli is here already.");
  await press(dee, "Make owner: eli");
  await press(dee, "Make owner");
  await buttonOf(dee, "Make owner: eli").waitFor({ state: "hidden" });
  await press(dee, "Leave");
  await press(dee.getByRole("dialog", { name: "Leave this conversation?" }), "Leave");
  await sees(dee, "No conversations yet.");

  await press(eli, "Details");
  await press(eli, "Delete");
  const question = eli.getByRole("dialog", { name: "Delete this conversation?" });
  await sees(question, /actions that ran.*stays in the audit/);
  await press(question, "Delete");
  await sees(eli, "No conversations yet.");
});

test("the reader's place holds while pages load above it and a reply grows below, and after a reload", async (t) => {
  const path = await liaison.longConversation("kim", 130);
  const gate = deferred();
  model.on("more", "Start.\n\n", gate.promise, "Grows.\n\n".repeat(20));
  const page = await liaison.signIn(t, "kim", path);
  const topOf = async (text) => Math.round((await page.getByText(text, { exact: true }).boundingBox()).y);
  await say(page, "more");
  await sees(page, "Start.");

  const release = liaison.network.hold(/before_seq/);
  await page.getByRole("log").evaluate((log) => log.scrollTo(0, 200));
  await buttonOf(page, "Go to the end").waitFor();
  const top = await topOf("Message 20");
  // Scrolling is by whole pixels.
  const isInPlace = () => eventually(async () => Math.abs((await topOf("Message 20")) - top) <= 1);
  release();
  await page.getByRole("log").getByText("Message 1", { exact: true }).waitFor();
  // Only the reply that grows is touched.
  await page.locator(".messages").evaluate((list) => {
    window.touched = new Set();
    const note = ({ target }) => window.touched.add((target.parentElement ?? target).closest(".message")?.dataset.seq);
    new MutationObserver((changes) => changes.forEach(note)).observe(list, {
      subtree: true,
      childList: true,
      characterData: true,
    });
  });
  gate.resolve();
  await buttonOf(page, "Stop").waitFor({ state: "hidden" });
  assert.deepEqual(await page.evaluate(() => [...window.touched].filter((seq) => seq < 131)), []);
  await isInPlace();
  await page.reload();
  await isInPlace();
  assert.equal(await page.locator(".message").count(), 120);
  await press(page, "Go to the end");
  await eventually(async () => (await page.getByText("Grows.").last().boundingBox()).y < 800);
});

test("seven tabs all work", async (t) => {
  const first = await liaison.signIn(t, "lea");
  await say(first, "One");
  await completed(first);
  const tabs = [first];
  while (tabs.length < 7) {
    tabs.push(await first.context().newPage());
    await tabs.at(-1).goto(first.url());
    await completed(tabs.at(-1));
  }
  await say(tabs[6], "Two");
  for (const tab of tabs) await assertTranscript(tab, ["One", "Noted.", "Two", "Noted."]);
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
