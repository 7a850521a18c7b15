// What a person has typed and not yet sent. It outlasts a reload, a closed tab and a sign-in that has run out, and
// is shared by the browser's tabs. It is dropped when they sign out, or when somebody else signs in.

import { useState } from "../vendor/hooks.js";
import { useEvent } from "../ui/hooks.js";
import { toast } from "../ui/toast.js";

/**
 * @template T
 * @typedef {object} Draft
 * @property {T} value
 * @property {(value: T) => void} set
 * @property {(change: (value: T) => T) => void} update For a change after a wait, during which more may have been typed.
 * @property {() => void} discard
 * @property {(sent: T) => void} discardIf Discards it only if it is still what was sent.
 * @property {boolean} exists Whether it holds anything of the person's own.
 */
/** @typedef {{secret?: boolean}} Options A secret is never written to disk, and so does not outlast a reload. */

const PREFIX = "liaison.draft.";
const OWNER = "liaison.drafts-of";
const KEPT_MS = 30 * 86_400_000;

/** Null while nobody is signed in. @type {{storage: Storage, owner: string | null} | null} */
let place = null;
/** Secrets, and what did not fit in the storage. @type {Map<string, unknown>} */
const unsaved = new Map();
const changes = new EventTarget();

addEventListener("storage", ({ key }) => {
  if (key?.startsWith(PREFIX)) changes.dispatchEvent(new Event(key.slice(PREFIX.length)));
});

/** @param {Storage} storage */
const keysIn = (storage) => Object.keys(storage).filter((key) => key.startsWith(PREFIX));

/** Makes the browser's drafts a member's, and drops those of anybody else. @param {string} owner */
export function openDrafts(owner) {
  if ((localStorage.getItem(OWNER) ?? owner) !== owner) dropDrafts();
  place = { storage: localStorage, owner };
  for (const key of keysIn(localStorage)) {
    if (JSON.parse(localStorage[key]).savedAt < Date.now() - KEPT_MS) localStorage.removeItem(key);
  }
}

/** For a page that has no member. Its drafts last as long as the tab. */
export function openTabDrafts() {
  place = { storage: sessionStorage, owner: null };
}

/** Stops this tab from reading or writing drafts. Those that are saved wait for their owner. */
export function closeDrafts() {
  place = null;
  unsaved.clear();
}

export function dropDrafts() {
  closeDrafts();
  for (const storage of [localStorage, sessionStorage]) {
    for (const key of [OWNER, ...keysIn(storage)]) storage.removeItem(key);
  }
}

/** Another tab may have signed somebody else in a moment ago. */
const isOpen = () => place && (place.storage.getItem(OWNER) ?? place.owner) === place.owner;

/** @param {string} name @returns {any} */
export function readDraft(name) {
  if (!isOpen()) return undefined;
  return unsaved.get(name) ?? JSON.parse(place?.storage.getItem(PREFIX + name) ?? "{}").value;
}

/** The saved drafts whose names start with `prefix`. @param {string} prefix @returns {[name: string, value: any][]} */
export function draftsUnder(prefix) {
  const names = (place && isOpen() ? keysIn(place.storage) : []).map((key) => key.slice(PREFIX.length));
  return names.filter((name) => name.startsWith(prefix)).map((name) => [name, readDraft(name)]);
}

/** @param {string} name @param {unknown} value Undefined removes it. @param {Options} [options] */
export function writeDraft(name, value, { secret } = {}) {
  if (!place || !isOpen()) return;
  const { storage, owner } = place;
  const wasUnsaved = unsaved.delete(name);
  try {
    if (value === undefined) storage.removeItem(PREFIX + name);
    else if (secret) unsaved.set(name, value);
    else {
      if (owner) storage.setItem(OWNER, owner);
      storage.setItem(PREFIX + name, JSON.stringify({ value, savedAt: Date.now() }));
    }
  } catch {
    unsaved.set(name, value);
    if (!wasUnsaved) toast("This browser has no room to keep what you are typing. Send it before you reload.", "alert");
  }
  changes.dispatchEvent(new Event(name));
}

/**
 * A value that is `initial` until the person changes it.
 * @template T @param {string} name Says what it is a draft of, such as `answer/ID`. @param {T} initial @param {Options} [options]
 * @returns {Draft<T>}
 */
export function useDraft(name, initial, options) {
  const [, setChanges] = useState(0);
  useEvent(changes, name, () => setChanges((count) => count + 1));
  const saved = readDraft(name);
  /** @param {T} value */
  const set = (value) =>
    writeDraft(name, JSON.stringify(value) === JSON.stringify(initial) ? undefined : value, options);
  return {
    value: saved ?? initial,
    set,
    update: (change) => set(change(readDraft(name) ?? initial)),
    discard: () => writeDraft(name, undefined),
    discardIf: (sent) => JSON.stringify(readDraft(name)) === JSON.stringify(sent) && writeDraft(name, undefined),
    exists: saved !== undefined,
  };
}
