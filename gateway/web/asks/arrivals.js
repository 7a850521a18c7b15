// Says that asks have arrived out of view, since they join the end of the list.

import { Button } from "../ui/button.js";
import { html } from "../ui/html.js";
import { useLayoutEffect, useState } from "../vendor/hooks.js";

/**
 * Those of `messages` that it is first given are not new. Their cards are in `list`. `children` take the pointer's place.
 * @param {{list: {current: Element | null}, messages: import("./types.js").AskMessage[], children: import("../ui/html.js").Children}} props
 */
export function Arrivals({ list, messages, children }) {
  const [seen] = useState(() => new Set(messages.map(({ id }) => id)));
  const [below, setBelow] = useState(/** @type {Element | undefined} */ (undefined));
  const unseen = messages.filter(({ id, status }) => status === "pending" && !seen.has(id)).map(({ id }) => id);

  useLayoutEffect(() => {
    const cards = unseen.flatMap((id) => list.current?.querySelector(`[data-id="${CSS.escape(id)}"]`) ?? []);
    /** @param {Element} card */
    const idOf = (card) => card.getAttribute("data-id") ?? "";
    const observer = new IntersectionObserver((entries) => {
      for (const { target, isIntersecting, boundingClientRect } of entries) {
        if (isIntersecting || boundingClientRect.top < innerHeight / 2) seen.add(idOf(target));
      }
      setBelow(cards.find((card) => !seen.has(idOf(card))));
    });
    for (const card of cards) observer.observe(card);
    if (!cards.length) setBelow(undefined);
    return () => observer.disconnect();
  }, [unseen.join()]);

  const pointer =
    below &&
    html`<${Button} class="chip" icon="arrow-down" onClick=${() => below.scrollIntoView()}>New request below<//>`;
  return html`<div class="arrivals" role="status">${children || pointer}</div>`;
}
