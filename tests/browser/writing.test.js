// Writing messages and documents against a slow, cut and restarted server: what is typed is kept, what is repeated
// happens once, and the page claims only what has happened.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import {
  Liaison,
  PHONE,
  assertTranscript,
  assertUsable,
  buttonOf,
  composerOf,
  eventually,
  press,
  say,
  scriptedModel,
  sees,
} from "./harness.js";

const model = await scriptedModel();
// A restart takes far less than the lease, so a reply that it cuts off is still there to be stopped.
const liaison = await Liaison.start(model.config, { leaseSeconds: 12 });
const { network } = liaison;
const ICON = readFileSync(new URL("../../gateway/web/icon.png", import.meta.url));
const holds = (field, text) => eventually(async () => (await field.inputValue()) === text);
const attach = (page, name, mimeType = "image/png", buffer = ICON) =>
  page.locator('input[type="file"]').setInputFiles({ name, mimeType, buffer });

async function openDocuments(t, member) {
  const page = await liaison.signIn(t, member);
  await say(page, "Hello");
  await assertTranscript(page, ["Hello", "Noted."]);
  await press(page, "Documents");
  return [page, page.getByRole("complementary")];
}

test("a message and its file outlast a reload, a link and the end of a sign-in", async (t) => {
  const page = await liaison.signIn(t, "ana");
  await say(page, "Hello");
  await assertTranscript(page, ["Hello", "Noted."]);
  await composerOf(page).fill("Half a thought");
  await attach(page, "Übersicht 日本.txt", "text/plain", Buffer.from("Notes"));
  await buttonOf(page, "Remove Übersicht 日本.txt").waitFor();
  await page.getByRole("progressbar").waitFor({ state: "hidden" });
  await page.reload();
  await page.getByRole("link", { name: "Inbox" }).click();
  await page.goBack();
  await holds(composerOf(page), "Half a thought");
  await liaison.endAndRenewSignIn(page, "ana");
  await holds(composerOf(page), "Half a thought");
  await composerOf(page).press("Enter");
  await assertTranscript(page, ["Hello", "Noted.", "Half a thought Übersicht 日本.txt", "Noted."]);
  const [download] = await Promise.all([page.context().waitForEvent("download"), press(page, "Übersicht 日本.txt")]);
  assert.equal(download.suggestedFilename(), "Übersicht 日本.txt");
});

test("on a slow line, what is typed while the first message is sent stays, and a second Enter adds nothing", async (t) => {
  const page = await liaison.signIn(t, "ben");
  network.slow(200);
  const release = network.hold(/^POST .*\/conversations$/);
  await composerOf(page).pressSequentially("One\n\nTwo\nThr");
  await assertTranscript(page, ["(open) One", "(open) Two"]);
  release();
  await page.waitForURL(/\/chat\/default\/./);
  await page.keyboard.type("ee");
  await eventually(async () => (await page.locator('.message[data-state="complete"]').count()) === 4);
  assert.deepEqual(await page.locator(".message.own .blocks").allInnerTexts(), ["One", "Two"]);
  await page.getByRole("heading", { name: "One", level: 1 }).waitFor();
  await holds(composerOf(page), "Three");
});

test("a message whose answers are lost, or that meets a cut line and a restart, arrives once", async (t) => {
  const page = await liaison.signIn(t, "cy");
  network.loseAnswers(/^POST .*\/conversations$/);
  await say(page, "One");
  await sees(page, "Not confirmed yet.");
  await page.reload();
  await sees(page, "Not confirmed yet.");
  network.loseAnswers(/^POST .*\/rpc$/);
  await page.waitForURL(/\/chat\/default\/./);
  await sees(page, "Not confirmed yet.");
  await press(page, "Edit");
  await holds(composerOf(page), "One");
  network.heal();
  await press(page, "Send");
  await assertTranscript(page, ["One", "Noted."]);

  network.cut();
  await say(page, "Two");
  await Promise.all([sees(page, "Not confirmed yet."), sees(page, "Connection lost.")]);
  await assertUsable(page);
  await liaison.restart();
  network.heal();
  await assertTranscript(page, ["One", "Noted.", "Two", "Noted."]);
  assert.equal(await page.locator(".conversations a").count(), 1);
});

test("Stop after a crash keeps what was shown", async (t) => {
  model.on("story", "Once upon a time", new Promise(() => {}));
  const page = await liaison.signIn(t, "dot");
  await say(page, "story");
  await sees(page.locator(".draft"), "Once upon a time");
  await liaison.restart();
  await press(page, "Stop");
  await assertTranscript(page, ["story", "Once upon a time Stopped"]);
});

test("a refused message comes back with the reason, and a phone's Enter breaks the line", async (t) => {
  const page = await liaison.signIn(t, "dee", "/", PHONE);
  await composerOf(page).pressSequentially("One\nTwo");
  await holds(composerOf(page), "One\nTwo");
  await say(page, "Odd \0");
  await sees(page.locator(".composer").getByRole("alert"), "Not sent.");
  await holds(composerOf(page), "Odd \0");
  await assertUsable(page);
});

test("an upload is shown, one that is removed is not sent, and one that fails holds the message back", async (t) => {
  const page = await liaison.signIn(t, "eli");
  const bring = (how, name) =>
    composerOf(page).evaluate(
      (target, [how, name, bytes]) => {
        const data = new DataTransfer();
        data.items.add(new File([new Uint8Array(bytes)], name, { type: "image/png" }));
        const Event = how === "paste" ? ClipboardEvent : DragEvent;
        target.dispatchEvent(new Event(how, { bubbles: true, clipboardData: data, dataTransfer: data }));
      },
      [how, name, [...ICON]],
    );
  await attach(page, "notes.exe", "application/x-msdownload", Buffer.from([77, 90, 0, 1]));
  await page.locator(".attachment.failed").getByRole("alert").waitFor();
  await say(page, "Look");
  await sees(page, "notes.exe is not uploaded.");
  await press(page, "Remove notes.exe");

  const release = network.hold(/^PUT /);
  await bring("paste", "pasted.png");
  await bring("drop", "dropped.png");
  await attach(page, "private.png");
  await page.getByRole("progressbar", { name: "Uploading private.png" }).waitFor();
  await press(page, "Send");
  await press(page, "Remove private.png");
  release();
  await eventually(async () => (await page.locator(".message.user img:visible").count()) === 2);
  assert.deepEqual(await page.locator(".message.user img").evaluateAll((all) => all.map((it) => it.alt)), [
    "pasted.png",
    "dropped.png",
  ]);
});

test("a new document outlasts a reload, Back and Cancel, is saved once, and looks as a reply would", async (t) => {
  const [page, panel] = await openDocuments(t, "fay");
  const markdown = `# Plan\n\n| Day |\n|-|\n| Monday |\n\n- Out\n  - In $x^2$\n\n<choices label="Go?" items='["Yes", "No"]'/>`;
  await press(panel, "New document");
  await panel.getByLabel("Markdown").fill(markdown);
  await page.reload();
  await press(panel, "Cancel");
  await press(page.getByRole("dialog"), "Cancel");
  await page.goBack();
  await press(panel, "Go on with your new document");
  await holds(panel.getByLabel("Markdown"), markdown);
  network.loseAnswers(/^POST .*\/artifacts$/);
  await press(panel, "Save");
  await sees(panel.getByRole("alert"), "Liaison cannot be reached.");
  network.heal();
  await press(panel, "Save");
  await panel.locator("li li math").waitFor();
  assert.deepEqual(await panel.locator(".prose h2, td, .choices .tag").allTextContents(), [
    "Plan",
    "Monday",
    "Yes",
    "No",
  ]);
  await assertUsable(page);

  await press(panel, "Edit");
  await panel.getByLabel("Markdown").fill("# Odd \0");
  await press(panel, "Save");
  await sees(panel.locator("pre"), "# Odd");
  await press(panel, "All documents");
  await buttonOf(panel, "New document").waitFor();
  assert.equal(await panel.getByRole("listitem").count(), 1);
});

test("neither an edit nor a restore undoes a change that it has not shown", async (t) => {
  const [page, panel] = await openDocuments(t, "gus");
  const call = liaison.caller(liaison.run("token", "create", "gus"));
  await press(panel, "New document");
  await panel.getByLabel("Markdown").fill("One");
  await press(panel, "Save");
  await press(panel, "Edit");
  const { pathname, searchParams } = new URL(page.url());
  const path = `/api/v1/assistant/default/conversations/${pathname.split("/").pop()}/artifacts/${searchParams.get("documents")}`;
  const changeElsewhere = async (change) => {
    const { payload, nameHint, versionId } = await call("GET", path);
    await call("POST", `${path}/versions`, { payload, nameHint, expectedHeadVersionId: versionId, ...change });
  };

  await panel.getByLabel("Markdown").fill("Two");
  await changeElsewhere({ nameHint: "Renamed" });
  await press(panel, "Save");
  await sees(panel.locator(".prose"), "Two");
  await panel.getByRole("heading", { name: "Renamed" }).waitFor();

  await press(panel, "Edit");
  await panel.getByLabel("Markdown").fill("Mine");
  await changeElsewhere({ payload: { markdown: `Theirs ${"goes on and on ".repeat(20)}` } });
  await press(panel, "Save");
  await sees(panel.locator("ins"), "Theirs");
  assert.ok(await panel.locator(".diff").evaluate((it) => it.scrollWidth <= it.clientWidth));
  await press(panel, "Save");
  await sees(panel.locator(".prose"), "Mine");

  await press(panel, "History");
  await panel.locator("summary").last().click();
  await changeElsewhere({ payload: { markdown: "Unseen" } });
  await press(panel, "Restore this version");
  await sees(panel.getByRole("alert"), "Nothing was restored");
  await eventually(async () => (await panel.locator("summary").count()) === 6);
  await assertUsable(page);
  await press(panel, "Restore this version");
  await sees(panel.locator(".prose"), "One");
});

test("an agent's state is shown as JSON, and cannot be edited", async (t) => {
  const page = await liaison.signIn(t, "ana");
  const payload = { markdown: "# Not a document", steps: [1, 2] };
  const head = { id: "state", artifactType: "agent-state", nameHint: "Plan", payload, lastChangedAt: new Date() };
  await page.route("**/artifacts", (route) => route.fulfill({ json: { artifacts: [head] } }));
  await page.route("**/artifacts/state", (route) => route.fulfill({ json: head }));
  await say(page, "Hello");
  await press(page, "Documents");
  const panel = page.getByRole("complementary");
  await press(panel, "Plan");
  assert.equal(await panel.locator("pre").textContent(), JSON.stringify(payload, null, 2));
  assert.equal(await buttonOf(panel, "Edit").count(), 0);
});
