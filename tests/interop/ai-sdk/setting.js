// A server with the stand-ins, and members who chat through the example's own module.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { connect } from "../../../examples/front-end/connect.js";
import { Liaison, eventually } from "../../browser/harness.js";
import { shop, toolCallingModel } from "./stand-ins.js";

const fromExample = createRequire(new URL("../../../examples/front-end/", import.meta.url));
const { Chat } = fromExample("@ai-sdk/react");
const { DefaultChatTransport, isToolUIPart, lastAssistantMessageIsCompleteWithApprovalResponses, validateUIMessages } =
  fromExample("ai");

export const [model, tools] = [await toolCallingModel(), await shop()];
export const liaison = await Liaison.start(`
[assistant.default]
url = "${model.url}"
model = "scripted"
vision = true

[assistant.default.mcp.shop]
url = "${tools.url}"
tools.write_off.approvers = ["finance"]

[[assistant.default.safety.rules]]
phrases = ["forbidden words"]
action = "reject"
refusal = "helpline"

[assistant.default.safety.refusals.helpline]
message = "The assistant cannot help with this."
reply = "Please call somebody."
`);
const server = `http://127.0.0.1:${liaison.port}`;

export function member(name) {
  const token = liaison.run("token", "create", name);
  return {
    call: liaison.caller(token),

    /** A tab of the example. Opening the same id again is a reload. */
    open(id = crypto.randomUUID()) {
      const tasks = [];
      const connection = connect({ server, token, id, onTask: (task) => tasks.push(task) });
      return { ...connection, id, tasks, posts: watchPosts(connection.chat) };
    },

    /** A chat with the SDK's defaults, which sends its whole history with each request. */
    stockChat(id, messages) {
      const [api, headers] = [`${server}/api/v1/assistant/default/chat`, { authorization: `Bearer ${token}` }];
      const transport = new DefaultChatTransport({ api, headers });
      const sendAutomaticallyWhen = lastAssistantMessageIsCompleteWithApprovalResponses;
      return new Chat({ id, messages, transport, sendAutomaticallyWhen });
    },
  };
}

function watchPosts({ transport }) {
  const [send, posts] = [transport.sendMessages.bind(transport), []];
  transport.sendMessages = (request) => {
    assert.ok(posts.push(request) < 10, "the chat sends in a loop");
    return send(request);
  };
  return posts;
}

export const textOf = (message) =>
  message.parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n\n");
export const callsOf = (message) => message.parts.filter(isToolUIPart);
export const shows = (chat, text) =>
  eventually(() => chat.error || (chat.lastMessage?.role === "assistant" && textOf(chat.lastMessage).includes(text)));

/** Answers an approval, and waits until the request that this sets off has ended. */
export async function decide(chat, call, approved, reason) {
  await chat.addToolApprovalResponse({ id: call.approval.id, approved, reason });
  await settled(chat);
}

export async function settled(chat) {
  const isUnsent = () => chat.messages.flatMap(callsOf).some(({ state }) => state === "approval-responded");
  await eventually(() => chat.error || (chat.status === "ready" && !isUnsent()));
  assert.ifError(chat.error);
}

/** What was streamed is what a reload would show, and both are valid for the SDK. */
export async function assertStored({ chat, history }) {
  assert.ifError(chat.error);
  const { messages, running } = await history();
  assert.equal(running, false);
  assert.deepEqual(chat.messages.map(essence), messages.map(essence));
  await validateUIMessages({ messages });
  await validateUIMessages({ messages: chat.messages });
}

// The client names its own messages, and a stored file has a signed URL.
const essence = ({ id, role, parts }) => ({
  id: role === "assistant" && id,
  parts: parts.map(({ type, text, state, toolCallId, input, output, errorText, filename, mediaType }) =>
    JSON.stringify({ type, text, state, toolCallId, input, output, errorText, filename, mediaType }),
  ),
});
