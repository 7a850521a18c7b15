// A conversation's title and participants: renaming, inviting, naming owners, removing, leaving and deleting.

import { useSession } from "../app/context.js";
import { useDraft } from "../app/drafts.js";
import { FieldError } from "../app/errors.js";
import { go } from "../app/navigation.js";
import { ApiError } from "../liaison.js";
import { Button, IconButton } from "../ui/button.js";
import { Dialog, confirmed } from "../ui/dialog.js";
import { Field, Form } from "../ui/form.js";
import { html } from "../ui/html.js";
import { toast } from "../ui/toast.js";
import { conversationsChanged, draftName, pathOf, useChat } from "./context.js";
import { dropWriting } from "./outbox.js";

/** @typedef {import("../app/api-types.js").Schema["ConversationSummary"]} Summary */
/** @typedef {Extract<Summary["participants"][number], {participantType: "member"}>} Member */

export const PARTICIPANT = "/participants/{target_member_id}";
const ROLES = { owner: "Owner", member: "Member", invited: "Invited" };
const DELETING =
  "Its messages and documents are deleted for everybody. The record of actions that ran, with their arguments and approvals, stays in the audit.";
const UNKNOWN = html`<small class="caution">Nobody with this id has used the chat yet. Check that it is right.</small>`;

/** @param {Summary} summary */
const membersOf = ({ participants }) => participants.filter((it) => it.participantType === "member");

/** @param {Summary} summary @param {string} member */
export const roleIn = (summary, member) => membersOf(summary).find((it) => it.memberId === member)?.role;

/** Goes back to the start once the member is out of a conversation. @param {import("./context.js").Place} place @param {Promise<unknown>} leaving */
export async function exit(place, leaving) {
  await leaving.catch((error) => {
    // They are out already, by a try whose answer was lost.
    if (!(error instanceof ApiError && error.status === 403)) throw error;
  });
  dropWriting(place);
  go(pathOf({ kind: place.kind }), { replace: true });
  conversationsChanged();
}

/** @param {{summary: import("../ui/hooks.js").Loaded<Summary>, onClose: () => void}} props */
export function Details({ summary: { data, reload }, onClose }) {
  const [{ api, place }, { me }] = [useChat(), useSession()];
  const summary = /** @type {Summary} */ (data);
  const members = membersOf(summary);
  const isOwner = roleIn(summary, me.member) === "owner";
  const isOnlyOwner = isOwner && members.filter((it) => it.role === "owner").length === 1;
  const onChange = () => (conversationsChanged(), reload());

  const leave = async () => {
    if (isOnlyOwner) throw new Error("You are the only owner. Make somebody else an owner first.");
    if (await confirmed("Leave this conversation?", "You will need a new invitation to come back.", "Leave"))
      await exit(place, api.delete(PARTICIPANT, { path: { target_member_id: me.member } }));
  };
  const remove = async () => {
    if (await confirmed("Delete this conversation?", DELETING, "Delete")) await exit(place, api.delete(""));
  };
  return html`
    <${Dialog} title="Details" onClose=${onClose}>
      <${Rename} title=${summary.title ?? ""} onChange=${onChange} />
      <ul class="rows" aria-label="Participants">
        ${members.map((it) => html`<${Participant} key=${it.memberId} member=${it} mayManage=${isOwner} onChange=${onChange} />`)}
      </ul>
      ${isOwner && html`<${Invite} members=${members} onChange=${onChange} />`}
      <${Form} class="stack" onSubmit=${() => {}}>
        <div class="row end">
          ${members.length > 1 && html`<${Button} icon="log-out" onClick=${leave}>Leave<//>`}
          ${isOwner && html`<${Button} icon="trash" class="destructive" onClick=${remove}>Delete<//>`}
        </div>
      <//>
    <//>
  `;
}

/** @param {{title: string, onChange: () => Promise<void>}} props */
function Rename({ title, onChange }) {
  const { api, place } = useChat();
  const draft = useDraft(draftName("title", place), title);
  const rename = async () => {
    // A title that was only shown is not sent back, since somebody may have changed it since.
    if (!draft.exists) return;
    const typed = draft.value;
    await api.patch("", { body: { title: typed.trim() || null } });
    await onChange();
    draft.discardIf(typed);
    toast("Renamed.");
  };
  return html`
    <${Form} class="inline" field="title" onSubmit=${rename}>
      <${Field} label="Title" name="title" maxlength="500" draft=${draft} />
      <${Button}>Rename<//>
    <//>
  `;
}

/** @param {{member: Member, mayManage: boolean, onChange: () => Promise<void>}} props */
function Participant({ member: { memberId, displayName, role, known }, mayManage, onChange }) {
  const [{ api }, { me }] = [useChat(), useSession()];
  const [name, path] = [displayName ?? memberId, { target_member_id: memberId }];
  const promote = async () => {
    const text = "An owner can invite and remove anybody, you included, and delete the conversation.";
    if (await confirmed(`Make ${name} an owner?`, text, "Make owner"))
      await api.patch(PARTICIPANT, { path, body: { role: "owner" } }).then(onChange);
  };
  const remove = async () => {
    if (await confirmed(`Remove ${name}?`, "They will need a new invitation to come back.", "Remove"))
      await api.delete(PARTICIPANT, { path }).then(onChange);
  };
  const isMe = memberId === me.member;
  return html`
    <li>
      <span><bdi>${name}</bdi>${isMe ? " (you)" : name !== memberId && html` <small>${memberId}</small>`}${known === false && UNKNOWN}</span>
      ${mayManage && role === "member" && html`<${Button} class="quiet" aria-label="Make owner: ${name}" onClick=${promote}>Make owner<//>`}
      <span class="tag">${ROLES[role]}</span>
      ${mayManage && !isMe && html`<${IconButton} icon="x" label="Remove ${name}" onClick=${remove} />`}
    </li>
  `;
}

/** @param {{members: Member[], onChange: () => Promise<void>}} props */
function Invite({ members, onChange }) {
  const { api, place } = useChat();
  const draft = useDraft(draftName("invitee", place), "");
  const invite = async () => {
    const [typed, who] = [draft.value, draft.value.trim()];
    if (!who) throw new FieldError("member", "Say whom to invite.");
    const isHere = members.some((it) => it.memberId === who || it.displayName?.toLowerCase() === who.toLowerCase());
    if (isHere) throw new FieldError("member", `${who} is here already.`);
    await api.patch(PARTICIPANT, { path: { target_member_id: who }, body: { role: "invited" } });
    await onChange();
    draft.discardIf(typed);
  };
  return html`
    <${Form} class="inline" field="member" onSubmit=${invite}>
      <${Field} label="Invite a member" name="member" hint="Their name, or their member id" autocapitalize="off" draft=${draft} />
      <${Button}>Invite<//>
    <//>
  `;
}
