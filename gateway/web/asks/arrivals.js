// Says that asks have arrived out of view, since they join the end of the list.

import { button, h } from "../app/dom.js";

/** @param {AbortSignal} signal */
export function arrivals(signal) {
  /** @type {Set<Element>} */
  const unseen = new Set();
  const jump = () => [...unseen][0]?.scrollIntoView();
  const pointer = button("New request below", jump, { class: "chip", hidden: true });
  /** @param {Element} card */
  const forget = (card) => {
    unseen.delete(card);
    observer.unobserve(card);
    pointer.hidden = !unseen.size;
  };
  const observer = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting, boundingClientRect } of entries) {
      if (isIntersecting || boundingClientRect.top < innerHeight / 2) forget(target);
      else pointer.hidden = !unseen.add(target).size;
    }
  });
  signal.addEventListener("abort", () => observer.disconnect());
  return {
    element: h("div", { class: "arrivals", role: "status" }, pointer),
    add: (/** @type {Element} */ card) => observer.observe(card),
    forget,
  };
}
