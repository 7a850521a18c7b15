// Moving between pages without loading the document again.

import { useEvent } from "../ui/hooks.js";
import { useState } from "../vendor/hooks.js";

/** Whose pages these are. Each entry in the tab's history is marked with it. @type {string | null} */
let owner = null;

/** From now on, an entry that was somebody else's leads to the start page. @param {string | null} member */
export function ownHistory(member) {
  const isOthers = history.state?.owner && history.state.owner !== member;
  owner = member;
  history.replaceState({ owner }, "", isOthers ? "/" : null);
}
addEventListener("popstate", () => ownHistory(owner));

/** @param {string} url @param {{replace?: boolean}} [options] With `replace`, Back does not return here. */
export function go(url, { replace } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** The parts of the path, and the query. */
export function useLocation() {
  const [, setHref] = useState(location.href);
  useEvent(window, "popstate", () => setHref(location.href));
  return { parts: location.pathname.split("/").slice(1), query: new URLSearchParams(location.search) };
}

/** Says that the number of pending asks may have changed. */
export function asksChanged() {
  dispatchEvent(new Event("askschanged"));
}

/** Follows a click on a link to another page of the shell. @param {MouseEvent} event */
export function followLink(event) {
  const anchor = /** @type {Element} */ (event.target).closest("a");
  if (!anchor || anchor.target || anchor.origin !== location.origin || event.defaultPrevented) return;
  if (event.metaKey || event.ctrlKey || event.shiftKey) return;
  event.preventDefault();
  if (anchor.href !== location.href) go(anchor.pathname + anchor.search);
  else dispatchEvent(new PopStateEvent("popstate"));
}
