// The browsers that get the member's notifications.

import { useSession } from "../app/context.js";
import { Button } from "../ui/button.js";
import { Form } from "../ui/form.js";
import { html } from "../ui/html.js";
import { Pending, Problem } from "../ui/notices.js";
import { Timestamp } from "../ui/time.js";
import { Health, absent, useDevices } from "./device.js";
import { canPush, pushState, subscribe, unsubscribe } from "./push.js";

const NO_PUSH =
  "To get them here, open this page over HTTPS. On an iPhone, also add it to the Home Screen and open it from there.";
const TROUBLES = {
  blocked: "This browser has notifications blocked for this site. Allow them in its settings, and turn them on again.",
  ended:
    "Notifications to this browser have ended: it was removed, or its push service refused them. Turn them on again.",
};

export function Browsers() {
  const { client, api } = useSession();
  const { data, error, reload } = useDevices((signal) => pushState(client, signal));
  if (!data) return html`<${Pending} error=${error} />`;
  const { subscriptions, here, trouble } = data;
  const isOn = here && !trouble;

  /** @param {string} id */
  const remove = (id) =>
    api
      .delete("/v2/recipients/me/push/{subscription_id}", { path: { subscription_id: id } })
      .catch(absent)
      .then(reload);
  const rows = subscriptions.map(({ id, created_at, last_attempt }) => {
    const isThis = id === here;
    const remedy = `Turn notifications off and on again ${isThis ? "here" : "there"}.`;
    return html`
      <li key=${id}>
        <div>
          <p><strong>${isThis ? "This browser" : "Another browser"}</strong> <small>added</small> <${Timestamp} time=${created_at} /></p>
          ${!(isThis && trouble) && html`<${Health} attempt=${last_attempt} service="Its push service" remedy=${remedy} />`}
        </div>
        ${!isThis && html`<${Button} class="quiet" onClick=${() => remove(id)}>Remove<//>`}
      </li>
    `;
  });
  return html`
    <${Form} class="stack" onSubmit=${() => (isOn ? unsubscribe : subscribe)(client).finally(reload)}>
      ${rows.length > 0 && html`<ul class="rows">${rows}</ul>`}
      <${Problem} error=${error ?? (trouble && TROUBLES[trouble])} />
      ${
        canPush()
          ? html`<p><${Button} icon=${isOn ? "bell-off" : "bell"}>${isOn ? "Turn off here" : "Turn on here"}<//></p>`
          : html`<p>${NO_PUSH}</p>`
      }
    <//>
  `;
}
