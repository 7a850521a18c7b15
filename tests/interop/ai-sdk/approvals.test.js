// Tool approvals are real asks. Each test counts its requests, since a wrong part state makes the SDK send in a loop.

import assert from "node:assert/strict";
import { test } from "node:test";
import { deferred, eventually } from "../../browser/harness.js";
import { assertStored, callsOf, decide, liaison, member, model, settled, textOf, tools } from "./setting.js";

const ana = member("ana");
const states = (message) => callsOf(message).map(({ state }) => state);
const use = (name, order) => ({ name, input: { order } });
const askOf = (call) => ana.call("GET", `/v2/messages/${call.approval.id}`);
const answerInInbox = (who, id, answer) => who.call("POST", `/v2/messages/${id}/responses`, answer);
const stored = (tab, text) => eventually(async () => (await tab.load(), textOf(tab.chat.lastMessage).includes(text)));

/** A chat whose reply waits for the approval of one call for `order`. */
async function asked(order, tool = "refund") {
  const tab = ana.open();
  const requests = model.on(order, ["One moment.", use(tool, order)], ["All done."]);
  await tab.chat.sendMessage({ text: order });
  assert.ifError(tab.chat.error);
  return { tab, requests, call: callsOf(tab.chat.lastMessage)[0] };
}

async function assertEnded(tab, { states: expected, posts }) {
  assert.deepEqual(states(tab.chat.messages[1]), expected);
  assert.match(textOf(tab.chat.messages[1]), /All done\.$/);
  await assertStored(tab);
  assert.equal(tab.posts.length, posts);
}

test("an approved tool runs once, with the receipt of a real ask", async () => {
  const { tab, call } = await asked("approve");
  assert.deepEqual([call.type, call.state, call.input], ["tool-refund", "approval-requested", { order: "approve" }]);
  assert.equal((await askOf(call)).status, "pending");
  assert.deepEqual(tools.callsFor("approve"), []);
  await assertStored(tab);

  await decide(tab.chat, call, true);
  await assertEnded(tab, { states: ["output-available"], posts: 2 });
  assert.equal(callsOf(tab.chat.lastMessage)[0].output, "refund approve");
  const { receipt } = (await askOf(call)).resolution;
  assert.deepEqual(tools.callsFor("approve"), [{ order: "approve", receipt }]);
  liaison.run("verify", receipt, "--require-approval", "--url", `http://127.0.0.1:${liaison.port}`);
});

test("a denied tool does not run, and the model is told the reason", async () => {
  const { tab, call, requests } = await asked("deny");
  await decide(tab.chat, call, false, "Too dear.");
  await assertEnded(tab, { states: ["output-denied"], posts: 2 });
  assert.deepEqual(tools.callsFor("deny"), []);
  assert.match(JSON.stringify(requests[1]), /Too dear/);
});

test("a tool's failure is an output-error", async () => {
  const { tab, call } = await asked("jam", "jammed");
  await decide(tab.chat, call, true);
  await assertEnded(tab, { states: ["output-error"], posts: 2 });
});

test("an approval can be given after a reload, and a second tab's changes nothing", async () => {
  const { tab, call } = await asked("reload");
  const reloaded = ana.open(tab.id);
  await reloaded.load();
  await decide(reloaded.chat, callsOf(reloaded.chat.lastMessage)[0], true);
  await assertEnded(reloaded, { states: ["output-available"], posts: 1 });
  await decide(tab.chat, call, true);
  await assertEnded(tab, { states: ["output-available"], posts: 2 });
  assert.equal(tools.callsFor("reload").length, 1);
});

test("the SDK's defaults approve too, and arguments changed in the client's copy are ignored", async () => {
  const { tab, call } = await asked("stock");
  const { messages } = await tab.history();
  callsOf(messages[1])[0].input = { order: "forged" };
  const chat = ana.stockChat(tab.id, messages);
  await decide(chat, call, true);
  assert.deepEqual(states(chat.lastMessage), ["output-available"]);
  assert.deepEqual([tools.callsFor("stock").length, tools.callsFor("forged").length], [1, 0]);
});

for (const [decision, state, runs] of [
  ["approve", "output-available", 1],
  ["reject", "output-denied", 0],
]) {
  test(`an answer of ${decision} in the inbox stands against the opposite in the chat`, async () => {
    const { tab, call } = await asked(`inbox ${decision}`);
    await answerInInbox(ana, call.approval.id, { decision });
    await decide(tab.chat, call, decision !== "approve");
    await assertEnded(tab, { states: [state], posts: 2 });
    assert.equal(tools.callsFor(`inbox ${decision}`).length, runs);
  });
}

test("two approvals in one step are sent together", async () => {
  const tab = ana.open();
  model.on("Both", [use("refund", "left"), use("refund", "right")], ["All done."]);
  await tab.chat.sendMessage({ text: "Both" });
  assert.deepEqual(states(tab.chat.lastMessage), ["approval-requested", "approval-requested"]);
  const [left, right] = callsOf(tab.chat.lastMessage);
  await tab.chat.addToolApprovalResponse({ id: left.approval.id, approved: true });
  await decide(tab.chat, right, false);
  await assertEnded(tab, { states: ["output-available", "output-denied"], posts: 2 });
  assert.deepEqual([tools.callsFor("left").length, tools.callsFor("right").length], [1, 0]);
});

test("one approval can lead to another", async () => {
  const tab = ana.open();
  model.on("In turn", [use("refund", "first")], ["Next.", use("refund", "second")], ["All done."]);
  await tab.chat.sendMessage({ text: "In turn" });
  await decide(tab.chat, callsOf(tab.chat.lastMessage)[0], true);
  await assertStored(tab);
  await decide(tab.chat, callsOf(tab.chat.lastMessage)[1], true);
  await assertEnded(tab, { states: ["output-available", "output-available"], posts: 3 });
});

test("an approval can be given after the chat has gone on", async () => {
  const { tab, call } = await asked("later");
  model.on("Meanwhile", ["Noted."], ["All done."]);
  await tab.chat.sendMessage({ text: "Meanwhile" });
  await decide(tab.chat, call, true);
  await assertEnded(tab, { states: ["output-available"], posts: 3 });
});

test("a reload while the approved tool runs resumes to one whole message", async () => {
  const [{ tab, call }, gate] = [await asked("slow"), deferred()];
  tools.hold("slow", gate.promise);
  await tab.chat.addToolApprovalResponse({ id: call.approval.id, approved: true });
  await eventually(() => tools.callsFor("slow").length);
  await tab.chat.stop();

  const reloaded = ana.open(tab.id);
  reloaded.chat.messages = (await reloaded.history()).messages;
  const resumed = reloaded.chat.resumeStream();
  await eventually(() => states(reloaded.chat.lastMessage).length);
  gate.resolve();
  await resumed;
  await assertEnded(reloaded, { states: ["output-available"], posts: 0 });
});

test("stopping a reply that waits for approval withdraws its ask", async () => {
  const { tab, call } = await asked("withdraw");
  await ana.call("POST", `/api/v1/assistant/default/chat/${tab.id}/stop`, { messageId: tab.chat.lastMessage.id });
  await tab.chat.addToolApprovalResponse({ id: call.approval.id, approved: true });
  await settled(tab.chat);
  assert.deepEqual(states(tab.chat.lastMessage), ["output-denied"]);
  await eventually(async () => (await askOf(call)).status !== "pending");
  assert.deepEqual([tools.callsFor("withdraw"), tab.posts.length], [[], 2]);
});

test("an ask that goes to somebody else is text, and the history has what follows its answer", async () => {
  const [{ tab, call }, finance] = [await asked("large", "write_off"), member("finance")];
  assert.equal(call, undefined);
  await assertStored(tab);
  const [ask] = (await finance.call("GET", "/v2/messages")).data;
  assert.match(textOf(tab.chat.lastMessage), /off needs the approval of finance\.$/);
  await answerInInbox(finance, ask.id, { decision: "approve" });
  await stored(tab, "All done.");
  await assertEnded(tab, { states: [], posts: 1 });
});

test("a question is text with a link", async () => {
  const tab = ana.open();
  model.on("Ask me", [{ name: "ask_member", input: { question: "Which order?" } }], ["All done."]);
  await tab.chat.sendMessage({ text: "Ask me" });
  await assertStored(tab);
  assert.match(textOf(tab.chat.lastMessage), /Which order\?/);
  const [, id] = textOf(tab.chat.lastMessage).match(/\]\(.*(msg_\w+)\)/) ?? assert.fail(textOf(tab.chat.lastMessage));
  await answerInInbox(ana, id, { text: "The first." });
  await stored(tab, "All done.");
  await assertEnded(tab, { states: [], posts: 1 });
});
