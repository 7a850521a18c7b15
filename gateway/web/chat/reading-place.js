// Keeps the member's place in a transcript: at its end as it grows, or at the message that they are reading,
// whatever changes above it, and also when they come back to it. Only the rows around that place are rendered.

import { readDraft, writeDraft } from "../app/drafts.js";
import { scrollToEnd } from "../asks/steady.js";
import { useEvent, useLatest, useTask } from "../ui/hooks.js";
import { useLayoutEffect, useRef, useState } from "../vendor/hooks.js";
import { draftName, useChat } from "./context.js";

/** A message, and how far below the top of the view it starts. @typedef {{seq: number, offset: number, isFound?: boolean}} Bookmark */

/** Within this many pixels of the end, scrolling down starts to follow it. */
const NEAR_END = 48;
/** Within this many pixels of the start, the page before is loaded. */
const NEAR_START = 600;
/** How far back a bookmark is looked for. */
const MAX_SOUGHT = 5000;
/** How many rows are rendered, and how far the reader moves before those around them are. */
const [WINDOW, DRIFT] = [120, 20];

/** @template {{message?: {seq: number}, isEarlier?: boolean}} Row @param {Row[]} rows @param {number} at The `seq` of a message to show, or 0. */
export function useReadingPlace(rows, at) {
  const { conversation, place, refresh } = useChat();
  const name = draftName("bookmark", place);
  const scroller = useRef(/** @type {HTMLElement | null} */ (null));
  const [isAtEnd, setAtEnd] = useState(true);
  const [view] = useState(() => ({
    /** Null while it follows the end. @type {Bookmark | null} */
    bookmark: readDraft(name) ?? null,
    /** The bookmark's message, and where it was in the content. @type {{element: HTMLElement, top: number} | null} */
    anchor: null,
    scrollTop: 0,
    /** @type {Promise<void> | null} */
    loading: null,
  }));

  const [centre, setCentre] = useState(view.bookmark?.seq);
  const found =
    centre === undefined ? -1 : rows.findIndex((it) => !it.isEarlier && it.message && it.message.seq >= centre);
  const start = Math.max(0, Math.min(found < 0 ? Infinity : found - WINDOW / 2, rows.length - WINDOW));
  const rendered = useLatest({ hasStart: start === 0, hasEnd: start + WINDOW >= rows.length });

  const loadEarlier = () =>
    (view.loading ??= conversation
      .loadEarlier()
      .then(refresh)
      .finally(() => (view.loading = null)));
  const loadQuietly = () => conversation.state.hasEarlier && loadEarlier().catch(() => {});
  /** @param {Bookmark | null} bookmark */
  const mark = (bookmark) => {
    Object.assign(view, { bookmark, anchor: null });
    setAtEnd(!bookmark);
    setCentre((old) => (bookmark && old !== undefined && Math.abs(bookmark.seq - old) < DRIFT ? old : bookmark?.seq));
  };

  /** Scrolls so that what has changed has moved nothing in view. @param {HTMLElement} box */
  function hold(box) {
    const { bookmark, anchor } = view;
    // Rows that go from above can make the browser scroll back, to the new end, before this has made up for them.
    const isClamped = box.scrollTop < view.scrollTop && distanceToEnd(box) < 1;
    if (!bookmark) scrollToEnd(box);
    else if (!anchor?.element.isConnected) seek(box, bookmark);
    else if (anchor.element.offsetTop !== anchor.top) {
      box.scrollTop = (isClamped ? view.scrollTop : box.scrollTop) + anchor.element.offsetTop - anchor.top;
      anchor.top = anchor.element.offsetTop;
    }
    view.scrollTop = box.scrollTop;
  }

  /** @param {HTMLElement} box @param {Bookmark} bookmark */
  function seek(box, { seq, offset, isFound }) {
    const { messages, hasEarlier } = conversation.state;
    const rows = rowsIn(box);
    if (!rows.length) return;
    if (hasEarlier && seq < messages[0].seq && messages.length < MAX_SOUGHT) return void loadQuietly();
    // The state is ahead of what is shown, and the next render comes back here.
    if (Number(rows[0].dataset.seq) > Math.max(seq, messages[0].seq)) return;
    const element = rows.find((row) => Number(row.dataset.seq) >= seq);
    if (!element) return void (rendered.current.hasEnd && (mark(null), scrollToEnd(box)));
    box.scrollTop = element.offsetTop - offset;
    view.anchor = { element, top: element.offsetTop };
    setAtEnd(rendered.current.hasEnd && distanceToEnd(box) < 1);
    if (isFound) element.dataset.found = "";
  }

  /** @param {HTMLElement} box */
  function onScroll(box) {
    const moved = box.scrollTop - view.scrollTop;
    if (Math.abs(moved) < 1) return;
    if (view.anchor?.element.isConnected) hold(box);
    view.scrollTop = box.scrollTop;
    const element = firstInView(box);
    const { hasStart, hasEnd } = rendered.current;
    if (!element || (hasEnd && distanceToEnd(box) < (moved > 0 ? NEAR_END : 2))) return mark(null);
    mark({ seq: Number(element.dataset.seq), offset: element.offsetTop - box.scrollTop });
    view.anchor = { element, top: element.offsetTop };
    if (hasStart && box.scrollTop < NEAR_START) loadQuietly();
  }

  const remember = () => writeDraft(name, view.bookmark ? { ...view.bookmark, isFound: undefined } : undefined);
  useEvent(window, "pagehide", remember);
  useTask((signal) => {
    const box = /** @type {HTMLElement} */ (scroller.current);
    const resizes = new ResizeObserver(() => (onScroll(box), hold(box)));
    for (const element of [box, ...box.children]) resizes.observe(element);
    box.addEventListener("scroll", () => onScroll(box), { signal, passive: true });
    signal.addEventListener("abort", () => (resizes.disconnect(), remember()));
  }, []);
  useLayoutEffect(() => void (at && mark({ seq: at, offset: 72, isFound: true })), [at]);
  useLayoutEffect(() => {
    if (!scroller.current) return;
    // The member may have just scrolled away from the end, with the event still to come.
    if (!view.bookmark) onScroll(scroller.current);
    hold(scroller.current);
  }, [conversation.state.messages, at, start]);

  const goToEnd = () => (mark(null), scroller.current && hold(scroller.current));
  return { scroller, shown: rows.slice(start, start + WINDOW), ...rendered.current, isAtEnd, goToEnd, loadEarlier };
}

/** @param {HTMLElement} box */
const rowsIn = (box) => /** @type {HTMLElement[]} */ ([...box.querySelectorAll(".messages > [data-seq]")]);

/** @param {HTMLElement} box */
const distanceToEnd = (box) => box.scrollHeight - box.scrollTop - box.clientHeight;

/** @param {HTMLElement} box */
function firstInView(box) {
  const rows = rowsIn(box);
  let [low, high] = [0, rows.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (rows[middle].offsetTop + rows[middle].offsetHeight > box.scrollTop) high = middle;
    else low = middle + 1;
  }
  return rows.at(low);
}
