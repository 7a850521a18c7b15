// What stands in for a conversation that the member cannot read: not yet, or no longer.

import { useSession } from "../app/context.js";
import { go } from "../app/navigation.js";
import { ApiError } from "../liaison.js";
import { Button } from "../ui/button.js";
import { Failure } from "../ui/failure.js";
import { html } from "../ui/html.js";
import { Placeholder } from "../ui/notices.js";
import { conversationsChanged, pathOf, useChat } from "./context.js";
import { PARTICIPANT, exit } from "./details.js";
import { moveWriting } from "./outbox.js";

/** @param {{onAccepted: () => Promise<void>}} props */
export function Invitation({ onAccepted }) {
  const [{ api, place }, { me }] = [useChat(), useSession()];
  const path = { target_member_id: me.member };
  const accept = async () => {
    await api.patch(PARTICIPANT, { path, body: { role: "member" } });
    conversationsChanged();
    await onAccepted();
  };
  return html`
    <${Placeholder} icon="users" title="You are invited to this conversation">
      <div class="row">
        <${Button} class="primary" onClick=${accept}>Accept<//>
        <${Button} onClick=${() => exit(place, api.delete(PARTICIPANT, { path }))}>Decline<//>
      </div>
    <//>
  `;
}

/** @param {{error: unknown, place: import("./context.js").Place}} props */
export function Unavailable({ error, place }) {
  if (!(error instanceof ApiError && error.status === 403)) return html`<${Failure} error=${error} />`;
  const start = { kind: place.kind };
  return html`
    <${Placeholder} icon="lock" title="This conversation is deleted, or is not yours">
      <p>Anything that you had typed here goes with you.</p>
      <${Button} class="primary" onClick=${() => (moveWriting(place, start), go(pathOf(start)))}>Start a new one<//>
    <//>
  `;
}
