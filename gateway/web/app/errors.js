// Errors, in a person's words.

import { ApiError } from "../liaison.js";

/** By the API's `code`, or the `kind` of a JSON-RPC error. @type {Record<string, string>} */
const BY_CODE = {
  already_settled: "This was settled before your answer arrived.",
  digest_mismatch: "This request has changed since it was shown. Read it again, and then answer.",
  challenge_expired: "The passkey took too long. Try again.",
  passkey_exists: "You have that passkey already.",
  session_ended: "This agent has finished, and takes no more instructions.",
  turn_in_progress: "The assistant is still answering. Wait for it, or stop it.",
  turn_queue_full: "Too many of your messages are waiting for an answer. Send this one once they have it.",
  unknown_file: "An attached file is no longer there. Remove it, and attach it again.",
  unknown_input: "That message is no longer part of the conversation.",
};

/** @type {Record<number, string>} */
const BY_STATUS = {
  0: "Liaison cannot be reached. Check your connection, and try again.",
  408: "That took too long to send. Check your connection, and try again.",
  429: "That was too much at once. Wait a moment, and try again.",
};
const SERVER_FAILED = "Liaison could not do that just now. Try again in a moment.";
const TOO_LARGE = "That is too large.";

/** By the name of the browser's own error. @type {Record<string, string>} */
const BY_NAME = {
  NotAllowedError: "That was cancelled, or this browser does not allow it.",
  NotSupportedError: "This browser cannot do that.",
  InvalidStateError: "This browser has done that already, or cannot do it now.",
  SecurityError: "This browser does not allow that at this address.",
  QuotaExceededError: "This browser has no room left for that.",
  TimeoutError: BY_STATUS[0],
};
const PAGE_FAILED = "Something went wrong on this page. Reload it: what you have typed is kept.";

/** What is wrong with one field of a form. */
export class FieldError extends Error {
  /** @param {string} field @param {string} words */
  constructor(field, words) {
    super(words);
    this.field = field;
  }
}

/** The end of a request that nobody waits for any more. @param {unknown} error */
export const isAbort = (error) => error instanceof DOMException && error.name === "AbortError";

/** The name of the field that an error is about. @param {unknown} error @returns {string | undefined} */
export function fieldOf(error) {
  if (error instanceof FieldError) return error.field;
  return error instanceof ApiError ? (error.body?.param ?? error.body?.detail?.[0]?.loc?.at(-1)) : undefined;
}

/** A string, a plain `Error` and a `FieldError` are in our own words already. @param {unknown} error */
export function wordsOf(error) {
  if (typeof error === "string") return error;
  if (error instanceof ApiError) return refusalOf(error);
  if (error instanceof DOMException) return BY_NAME[error.name] ?? PAGE_FAILED;
  return error instanceof Error && error.name === "Error" ? error.message : PAGE_FAILED;
}

/** @param {ApiError} error */
function refusalOf({ status, code = "", body, message }) {
  if (Object.hasOwn(BY_CODE, code)) return BY_CODE[code];
  if (status >= 500) return SERVER_FAILED;
  if (BY_STATUS[status] && code !== "quota_exceeded") return BY_STATUS[status];
  // Without a body, the refusal is that of a proxy or a bucket.
  if (!body) return status === 413 ? TOO_LARGE : SERVER_FAILED;
  // The server starts with the field's name in the API. The words stand beside the field, so that is left out.
  const prefix = body.param && [`${body.param}: `, `${body.param} `].find((it) => message.startsWith(it));
  const words = prefix ? `This ${message.slice(prefix.length)}` : message;
  return words.replace(/^./, (first) => first.toUpperCase()).replace(/(?<![.!?])$/, ".");
}
