// Requests that take effect once, however often they are sent.

import { ApiError, randomId } from "../liaison.js";
import { readDraft, writeDraft } from "./drafts.js";

/** The pauses before a request that got no answer is sent again unasked. */
const RETRY_MS = [400, 1200];

/**
 * Sends a request under an idempotency key. Until the server has answered, the same `content` under the same `name`
 * gets the same key, also after a reload.
 * @template T @param {string} name @param {unknown} content @param {(key: string) => Promise<T>} send
 * @param {import("./drafts.js").Options} [options] @returns {Promise<T>}
 */
export async function sendOnce(name, content, send, options) {
  const [record, json] = [`sending/${name}`, JSON.stringify(content)];
  const earlier = readDraft(record);
  const key = earlier && earlier.json === json ? earlier.key : randomId();
  writeDraft(record, { json, key }, options);
  for (let tries = 0; ; tries++) {
    try {
      const result = await send(key);
      forgetSending(name);
      return result;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      // An earlier try may have arrived before the sign-in ran out.
      if (!error.isPassing && error.status !== 401) forgetSending(name);
      if (!error.isPassing || error.status === 429 || tries === RETRY_MS.length) throw error;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS[tries]));
    }
  }
}

/** The content of the request under this name that has had no answer, if there is one. @param {string} name */
export function unconfirmed(name) {
  return JSON.parse(readDraft(`sending/${name}`)?.json ?? "null");
}

/** For a request that is seen to have taken effect, though its answer never came. @param {string} name */
export function forgetSending(name) {
  writeDraft(`sending/${name}`, undefined);
}
