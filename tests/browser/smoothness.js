// Measures the chat with 2,000 messages loaded: LIAISON_BINARY=… node --test tests/browser/smoothness.js
// The figures are the main thread's CPU time, which other load on the machine hardly changes.

import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Liaison, buttonOf, composerOf, eventually, say, scriptedModel, sees } from "./harness.js";

const model = await scriptedModel();
const liaison = await Liaison.start(`requests_per_minute = 100000\n${model.config}`);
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
  const page = await liaison.signIn(t, "ana", await liaison.longConversation("ana", 2000, () => "Tell me more"));
  const [measure, log] = [await meter(t, page), page.getByRole("log")];
  const count = () => page.evaluate(() => document.querySelector(".messages").childElementCount);
  await eventually(count);
  await measure("Loading 100 earlier messages", 19, () =>
    eventually(
      async () => (
        await page.evaluate(() => document.querySelector(".transcript").scrollTo(0, 0)),
        await sleep(300),
        (await count()) >= 2000
      ),
    ),
  );
  await measure("A frame of scrolling", 200, (frames) =>
    log.evaluate(async (log, frames) => {
      while (frames--) await new Promise((resolve) => requestAnimationFrame(() => resolve(log.scrollBy(0, 60))));
    }, frames),
  );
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
