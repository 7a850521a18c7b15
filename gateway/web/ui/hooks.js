// Loading, acting and listening from within a component.

import { isAbort } from "../app/errors.js";
import { ApiError } from "../liaison.js";
import { useEffect, useLayoutEffect, useRef, useState } from "../vendor/hooks.js";

const RETRY_MS = 3000;

/** A box that holds the value of the latest render, for callbacks that outlive theirs. @template T @param {T} value */
export function useLatest(value) {
  const box = useRef(value);
  box.current = value;
  return box;
}

/** Runs `start` for each change of `inputs`. Its signal ends with the next, or with the component. @param {(signal: AbortSignal) => unknown} start @param {unknown[]} inputs */
export function useTask(start, inputs) {
  useLayoutEffect(() => {
    const ending = new AbortController();
    start(ending.signal);
    return () => ending.abort();
  }, inputs);
}

/**
 * @template T
 * @typedef {object} Loaded
 * @property {T | undefined} data It stays while a reload is under way, and after one has failed.
 * @property {unknown} error
 * @property {() => Promise<void>} reload
 * @property {(data: T) => void} set Takes newer data, such as the answer to a change.
 */

/**
 * Loads something for each change of `inputs`, and again after a failure that may pass. Only the newest request counts.
 * @template T @param {(signal: AbortSignal) => Promise<T>} load @param {unknown[]} inputs @returns {Loaded<T>}
 */
export function useLoad(load, inputs) {
  const [state, setState] = useState(/** @type {{data?: T, error?: unknown, inputs?: unknown[]}} */ ({}));
  const latest = useLatest({ load, inputs });
  const [requests] = useState(() => ({ current: new AbortController(), lifetime: AbortSignal.abort() }));
  const supersede = () => {
    requests.current.abort();
    requests.current = new AbortController();
    return { ...latest.current, signal: AbortSignal.any([requests.current.signal, requests.lifetime]) };
  };
  /** @param {unknown[]} [before] @param {unknown[]} now */
  const areSame = (before, now = inputs) => before?.every((input, n) => input === now[n]);

  async function reload() {
    const { load, inputs, signal } = supersede();
    try {
      signal.throwIfAborted();
      const data = await load(signal);
      if (!signal.aborted) setState({ data, inputs });
    } catch (error) {
      if (signal.aborted || isAbort(error)) return;
      setState((old) => ({ data: areSame(old.inputs, inputs) ? old.data : undefined, error, inputs }));
      if (error instanceof ApiError && error.isPassing) setTimeout(() => signal.aborted || reload(), RETRY_MS);
    }
  }
  useTask((signal) => ((requests.lifetime = signal), reload()), inputs);

  const { data, error } = areSame(state.inputs) ? state : {};
  return { data, error, reload, set: (data) => setState({ data, inputs: supersede().inputs }) };
}

/**
 * Something that a person does. While it is under way, doing it again does nothing.
 * @template {unknown[]} Args @param {(...args: Args) => unknown} work @param {(error: unknown) => void} onError
 */
export function useAction(work, onError) {
  const [isBusy, setBusy] = useState(false);
  const isRunning = useRef(false);
  /** @param {Args} args */
  const run = async (...args) => {
    if (isRunning.current) return;
    try {
      const result = work(...args);
      if (!(result instanceof Promise)) return;
      setBusy((isRunning.current = true));
      await result;
    } catch (error) {
      if (!isAbort(error)) onError(error);
    } finally {
      setBusy((isRunning.current = false));
    }
  };
  return { run, isBusy };
}

/** @param {EventTarget} target @param {string} type @param {(event: any) => void} listener */
export function useEvent(target, type, listener) {
  const latest = useLatest(listener);
  useTask((signal) => target.addEventListener(type, (event) => latest.current(event), { signal }), [target, type]);
}

/** Calls `tick` every `ms` while the tab is in view, and when it comes back into view, but never while the last call is under way. @param {() => unknown} tick @param {number} ms */
export function usePolling(tick, ms) {
  const isUnderWay = useRef(false);
  const latest = useLatest(async () => {
    if (document.hidden || isUnderWay.current) return;
    isUnderWay.current = true;
    await Promise.resolve(tick()).finally(() => (isUnderWay.current = false));
  });
  useEvent(document, "visibilitychange", latest.current);
  useEffect(() => {
    const timer = setInterval(() => latest.current(), ms);
    return () => clearInterval(timer);
  }, [ms]);
}

/** `value`, once it has stood still for `ms`. @template T @param {T} value */
export function useDebounced(value, ms = 250) {
  const [settled, settle] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => settle(value), ms);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

/** @param {string} title */
export function useTitle(title) {
  useLayoutEffect(() => void (document.title = `${title} · Liaison`), [title]);
}
