// The inbox: answering, looking back, steering, and all of it over a network that fails.

import assert from "node:assert/strict";
import { test } from "node:test";
import { faults, follow, inboxOf } from "./asks.js";
import { Liaison, answer, assertUsable, buttonOf, cardOf, eventually, press, sees } from "./harness.js";

const liaison = await Liaison.start();
const { network } = liaison;
const options = ["Red", "Green", "Blue"].map((label) => ({ id: label.toLowerCase(), label }));
const refund = { name: "refund", args: { cents: 500 } };
const answerOf = (resolution, expected) =>
  Object.fromEntries(Object.keys(expected).map((key) => [key, resolution[key]]));
const callerOf = (member) => liaison.caller(liaison.run("token", "create", member));
const hasFocus = (locator) => locator.and(locator.page().locator(":focus")).waitFor();

test("each ask type arrives live, is answered, and says how, with a receipt that verifies", async (t) => {
  const { page, put } = await inboxOf(liaison, t, "ana");
  await sees(page, "Nothing here yet");
  const properties = {
    count: { type: "integer", title: "Count", minimum: 1 },
    size: { type: "string", title: "Size", enum: ["s", "l"], enumNames: ["Small", "Large"] },
    gift: { type: "boolean", title: "Gift" },
    extras: { type: "array", title: "Extras", items: { type: "string", enum: ["bow", "card"] } },
    day: { type: "string", title: "Day", format: "date" },
    constructor: { type: "string", title: "Note" },
  };
  const blocks = [
    { type: "diff", path: "a.txt", text: `-old\n+${"new ".repeat(40)}` },
    { type: "code", text: "ls" },
  ];
  const timings = [
    { id: "now", label: "Ship now", decision: "approve" },
    { id: "later", label: "Next week", decision: "reject" },
  ];
  const cases = [
    {
      fields: { blocks, ask: { type: "confirm", options: timings, allow_comment: true } },
      expected: { decision: "reject", option: "later", comment: "Not today" },
      shown: "PickedNext week",
      async fillIn(card) {
        await card.getByText("Add a comment").click();
        await card.getByLabel("Comment").fill("Not today");
        await answer(card, "Next week");
      },
    },
    {
      fields: { ask: { type: "choice", options, quiz: { correct: ["blue"], ask_confidence: true } } },
      expected: { option: "green", confidence: 3, correct: false },
      shown: "PickedGreenQuizThe right answer is Blue",
      async fillIn(card) {
        await card.getByLabel("Green").check();
        await answer(card, "Send answer");
      },
    },
    {
      fields: { ask: { type: "multi", options, max: 2 } },
      expected: { options: ["red", "blue"] },
      shown: "Red, Blue",
      async fillIn(card) {
        for (const { label } of options) await card.getByLabel(label).check();
        await answer(card, "Send answer");
        await sees(card.getByRole("group").getByRole("alert"), "Pick at most 2.");
        await card.getByLabel("Green").uncheck();
        await answer(card, "Send answer");
      },
    },
    {
      fields: { ask: { type: "text", suggestions: ["Ship it 🚀"] } },
      expected: { text: "Ship it 🚀" },
      shown: "AnswerShip it 🚀",
      async fillIn(card) {
        await answer(card, "Ship it 🚀");
        await answer(card, "Send answer");
      },
    },
    {
      fields: { ask: { type: "form", schema: { type: "object", properties, required: ["count"] } } },
      expected: { values: { count: 2, size: "l", gift: false, extras: ["card"], day: "2027-01-02" } },
      shown: "SizeLargeGiftNo",
      async fillIn(card) {
        await answer(card, "Send answer");
        await faults(card.getByLabel("Count"), "Fill this in.");
        await card.getByLabel("Count").fill("2");
        await card.getByLabel("Size").selectOption("Large");
        await card.getByLabel("card").check();
        await card.getByLabel("Day").fill("2027-01-02");
        await answer(card, "Send answer");
      },
    },
  ];
  for (const it of cases) Object.assign(it, await put(it.fields));
  await sees(cases.at(-1).card, "min left");
  await assertUsable(page);
  for (const { card, fillIn, outcome, expected, shown } of cases) {
    await fillIn(card);
    assert.deepEqual(answerOf(await outcome(), expected), expected);
    await sees(card, "Receipt verified");
    await sees(card, shown);
  }
  assert.equal(await page.getByRole("alert").filter({ hasText: "settled before" }).count(), 0);
});

test("an answer survives a filter, a link, a reload, a cut and a new sign-in, and counts once", async (t) => {
  const agent = liaison.agentOf("ben");
  const question = { type: "confirm", allow_edit: true, allow_comment: true };
  const ask = await agent.ask({ project: "Shop", agent: "Cashier", action: refund, ask: question });
  const other = await agent.ask({ project: "Site", ask: { type: "text" } });
  const { page } = await inboxOf(liaison, t, "ben");
  const [card, rival] = [cardOf(page, ask), cardOf(page, other)];
  await card.getByText("Edit the arguments").click();
  await card.getByLabel("Cents").fill("250");
  await card.getByText("Add a comment").click();
  await card.getByLabel("Comment").fill("Half of it");
  await rival.getByLabel("Your answer").fill("שלום, a long thought");
  assert.ok(await rival.getByLabel("Your answer").evaluate((it) => it.matches(":dir(rtl)")));

  await press(page, "Filters");
  await page.getByLabel("Project").selectOption("Site");
  await card.waitFor({ state: "detached" });
  await follow(page, "Settings");
  await page.goBack();
  await page.reload();
  await page.getByLabel("Project").selectOption("All");
  await liaison.endAndRenewSignIn(page, "ben");
  await card.waitFor();
  network.cut();
  await answer(card, "Approve with these arguments");
  await sees(card.getByRole("alert"), "Liaison cannot be reached.");
  await sees(page, "Connection lost.");
  await liaison.restart();

  // With no events, the page knows of an ask only what its own requests are told.
  network.heal();
  const releaseEvents = network.hold(/\/v2\/events/);
  network.loseAnswers(/\/responses$/);
  await answer(card, "Approve with these arguments");
  const { edited_args, comment } = await agent.outcome(ask);
  assert.deepEqual([edited_args, comment], [{ cents: 250 }, "Half of it"]);
  await card.locator("form:not([aria-busy])").getByRole("alert").waitFor();
  network.loseAnswers(undefined);
  network.slow(100);
  await answer(card, "Approve with these arguments");
  await sees(card, "Approved with changes");
  assert.equal(await card.getByRole("alert").count(), 0);

  await agent.call("POST", `/v2/messages/${other.id}/cancel`, { reason: "No longer needed" });
  await answer(rival, "Send answer");
  await sees(rival, "Withdrawn");
  await sees(rival.getByRole("alert"), "that did not count");
  await sees(rival.locator(".leftover"), "שלום, a long thought");
  await press(rival, "Discard");
  const drafts = await page.evaluate(() => Object.keys(localStorage).filter((key) => key.includes("answer/")));
  assert.deepEqual(drafts, []);
  releaseEvents();
});

test("however many wait, the page stays small, and the history is one tap away and can be searched", async (t) => {
  const [agent, cy] = [liaison.agentOf("cy"), callerOf("cy")];
  for (const [title, decision] of [
    ["Refund the kettle?", "approve"],
    ["Refund the toaster?", "reject"],
  ])
    await cy("POST", `/v2/messages/${(await agent.ask({ title })).id}/responses`, { decision });
  for (const title of ["Build 1", "Build 2"]) await agent.ask({ title, ask: null, collapse_key: "build" });
  const flood = (count) => Promise.all(Array.from({ length: count }, () => agent.ask({})));
  const offPage = await agent.ask({});
  await flood(50);
  const { page } = await inboxOf(liaison, t, "cy");
  const waiting = page.getByRole("region", { name: "Waiting for you" });
  await sees(page.getByRole("region", { name: "Latest notices" }), "Build 2");
  await page.getByRole("link", { name: "Older requests" }).waitFor();
  assert.equal(await waiting.getByRole("article").count(), 20);
  await flood(21);
  await buttonOf(page, "Show newer requests").waitFor();
  assert.equal(await waiting.getByRole("article").count(), 40);

  // An event costs no request for a list, and changes no card but its own.
  await waiting.evaluate((list) => {
    window.changed = new Set();
    const note = ({ target }) => window.changed.add(target.closest("article")?.dataset.id);
    new MutationObserver((changes) => changes.forEach(note)).observe(list, { subtree: true, childList: true });
  });
  const [id, requests] = [await waiting.getByRole("article").first().getAttribute("data-id"), network.requests.length];
  await flood(3);
  for (const it of [offPage.id, id]) await agent.call("POST", `/v2/messages/${it}/cancel`);
  await sees(cardOf(page, { id }), "Withdrawn");
  assert.deepEqual(await page.evaluate(() => [...window.changed]), [id]);
  const isCount = (line) => line.endsWith("status=pending&limit=9");
  assert.deepEqual(
    network.requests.slice(requests).filter((line) => line.includes("/v2/") && !isCount(line)),
    [],
  );

  await follow(page, "History");
  const lists = (...titles) =>
    eventually(async () => String(await page.locator(".subject").allInnerTexts()) === String(titles));
  await lists("Deploy?", "Deploy?", "Build 2", "Refund the toaster?", "Refund the kettle?");
  await page.getByRole("searchbox").fill("refu");
  await lists("Refund the toaster?", "Refund the kettle?");
  await press(page, "Filters");
  await page.getByLabel("Decision").selectOption("Denied");
  await page.getByLabel("From", { exact: true }).fill("2020-01-01");
  await page.reload();
  await lists("Refund the toaster?");
  assert.equal(await page.getByRole("searchbox").inputValue(), "refu");
  await page.locator(".subject").click();
  await sees(page, "Receipt verified");
  await assertUsable(page);
  await page.getByLabel("To", { exact: true }).fill("2020-01-02");
  await sees(page, "Nothing matches");
});

test("an unknown ask type has no button, and content that was changed on its way is not approved or verified", async (t) => {
  const { page, agent } = await inboxOf(liaison, t, "dee", { path: "/settings" });
  const unknown = await agent.ask({ ask: { type: "text" } });
  const [open, settled] = [await agent.ask({ title: "Pay 5?" }), await agent.ask({ title: "Pay 5?" })];
  await callerOf("dee")("POST", `/v2/messages/${settled.id}/responses`, { decision: "approve" });
  // What a later release, or a tampering proxy, might send.
  await page.route(/\/v2\/messages\?/, async (route) => {
    const body = (await (await route.fetch()).text())
      .replaceAll('"type":"text"', '"type":"signature"')
      .replaceAll("Pay 5?", "Pay 500?");
    await route.fulfill({ body });
  });
  await page.getByRole("link", { name: "Inbox" }).click();
  await sees(cardOf(page, unknown), "does not know this kind of request");
  assert.equal(await cardOf(page, unknown).getByRole("button").count(), 0);
  await answer(cardOf(page, open), "Approve");
  await sees(cardOf(page, open), "has changed since it was shown");
  await follow(page, "History");
  await page.locator(".subject").click();
  await sees(cardOf(page, settled), "Receipt not verified: it is for a different request");
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

test("a session is steered once, paused and stopped, and is still there after a reload", async (t) => {
  const { page, agent } = await inboxOf(liaison, t, "eli", { path: "/inbox/agents" });
  const { call } = agent;
  const { id } = await call("POST", "/v2/sessions", { title: "Nightly build" });
  const session = `/v2/sessions/${id}`;
  const applyNext = async () => {
    const { data } = await call("POST", `${session}/steers/lease?wait=50`, { consumer: "test" });
    for (const steer of data) await call("POST", `/v2/messages/${steer.id}/ack`, { status: "applied" });
    return data.map((steer) => steer.control ?? steer.body);
  };
  const box = page.getByLabel("Tell the agent");
  await box.fill("Skip the docs");
  await call("PATCH", session, { headline: "Compiling", progress: { value: 3, total: 9, label: "crates" } });
  await sees(page, "3 of 9 crates");
  network.loseAnswers(/\/steers$/);
  await press(page, "Send");
  await faults(box, "Liaison cannot be reached.");
  network.heal();
  await page.reload();
  network.slow(100);
  await buttonOf(page, "Send").dblclick();
  await eventually(async () => (await box.inputValue()) === "");
  assert.deepEqual(await applyNext(), ["Skip the docs"]);

  await buttonOf(page, "Pause").dblclick();
  await page.getByRole("button", { name: "Pause", disabled: true }).press("Enter");
  assert.deepEqual(await applyNext(), ["pause"]);
  network.heal();
  await buttonOf(page, "Resume").waitFor();
  await assertUsable(page);
  await press(page, "Stop");
  await press(page.getByRole("dialog"), "Stop");
  assert.deepEqual(await applyNext(), ["stop"]);
  await box.fill("One more thing");
  await call("POST", `${session}/end`, { outcome: "stopped" });

  await page.reload();
  const finished = page.getByRole("region", { name: "Finished" });
  await sees(finished, "Skip the docs");
  assert.deepEqual(await finished.locator("li .plain").allInnerTexts(), ["Stop", "Pause", "Skip the docs"]);
  await sees(finished.locator(".leftover"), "One more thing");
});

test("the keyboard works the inbox, and stray typing answers nothing", async (t) => {
  const agent = liaison.agentOf("fay");
  const ask = { type: "confirm", allow_edit: true, allow_comment: true };
  const [lower, upper] = [await agent.ask({ action: refund, ask }), await agent.ask({ action: refund, ask })];
  const { page } = await inboxOf(liaison, t, "fay", { device: {} });
  const { keyboard } = page;
  const ready = (card, name) => card.getByRole("button", { name, disabled: false }).waitFor();
  /** Again, if the card moved just then and refused it. */
  const confirm = (card, key) =>
    eventually(async () => {
      await keyboard.press(key);
      await keyboard.press("Enter");
      return card.locator(".verdict").count();
    });
  await ready(cardOf(page, upper), "Approve");
  await keyboard.press("?");
  await sees(page.getByRole("dialog"), "Go to Approve");
  await assertUsable(page);
  await keyboard.press("Escape");

  const requests = network.requests.length;
  for (const keys of ["j a Enter", "Shift+A Space Enter", "Shift+A n Enter", "Control+Enter"])
    for (const key of keys.split(" ")) await keyboard.press(key);
  await hasFocus(cardOf(page, upper));
  await keyboard.press("e");
  await hasFocus(cardOf(page, upper).getByLabel("Cents"));
  await cardOf(page, upper).getByLabel("Cents").fill("1");
  await ready(cardOf(page, upper), "Approve with these arguments");
  await keyboard.press("Enter");
  await keyboard.press("Escape");
  await keyboard.press("x");
  await sees(cardOf(page, upper), '"cents": 500');
  assert.deepEqual(
    network.requests.slice(requests).filter((line) => line.startsWith("POST")),
    [],
  );

  await confirm(cardOf(page, upper), "Shift+A");
  assert.deepEqual((await agent.outcome(upper)).edited_args, { cents: 1 });
  await keyboard.press("j");
  await keyboard.press("c");
  await hasFocus(cardOf(page, lower).getByLabel("Comment"));
  await keyboard.type("A joke?");
  await keyboard.press("Escape");
  await confirm(cardOf(page, lower), "Shift+D");
  assert.deepEqual(answerOf(await agent.outcome(lower), { decision: 0, comment: 0 }), {
    decision: "reject",
    comment: "A joke?",
  });

  await keyboard.press("/");
  await hasFocus(page.getByRole("searchbox"));
  await page.locator(".subject").first().waitFor();
  for (const key of ["Escape", "j", "Enter"]) await keyboard.press(key);
  await sees(cardOf(page, upper), "Approved arguments");
});
