// The SDK's own regenerate and edit.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertStored, callsOf, decide, member, model, shows, textOf, tools } from "./setting.js";

const ana = member("ana");
const texts = ({ messages }) => messages.map(textOf);

test("an edit replaces its message and what followed, again and again, also after a reload", async () => {
  const tab = ana.open();
  await tab.chat.sendMessage({ text: "Lisbon" });
  await tab.chat.sendMessage({ text: "And a car" });
  const requests = model.on("Porto");
  for (const text of ["Porto", "Lisbon", "reload", "Faro", "Braga"]) {
    if (text === "reload") await tab.load();
    else await tab.chat.sendMessage({ text, messageId: tab.chat.messages[0].id });
    assert.equal(tab.chat.messages.length, 2);
    await assertStored(tab);
  }
  assert.doesNotMatch(JSON.stringify(requests[0]), /Lisbon|a car/);
});

test("with the SDK's default body, an earlier reply is regenerated and a message edited", async () => {
  const { id, history } = ana.open();
  const chat = ana.stockChat(id);
  model.on("Stock", ["One."], ["Two."]);
  await chat.sendMessage({ text: "Stock" });
  await chat.sendMessage({ text: "Next" });
  await chat.regenerate({ messageId: chat.messages[1].id });
  assert.deepEqual([texts(chat), texts(await history())], Array(2).fill(["Stock", "Two."]));
  await chat.sendMessage({ text: "Edited", messageId: chat.messages[0].id });
  assert.deepEqual([texts(chat), texts(await history())], Array(2).fill(["Edited", "Noted."]));
});

test("a message with a file is answered again after a reload, when its file is only a link", async () => {
  const tab = ana.open();
  const file = {
    type: "file",
    mediaType: "text/plain",
    filename: "a.txt",
    url: `data:text/plain;base64,${btoa("Boiler")}`,
  };
  await tab.chat.sendMessage({ text: "Read it", files: [file] });
  await tab.load();
  const [{ id }] = tab.chat.messages;
  await tab.chat.regenerate();
  await assertStored(tab);
  assert.equal((await tab.history()).messages[0].id, id);
});

test("regenerate sends a message or an edit that never arrived", async () => {
  const tab = ana.open();
  for (const text of ["Lost", "Lost edit"]) {
    tab.chat.messages = [{ id: "mine", role: "user", parts: [{ type: "text", text }] }];
    await tab.chat.regenerate();
    assert.deepEqual(texts(await tab.history()), [text, "Noted."]);
  }
});

test("regenerating in another tab ends the stream of the reply that it replaces", async () => {
  const tab = ana.open();
  model.on("Race", ["Slow.\n\nAnd ", new Promise(() => {})], ["Quick."]);
  const sent = tab.chat.sendMessage({ text: "Race" });
  await shows(tab.chat, "Slow.");
  const other = ana.open(tab.id);
  other.chat.messages = (await other.history()).messages;
  await other.chat.regenerate();
  await sent;
  assert.match(tab.chat.error.message, /was replaced/);
  assert.deepEqual(texts(other.chat), ["Race", "Quick."]);
  await assertStored(other);
});

test("regenerating withdraws an open approval, and does not repeat a call that ran", async () => {
  const [tab, refund] = [ana.open(), [{ name: "refund", input: { order: "again" } }]];
  const requests = model.on("Refund again", refund, refund, ["Refunded."], refund, ["Already done."]);
  await tab.chat.sendMessage({ text: "Refund again" });
  const [first] = callsOf(tab.chat.lastMessage);
  await tab.chat.regenerate();
  const ask = await ana.call("GET", `/v2/messages/${first.approval.id}?wait=10`);
  assert.equal(ask.status, "cancelled");

  await decide(tab.chat, callsOf(tab.chat.lastMessage)[0], true);
  await tab.chat.regenerate();
  assert.deepEqual(texts(tab.chat), ["Refund again", "Already done."]);
  assert.match(JSON.stringify(requests[3]), /refund again/);
  assert.equal(tools.callsFor("again").length, 1);
  await assertStored(tab);
});
