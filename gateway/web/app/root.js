// What the document shows.

import { render } from "../vendor/preact.js";

/** Replaces all of it, with any dialog or toast. @param {import("../vendor/preact.js").ComponentChild} page */
export function show(page) {
  render(null, document.body);
  document.body.replaceChildren();
  render(page, document.body);
}
