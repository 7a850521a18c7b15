// Moving between pages without loading the document again.

/** Whose pages these are. Each entry in the tab's history is marked with it. @type {string | null} */
let owner = null;

/** From now on, an entry that was somebody else's leads to the start page. @param {string | null} member */
export function ownHistory(member) {
  const isOthers = history.state?.owner && history.state.owner !== member;
  owner = member;
  history.replaceState({ owner }, "", isOthers ? "/" : null);
}
addEventListener("popstate", () => ownHistory(owner));

/** @param {string} path */
export function go(path) {
  history.pushState(null, "", path);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Says that the number of pending asks may have changed. */
export function asksChanged() {
  dispatchEvent(new Event("askschanged"));
}

/** Follows a click on a link to another page of the shell. @param {MouseEvent} event */
export function followLink(event) {
  const anchor = /** @type {Element} */ (event.target).closest("a");
  if (!anchor || anchor.target || anchor.origin !== location.origin || event.metaKey || event.ctrlKey || event.shiftKey)
    return;
  event.preventDefault();
  go(anchor.pathname);
}
