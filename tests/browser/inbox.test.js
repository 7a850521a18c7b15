// The inbox, on a phone.

import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { Liaison, PHONE, answer, assertUsable, cardOf, deferred, openPage, press, sees, serve } from "./harness.js";

const liaison = await Liaison.start();
const options = ["Red", "Green", "Blue"].map((label) => ({ id: label.toLowerCase(), label }));
const answerOf = (resolution, expected) =>
  Object.fromEntries(Object.keys(expected).map((key) => [key, resolution[key]]));

test("each ask type arrives live, is answered, and leaves a receipt that verifies", async (t) => {
  const [page, agent] = [await liaison.signIn(t, "ana", "/inbox", PHONE), liaison.agentOf("ana")];
  await sees(page, "Nothing here yet");
  await assertUsable(page);
  const properties = {
    count: { type: "integer", title: "Count", minimum: 1 },
    size: { type: "string", title: "Size", enum: ["s", "l"], enumNames: ["Small", "Large"] },
    gift: { type: "boolean", title: "Gift" },
    extras: { type: "array", title: "Extras", items: { type: "string", enum: ["bow", "card"] } },
    day: { type: "string", title: "Day", format: "date" },
    note: { type: "string", title: "Note" },
  };
  const action = {
    name: "refund",
    args: { cents: 500, é: 1e21 },
    args_schema: { properties: { cents: { maximum: 900 } } },
  };
  const blocks = [
    { type: "diff", path: "a.txt", text: `-old\n+${"new ".repeat(40)}` },
    { type: "code", text: "ls" },
  ];
  const cases = [
    [
      { blocks, ask: { type: "confirm", allow_comment: true } },
      { decision: "reject", comment: "Not today" },
      async (card) => {
        await card.getByText("Add a comment").click();
        await card.getByLabel("Comment").fill("Not today");
        await answer(card, "Deny");
      },
    ],
    [
      { action, ask: { type: "confirm", allow_edit: true } },
      { decision: "edit", edited_args: { cents: 250 } },
      async (card) => {
        await card.getByText("Edit the arguments").click();
        await card.getByRole("button", { name: "Approve", exact: true }).waitFor({ state: "hidden" });
        for (const cents of [901, 250]) {
          await card.getByLabel("Arguments, as JSON").fill(JSON.stringify({ cents }));
          await answer(card, "Approve with these arguments");
          if (cents > 900) await sees(card.getByRole("alert"), "edited_args.cents");
        }
      },
    ],
    [
      { ask: { type: "choice", options, quiz: { correct: ["blue"], ask_confidence: true } } },
      { option: "green", confidence: 3, correct: false },
      async (card) => {
        await card.getByLabel("Green").check();
        await answer(card, "Send answer");
        await sees(card, "The right answer is Blue");
      },
    ],
    [
      { ask: { type: "multi", options, max: 2 } },
      { options: ["red", "blue"] },
      async (card) => {
        await card.getByLabel("Red").check();
        await card.getByLabel("Blue").check();
        await answer(card, "Send answer");
      },
    ],
    [
      { ask: { type: "text", suggestions: ["Ship it 🚀"] } },
      { text: "Ship it 🚀" },
      async (card) => {
        await answer(card, "Ship it 🚀");
        await answer(card, "Send answer");
      },
    ],
    [
      { ask: { type: "form", schema: { type: "object", properties, required: ["count"] } } },
      { values: { count: 2, size: "l", gift: false, extras: ["card"], day: "2027-01-02" } },
      async (card) => {
        await card.getByLabel("Count").fill("2");
        await card.getByLabel("Size").selectOption("Large");
        await card.getByLabel("card").check();
        await card.getByLabel("Day").fill("2027-01-02");
        await answer(card, "Send answer");
      },
    ],
  ];
  const asks = [];
  for (const [fields] of cases) asks.push(await agent.ask(fields));
  await sees(cardOf(page, asks.at(-1)), "min left");
  await assertUsable(page);
  for (const [n, [, expected, fillIn]] of cases.entries()) {
    await fillIn(cardOf(page, asks[n]));
    assert.deepEqual(answerOf(await agent.outcome(asks[n]), expected), expected);
    await sees(cardOf(page, asks[n]), "✓ Receipt verified");
  }
  await assertUsable(page);
});

test("pending comes first, filters narrow, and what settles elsewhere or over a restart updates", async (t) => {
  const agent = liaison.agentOf("ben");
  const ask = await agent.ask({ title: "Old ask", project: "Shop", agent: "Deployer" });
  for (const title of ["Build 1", "Build 2"])
    await agent.ask({ title, project: "Site", ask: null, collapse_key: "build" });
  const page = await liaison.signIn(t, "ben", "/inbox", PHONE);
  await sees(page, "Build 2");
  assert.deepEqual(await page.locator(".title").allInnerTexts(), ["Old ask", "Build 2"]);
  await page.getByLabel("Agent").selectOption("Deployer");
  await page.getByText("Build 2").waitFor({ state: "detached" });
  await liaison.restart();
  await agent.call("POST", `/v2/messages/${ask.id}/cancel`, { reason: "No longer needed" });
  await sees(cardOf(page, ask), "Withdrawn");
  assert.equal(await cardOf(page, ask).getByRole("button").count(), 0);
});

test("an unknown ask type has no button, and a receipt for other content is not verified", async (t) => {
  const agent = liaison.agentOf("cy");
  const [unknown, settled] = [await agent.ask({}), await agent.ask({ title: "Pay 5?" })];
  await liaison.caller(liaison.run("token", "create", "cy"))("POST", `/v2/messages/${settled.id}/responses`, {
    decision: "approve",
  });
  const page = await liaison.signIn(t, "cy", "/settings", PHONE);
  // What a later release, or a tampering proxy, might send.
  await page.route(/\/v2\/messages\?/, async (route) => {
    const body = (await (await route.fetch()).text())
      .replaceAll('"confirm"', '"signature"')
      .replace("Pay 5?", "Pay 500?");
    await route.fulfill({ body });
  });
  await page.getByRole("link", { name: "Inbox" }).click();
  await sees(cardOf(page, unknown), "does not know this kind of request");
  assert.equal(await cardOf(page, unknown).getByRole("button").count(), 0);
  await sees(cardOf(page, settled), "Receipt not verified: it is for a different request");
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

test("a session shows its progress, and is steered, paused and stopped", async (t) => {
  const [page, { call }] = [await liaison.signIn(t, "dee", "/inbox", PHONE), liaison.agentOf("dee")];
  const session = `/v2/sessions/${(await call("POST", "/v2/sessions", { title: "Nightly build" })).id}`;
  const applyNext = async () => {
    const [steer] = (await call("POST", `${session}/steers/lease?wait=50`, { consumer: "test" })).data;
    await call("POST", `/v2/messages/${steer.id}/ack`, { status: "applied" });
    return steer.control ?? steer.body;
  };
  await page.getByLabel("Tell the agent").fill("Skip the docs");
  await call("PATCH", session, { headline: "Compiling", progress: { value: 3, total: 9, label: "crates" } });
  await sees(page, "3 of 9 crates");
  await press(page, "Send");
  assert.equal(await applyNext(), "Skip the docs");
  await press(page, "Pause");
  assert.equal(await applyNext(), "pause");
  await page.getByRole("button", { name: "Resume" }).waitFor();
  await assertUsable(page);
  await press(page, "Stop");
  await press(page.getByRole("dialog"), "Stop");
  assert.equal(await applyNext(), "stop");
});

test("the ntfy topic from the settings gets a link that answers that ask, with no sign-in", async (t) => {
  const published = deferred();
  const ntfy = await serve(
    async (request, response) => (
      request.method === "POST" && published.resolve(await json(request)),
      response.end("{}")
    ),
  );
  const [settings, agent] = [await liaison.signIn(t, "eli", "/settings", PHONE), liaison.agentOf("eli")];
  await settings.getByLabel("Topic URL").fill(`${ntfy.url}/eli-phone`);
  await press(settings, "Save topic");
  await settings.getByRole("button", { name: "Remove topic" }).waitFor();
  await assertUsable(settings);

  const ask = await agent.ask({});
  const [page, { click }] = [await openPage(t, PHONE), await published.promise];
  await page.goto(click);
  await page.getByRole("button", { name: "Approve" }).waitFor();
  await assertUsable(page);
  assert.equal((await agent.call("GET", `/v2/messages/${ask.id}`)).status, "pending");
  await page.getByRole("button", { name: "Approve", disabled: false }).press("Enter");
  await sees(page, "✓ Receipt verified");
  assert.equal((await agent.outcome(ask)).assurance, "link");

  const forged = await openPage(t, PHONE);
  await forged.goto(`${click}0`);
  await sees(forged, "This link no longer works");
});
