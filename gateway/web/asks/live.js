// Lists of messages and sessions that the member's events keep up to date. A list holds one page and some room for
// arrivals, so an event costs the same however much the inbox has.

import { useSession } from "../app/context.js";
import { asksChanged } from "../app/navigation.js";
import { useEvent, useLatest, useLoad, useTask } from "../ui/hooks.js";
import { useContext, useMemo, useState } from "../vendor/hooks.js";
import { createContext } from "../vendor/preact.js";

/** The bar's count is read again at most this often, however fast events come. */
const RECOUNT_MS = 1000;

/** `starts` counts how often the feed has started afresh, after which every list is read again. */
export const Feed = createContext({ starts: 0, changes: new EventTarget() });

/** Follows the member's events, for a `Feed`. */
export function useFeed() {
  const { client } = useSession();
  const [feed, setFeed] = useState(() => ({ starts: 0, changes: new EventTarget() }));
  const [isLost, setLost] = useState(false);
  const [error, setError] = useState(/** @type {unknown} */ (undefined));
  useTask((signal) => {
    let isRecountDue = false;
    /** @param {import("./types.js").Schema["AskEvent"]} event */
    const onEvent = ({ data }) => {
      if (data) feed.changes.dispatchEvent(new CustomEvent("change", { detail: data }));
      if (isRecountDue || data?.object !== "message" || data.kind !== "ask") return;
      isRecountDue = true;
      setTimeout(() => ((isRecountDue = false), asksChanged()), RECOUNT_MS);
    };
    const onStart = async () => setFeed((old) => ({ ...old, starts: old.starts + 1 }));
    client.followAsks({ onStart, onEvent, onConnection: (isLive) => setLost(!isLive) }, signal).catch(setError);
  }, []);
  return { feed, isLost, error };
}

/**
 * @template Item
 * @typedef {object} LiveList
 * @property {Item[] | undefined} items The page as it was read, and then what has arrived. None leaves or moves.
 * @property {string | null | undefined} next The cursor of the next page.
 * @property {boolean} hasOverflowed Whether more has arrived than there is room for.
 * @property {unknown} error
 * @property {(item: Item) => void} take Takes a version that came another way, such as in the answer to a request.
 * @property {() => Promise<void>} reload
 */

/**
 * @template {{id: string, version: number}} Item
 * @param {object} source
 * @param {(signal: AbortSignal) => Promise<{data: Item[], next_cursor?: string | null}>} source.load
 * @param {(item: any) => unknown} [source.admits] Whether a message or session that is not in the list joins it.
 * @param {number} [source.room] The most that the list holds.
 * @param {unknown[]} inputs @returns {LiveList<Item>}
 */
export function useLiveList({ load, admits, room = 0 }, inputs) {
  const { starts, changes } = useContext(Feed);
  /** `during` has the changes that come while a page is being read, which may be newer than the page. */
  const list = useMemo(
    () =>
      /** @type {{items?: Map<string, Item>, next?: string | null, hasOverflowed?: boolean, during?: Item[]}} */ ({}),
    inputs,
  );
  const [, setChanges] = useState(0);

  /** Says whether anything changed. @param {Item} item */
  function apply(item) {
    const known = list.items?.get(item.id);
    if (!list.items || (known ? known.version >= item.version : !admits?.(item))) return false;
    if (!known && list.items.size >= room) return !list.hasOverflowed && (list.hasOverflowed = true);
    list.items.set(item.id, item);
    return true;
  }
  const latest = useLatest((/** @type {Item} */ item) => {
    list.during?.push(item);
    if (apply(item)) setChanges((count) => count + 1);
  });
  const [take] = useState(() => (/** @type {Item} */ item) => latest.current(item));
  useEvent(changes, "change", ({ detail }) => take(detail));

  /** @param {AbortSignal} signal */
  async function read(signal) {
    // A page that was read before the feed has its place could miss a change.
    if (!starts) return;
    const during = (list.during = /** @type {Item[]} */ ([]));
    const page = await load(signal).finally(() => list.during === during && (list.during = undefined));
    signal.throwIfAborted();
    const before = list.items;
    /** @param {Item} item */
    const newest = (item) => [before?.get(item.id)].find((it) => it && it.version >= item.version) ?? item;
    list.items = new Map(page.data.map((item) => [item.id, newest(item)]));
    [list.next, list.hasOverflowed] = [page.next_cursor, false];
    during.forEach(apply);
  }
  const { error, reload } = useLoad(read, [list, starts]);
  const { items, next, hasOverflowed = false } = list;
  return { items: items && [...items.values()], next, hasOverflowed, error, take, reload };
}
