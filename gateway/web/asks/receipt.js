// Digests, and checking a receipt against what the page shows, with the browser's own cryptography.

import { decode, sha256 } from "../app/bytes.js";

/** @typedef {import("./types.js").AskMessage} AskMessage */

const SHOWN = ["title", "body", "message", "fields", "blocks", "links", "action", "ask", "attachments"];
const ANSWERED = ["option", "options", "text", "values", "edited_args"];

/** RFC 8785 is JavaScript's own JSON, with the keys sorted. @param {any} value @returns {string} */
export function canonical(value) {
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return `{${keys.sort().map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`)}}`;
}

/** @param {Record<string, any>} source @param {string[]} keys */
async function digest(source, keys) {
  const picked = Object.fromEntries(keys.map((key) => [key, source[key] ?? undefined]));
  return Array.from(await sha256(canonical(picked)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** @param {AskMessage} message */
export function digestOf(message) {
  /** @type {Record<string, any>} */
  const shown = {
    ...message,
    ask: message.ask && { ...message.ask, quiz: undefined },
    attachments: message.attachments.map((media) => media.sha256),
  };
  return digest(
    shown,
    SHOWN.filter((key) => !Array.isArray(shown[key]) || shown[key].length),
  );
}

/**
 * Returns the receipt's claims. Throws, saying why, unless it is genuine and is for this message and this answer.
 * @param {AskMessage} message @param {import("./types.js").Resolution} resolution @param {{keys: any[]}} jwks
 */
export async function verify(message, resolution, jwks) {
  const parts = resolution.receipt.split(".");
  const [header, claims] = parts.slice(0, 2).map((part) => JSON.parse(new TextDecoder().decode(decode(part))));
  const jwk = jwks.keys.find((key) => key.kid === header.kid);
  if (!jwk || header.typ !== "liaison-receipt+jwt") throw new Error("it was not signed by this server");
  const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("jwk", jwk, algorithm, false, ["verify"]);
  const signed = new TextEncoder().encode(`${parts[0]}.${parts[1]}`);
  if (!(await crypto.subtle.verify(algorithm, key, decode(parts[2]), signed)))
    throw new Error("its signature is wrong");

  const isErased = message.title === null;
  if (claims.sub !== message.id || claims.req_digest !== (isErased ? message.digest : await digestOf(message))) {
    throw new Error("it is for a different request");
  }
  const sameAnswer = isErased || claims.answer_digest === (await digest(resolution, ANSWERED));
  if (claims.decision !== resolution.decision || claims.responded_by !== resolution.responded_by.id || !sameAnswer) {
    throw new Error("it is for a different answer");
  }
  return claims;
}
