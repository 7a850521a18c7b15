// Nothing moves under a finger, and a card that has just appeared or moved takes no answer.
// The page's clock is stopped for each hasty tap, so that a slow machine cannot make it a considered one.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Liaison, PHONE, answer, buttonOf, cardOf, deferred, eventually, press, say, sees } from "./harness.js";

const liaison = await Liaison.start();
const ready = (card, name = "Deny") => card.getByRole("button", { name, disabled: false }).waitFor();

/** A phone whose clock can be stopped, and the ids of the asks that it has sent answers to. */
async function phone(t, member, path = "/inbox") {
  const [page, answered] = [await liaison.signIn(t, member, path, PHONE), []];
  page.on("request", (request) => answered.push(...(/(msg_\w+)\/responses$/.exec(request.url())?.slice(1) ?? [])));
  // With the date fixed, pausing at it skips no time.
  const now = Date.now();
  await page.clock.setFixedTime(now);
  const stopClock = () => page.clock.pauseAt(now);
  return { page, answered, stopClock };
}

async function middleOf(button) {
  const { x, y, width, height } = await button.boundingBox();
  return [x + width / 2, y + height / 2];
}

/** The card says that it is not ready, and refuses a tap. */
async function assertHeld(card) {
  const approve = card.getByRole("button", { name: "Approve", exact: true, disabled: true });
  await approve.waitFor();
  await card.page().mouse.click(...(await middleOf(approve)));
  await sees(card.page().getByRole("alert"), "did not count");
}

test("a new ask leaves the one being read in its place, and takes no answer at first", async (t) => {
  const [agent, { page, answered, stopClock }] = [liaison.agentOf("ana"), await phone(t, "ana")];
  const first = await agent.ask({ title: "Restart staging?" });
  await ready(cardOf(page, first));
  const offset = async () =>
    (await cardOf(page, first).boundingBox()).y - (await page.locator("section").first().boundingBox()).y;
  const before = await offset();
  await stopClock();
  const second = await agent.ask({ title: "Drop production?" });
  await assertHeld(cardOf(page, second));
  assert.equal(await offset(), before);

  // A finger that came down too early does not count when it is lifted in time.
  await page.mouse.down();
  await page.clock.resume();
  await ready(cardOf(page, second));
  await page.mouse.up();
  await answer(cardOf(page, first), "Approve");
  await agent.outcome(first);
  assert.deepEqual(answered, [first.id]);

  await agent.ask({ body: "A line\n".repeat(40) });
  const last = await agent.ask({});
  await press(page, "New request below");
  await eventually(async () => (await cardOf(page, last).boundingBox()).y < PHONE.viewport.height);
});

test("a double tap or a held key answers one ask", async (t) => {
  const [agent, { page, answered, stopClock }] = [liaison.agentOf("ben"), await phone(t, "ben")];
  await sees(page, "Nothing here yet");
  const options = ["a", "b", "c", "d"].map((id) => ({ id, label: id }));
  const [tall, next] = [await agent.ask({ ask: { type: "multi", options, min: 0 } }), await agent.ask({})];
  await ready(cardOf(page, next));
  await ready(cardOf(page, tall), "Decline");
  await stopClock();
  await answer(cardOf(page, tall), "Send answer");
  await assertHeld(cardOf(page, next));
  await page.clock.resume();
  await sees(cardOf(page, tall), "Receipt verified");
  await ready(cardOf(page, next));

  // However late it comes, the second tap of two was not aimed at this card.
  await buttonOf(cardOf(page, next), "Approve").hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await page.locator("h1").click();
  await page.keyboard.down("Enter");
  await buttonOf(cardOf(page, next), "Approve").focus();
  await page.keyboard.down("Enter");
  await page.keyboard.up("Enter");
  await answer(cardOf(page, next), "Deny");
  assert.equal((await agent.outcome(next)).decision, "reject");
  assert.deepEqual(answered, [tall.id, next.id]);
});

test("a card takes no answer when another that settles elsewhere moves it", async (t) => {
  const [agent, { page, answered, stopClock }] = [liaison.agentOf("eli"), await phone(t, "eli")];
  await sees(page, "Nothing here yet");
  const [above, below] = [await agent.ask({ ask: { type: "text" } }), await agent.ask({})];
  await ready(cardOf(page, below));
  await stopClock();
  await agent.call("POST", `/v2/messages/${above.id}/cancel`);
  await assertHeld(cardOf(page, below));
  assert.deepEqual(answered, []);
});

test("an image that loads late holds the card that it moves, and the person's own scrolling holds none", async (t) => {
  const [agent, loading] = [liaison.agentOf("cy"), deferred()];
  const body = readFileSync(new URL("../../gateway/web/icon.png", import.meta.url));
  const file = {
    filename: "icon.png",
    content_type: "image/png",
    size: body.length,
    sha256: createHash("sha256").update(body).digest("hex"),
  };
  const { media, upload_url, headers } = await agent.call("POST", "/v2/media/uploads", file);
  await fetch(upload_url, { method: "PUT", headers, body });
  const ask = await agent.ask({ attachments: [{ media: media.id }], ask: { type: "confirm", allow_comment: true } });
  const { page, answered, stopClock } = await phone(t, "cy", "/settings");
  await page.route("**/*", async (route) => {
    if (route.request().resourceType() === "image" && !route.request().url().includes("/web/")) await loading.promise;
    await route.fallback();
  });
  await page.goto(`${liaison.url}/inbox/${ask.id}`, { waitUntil: "commit" });
  await ready(page);
  await stopClock();
  loading.resolve();
  await assertHeld(cardOf(page, ask));
  assert.deepEqual(answered, []);

  await page.setViewportSize({ width: 360, height: 300 });
  await page.clock.resume();
  await ready(page);
  await stopClock();
  await page.locator(".page").evaluate((it) => it.scrollTo(0, it.scrollHeight));
  await page.mouse.click(...(await middleOf(buttonOf(page, "Approve"))));
  assert.equal((await agent.outcome(ask)).decision, "approve");
});

test("in a chat, an ask that later messages push up takes no answer", async (t) => {
  const { page, answered, stopClock } = await phone(t, "dee", "/");
  await page.setViewportSize({ width: 360, height: 600 });
  await say(page, "Add listing 1001 to my watchlist");
  await ready(page);
  await stopClock();
  // The transcript is drawn in animation frames, which a stopped clock holds back, so the test adds the line.
  await page.locator(".activity").evaluate((it) => it.append("Searching\nReading"));
  await assertHeld(page.locator(".ask"));
  assert.deepEqual(answered, []);
  await page.clock.resume();
  await answer(page, "Approve");
  await sees(page, "It is on your watchlist.");
});
