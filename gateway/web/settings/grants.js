// The approvals that a member has left standing.

import { button, fill, h } from "../app/dom.js";
import { legible } from "../app/exact.js";
import { countdown } from "../app/time.js";
import { showAction } from "../asks/content.js";
import { ApiError } from "../liaison.js";

/** @typedef {{id: string, action: {name: string, args?: object}, agent: string | null, message: string, expires_at: string}} Grant */

const GRANTS = "/v2/recipients/me/grants";

/** @type {import("./page.js").Setting} */
export async function grants(client) {
  const [list, more] = [h("ul", { class: "grants stack" }), h("p", { class: "row" })];
  /** @param {Grant} grant */
  const row = ({ id, action, agent, message, expires_at }) => {
    // The row stays, so that the next one's button does not take the place of this one's.
    const end = async () => {
      await client.call("DELETE", `${GRANTS}/${id}`).catch((error) => {
        if (!(error instanceof ApiError && error.status === 404)) throw error;
      });
      fill(state, h("strong", { class: "tag", role: "status" }, "Ended"), "You will be asked again.");
    };
    const state = h(
      "p",
      { class: "row" },
      button("End", end, { "aria-label": `End the grant for ${action.name}` }),
      countdown(expires_at),
      h("a", { href: `/inbox/${message}` }, "See the request"),
    );
    return h("li", { class: "stack" }, agent && h("strong", {}, legible(agent)), showAction(action), state);
  };
  const load = async (query = "") => {
    const page = await client.call("GET", GRANTS + query);
    list.append(...page.data.map(row));
    fill(more, page.has_more && button("Show more", () => load(`?after=${encodeURIComponent(page.next_cursor)}`)));
  };
  await load();
  return list.childElementCount ? [list, more] : h("p", {}, "You have none.");
}
