// What the settings of every channel share: whether a device is being reached.

import { ApiError } from "../liaison.js";
import { useLoad, usePolling } from "../ui/hooks.js";
import { html } from "../ui/html.js";
import { Timestamp } from "../ui/time.js";

const REFRESH_MS = 5000;

/** Loads devices, and again every few seconds, since their health changes with no event. @template T @param {(signal: AbortSignal) => Promise<T>} load */
export function useDevices(load) {
  const loaded = useLoad(load, []);
  // A reload ends the one before it, so on a slow network the first would never finish.
  usePolling(() => loaded.data !== undefined && loaded.reload(), REFRESH_MS);
  return loaded;
}

/** For a `catch`: what is not there, or no longer, is null. @param {unknown} error */
export function absent(error) {
  if (error instanceof ApiError && error.status === 404) return null;
  throw error;
}

/**
 * @param {object} props
 * @param {import("../app/api-types.js").Schema["DeviceAttempt"] | null} [props.attempt]
 * @param {string} props.service Who takes the notifications, such as "The ntfy server".
 * @param {string} props.remedy What to do if it refuses them.
 */
export function Health({ attempt, service, remedy }) {
  if (!attempt)
    return html`<p class="health"><span class="tag">Not tried yet</span>Nothing has been sent to it so far.</p>`;
  const { at, failure } = attempt;
  return html`
    <p class="health">
      <span class="tag ${failure ? "bad" : "good"}">${failure ? "Failing" : "Working"}</span>
      <span>${service} ${failure ? troubleOf(failure, remedy) : "took the last notification."} <${Timestamp} time=${at} /></span>
    </p>
  `;
}

/** @param {string} failure @param {string} remedy */
function troubleOf(failure, remedy) {
  if (failure === "timeout") return "did not answer in time.";
  if (failure === "unreachable") return "could not be reached.";
  if (failure === "url_not_allowed") return "is at an address that Liaison may not contact.";
  if (failure === "http_429") return "is taking no more for now. Liaison tries again later.";
  if (failure.startsWith("http_5")) return "has a fault of its own. Liaison tries again later.";
  return `refused the last notification. ${remedy}`;
}
