// What a person reads is what was asked, and what is sent is what they see.

import assert from "node:assert/strict";
import { test } from "node:test";
import { faults, hurry, inboxOf } from "./asks.js";
import {
  Liaison,
  PHONE,
  answer,
  assertUsable,
  buttonOf,
  cardOf,
  eventually,
  openPage,
  press,
  say,
  sees,
} from "./harness.js";

const liaison = await Liaison.start();
const action = { name: "refund", args: { cents: 500 } };
const options = ["Red", "Green"].map((label) => ({ id: label.toLowerCase(), label }));

const inbox = (t, member) => inboxOf(liaison, t, member);

/** Tries to fold away what was typed. */
async function assertStaysOpen(card, title, label) {
  await card.getByText(title).click();
  await sees(card.page().getByRole("alert"), "stays in view");
  await card.getByLabel(label).waitFor();
}

test("arguments are a labelled table in which a schema can hide or disguise nothing", async (t) => {
  const { page, put } = await inbox(t, "hal");
  const args = {
    cents: 500,
    order_id: "1042",
    to: "ana\u202e@evil",
    note: "",
    notify: false,
    unlisted: "שלום עולם",
    lines: [{ sku: "A-1" }],
    user_id: 1,
    userId: 2,
  };
  const properties = {
    cents: { $ref: "#/$defs/money" },
    to: { title: "Note", writeOnly: true, default: "ana" },
    lines: { items: { properties: { sku: { title: "Product" } } } },
    absent: { title: "Dry run", default: true },
  };
  const args_schema = { properties, $defs: { money: { title: "Amount", description: "In cents" } } };
  const { card } = await put({ action: { name: "refund", args, args_schema } });
  await card.waitFor();
  const rows = await card
    .locator(".action > table > tbody > tr")
    .evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.innerText.replace(/\s+/g, " ").trim())));
  assert.deepEqual(rows, [
    ["Amount cents In cents", "500"],
    ["Order id", '"1042"'],
    ["Note to", "ana\\u202e@evil"],
    ["Note note", '""'],
    ["Notify", "No"],
    ["Unlisted", "שלום עולם"],
    ["Lines", "Product sku A-1"],
    ["User id user_id", "1"],
    ["User id userId", "2"],
  ]);
  await card.getByText("Exact JSON").click();
  assert.deepEqual(JSON.parse(await card.locator(".json pre").innerText()), args);
  await assertUsable(page);
});

test("an edit stays in view until it is sent or discarded, and changes only what was changed", async (t) => {
  const { page, put } = await inbox(t, "ana");
  const args = { cents: 500, é: 1e21, script: "a\r\nb", to: { city: "Oslo", zip: null }, speed: "slow", note: "Hi" };
  const properties = { cents: { maximum: 900 }, speed: { enum: ["slow", "fast"] }, gift: { type: "boolean" } };
  const edit = async (action) => {
    const asked = await put({ action, ask: { type: "confirm", allow_edit: true } });
    await asked.card.getByText("Edit the arguments").click();
    return asked;
  };
  const discarded = await edit(action);
  await discarded.card.getByLabel("Cents").fill("1");
  await assertStaysOpen(discarded.card, "Edit the arguments", "Cents");
  assert.equal(await buttonOf(discarded.card, "Approve").count(), 0);
  await answer(discarded.card, "Discard");
  await answer(discarded.card, "Approve");
  assert.equal((await discarded.outcome()).decision, "approve");

  const form = await edit({ name: "refund", args, args_schema: { properties } });
  await form.card.getByLabel("City").fill("Bergen");
  await form.card.getByLabel("Speed").selectOption("fast");
  await form.card.getByLabel("Gift").selectOption("Yes");
  await form.card.getByLabel("Note").clear();
  await sees(form.card, 'Was "Hi". It is now left out.');
  for (const [cents, refusal] of [
    ["2,50", "Enter a number"],
    ["0.12345678901234567890123", "cannot be sent exactly"],
    ["901", "This value is greater than the maximum of 900."],
  ]) {
    await form.card.getByLabel("Cents").fill(cents);
    await answer(form.card, "Approve with these arguments");
    await faults(form.card.getByLabel("Cents"), refusal);
  }
  await assertUsable(page);
  await form.card.getByLabel("Cents").fill("250");
  await answer(form.card, "Approve with these arguments");
  const changed = {
    cents: 250,
    é: 1e21,
    script: "a\r\nb",
    to: { city: "Bergen", zip: null },
    speed: "fast",
    gift: true,
  };
  assert.deepEqual((await form.outcome()).edited_args, changed);
  await sees(form.card, "Receipt verified");
  assert.equal(await form.card.locator(".changed").count(), 5);

  const { card, outcome } = await edit(action);
  await answer(card, "Edit as JSON");
  const box = card.getByLabel("Arguments, as JSON");
  for (const [json, refusal] of [
    ['{"cents": 5, "cents": 5000}', "the same key twice"],
    ['{"cents": 1e999}', "cannot be sent exactly"],
    ["[1]", "must be an object"],
  ]) {
    await box.fill(json);
    await answer(card, "Approve with these arguments");
    await faults(box, refusal);
  }
  await box.fill('{"cents": 2.50e1, "note": "a: 1e999"}');
  // It also stays when the stream has to start afresh.
  await page.route("**/v2/events", (route) => route.fulfill({ status: 410 }), { times: 1 });
  const readAgain = page.waitForResponse(/status=pending&limit=20/);
  liaison.network.cut();
  liaison.network.heal();
  await (await readAgain).finished();
  await answer(card, "Approve with these arguments");
  assert.deepEqual((await outcome()).edited_args, { cents: 25, note: "a: 1e999" });
});

test("a comment or a reply is never sent unseen, or dropped for another answer", async (t) => {
  const { page, put } = await inbox(t, "ben");
  const { card, outcome } = await put({ ask: { type: "confirm", allow_comment: true, allow_reply: true } });
  await card.getByText("Add a comment").click();
  await card.getByLabel("Comment").fill("A first thought");
  await assertStaysOpen(card, "Add a comment", "Comment");
  assert.equal(await card.getByRole("checkbox").count(), 0);
  await answer(card, "Discard");
  await card.getByText("Reply instead").click();
  await card.getByLabel("Your reply").fill("Only after five");
  await answer(card, "Approve");
  await sees(page.getByRole("alert"), "Your reply would not go with this answer");
  await answer(card, "Send reply");
  const { decision, text, comment } = await outcome();
  assert.deepEqual([decision, text, comment], ["respond", "Only after five", null]);
});

test("a choice sends the option or the text, whichever is shown, and a form its fields whole", async (t) => {
  const { put } = await inbox(t, "cy");
  const [ticked, typed] = [
    await put({ ask: { type: "choice", options, allow_other: true } }),
    await put({ ask: { type: "choice", options, allow_other: true } }),
  ];
  await ticked.card.getByLabel("Or something else").fill("Purple");
  await ticked.card.getByLabel("Green").check();
  assert.equal(await ticked.card.getByLabel("Or something else").inputValue(), "");
  await typed.card.getByLabel("Green").check();
  await typed.card.getByLabel("Or something else").fill("Purple");
  assert.equal(await typed.card.getByLabel("Green").isChecked(), false);
  for (const [{ card, outcome }, expected] of [
    [ticked, ["green", null]],
    [typed, [null, "Purple"]],
  ]) {
    await answer(card, "Send answer");
    const { option, text } = await outcome();
    assert.deepEqual([option, text], expected);
  }
  const properties = { script: { type: "string", default: "cd /tmp\nls" } };
  const form = await put({ ask: { type: "form", schema: { type: "object", properties } } });
  await answer(form.card, "Send answer");
  assert.deepEqual((await form.outcome()).values, { script: "cd /tmp\nls" });
});

test("commands and diffs read as written", async (t) => {
  const { put } = await inbox(t, "dee");
  const commands = [
    "rm -rf /srv/*/cache/*",
    "rm *tmp* **/build/** _old_ a_b_c",
    "touch __init__.py",
    "find . -name \\*.o -exec rm {} \\; # \\\\host\\share",
    "kill `cat pid`;  echo   2**3**4",
    "rm -rf **cache**",
    "  handlers[0](event) [a](b)",
    "```reboot now```",
    "* * * * * backup",
    "- old",
    "+ new",
    "3) three",
    "7) seven",
  ];
  const [title, fields] = [commands[4], [{ label: "a  *b*", value: commands[3] }]];
  const { card } = await put({ title, fields, body: commands.join("\n") });
  assert.deepEqual((await card.locator(".verbatim").innerText()).split(/\n+/), commands);
  assert.deepEqual(await card.locator(".title, dt, dd").allInnerTexts(), [title, "a  *b*", commands[3]]);

  const body =
    "**Bold**, `code`, [a link](https://example.com) and https://example.org/a?b=c. 👩‍💻\n\n```sh\nls \u202egnp.exe\n```";
  const prose = (await put({ body })).card.locator(".verbatim");
  await prose.waitFor();
  assert.deepEqual(await prose.locator("strong, em, code, a, pre").allTextContents(), [
    "https://example.com",
    "https://example.org/a?b=c",
    "```sh\nls \\u202egnp.exe\n```",
  ]);
  assert.equal(await prose.getByRole("link").last().getAttribute("href"), "https://example.org/a?b=c");
  await sees(prose, body.split("\n")[0]);

  // A changed line of a diff is never taken for a header.
  const lines = [
    ["B", "--- a/one.sql"],
    ["B", "+++ b/one.sql"],
    ["B", "@@ -1,2 +1,2 @@"],
    ["SPAN", " select 1;"],
    ["DEL", "--- comment"],
    ["INS", "+++ x"],
    ["B", "@@ -9 +9,0 @@"],
    ["DEL", "--- last"],
    ["B", "--- a/two.sql"],
    ["B", "+++ b/two.sql"],
    ["B", "@@ -0,0 +1 @@"],
    ["INS", "+++ y  "],
  ];
  const bare = [
    ["DEL", "--- no hunk"],
    ["INS", "+++ at all"],
  ];
  const blocks = [lines, bare].map((it) => ({ type: "diff", text: it.map(([, line]) => line).join("\n") }));
  const diffs = (await put({ blocks })).card;
  await diffs.waitFor();
  const shown = await diffs
    .locator(".diff code > *")
    .evaluateAll((all) => all.map((it) => [it.tagName, it.textContent]));
  assert.deepEqual(shown, [...lines, ...bare]);
});

test("an option that grants says so whatever its label, and the grant is ended in the settings", async (t) => {
  const { page, agent, put } = await inbox(t, "gus");
  const { id: session } = await agent.call("POST", "/v2/sessions", { title: "Refunds" });
  const offered = [
    { id: "always", label: "Approve", decision: "approve", grant: "session", style: "primary" },
    { id: "no", label: "Deny", decision: "reject" },
  ];
  const fields = { agent: "Cashier", session, action, ask: { type: "confirm", options: offered } };
  const { card, outcome } = await put(fields);
  const granting = /^Approve.*every repeat of refund with the same arguments.*without asking you/;
  assert.equal(await buttonOf(card, granting).getAttribute("class"), "granting");
  await answer(card, granting);
  await outcome();
  assert.equal((await agent.ask(fields)).resolution.via, "grant");

  await card.getByRole("link", { name: "with a grant for repeats" }).click();
  const grants = page.getByRole("region", { name: "Grants" });
  await sees(grants, "Cents500");
  await assertUsable(page);
  await press(grants, "End the grant for refund");
  await sees(grants, "You will be asked again.");
  assert.equal((await agent.ask(fields)).status, "pending");
});

test("an approver's comment is for the record unless they share it, and a key cannot imitate their card", async (t) => {
  const server = await Liaison.start('[assistant.default.consent]\napprovers = ["boss"]');
  const [customer, boss] = [await openPage(t), await hurry(await server.signIn(t, "boss", "/inbox", PHONE))];
  await customer.goto(server.url);
  await customer.getByText("I have a token").click();
  await customer.getByLabel("Member token").fill(server.run("token", "create", "m-17", "--name", "Ana Silva"));
  await press(customer, "Use this token");
  const api = server.caller(server.run("token", "create", "boss"));
  for (const [listing, comment, isShared] of [
    [1001, "Looks like fraud", false],
    [1002, "Ask me tomorrow", true],
  ]) {
    await say(customer, `Add listing ${listing} to my watchlist`);
    const ask = await eventually(async () => (await api("GET", "/v2/messages?status=pending")).data[0]);
    const card = cardOf(boss, ask);
    await sees(card, "From an assistant");
    await sees(card, "Allow “Add to watchlist”?");
    await sees(card, "Requested by Ana Silva (m-17)");
    await card.getByText("Add a comment").click();
    await sees(card, "It is for the record.");
    await card.getByLabel("Comment").fill(comment);
    await card.getByLabel("Share it with the requester").setChecked(isShared);
    if (isShared) await assertUsable(boss);
    const sent = boss.waitForRequest("**/responses");
    await answer(card, "Deny");
    assert.equal((await sent).postDataJSON().share_comment, isShared || undefined);
    await sees(card, "Receipt verified");
    await sees(customer.locator(".tool-call").nth(isShared ? 1 : 0), "Denied");
  }

  const names = { project: "From an assistant", agent: "default", fields: [{ label: "Requested by", value: "ana" }] };
  const imitation = cardOf(boss, await server.agentOf("boss").ask(names));
  assert.match(await imitation.innerText(), /^API key · /);
  assert.equal(await imitation.locator(".seal, .requester").count(), 0);
});
