// The approvals that a member has left standing.

import { useSession } from "../app/context.js";
import { exact, legible } from "../app/exact.js";
import { ActionView } from "../asks/arguments.js";
import { Button } from "../ui/button.js";
import { useLoad } from "../ui/hooks.js";
import { html } from "../ui/html.js";
import { Pending } from "../ui/notices.js";
import { Countdown } from "../ui/time.js";
import { useState } from "../vendor/hooks.js";
import { absent } from "./device.js";

export function Grants() {
  const { api } = useSession();
  const { data: page, error, set } = useLoad((signal) => api.get("/v2/recipients/me/grants", { signal }), []);
  if (!page) return html`<${Pending} error=${error} />`;
  if (!page.data.length) return html`<p>You have none.</p>`;
  const showMore = async () => {
    const more = await api.get("/v2/recipients/me/grants", { query: { after: page.next_cursor } });
    set({ ...more, data: [...page.data, ...more.data] });
  };
  return html`
    <ul class="grants stack">${page.data.map((grant) => html`<${Grant} key=${grant.id} grant=${grant} />`)}</ul>
    ${page.has_more && html`<p><${Button} onClick=${showMore}>Show more<//></p>`}
  `;
}

/** One that is ended stays, so that the next one's button does not take the place of its own. @param {{grant: import("../app/api-types.js").Schema["SessionGrant"]}} props */
function Grant({ grant: { id, action, agent, message, expires_at } }) {
  const { api } = useSession();
  const [hasEnded, setEnded] = useState(false);
  const end = async () => {
    await api.delete("/v2/recipients/me/grants/{grant_id}", { path: { grant_id: id } }).catch(absent);
    setEnded(true);
  };
  const standing = html`
    <${Button} aria-label="End the grant for ${exact(action.name)}" onClick=${end}>End<//>
    <${Countdown} deadline=${expires_at} />
    <a href="/inbox/${message}">See the request</a>
  `;
  return html`
    <li class="stack">
      ${agent && html`<strong dir="auto">${legible(agent)}</strong>`}
      <${ActionView} action=${action} />
      <p class="row">${hasEnded ? html`<strong class="tag" role="status">Ended</strong>You will be asked again.` : standing}</p>
    </li>
  `;
}
