// Templates. What is put into one becomes text or an attribute and is never parsed, so users' text stays text.

import htm from "../vendor/htm.js";
import { h } from "../vendor/preact.js";

/** @typedef {import("../vendor/preact.js").ComponentChildren} Children */

export const html = htm.bind(h);

/** The names that apply, as one `class`. @param {unknown[]} names */
export const classes = (...names) => names.filter(Boolean).join(" ");
