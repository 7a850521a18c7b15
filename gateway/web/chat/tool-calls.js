// The assistant's tool calls, each with what came of it.

import { useSession } from "../app/context.js";
import { exact, legible } from "../app/exact.js";
import { Button } from "../ui/button.js";
import { Code } from "../ui/code.js";
import { html } from "../ui/html.js";
import { Icon } from "../ui/icon.js";
import { useState } from "../vendor/hooks.js";
import { useChat } from "./context.js";

/** @typedef {import("../app/api-types.js").Schema["ToolCall"]} ToolCall */

/** @type {Record<ToolCall["status"], [icon: string, words: string]>} */
const STATUSES = {
  waiting: ["clock", "Waiting"],
  running: ["loader-circle", "Running"],
  succeeded: ["circle-check", "Done"],
  failed: ["circle-x", "Failed"],
  denied: ["ban", "Denied"],
  withdrawn: ["ban", "Not run"],
  unknown: ["circle-question-mark", "Outcome unknown"],
};
const EITHER = new Intl.ListFormat("en", { type: "disjunction" });

/** @param {{calls: ToolCall[]}} props */
export function ToolCalls({ calls }) {
  return html`<div class="tool-calls">${calls.map((call) => html`<${Call} key=${call.id} call=${call} />`)}</div>`;
}

/** @param {{call: ToolCall}} props */
function Call({ call }) {
  const [{ conversation, refresh }, { me }] = [useChat(), useSession()];
  const [isOpen, setOpen] = useState(false);
  const { title, tool, status, detail, waitingFor, replaced, inputId } = call;
  const [icon, words] = STATUSES[status];
  const names = waitingFor.map((it) => (it.memberId === me.member ? "you" : legible(it.displayName ?? it.memberId)));
  const outcome = status === "waiting" && names.length ? `Waiting for ${EITHER.format(names)}` : words;
  const isOwn = conversation.state.messages.findLast((it) => it.id === inputId)?.author.memberId === me.member;
  const facts = () => html`
    <div class="stack">
      ${call.arguments && html`<${Code} text=${exact(call.arguments)} copies=${call.arguments} language="json" label=${exact(tool)} />`}
      ${detail && html`<p class="plain muted">${legible(detail)}</p>`}
      ${status === "unknown" && html`<p>The call was made, but its result never came. It may have taken effect.</p>`}
      ${status === "waiting" && isOwn && html`<div class="row"><${Button} onClick=${() => conversation.stop(inputId).then(refresh)}>Withdraw the request<//></div>`}
    </div>
  `;
  return html`
    <details class="tool-call" data-status=${status} onToggle=${(/** @type {any} */ event) => setOpen(event.target.open)}>
      <summary>
        <${Icon} name=${icon} />
        <bdi>${legible(title)}</bdi>
        <span class="outcome">${outcome}${replaced && ", for an earlier version"}</span>
        <${Icon} name="chevron-down" />
      </summary>
      ${isOpen && facts()}
    </details>
  `;
}
