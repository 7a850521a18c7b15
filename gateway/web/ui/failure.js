// What stands in for a page that cannot be shown, until it is loaded again.

import { wordsOf } from "../app/errors.js";
import { Button } from "./button.js";
import { html } from "./html.js";
import { Placeholder } from "./notices.js";

/** @param {{error: unknown, label?: string}} props */
export function Failure({ error, label = "Try again" }) {
  return html`
    <${Placeholder} icon="circle-exclamation-point" title=${wordsOf(error)}>
      <${Button} onClick=${() => location.reload()}>${label}<//>
    <//>
  `;
}
