// Shares the browser's connections among its tabs. Over HTTP/1.1 it opens six to a host, and a stream keeps one,
// so six tabs with streams would leave none for anything else.
//
// The tabs that were used last keep their streams. Others that are in view catch up in short turns, and hidden
// ones wait. A stream resumes where it left off, so nothing is missed.

import { randomId } from "../liaison.js";

const LASTING_STREAMS = 2;
const SHORT_TURN_MS = 1000;
const BETWEEN_TURNS_MS = 3000;

const [page] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
const isMultiplexed = /^h[23]/.test(page?.nextHopProtocol ?? "");
const ownId = randomId();
const tabs = new BroadcastChannel("liaison.streams");
/** The tabs in view that were used after this one. @type {Set<string>} */
const newer = new Set();
/** Ends when this tab gains or loses its right to a lasting stream, or comes into view. */
let period = new AbortController();

const mayKeep = () => isMultiplexed || (!document.hidden && newer.size < LASTING_STREAMS);
const standing = () => `${mayKeep()} ${isMultiplexed || document.hidden}`;
let lastStanding = standing();

function review() {
  if (lastStanding === (lastStanding = standing())) return;
  period.abort();
  period = new AbortController();
}

/** @param {boolean} isInUse */
function announce(isInUse) {
  if (isInUse) newer.clear();
  tabs.postMessage({ id: ownId, isInUse });
  review();
}

tabs.onmessage = ({ data: { id, isInUse } }) => (isInUse ? newer.add(id) : newer.delete(id), review());
for (const type of ["pageshow", "visibilitychange", "focus"]) addEventListener(type, () => announce(!document.hidden));
for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => newer.size && announce(true), true);
addEventListener("pagehide", () => announce(false));

/** Waits until this tab may hold a connection open. What it returns ends that turn. @param {AbortSignal} signal @returns {Promise<AbortSignal>} */
export async function streamTurn(signal) {
  while (!mayKeep()) {
    const due = document.hidden ? [] : [AbortSignal.timeout(BETWEEN_TURNS_MS * (0.5 + Math.random()))];
    const woken = AbortSignal.any([signal, period.signal, ...due]);
    if (!woken.aborted) await new Promise((resolve) => woken.addEventListener("abort", resolve));
    signal.throwIfAborted();
    if (due[0]?.aborted) return AbortSignal.timeout(SHORT_TURN_MS);
  }
  return period.signal;
}
