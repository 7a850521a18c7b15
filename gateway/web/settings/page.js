// The member's own settings: how asks reach them, their grants, and their passkeys.

import { useSession } from "../app/context.js";
import { useSignInCheck } from "../app/session.js";
import { Button } from "../ui/button.js";
import { useTitle } from "../ui/hooks.js";
import { html } from "../ui/html.js";
import { Icon } from "../ui/icon.js";
import { ExternalLink } from "../ui/link.js";
import { Browsers } from "./browsers.js";
import { Grants } from "./grants.js";
import { NtfyTopic } from "./ntfy.js";
import { PasskeyList } from "./passkey-list.js";

const SECTIONS = [
  {
    title: "Notifications",
    icon: "bell",
    about: "Hear of an ask on this device, also when the page is closed, until you sign out.",
    Body: Browsers,
  },
  {
    title: "ntfy",
    icon: "smartphone",
    about:
      "Get asks in the ntfy app. To answer from there, use an access token or a long random name. A topic ends when you sign out of the browser that saved it.",
    Body: NtfyTopic,
  },
  {
    title: "Grants",
    icon: "shield-check",
    about: "Each approves repeats of one action without asking you, until it runs out or you end it.",
    Body: Grants,
  },
  {
    title: "Passkeys",
    icon: "key-round",
    about: "An ask that cannot be undone needs your passkey. Adding or removing one takes one that you already have.",
    Body: PasskeyList,
  },
  {
    title: "Account",
    icon: "user",
    about:
      "Signing out ends this sign-in in every tab. The notifications and the ntfy topic that were added with it end too, and so do their answer links.",
    Body: Account,
  },
];

export function SettingsPage() {
  useTitle("Settings");
  useSignInCheck();
  const sections = SECTIONS.map(
    ({ title, icon, about, Body }) => html`
      <section class="card stack setting" aria-label=${title}>
        <header>
          <${Icon} name=${icon} />
          <h2>${title}</h2>
          <p>${about}</p>
        </header>
        <${Body} />
      </section>
    `,
  );
  return html`
    <main class="page">
      <div class="column stack">
        <header><h1>Settings</h1><${ExternalLink} href="/docs">API reference<//></header>
        ${sections}
      </div>
    </main>
  `;
}

function Account() {
  const { me, signOut } = useSession();
  return html`
    <p>You are <bdi>${me.name && me.name !== me.member ? `${me.name} (${me.member})` : me.member}</bdi>, in the org <bdi>${me.org}</bdi>.</p>
    <p><${Button} icon="log-out" onClick=${signOut}>Sign out<//></p>
  `;
}
