// What can be done with a conversation as a whole.

import { useSession } from "../app/context.js";
import { go, useLocation } from "../app/navigation.js";
import { Button, IconButton } from "../ui/button.js";
import { Dialog } from "../ui/dialog.js";
import { html } from "../ui/html.js";
import { saveFile } from "../ui/link.js";
import { useState } from "../vendor/hooks.js";
import { pathOf, useChat } from "./context.js";
import { Details } from "./details.js";

/** @param {{summary: import("../ui/hooks.js").Loaded<import("./details.js").Summary>}} props */
export function HeaderActions({ summary }) {
  const { place } = useChat();
  const [dialog, setDialog] = useState("");
  const hasDocuments = useLocation().query.has("documents");
  const toggleDocuments = () => go(pathOf(place) + (hasDocuments ? "" : "?documents"));
  const close = () => setDialog("");
  return html`
    <${IconButton} icon="file-text" label="Documents" aria-expanded=${hasDocuments} onClick=${toggleDocuments} />
    <${IconButton} icon="download" label="Export" onClick=${() => setDialog("export")} />
    <${IconButton} icon="users" label="Details" onClick=${() => (setDialog("details"), void summary.reload())} />
    ${dialog === "export" && html`<${Export} onClose=${close} />`}
    ${dialog === "details" && html`<${Details} summary=${summary} onClose=${close} />`}
  `;
}

/** @param {{onClose: () => void}} props */
function Export({ onClose }) {
  const [{ conversation }, { client }] = [useChat(), useSession()];
  /** @param {string} query */
  const save = (query) => async () => {
    const response = await client.fetch("GET", `${conversation.path}/export?${query}`);
    const content = await response.blob().catch(() => Promise.reject(new Error("The export broke off. Try again.")));
    saveFile(content, nameIn(response.headers.get("content-disposition") ?? ""));
    onClose();
  };
  return html`
    <${Dialog} title="Export" onClose=${onClose}>
      <p>Save this conversation as a file: Markdown to read, or JSON, which also has all that was replaced.</p>
      <div class="row">
        <${Button} class="primary" icon="file-text" onClick=${save("format=markdown")}>Markdown<//>
        <${Button} icon="braces" onClick=${save("format=json&include_replaced=true")}>JSON<//>
      </div>
    <//>
  `;
}

/** @param {string} disposition */
function nameIn(disposition) {
  const encoded = /filename\*=UTF-8''([^;]+)/i.exec(disposition)?.[1];
  return encoded ? decodeURIComponent(encoded) : (/filename="([^"]*)"/.exec(disposition)?.[1] ?? "");
}
