// The start of a new conversation. It is made with its first message, so that looking around leaves no empty ones.

import { useSession } from "../app/context.js";
import { Button } from "../ui/button.js";
import { useLoad } from "../ui/hooks.js";
import { html } from "../ui/html.js";
import { assistantApi } from "./context.js";
import { send, useOutbox } from "./outbox.js";
import { Unsent } from "./unsent.js";

/** @param {{place: import("./context.js").Place}} props */
export function Welcome({ place }) {
  const session = useSession();
  const api = assistantApi(session.api, place.kind);
  const query = { max_prompts: 4 };
  const { data } = useLoad((signal) => api.post("/prompt-starters", { query, body: {}, signal }), [place.kind]);
  const unsent = useOutbox(place);
  if (unsent.length) {
    const rows = unsent.map((entry) => html`<${Unsent} key=${entry.key} entry=${entry} place=${place} />`);
    return html`<div class="transcript"><div class="column">${rows}</div></div>`;
  }
  /** @param {{text: string}} starter */
  const offer = ({ text }) => html`
    <${Button} icon="sparkles" onClick=${() => send(session, place, [{ type: "plain_text", text }])}>
      <span dir="auto">${text}</span>
    <//>
  `;
  return html`
    <div class="welcome column">
      <h2>What can I help with?</h2>
      <div class="starters">${data?.prompts.map(offer)}</div>
    </div>
  `;
}
