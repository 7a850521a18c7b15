// What the tests of the inbox and the settings share.

import { PHONE, cardOf, sees } from "./harness.js";

/** Runs in the page. Its short pauses, such as a card's hold and those between tries, pass ten times as fast. */
function shortenPauses() {
  const wait = setTimeout;
  window.setTimeout = (work, ms) => wait(work, ms < 2000 ? ms / 10 : ms);
}

export async function hurry(page) {
  await page.context().addInitScript(shortenPauses);
  await page.evaluate(shortenPauses);
  return page;
}

/** A member's page, their agent, and a function that puts an ask in their inbox. */
export async function inboxOf(liaison, t, member, { path = "/inbox", device = PHONE } = {}) {
  const [page, agent] = [await hurry(await liaison.signIn(t, member, path, device)), liaison.agentOf(member)];
  const put = async (fields) => {
    const ask = await agent.ask(fields);
    return { ask, card: cardOf(page, ask), outcome: () => agent.outcome(ask) };
  };
  return { page, agent, put };
}

export const follow = (scope, name) => scope.getByRole("link", { name, exact: true }).click();

/** The error stands beside this field, and describes it. */
export const faults = (field, words) => sees(field.locator("xpath=..").getByRole("alert"), words);
