// Keeps a card from taking an answer that was meant for whatever was in its place a moment before.

import { report } from "../ui/toast.js";

/** Longer than a double tap, and than it takes to see a change and stop a finger. */
const HOLD_MS = 800;
/** Rounding moves things by less than this many pixels. */
const TOLERANCE = 2;
const SCROLLERS = ".page, .transcript";
/** Copying code answers nothing. */
const BUTTONS = "button:not(.code-block *)";

/**
 * @typedef {object} Watch
 * @property {number[]} screen Where the card's buttons are in the window.
 * @property {number[]} layout What stays the same when the person scrolls.
 * @property {object} [hold] Set while the card takes no answer.
 * @property {boolean} [pressedWhileHeld]
 */

/** @type {WeakMap<Element, Watch>} */
const watches = new WeakMap();
const resizes = new ResizeObserver(() => measure());
/** @type {Set<Element>} */
let observed = new Set();

const openCards = () => [...document.querySelectorAll('.ask[data-status="pending"]')];
/** @param {number[]} before @param {number[]} now */
const differ = (before, now) =>
  before.length !== now.length || now.some((it, n) => Math.abs(it - before[n]) > TOLERANCE);

/** `disabled` would take the focus away, so the buttons are only marked. @param {Element} card */
function hold(card) {
  const watch = watches.get(card);
  if (!watch) return;
  /** @param {object} [hold] */
  const mark = (hold) => {
    watch.hold = hold;
    for (const button of card.querySelectorAll(BUTTONS)) button.ariaDisabled = hold ? "true" : null;
  };
  const own = {};
  mark(own);
  // The moment starts once the card is drawn, which in a hidden tab is much later.
  requestAnimationFrame(() => setTimeout(() => watch.hold === own && mark(), HOLD_MS));
}

/** Holds each card whose buttons are new, or were moved by anything but the person's own scrolling. */
function measure({ pageScrolled = false } = {}) {
  const around = new Set();
  for (const card of openCards()) {
    const scroller = card.closest(SCROLLERS) ?? document.documentElement;
    const boxes = [...card.querySelectorAll(BUTTONS)]
      .filter((button) => button.checkVisibility())
      .map((button) => button.getBoundingClientRect());
    const screen = boxes.flatMap(({ left, right, top }) => [left, right, top]);
    const places = boxes.flatMap(({ left, right, top }) => [left, right, top + scroller.scrollTop]);
    const layout = [scroller.scrollHeight, scroller.clientHeight, ...places];
    const watch = watches.get(card) ?? { screen: [], layout: [] };
    const hasMoved = differ(watch.screen, screen) && (pageScrolled || differ(watch.layout, layout));
    watches.set(card, Object.assign(watch, { screen, layout }));
    if (hasMoved) hold(card);
    for (let box = /** @type {Element | null} */ (card); box; box = box.parentElement) around.add(box);
  }
  // Whatever grows above a card, such as an image that loads late, resizes something that the card is in.
  for (const box of observed) if (!around.has(box)) resizes.unobserve(box);
  for (const box of around) if (!observed.has(box)) resizes.observe(box);
  observed = around;
}

/** Scrolls on the page's own account, which moves cards as a change of layout does. @param {Element} scroller */
export function scrollToEnd(scroller) {
  measure();
  scroller.scrollTo(0, scroller.scrollHeight);
  measure({ pageScrolled: true });
}

/** Has `card` refuse presses while it is held, and those that only repeat an earlier one. @param {HTMLElement} card */
export function steady(card) {
  /** Also catches a move that no observer has reported yet. */
  const current = () => (measure(), watches.get(card));
  card.addEventListener("pointerdown", () => {
    const watch = current();
    if (watch) watch.pressedWhileHeld = Boolean(watch.hold);
  });
  card.addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter" && !(event.target instanceof HTMLTextAreaElement)) event.preventDefault();
  });
  /** Enter in a field clicks its form's button, so every answer comes through here. @param {MouseEvent} event */
  const guard = (event) => {
    const watch = current();
    if (!watch || card.dataset.status !== "pending" || !(/** @type {Element} */ (event.target).closest(BUTTONS)))
      return;
    const isEarly = watch.hold || (event.detail > 0 && watch.pressedWhileHeld);
    if (!isEarly && event.detail < 2) return;
    event.preventDefault();
    event.stopPropagation();
    if (!isEarly) return;
    // A run of taps must not outlast the hold.
    hold(card);
    report("This request has just appeared or moved, so that did not count. Check it, and answer again.");
  };
  card.addEventListener("click", guard, { capture: true });
}

const changes = { subtree: true, childList: true, attributeFilter: ["hidden", "open"] };
new MutationObserver(() => measure()).observe(document.documentElement, changes);
addEventListener("scroll", () => measure(), { capture: true, passive: true });
// A card also appears when its tab comes to the front, or a dialog over it closes.
for (const type of ["visibilitychange", "close"]) addEventListener(type, () => openCards().forEach(hold), true);
