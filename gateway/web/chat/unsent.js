// A message that the server has not confirmed yet.

import { useSession } from "../app/context.js";
import { Button } from "../ui/button.js";
import { html } from "../ui/html.js";
import { Icon } from "../ui/icon.js";
import { isStale, sendAgain, takeBack } from "./outbox.js";

/** @param {{entry: import("./outbox.js").Entry, place: import("./context.js").Place}} props */
export function Unsent({ entry, place }) {
  const session = useSession();
  const hasStopped = isStale(entry);
  const isTroubled = hasStopped || Boolean(entry.trouble);
  const progress = entry.messageId ? "Sent" : isTroubled ? "Not confirmed yet. Trying again…" : "Sending…";
  /** @param {import("../liaison.js").Block} block */
  const show = ({ type, text, alt }) =>
    type === "plain_text" ? html`<p class="plain">${text}</p>` : html`<p><${Icon} name="paperclip" /> ${alt}</p>`;
  return html`
    <article class="message unsent own" aria-label="Your message, on its way">
      <div class="blocks">${entry.blocks.map(show)}</div>
      <div class="actions" role="status">
        <span class=${isTroubled ? "trouble" : "muted"} title=${entry.trouble}>
          ${hasStopped ? "This may not have been sent." : progress}
        </span>
        ${hasStopped && html`<${Button} class="quiet" onClick=${() => sendAgain(session, place, entry)}>Send now<//>`}
        ${isTroubled && html`<${Button} class="quiet" onClick=${() => takeBack(place, entry)}>Edit<//>`}
      </div>
    </article>
  `;
}
