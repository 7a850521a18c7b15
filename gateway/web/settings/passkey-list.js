// The member's passkeys.

import { useSession } from "../app/context.js";
import { useDraft } from "../app/drafts.js";
import { Button } from "../ui/button.js";
import { Field, Form } from "../ui/form.js";
import { useLoad } from "../ui/hooks.js";
import { html } from "../ui/html.js";
import { Pending, Problem } from "../ui/notices.js";
import { Timestamp } from "../ui/time.js";
import { addPasskey, removePasskey } from "./passkeys.js";

export function PasskeyList() {
  const { api } = useSession();
  const { data, error, reload } = useLoad((signal) => api.get("/v2/recipients/me/passkeys", { signal }), []);
  const name = useDraft("passkey/name", "");
  if (!data) return html`<${Pending} error=${error} />`;

  // A change whose answer was lost may have been made, so the list is read again either way.
  const add = () => addPasskey(api, name.value).then(name.discard).finally(reload);
  const rows = data.data.map(({ id, name, created_at }) => {
    const remove = () => removePasskey(api, id).finally(reload);
    return html`
      <li key=${id}>
        <span><bdi>${name}</bdi></span>
        <${Timestamp} time=${created_at} />
        <${Button} class="quiet" aria-label="Remove ${name}" onClick=${remove}>Remove<//>
      </li>
    `;
  });
  return html`
    ${rows.length > 0 && html`<ul class="rows">${rows}</ul>`}
    <${Problem} error=${error} />
    <${Form} class="inline" onSubmit=${add}>
      <${Field} label="Name for a new passkey" name="name" required maxlength="60" placeholder="My phone" draft=${name} />
      <${Button}>Add passkey<//>
    <//>
  `;
}
