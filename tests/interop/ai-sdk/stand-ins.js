// A scripted model that can call tools and fail, and an MCP server that records its calls.

import { json } from "node:stream/consumers";
import { serve } from "../../browser/harness.js";

export const REFUSAL = Symbol("HTTP 400");
export const BREAK = Symbol("the connection breaks");

/**
 * `on(prompt, ...responses)` scripts the successive requests whose last user message ends with the prompt.
 * A response is REFUSAL, or a list of texts to stream, promises to wait for, `{name, input}` tool calls and BREAK.
 */
export async function toolCallingModel() {
  const scripts = new Map();
  const { url } = await serve(async (request, response) => {
    const { messages } = await json(request);
    const { content } = messages.findLast(({ role }) => role === "user");
    const text = typeof content === "string" ? content : content.map((part) => part.text ?? "").join("");
    const [written] = text.split("\n\n[An earlier version");
    const script = scripts.get([...scripts.keys()].findLast((prompt) => written.endsWith(prompt)));
    const steps = script?.responses[script.requests.push(messages) - 1] ?? ["Noted."];
    if (steps === REFUSAL) return response.writeHead(400).end('{"error": {"message": "No."}}');

    const send = (delta, finish_reason = null) =>
      response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    let calls = 0;
    for (const step of steps) {
      if (step === BREAK) return response.destroy();
      if (typeof step === "string") send({ content: step });
      else if (step instanceof Promise) await step;
      else {
        const call = { name: step.name, arguments: JSON.stringify(step.input) };
        send({ tool_calls: [{ index: calls++, id: crypto.randomUUID(), function: call }] });
      }
    }
    send({}, calls ? "tool_calls" : "stop");
    response.end("data: [DONE]\n\n");
  });
  return {
    url,
    /** Returns the list to which each request's messages are added. */
    on(prompt, ...responses) {
      const requests = [];
      scripts.set(prompt, { responses, requests });
      return requests;
    },
  };
}

/** Every tool takes an `order`. `lookup` only reads, and `jammed` fails. */
export async function shop() {
  const [calls, holds] = [[], new Map()];
  const inputSchema = { type: "object", properties: { order: { type: "string" } } };
  const methods = {
    initialize: () => ({
      protocolVersion: "2025-11-25",
      capabilities: { tools: {} },
      serverInfo: { name: "shop", version: "1" },
    }),
    ping: () => ({}),
    "tools/list": () => ({
      tools: ["refund", "write_off", "jammed", "lookup"].map((name) => ({
        name,
        inputSchema,
        annotations: { readOnlyHint: name === "lookup" },
      })),
    }),
    "tools/call": async ({ name, arguments: { order }, _meta }) => {
      calls.push({ order, receipt: _meta["liaison/receipt"] });
      await holds.get(order);
      return { content: [{ type: "text", text: `${name} ${order}` }], isError: name === "jammed" };
    },
  };
  const { url } = await serve(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = await json(request);
    if (id === undefined) return response.writeHead(202).end();
    const result = await methods[method]?.(params);
    const outcome = result ? { result } : { error: { code: -32601, message: "Unknown." } };
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
  });
  return {
    url,
    callsFor: (order) => calls.filter((call) => call.order === order),
    hold: (order, until) => holds.set(order, until),
  };
}
