// The kinds of token.

import { html } from "../ui/html.js";
import { Icon } from "../ui/icon.js";
import { Prose } from "./prose.js";

/** By the name of the security scheme. @type {Record<string, {name: string, icon: string}>} */
const KINDS = {
  memberToken: { name: "A member's token", icon: "user" },
  apiKey: { name: "An API key", icon: "key-round" },
  answerLink: { name: "An answer link", icon: "smartphone" },
};

/** Those that an operation takes. @param {{security: import("./openapi.js").Operation["security"]}} props */
export function AcceptedTokens({ security }) {
  const kinds = security.flatMap(Object.entries).map(([scheme, /** @type {string[]} */ scopes]) => {
    const { name, icon } = KINDS[scheme];
    const needed = scopes.map((/** @type {string} */ scope, /** @type {number} */ n) => [
      n ? " and " : " with ",
      html`<code>${scope}</code>`,
    ]);
    return html`<li><${Icon} name=${icon} /><span>${name}${needed}</span></li>`;
  });
  return html`
    <section class="stack" aria-label="Token">
      <h2>${kinds.length > 1 ? "Token: any of these" : "Token"}</h2>
      ${kinds.length ? html`<ul class="token-kinds">${kinds}</ul>` : html`<p class="muted">It needs no token.</p>`}
    </section>
  `;
}

/** @param {{api: import("./openapi.js").OpenApi}} props */
export function TokenKinds({ api }) {
  const rows = Object.entries(KINDS).map(
    ([scheme, { name, icon }]) => html`
      <dt><${Icon} name=${icon} /> ${name}</dt>
      <dd><${Prose} text=${api.document.components.securitySchemes[scheme].description} /></dd>
    `,
  );
  return html`<dl class="terms">${rows}</dl>`;
}
