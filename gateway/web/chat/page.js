// The chat page: the list of conversations, beside the open one or the start of a new one.

import { useSession } from "../app/context.js";
import { useLocation } from "../app/navigation.js";
import { useSignInCheck } from "../app/session.js";
import { IconButton } from "../ui/button.js";
import { useEvent, useTitle } from "../ui/hooks.js";
import { classes, html } from "../ui/html.js";
import { ConnectionBanner } from "../ui/notices.js";
import { useState } from "../vendor/hooks.js";
import { Composer } from "./composer.js";
import { CurrentChat } from "./context.js";
import { Invitation, Unavailable } from "./closed.js";
import { DocumentsPanel } from "./documents/panel.js";
import { HeaderActions } from "./header.js";
import { Sidebar } from "./sidebar.js";
import { Transcript } from "./transcript.js";
import { useConversation } from "./use-conversation.js";
import { Welcome } from "./welcome.js";

/** The path is `/`, `/chat/KIND` or `/chat/KIND/ID`. @param {{rest: string[]}} props */
export function ChatPage({ rest: [named, id] }) {
  const { assistants } = useSession().me;
  const place = { kind: assistants.includes(named) ? named : assistants[0], id: id || undefined };
  const [isListOpen, setListOpen] = useState(false);
  useEvent(window, "popstate", () => setListOpen(false));
  const menu = html`
    <${IconButton}
      icon="menu"
      label="Conversations"
      class="quiet menu"
      aria-expanded=${isListOpen}
      onClick=${() => setListOpen(!isListOpen)}
    />
  `;
  return html`
    <div class=${classes("chat", isListOpen && "list-open")}>
      <${Sidebar} key=${place.kind} place=${place} />
      <${Pane} place=${place} menu=${menu} />
    </div>
  `;
}

/**
 * The composer stays in place when a first message makes a conversation, so that typing goes on.
 * @param {{place: import("./context.js").Place, menu: import("../ui/html.js").Children}} props
 */
function Pane({ place, menu }) {
  const { chat, summary, isInvited, error } = useConversation(place);
  const { query } = useLocation();
  const title = summary.data?.title ?? (chat && !summary.data ? "" : "New conversation");
  const isOpen = Boolean(chat && summary.data) && !isInvited && !error;
  useTitle(title || "Chat");
  useSignInCheck(!isOpen);

  const content = () => {
    if (!chat) return html`<${Welcome} place=${place} />`;
    if (error) return html`<${Unavailable} error=${error} place=${place} />`;
    if (isInvited) return html`<${Invitation} onAccepted=${summary.reload} />`;
    return html`<${Transcript} key=${place.id} at=${Number(query.get("at"))} />`;
  };
  return html`
    <${CurrentChat} value=${chat}>
      <main class="conversation">
        <header>
          ${menu}
          <h1 dir="auto">${title || html`<span class="unseen">Conversation</span>`}</h1>
          ${isOpen && html`<${HeaderActions} key=${place.id} summary=${summary} />`}
        </header>
        <${ConnectionBanner} isLost=${!error && (chat?.conversation.state.connection === "reconnecting" || Boolean(summary.error))} />
        ${content()}
        ${!error && !isInvited && html`<${Composer} place=${place} />`}
      </main>
      ${isOpen && query.has("documents") && html`<${DocumentsPanel} key=${place.id} />`}
    <//>
  `;
}
