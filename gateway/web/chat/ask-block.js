// An ask in a conversation: its card, for whom it is put to.

import { useSession } from "../app/context.js";
import { AskCard } from "../asks/card.js";
import { ApiError } from "../liaison.js";
import { useEvent, useLoad } from "../ui/hooks.js";
import { html } from "../ui/html.js";
import { Pending } from "../ui/notices.js";
import { useEffect, useRef } from "../vendor/hooks.js";
import { useChat } from "./context.js";

/** @param {{block: import("../app/api-types.js").Schema["AskBlock"], hasCall?: boolean}} props */
export function AskBlock({ block, hasCall }) {
  const [{ api }, { frames }] = [useSession(), useChat()];
  const path = { message_id: block.askId };
  const { data, error, reload, set } = useLoad(
    (signal) => api.get("/v2/messages/{message_id}", { path, signal }),
    [block.askId],
  );
  useEvent(frames, "ask/updated", ({ detail }) => detail.askId === block.askId && reload());
  // A history that is read again comes with no word of what has settled meanwhile.
  const first = useRef(block);
  useEffect(() => void (block === first.current || reload()), [block]);

  if (data) return html`<${AskCard} api=${api} message=${data} onChange=${set} />`;
  if (!(error instanceof ApiError && error.status === 404)) return html`<${Pending} error=${error} />`;
  // It was put to somebody else. The row of its call says to whom, and what came of it.
  return hasCall ? null : html`<p class="muted" dir="auto">${block.title}</p>`;
}
