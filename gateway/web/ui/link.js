// Links that leave the pages.

import { html } from "./html.js";

const SAFE_PROTOCOLS = ["http:", "https:", "mailto:", "tel:"];

/** Opens in a new tab. A target that could run code leaves its label as text. @param {{href?: string | null, children: import("./html.js").Children, [attribute: string]: unknown}} props */
export function ExternalLink({ href, children, ...attributes }) {
  return href && SAFE_PROTOCOLS.includes(URL.parse(href, location.href)?.protocol ?? "")
    ? html`<a href=${href} target="_blank" rel="noopener noreferrer" ...${attributes}>${children}</a>`
    : html`<span>${children}</span>`;
}

/** Opens a file's URL in a new tab. The server says whether it is shown or saved, and under which name. @param {string} href */
export function openFile(href) {
  Object.assign(document.createElement("a"), { href, target: "_blank", rel: "noopener noreferrer" }).click();
}

/** @param {Blob} content @param {string} name */
export function saveFile(content, name) {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
