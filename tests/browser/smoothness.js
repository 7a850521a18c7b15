// Measures the chat with 2,000 messages loaded: LIAISON_BINARY=… node --test tests/browser/smoothness.js
// The figures are the main thread's CPU time, which other load on the machine hardly changes.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Liaison, buttonOf, composerOf, eventually, say, scriptedModel, sees } from "./harness.js";

const model = await scriptedModel();
const liaison = await Liaison.start(model.config, { leaseSeconds: 30 });
const nextFrame = (page) => page.evaluate(() => new Promise(requestAnimationFrame));

/** A function that prints what each of `count` steps of some work costs the page. */
async function meter(t, page) {
  const devTools = await page.context().newCDPSession(page);
  await devTools.send("Performance.enable", { timeDomain: "threadTicks" });
  const spent = async () =>
    (await devTools.send("Performance.getMetrics")).metrics.find((it) => it.name === "TaskDuration").value;
  return async (what, count, work) => {
    const before = await spent();
    await work(count);
    t.diagnostic(`${what}: ${(((await spent()) - before) * (1000 / count)).toFixed(1)} ms`);
  };
}

test("a conversation of 2,000 messages", async (t) => {
  model.on("Tell me more", "A **short** answer, with `code`.\n\n- One\n- Two\n\nAnd a last paragraph.");
  const page = await liaison.signIn(t, "ana", await liaison.longConversation("ana", 100, () => "Tell me more"));
  // The earlier pages are copies of the first, which spares the server 950 turns.
  await page.route(/\/messages\?limit/, async (route) => {
    const before = Number(new URL(route.request().url()).searchParams.get("before_seq") ?? 101);
    const { messages } = await (await route.fetch({ url: route.request().url().split("&")[0] })).json();
    const copy = (id) => id && (before > 100 ? id : `${id} ${before}`);
    const copies = messages.map((it) => ({
      ...it,
      id: copy(it.id),
      inputId: copy(it.inputId),
      seq: it.seq + before - 101,
    }));
    await route.fulfill({ json: { messages: copies, hasMore: before > -1799 } });
  });
  await page.route(/tool-calls\?/, (route) => route.fulfill({ json: { toolCalls: [], hasMore: false } }));
  await page.reload();
  const [measure, log] = [await meter(t, page), page.getByRole("log")];
  await page.locator(".message").first().waitFor();
  await measure("Going back by 100 messages", 19, () =>
    eventually(async () => {
      await log.evaluate((log) => log.scrollTo(0, 0));
      await sleep(200);
      return page.evaluate(() => document.querySelector(".message").dataset.seq === "-1899");
    }),
  );
  await measure("A frame of scrolling", 200, (frames) =>
    log.evaluate(async (log, frames) => {
      while (frames--) await new Promise((resolve) => requestAnimationFrame(() => resolve(log.scrollBy(0, 60))));
    }, frames),
  );
  // As rows come and go, what is in view moves only by what was scrolled.
  const jumps = await log.evaluate(async (log) => {
    const found = [];
    for (const by of [...Array(40).fill(300), ...Array(40).fill(-300)]) {
      const row = [...log.querySelectorAll(".message")].find((it) => it.getBoundingClientRect().top > 0);
      const before = row.getBoundingClientRect().top;
      log.scrollBy(0, by);
      for (let frames = 2; frames--;) await new Promise(requestAnimationFrame);
      if (Math.abs(before - by - row.getBoundingClientRect().top) > 2) found.push(row.dataset.seq);
    }
    return found;
  });
  assert.deepEqual(jumps, []);
  await buttonOf(page, "Go to the end").click();
  await composerOf(page).focus();
  await measure("A key press", 50, async (keys) => {
    while (keys--) await page.keyboard.type("a").then(() => nextFrame(page));
  });
  model.on("Go on", () => Array.from({ length: 100 }, (_, n) => [sleep(1000 + n * 60), "word "]).flat());
  await say(page, "Go on");
  await sleep(500);
  await measure("A piece of a streaming reply", 100, () => sleep(7000));
  await sees(page, "word ".repeat(100).trim());
});
