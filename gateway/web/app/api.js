// How the pages call Liaison: by the paths of /openapi.json, against which each call is type-checked.

import { ApiError, Client } from "../liaison.js";
import { streamTurn } from "./streams.js";

/** Longer than any long poll of the pages. */
const TIMEOUT_MS = 40_000;

/** A client whose streams share the browser's connections, and whose other requests do not wait for ever. */
export class PageClient extends Client {
  /** @param {ConstructorParameters<typeof Client>[0]} options */
  constructor(options) {
    super({ ...options, streamTurn });
  }

  /** @param {string} method @param {string} path @param {import("../liaison.js").Options} [options] */
  async fetch(method, path, options = {}) {
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(new ApiError(0, null)), TIMEOUT_MS);
    const signal = options.signal ? AbortSignal.any([options.signal, timeout.signal]) : timeout.signal;
    return super.fetch(method, path, { ...options, signal }).finally(() => clearTimeout(timer));
  }
}

/** @param {Client} client @returns {import("./api-types.js").Api} */
export function apiOf(client, base = "") {
  /** @param {string} template @param {Record<string, string | number>} parameters */
  const urlOf = (template, parameters) =>
    base + template.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(parameters[name]));
  /** @param {string} method @returns {(template: string, options?: any) => Promise<any>} */
  const call =
    (method) =>
    (template, { path, query = {}, key, headers, ...options } = {}) => {
      const search = String(new URLSearchParams(Object.entries(query).filter(([, it]) => it != null && it !== "")));
      const url = urlOf(template, path) + (search && `?${search}`);
      return client.call(method, url, { ...options, headers: { ...headers, ...(key && { "idempotency-key": key }) } });
    };
  return {
    get: call("GET"),
    post: call("POST"),
    put: call("PUT"),
    patch: call("PATCH"),
    delete: call("DELETE"),
    under: (prefix, parameters) => /** @type {any} */ (apiOf(client, urlOf(prefix, parameters))),
  };
}
