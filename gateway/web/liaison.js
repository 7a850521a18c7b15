// A client for Liaison's public API: requests, event streams that resume, and conversations kept up to date.
// It has no dependencies and touches no DOM, so it runs in browsers and in Node 20 or later.

/**
 * @typedef {{type: string, [field: string]: any}} Block
 * @typedef {{authorType: string, memberId?: string, assistantId?: string, displayName?: string | null}} Author
 *
 * @typedef {object} Message
 * @property {string} id
 * @property {number} seq
 * @property {"user" | "response" | "update"} kind
 * @property {"pending" | "complete"} state
 * @property {Author} author
 * @property {Block[]} blocks
 * @property {string} createdAt
 * @property {string | null} inputId
 * @property {boolean} stopped
 * @property {number} [version] How often its exchange, which is a member's message and its answer, has been written.
 * @property {{rating: "up" | "down", comment?: string | null} | null} [feedback] The caller's own.
 * @property {string | null} [finishReason] Why the model's provider cut the reply off. Its last block says so in words.
 * @property {Map<string, Block>} [provisional] Blocks to show after the others, until they have a place.
 * @property {string} [draft] The Markdown of the block that is being written.
 *
 * @typedef {{method: string, params: any}} Frame
 *
 * @typedef {object} State
 * @property {Message[]} messages Oldest first.
 * @property {boolean} hasEarlier
 * @property {string[]} unanswered The ids of members' messages whose turns have not ended.
 * @property {Map<string, {title: string, status?: string}>} tasks
 * @property {Map<string, any>} toolCalls By id, for the messages that are loaded. Only with `tool_calls` among the block types.
 * @property {boolean} thinking
 * @property {"connecting" | "live" | "reconnecting"} connection
 *
 * @typedef {{session: string, after: string, pending: string[], lacksToolCalls: boolean}} Place Where a stream resumes.
 * @typedef {{body?: unknown, headers?: Record<string, string>, signal?: AbortSignal}} Options
 */

/** What a client that folds frames with this module understands, besides its block types. */
export const FEATURES = ["text_deltas:1", "task_progress:1", "provisional_blocks:2", "artifact_updates:1"];
const PAGE = 100;
/** The server sends a comment every 15 s, so a longer silence is a dead connection. */
const SILENCE_MS = 40_000;

/** A refusal by the server, in any of its APIs. `status` is 0 if the server could not be reached. */
export class ApiError extends Error {
  /** @param {number} status @param {any} body */
  constructor(status, body) {
    const detail = body?.detail?.[0]?.msg ?? body?.detail ?? body?.data?.userMessage ?? body?.message;
    super(detail ?? (status ? `The server answered ${status}.` : "The server cannot be reached."));
    this.status = status;
    /** @type {string | undefined} */
    this.code = body?.data?.kind ?? body?.code;
    this.body = body;
  }

  /** Whether the same request may succeed later. */
  get isPassing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export class Client {
  /**
   * @param {object} options
   * @param {string} [options.url] @param {string} [options.token] @param {() => void} [options.onUnauthorized]
   * @param {AbortSignal} [options.signal] Ends all its requests.
   * @param {(signal: AbortSignal) => Promise<AbortSignal>} [options.streamTurn] Awaited before a stream opens. The signal
   *   that it gives closes the stream, which then waits for another turn and resumes.
   */
  constructor({ url = "", token, onUnauthorized, signal, streamTurn }) {
    this.streamTurn = streamTurn;
    this.signal = signal;
    this.url = url;
    this.token = token;
    this.onUnauthorized = onUnauthorized;
  }

  /** @param {string} method @param {string} path @param {Options} [options] @returns {Promise<Response>} */
  async fetch(method, path, { body, headers, signal } = {}) {
    signal = signal && this.signal ? AbortSignal.any([signal, this.signal]) : (signal ?? this.signal);
    const own = { "content-type": "application/json", ...(this.token && { authorization: `Bearer ${this.token}` }) };
    const request = { method, signal, headers: { ...own, ...headers }, body: JSON.stringify(body) };
    const response = await fetch(this.url + path, request).catch(() => {
      signal?.throwIfAborted();
      throw new ApiError(0, null);
    });
    if (response.ok) return response;
    if (response.status === 401) this.onUnauthorized?.();
    throw new ApiError(response.status, await response.json().catch(() => null));
  }

  /** The JSON of a response. @param {string} method @param {string} path @param {Options} [options] @returns {Promise<any>} */
  async call(method, path, options) {
    const response = await this.fetch(method, path, options);
    return response.status === 204 ? null : response.json().catch(() => Promise.reject(new ApiError(0, null)));
  }

  /**
   * One connection's server-sent events. `data` is null for one that only moves the place.
   * @param {string} path @param {Record<string, string>} headers @param {AbortSignal} signal
   * @param {(event: {id?: string, data: any}) => void} onEvent Also called, with nothing in it, once the stream is open.
   * @returns {Promise<boolean>} Whether it ended only because its turn was over.
   */
  async listen(path, headers, signal, onEvent) {
    const turn = await this.streamTurn?.(signal);
    await this.#read(path, headers, turn ? AbortSignal.any([signal, turn]) : signal, onEvent).catch((error) => {
      if (!turn?.aborted) throw error;
    });
    return Boolean(turn?.aborted) && !signal.aborted;
  }

  /** @type {(...args: Parameters<Client["listen"]>) => Promise<void>} */
  async #read(path, headers, signal, onEvent) {
    const response = await this.fetch("GET", path, { headers: { accept: "text/event-stream", ...headers }, signal });
    const reader = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
    onEvent({ data: null });
    let rest = "";
    for (;;) {
      const watchdog = setTimeout(() => reader.cancel(), SILENCE_MS);
      const { value } = await reader.read().catch(() => ({ value: undefined }));
      clearTimeout(watchdog);
      if (value === undefined) return;
      const events = (rest + value).split("\n\n");
      rest = events.pop() ?? "";
      for (const event of events) {
        const [id, data] = [/^id: (.*)$/m.exec(event)?.[1], /^data: (.*)$/m.exec(event)?.[1]];
        if (id || data) onEvent({ id, data: data ? JSON.parse(data) : null });
      }
    }
  }

  /**
   * Follows `/v2/events` until `signal`. `onStart` should read the lists: it is called whenever the feed starts
   * afresh, and no later change is missed.
   * @param {{onStart: () => Promise<void>, onEvent: (event: any) => void, onConnection?: (live: boolean) => void}} handlers
   * @param {AbortSignal} signal
   */
  async followAsks({ onStart, onEvent, onConnection }, signal) {
    /** @type {string | undefined} */
    let cursor;
    await persist(signal, async () => {
      try {
        if (!cursor) {
          // The first event of a stream is its place. The lists are read after that, and the stream resumes there.
          const opened = new AbortController();
          /** @type {string | undefined} */
          let start;
          await this.#read("/v2/events", {}, AbortSignal.any([signal, opened.signal]), ({ id }) => {
            if ((start ??= id)) opened.abort();
          });
          if (start) await onStart();
          cursor = start;
        }
        if (!cursor) return;
        /** @param {{id?: string, data: any}} event */
        const take = ({ id, data }) => {
          cursor = id ?? cursor;
          if (data) onEvent(data);
          else onConnection?.(true);
        };
        while (await this.listen("/v2/events", { "last-event-id": cursor }, signal, take));
      } catch (error) {
        if (!(error instanceof ApiError && error.status === 410)) throw error;
        cursor = undefined;
      } finally {
        onConnection?.(false);
      }
    });
  }
}

/** One conversation with an assistant. */
export class Conversation {
  /** @param {Client} client @param {string} kind @param {string} id @param {string[]} blockTypes Those that you can show. */
  constructor(client, kind, id, blockTypes = ["plain_text"]) {
    this.client = client;
    this.assistant = `/api/v1/assistant/${encodeURIComponent(kind)}`;
    this.path = `${this.assistant}/conversations/${encodeURIComponent(id)}`;
    this.nodes = [...blockTypes.map((type) => `${type}:1`), ...FEATURES];
    this.state = emptyState();
  }

  /**
   * Keeps `state` up to date until `signal`, through dropped connections and server restarts. It rejects only
   * if access is lost.
   * @param {(state: State, frame?: Frame) => void} onChange @param {AbortSignal} signal
   */
  async follow(onChange, signal) {
    /** @type {Place | undefined} */
    let place;
    await persist(signal, async () => {
      try {
        place ??= await this.#load(signal);
        onChange(this.state);
        while (await this.#listen(place, onChange, signal));
      } catch (error) {
        // The session or the place is gone, so the history is read again.
        if (!(place && error instanceof ApiError && error.status === 404)) throw error;
        place = undefined;
      } finally {
        if (place) this.state.connection = "reconnecting";
        if (place && !signal.aborted) onChange(this.state);
      }
    }).finally(() => {
      const headers = place && { "anvil-session-id": place.session };
      if (headers) this.client.fetch("DELETE", `${this.path}/rpc`, { headers }).catch(() => {});
    });
  }

  /** @param {AbortSignal} signal @returns {Promise<Place>} */
  async #load(signal) {
    const { messages, hasMore } = await this.#history("", signal);
    const { assistantStatus } = await this.client.call("GET", this.path, { signal });
    const { response } = await this.#rpc("initialize", { acceptNodes: this.nodes }, signal);
    const unanswered =
      assistantStatus === "running" ? messages.filter((it) => it.kind === "user").map((it) => it.id) : [];
    this.state = { ...emptyState(), messages, hasEarlier: hasMore, unanswered };
    for (const message of messages) if (message.state === "complete") markAnswered(this.state, message);
    return {
      session: response.headers.get("anvil-session-id") ?? "",
      after: String(messages.at(-1)?.seq ?? 0),
      pending: messages.filter((it) => it.state === "pending").map((it) => it.id),
      lacksToolCalls: true,
    };
  }

  /** @param {Place} place @param {(state: State, frame?: Frame) => void} onChange @param {AbortSignal} signal */
  #listen(place, onChange, signal) {
    const query = new URLSearchParams(place.pending.map((id) => ["pending", id]));
    const headers = { "anvil-session-id": place.session, "last-event-id": place.after };
    // Only a stream that resumes from a frame replays tool calls. They are read once it is open, so none is missed.
    place.lacksToolCalls ||= /^\d+$/.test(place.after);
    return this.client.listen(`${this.path}/rpc?${query}`, headers, signal, ({ id, data }) => {
      if (id) Object.assign(place, { after: id, pending: [] });
      this.state.connection = "live";
      if (data) fold(this.state, data);
      onChange(this.state, data ?? undefined);
      if (!place.lacksToolCalls) return;
      place.lacksToolCalls = false;
      this.#loadToolCalls(this.state, signal).then(
        () => onChange(this.state),
        () => (place.lacksToolCalls = true),
      );
    });
  }

  /** Those from the oldest message of a page on. @param {{messages: Message[], hasEarlier: boolean}} page @param {AbortSignal} [signal] */
  async #loadToolCalls({ messages, hasEarlier }, signal, upTo = "") {
    if (!this.nodes.includes("tool_calls:1")) return;
    for (let from = `from_seq=${(hasEarlier && messages[0]?.seq) || 0}`; from;) {
      const { toolCalls, hasMore } = await this.client.call("GET", `${this.path}/tool-calls?${from}${upTo}`, {
        signal,
      });
      putToolCalls(this.state, toolCalls);
      from = hasMore ? `from_seq=${toolCalls.at(-1).seq}&after_id=${toolCalls.at(-1).id}` : "";
    }
  }

  /** Puts the page before the oldest message in front of `state.messages`. */
  async loadEarlier() {
    const { state } = this;
    const oldest = state.messages[0]?.seq;
    const { messages, hasMore } = await this.#history(oldest ? `&before_seq=${oldest}` : "");
    await this.#loadToolCalls({ messages, hasEarlier: hasMore }, undefined, oldest ? `&to_seq=${oldest}` : "");
    state.messages = [...messages.filter((it) => it.seq < (state.messages[0]?.seq ?? Infinity)), ...state.messages];
    state.hasEarlier = hasMore;
  }

  /** @param {string} query @param {AbortSignal} [signal] @returns {Promise<{messages: Message[], hasMore: boolean}>} */
  async #history(query, signal) {
    const headers = { "accept-nodes": this.nodes.join(",") };
    const page = await this.client.call("GET", `${this.path}/messages?limit=${PAGE}${query}`, { headers, signal });
    return { ...page, messages: page.messages.reverse() };
  }

  /**
   * Sends a message, and returns its id. Give the same `key` when you send it again after an error.
   * @param {Block[]} blocks @param {string} [key]
   * @param {{replaces?: string}} [options] `replaces` makes it an edit of one of the member's own messages.
   * @returns {Promise<string>}
   */
  async send(blocks, key = randomId(), { replaces } = {}) {
    return (await this.#rpc("message/send", { blocks, clientMessageId: key, replaces })).result.messageId;
  }

  /** Has a member's message answered again. Give the same `key` after an error. @param {string} inputId */
  async regenerate(inputId, key = randomId()) {
    await this.#rpc("message/regenerate", { inputId, clientMessageId: key });
    awaitAnswer(this.state, inputId);
  }

  /** Stops a turn: by default the one that is being answered, or else the oldest that waits. */
  async stop(inputId = activeInput(this.state)) {
    if (!inputId) return;
    await this.#rpc("message/cancel", { inputId });
    this.state.unanswered = this.state.unanswered.filter((id) => id !== inputId);
  }

  /** @param {string} method @param {object} params @param {AbortSignal} [signal] */
  async #rpc(method, params, signal) {
    const body = { jsonrpc: "2.0", id: 1, method, params };
    const response = await this.client.fetch("POST", `${this.path}/rpc`, { body, signal });
    const { result, error } = await response.json().catch(() => Promise.reject(new ApiError(0, null)));
    // After the server's own fault, the request may have taken effect.
    if (error) throw new ApiError(error.code === -32603 ? 500 : 400, error);
    return { response, result };
  }
}

/**
 * Uploads a file for an assistant, and returns the block that attaches it.
 * @param {Client} client @param {string} kind @param {File} file
 * @param {{signal?: AbortSignal, onProgress?: (share: number) => void}} [options] `onProgress` needs a browser.
 * @returns {Promise<Block>}
 */
export async function upload(client, kind, file, { signal, onProgress } = {}) {
  const files = `/api/v1/assistant/${encodeURIComponent(kind)}/files`;
  const contentType = file.type || "application/octet-stream";
  const filename = [...file.name].slice(-255).join("") || undefined;
  const { fileId, ref, putUrl } = await client.call("POST", files, { body: { contentType, filename }, signal });
  const putting = onProgress
    ? putWithProgress(putUrl, file, onProgress, signal)
    : fetch(putUrl, { method: "PUT", body: file, signal });
  const put = await putting.catch(() => (signal?.throwIfAborted(), Promise.reject(new ApiError(0, null))));
  if (!put.ok) throw new ApiError(put.status, await put.json().catch(() => null));
  await client.call("POST", `${files}/${fileId}/complete`, { signal });
  return { type: "user_file_ref", ref, alt: [...file.name].slice(0, 512).join("") };
}

/** `fetch` does not say how much it has sent. @param {string} url @param {File} file @param {(share: number) => void} onProgress @param {AbortSignal} [signal] @returns {Promise<Response>} */
function putWithProgress(url, file, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.upload.onprogress = ({ loaded }) => onProgress(loaded / file.size);
    request.onload = () => resolve(new Response(request.responseText || null, { status: request.status }));
    request.onerror = request.onabort = reject;
    signal?.addEventListener("abort", () => request.abort());
    request.open("PUT", url);
    request.send(file);
  });
}

/** @returns {State} */
export function emptyState() {
  return {
    messages: [],
    hasEarlier: false,
    unanswered: [],
    tasks: new Map(),
    toolCalls: new Map(),
    thinking: false,
    connection: "connecting",
  };
}

/** Applies a frame to the state. A frame that comes twice changes nothing more. @param {State} state @param {Frame} frame */
export function fold(state, { method, params }) {
  const message = state.messages.findLast((it) => it.id === params.messageId);
  /** @param {Message} whole */
  const put = (whole) => {
    const others = state.messages.filter((it) => it.id !== whole.id);
    state.messages = [...others, whole].sort((a, b) => a.seq - b.seq);
  };
  switch (method) {
    case "message/created":
      if (!message) state.unanswered.push(params.messageId);
      return put(params.message);
    case "message/streamOpened": {
      const { messageId: id, seq, messageType: kind, author, createdAt, inputId, version } = params;
      return put({ id, seq, kind, author, createdAt, inputId, version, state: "pending", blocks: [], stopped: false });
    }
    case "message/removed":
      if (!message) return;
      state.messages = state.messages.filter((it) => it !== message);
      state.unanswered = state.unanswered.filter((id) => id !== message.id);
      // An answer that is taken away, while the message that it answered stays, is being written again.
      return awaitAnswer(state, message.inputId);
    case "tool/updated":
      return putToolCalls(state, [params.toolCall]);
    case "agent/thinking":
      state.thinking = params.status === "start";
      return;
    case "task/set":
    case "task/progress":
      state.tasks.set(params.taskId, { title: params.title ?? params.name, status: params.status });
      return;
    case "task/clear":
      state.tasks.delete(params.taskId);
      return;
  }
  if (message) foldInto(message, method, params);
  if (message?.state === "complete") markAnswered(state, message);
}

/** The message whose turn is running, or else the oldest that waits. @param {State} state @returns {string | undefined} */
export function activeInput({ messages, unanswered }) {
  return messages.findLast((it) => it.state === "pending")?.inputId ?? unanswered[0];
}

/** Turns are taken in order, so those before this reply's have ended too, if only by being stopped. @param {State} state @param {Message} reply */
function markAnswered(state, { inputId }) {
  if (inputId) state.unanswered = state.unanswered.slice(state.unanswered.indexOf(inputId) + 1);
}

/** @param {State} state @param {string | null} inputId */
function awaitAnswer({ messages, unanswered }, inputId) {
  const last = messages.findLast((it) => it.id === inputId || it.inputId === inputId);
  if (inputId && last?.id === inputId && !unanswered.includes(inputId)) unanswered.push(inputId);
}

/** @param {State} state @param {any[]} calls */
function putToolCalls(state, calls) {
  const newer = calls.filter(({ id, revision }) => !(state.toolCalls.get(id)?.revision > revision));
  state.toolCalls = new Map([...state.toolCalls, ...newer.map((call) => /** @type {const} */ ([call.id, call]))]);
}

/** In code points, which would take long to count at every delta. @type {WeakMap<Message, number>} */
const draftLengths = new WeakMap();

/** @param {Message} message @param {string} method @param {any} params */
function foldInto(message, method, params) {
  switch (method) {
    case "message/delta": {
      // A stream that opens in the middle of a block repeats its text so far.
      const held = message.draft ? (draftLengths.get(message) ?? 0) : 0;
      if (params.blockSeq !== message.blocks.length || params.offset > held) return;
      const added = [...params.text].slice(held - params.offset);
      message.draft = (message.draft ?? "") + added.join("");
      draftLengths.set(message, held + added.length);
      return;
    }
    case "message/block":
      message.blocks[params.blockSeq] = params.block;
      message.draft = "";
      return;
    case "message/provisionalBlock":
      (message.provisional ??= new Map()).set(params.provisionalKey, params.block);
      return;
    case "message/blockAdopted": {
      const block = message.provisional?.get(params.provisionalKey);
      if (block) message.blocks[params.blockSeq] = block;
      message.provisional?.delete(params.provisionalKey);
      message.draft = "";
      return;
    }
    case "message/streamComplete":
      Object.assign(message, { state: "complete", stopped: params.stopped, draft: "" });
      if (params.finishReason) message.finishReason = params.finishReason;
  }
}

/** Runs `work` again and again until `signal`, pausing between tries. An error that will not pass ends it. @param {AbortSignal} signal @param {() => Promise<void>} work */
export async function persist(signal, work) {
  for (let failures = 0; !signal.aborted;) {
    const began = Date.now();
    try {
      await work();
    } catch (error) {
      if (!signal.aborted && !(error instanceof ApiError && error.isPassing)) throw error;
    }
    failures = Date.now() - began > 5000 ? 0 : failures + 1;
    await new Promise((resolve) =>
      setTimeout(resolve, Math.min(100 * 2 ** failures, 4000) * (0.5 + Math.random() / 2)),
    );
  }
}

/** `crypto.randomUUID` exists only on secure origins. */
export function randomId() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
