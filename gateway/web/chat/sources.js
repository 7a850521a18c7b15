// The marks in a text that point to its sources.

import { html } from "../ui/html.js";
import { ExternalLink } from "../ui/link.js";
import { useContext } from "../vendor/hooks.js";
import { createContext } from "../vendor/preact.js";

/** The `citation` blocks of the message or document. */
export const Sources = createContext(/** @type {import("../app/api-types.js").Schema["CitationBlock"][]} */ ([]));

/** @param {{label: string}} props */
export function CitationMark({ label }) {
  const source = useContext(Sources).find((it) => it.label === label);
  return html`
    <sup class="citation">
      <${ExternalLink} href=${source?.url} title=${source?.title ?? source?.url} aria-label="Source ${label}">${label}<//>
    </sup>
  `;
}
