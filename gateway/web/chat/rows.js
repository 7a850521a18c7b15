// What a transcript shows, in order: its messages, with each tool call and each exchange's versions in their places.

/** @typedef {import("../liaison.js").Message} Message */
/** @typedef {import("./tool-calls.js").ToolCall} ToolCall */
/**
 * A message, or with none the calls that no message has.
 * @typedef {{key: string, message?: Message, calls?: ToolCall[], isEarlier?: boolean, mayRegenerate?: boolean, versions?: Omit<import("./versions.js").Versions, "onPick">}} Row
 */

/**
 * @param {Pick<import("../liaison.js").State, "messages" | "toolCalls" | "unanswered">} state
 * @param {import("./versions.js").Earlier | null} earlier @param {string} me
 * @returns {Row[]}
 */
export function rowsOf({ messages, toolCalls, unanswered }, earlier, me) {
  const answers = Map.groupBy(messages, (it) => it.inputId);
  const own = new Set(messages.filter((it) => it.author.memberId === me).map((it) => it.id));
  // A call that a replaced turn never made is no longer of interest. One that it made is a fact.
  const calls = [...toolCalls.values()]
    .filter(({ replaced, status }) => !(replaced && ["withdrawn", "denied"].includes(status)))
    .sort((a, b) => a.seq - b.seq || a.createdAt.localeCompare(b.createdAt));
  /** @param {ToolCall} call */
  const replyOf = ({ replaced, inputId, seq }) =>
    replaced ? undefined : answers.get(inputId)?.find((it) => it.seq >= seq);
  const callsOf = Map.groupBy(calls, replyOf);
  const loose = (callsOf.get(undefined) ?? []).toReversed();

  /** @type {Row[]} */
  const rows = [];
  /** @param {number} seq */
  const addCallsBefore = (seq) => {
    const due = loose.splice(loose.findLastIndex((it) => it.seq >= seq) + 1).reverse();
    if (due.length) rows.push({ key: `calls ${due[0].id}`, calls: due });
  };
  for (const message of messages) {
    addCallsBefore(message.seq);
    const inputId = message.inputId ?? message.id;
    const replies = answers.get(inputId) ?? [];
    const count = Math.max(message.version ?? 1, ...replies.map((it) => it.version ?? 1));
    const shown = earlier?.inputId === inputId && earlier.version < count ? earlier : null;
    const versions =
      message.kind === "user" && count > 1 ? { inputId, shown: shown?.version ?? count, count } : undefined;
    if (!shown) {
      const mayRegenerate =
        own.has(inputId) && message === (replies.at(-1) ?? message) && !unanswered.includes(inputId);
      rows.push({ key: message.id, message, calls: callsOf.get(message), mayRegenerate, versions });
    } else if (message.kind === "user") {
      // The first row keeps its key, so that the picker keeps the focus.
      const [input, ...answer] = shown.messages;
      rows.push({ key: message.id, message: input, isEarlier: true, versions });
      rows.push(...answer.map((it) => ({ key: `earlier ${it.id}`, message: it, isEarlier: true })));
    }
  }
  addCallsBefore(Infinity);
  return rows;
}
