// All that a `useChat` front end has to know about Liaison.

import { Chat } from "@ai-sdk/react";
import { DefaultChatTransport, lastAssistantMessageIsCompleteWithApprovalResponses as isDecided } from "ai";

/**
 * @typedef {{id: string, status: string | null}} Task A null status says that it is over.
 * @typedef {import("ai").UIMessage<unknown, {task: Task}>} Message
 * @typedef {{conversationId: string | null, messages: Message[], running: boolean, before: number | null}} History
 */

/**
 * @param {object} options
 * @param {string} options.server
 * @param {string} options.token A member's token.
 * @param {string} options.id The chat's id: any name, or the id of a conversation.
 * @param {string} [options.assistant]
 * @param {(task: Task) => void} [options.onTask]
 */
export function connect({ server, token, id, assistant = "default", onTask }) {
  const api = new URL(`/api/v1/assistant/${assistant}/chat`, server).href;
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };

  /** The reply that the last request took up again, by answering its approvals. @type {string | undefined} */
  let continued;

  /** @type {Chat<Message>} */
  const chat = new Chat({
    id,
    transport: new DefaultChatTransport({
      api,
      headers,
      // The server has the history, so send only the message that the request is about.
      prepareSendMessagesRequest: ({ messages, messageId, trigger }) => {
        const message = messages.find((message) => message.id === messageId) ?? messages.at(-1);
        continued = message?.role === "assistant" ? message.id : undefined;
        return { body: { id, trigger, messageId, message } };
      },
    }),
    // An approval stays open while the chat goes on, so it may not be in the last message.
    sendAutomaticallyWhen: ({ messages }) => messages.some((message) => isDecided({ messages: [message] })),
    onData: ({ data }) => onTask?.(data),
  });
  const isBusy = () => chat.status === "submitted" || chat.status === "streaming";

  /** @param {string} path @param {RequestInit} [request] */
  async function call(path, request) {
    const response = await fetch(`${api}/${encodeURIComponent(id)}${path}`, { ...request, headers });
    if (!response.ok) throw new Error(await response.text());
    return response;
  }

  /** @param {number} [before] @returns {Promise<History>} */
  async function history(before) {
    return (await call(before ? `?before=${before}` : "")).json();
  }

  /** Shows the stored messages, and then streams the reply that is being written, if there is one. */
  async function load() {
    chat.clearError();
    // Again after a stream: its reply may have ended before it opened, or another may have been queued.
    while (!chat.error) {
      const { messages, running } = await history();
      if (isBusy()) return;
      chat.messages = messages;
      if (!running) return;
      continued = undefined;
      await chat.resumeStream();
    }
  }

  /** `chat.stop()` only hangs up, and the reply goes on. This ends the reply, and with it the stream. */
  async function stop() {
    // Without an id, it is whichever reply is being written, which in a shared chat may be somebody else's.
    const last = chat.lastMessage?.role === "assistant" ? chat.lastMessage.id : undefined;
    const messageId = isBusy() ? (continued ?? last) : undefined;
    await call("/stop", { method: "POST", body: JSON.stringify({ messageId }) });
  }

  return { chat, history, load, stop };
}
