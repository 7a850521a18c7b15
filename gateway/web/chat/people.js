// A conversation's title and participants: renaming, inviting, removing, leaving and deleting.

import { button, confirmed, dialog, field, fill, form, h } from "../app/dom.js";
import { go } from "../app/navigation.js";

/** @typedef {{memberId?: string, displayName: string | null, role?: string}} Participant */
/** @typedef {{id: string, kind: string, title: string | null, updatedAt: string, participants: Participant[]}} Summary */

const DELETING =
  "Its messages and documents are deleted for everybody. The record of actions that ran, with their arguments and approvals, stays in the audit.";

/** @param {Summary} summary @param {string} member */
export function roleIn({ participants }, member) {
  return participants.find((it) => it.memberId === member)?.role;
}

/** @param {import("../liaison.js").Conversation} conversation @param {string} me @param {() => void} onChange */
export async function openDetails({ client, path }, me, onChange) {
  const body = h("div", { class: "stack" });
  /** @param {string} member */
  const participant = (member) => `${path}/participants/${encodeURIComponent(member)}`;
  /** @param {string} method @param {string} target @param {object} [change] */
  const change = async (method, target, change) => {
    await client.call(method, target, { body: change });
    await render();
    onChange();
  };
  /** @param {string} verb @param {string} text @param {string} target */
  const exit = (verb, text, target) => {
    const leave = async () =>
      (await confirmed(`${verb} this conversation?`, text, verb)) && (await client.call("DELETE", target), go("/"));
    return button(verb, leave, { class: "destructive" });
  };

  async function render() {
    /** @type {Summary} */
    const summary = await client.call("GET", path);
    const isOwner = roleIn(summary, me) === "owner";
    const people = summary.participants.flatMap(({ memberId, displayName, role }) => {
      if (!memberId) return [];
      const remove = button("Remove", () => change("DELETE", participant(memberId)), {
        class: "quiet",
        "aria-label": `Remove ${memberId}`,
      });
      return h(
        "li",
        {},
        h("span", {}, displayName ?? memberId),
        h("span", { class: "tag" }, role),
        isOwner && memberId !== me && remove,
      );
    });
    const title = field("Title", h("input", { name: "title", value: summary.title, maxlength: 500 }));
    const invitee = field("Invite a member", h("input", { name: "member", required: true, autocapitalize: "off" }));
    fill(
      body,
      form(
        (data) => change("PATCH", path, { title: data.get("title") || null }),
        { class: "inline" },
        title,
        h("button", {}, "Rename"),
      ),
      h("ul", { class: "rows", "aria-label": "Participants" }, people),
      isOwner &&
        form(
          (data) => change("PATCH", participant(String(data.get("member")).trim()), { role: "invited" }),
          { class: "inline" },
          invitee,
          h("button", {}, "Invite"),
        ),
      h(
        "div",
        { class: "row" },
        people.length > 1 && exit("Leave", "You will need a new invitation to come back.", participant(me)),
        isOwner && exit("Delete", DELETING, path),
      ),
    );
  }

  await render();
  dialog("Details", body);
}
