// The member's ntfy topic.

import { useSession } from "../app/context.js";
import { useDraft } from "../app/drafts.js";
import { Button } from "../ui/button.js";
import { Field, Form } from "../ui/form.js";
import { html } from "../ui/html.js";
import { Pending, Problem } from "../ui/notices.js";
import { toast } from "../ui/toast.js";
import { Health, absent, useDevices } from "./device.js";

const GUESSABLE =
  "Anybody could guess this topic, so it is only told that something is waiting. It gets no content, link or buttons.";

export function NtfyTopic() {
  const { api } = useSession();
  const {
    data: topic,
    error,
    set,
  } = useDevices((signal) => api.get("/v2/recipients/me/ntfy", { signal }).catch(absent));
  const url = useDraft("ntfy/url", topic?.url ?? "");
  const token = useDraft("ntfy/token", "", { secret: true });
  if (topic === undefined) return html`<${Pending} error=${error} />`;

  async function save() {
    const sent = { url: url.value, token: token.value };
    set(
      await api.put("/v2/recipients/me/ntfy", {
        body: { url: sent.url.trim(), token: sent.token.trim() || undefined },
      }),
    );
    url.discardIf(sent.url);
    token.discardIf(sent.token);
    toast("The topic is saved.");
  }
  const removeToken = async () =>
    set(await api.put("/v2/recipients/me/ntfy", { body: { url: topic?.url ?? "", token: null } }));
  const remove = async () => (await api.delete("/v2/recipients/me/ntfy"), set(null));

  const tokenHint =
    url.value.trim() === topic?.url
      ? "One is stored, and stays unless you enter another."
      : "The stored one is not given to another topic. Enter it again if this one needs it.";
  return html`
    <${Form} class="stack" onSubmit=${save}>
      ${topic && html`<${Health} attempt=${topic.last_attempt} service="The ntfy server" remedy="Check the URL and the access token." />`}
      <${Problem} error=${error} />
      <${Field} label="Topic URL" name="url" type="url" dir="ltr" required placeholder="https://ntfy.example.com/my-topic" draft=${url} />
      <${Field} label="Access token (optional)" name="token" type="password" autocomplete="off" hint=${topic?.has_token && tokenHint} draft=${token} />
      <${Problem} error=${topic?.guessable && GUESSABLE} />
      <p class="row">
        <${Button}>Save topic<//>
        ${topic?.has_token && html`<${Button} class="quiet" onClick=${removeToken}>Remove token<//>`}
        ${topic && html`<${Button} class="quiet destructive" onClick=${remove}>Remove topic<//>`}
      </p>
    <//>
  `;
}
