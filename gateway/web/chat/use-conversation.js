// Keeps the open conversation up to date.

import { useSession } from "../app/context.js";
import { asksChanged } from "../app/navigation.js";
import { ApiError, Conversation } from "../liaison.js";
import { useEvent, useLoad, usePolling, useTask } from "../ui/hooks.js";
import { toast } from "../ui/toast.js";
import { useMemo, useState } from "../vendor/hooks.js";
import { BLOCK_TYPES } from "./blocks.js";
import { assistantApi, conversationsChanged } from "./context.js";
import { roleIn } from "./details.js";

/** @typedef {import("./context.js").Chat} Chat */

/** A new title, a change of participants and a turn that was stopped in the queue have no frame. */
const SUMMARY_MS = 10_000;

/** Renders its component again, at most once for each picture that the screen shows. @param {import("./context.js").Place} place */
export function useConversation({ kind, id }) {
  const { client, api, me } = useSession();
  const [, setRenders] = useState(0);
  const [ended, setEnded] = useState(/** @type {{chat: Chat, error: unknown} | null} */ (null));
  const chat = useMemo(() => {
    if (!id) return null;
    let request = 0;
    const render = () => ((request = 0), setRenders((count) => count + 1));
    const own = assistantApi(api, kind).under("/conversations/{conversation_id}", { conversation_id: id });
    return /** @type {Chat} */ ({
      place: { kind, id },
      conversation: new Conversation(client, kind, id, [...BLOCK_TYPES, "math", "tool_calls"]),
      api: own,
      frames: new EventTarget(),
      refresh: () => void (request ||= requestAnimationFrame(render)),
    });
  }, [kind, id]);

  const summary = useLoad(async (signal) => (chat ? readSummary(chat, signal) : undefined), [chat]);
  usePolling(() => chat && summary.reload(), SUMMARY_MS);
  useEvent(window, "conversationschanged", summary.reload);
  const isInvited = Boolean(summary.data && roleIn(summary.data, me.member) === "invited");
  const mayRead = Boolean(summary.data) && !isInvited;

  useTask(
    (signal) => {
      if (!chat || !mayRead) return;
      /** @param {unknown} _ @param {import("../liaison.js").Frame} [frame] */
      const onChange = (_, frame) => {
        chat.refresh();
        if (!frame) return;
        const { method, params } = frame;
        chat.frames.dispatchEvent(new CustomEvent(method, { detail: params }));
        if (method === "ask/updated" || params.block?.type === "ask") asksChanged();
        if (method !== "message/created") return;
        conversationsChanged();
        if (params.redacted) toast("Something private was taken out of the message.");
      };
      chat.conversation.follow(onChange, signal).catch((error) => (setEnded({ chat, error }), conversationsChanged()));
    },
    [chat, mayRead],
  );

  const isRefused = summary.error && !(summary.error instanceof ApiError && summary.error.isPassing);
  const error = ended?.chat === chat ? ended?.error : isRefused && summary.error;
  return { chat, summary, isInvited, error };
}

/** @param {Chat} chat @param {AbortSignal} signal */
async function readSummary({ api, conversation: { state } }, signal) {
  const [{ messages }, waited] = [state, [...state.unanswered]];
  const summary = await api.get("", { signal });
  if (summary.assistantStatus !== "running" && messages === state.messages)
    state.unanswered = state.unanswered.filter((id) => !waited.includes(id));
  return summary;
}
