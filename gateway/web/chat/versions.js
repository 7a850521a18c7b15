// Looking at an exchange as it was before it was edited or regenerated.

import { IconButton } from "../ui/button.js";
import { html } from "../ui/html.js";
import { useCallback, useState } from "../vendor/hooks.js";
import { useChat } from "./context.js";

/** @typedef {import("../liaison.js").Message} Message */
/** @typedef {{inputId: string, version: number, messages: Message[]}} Earlier */
/** @typedef {(inputId: string, version: number, count: number) => Promise<void>} Pick */
/** @typedef {{inputId: string, shown: number, count: number, onPick: Pick}} Versions */

/** The one earlier version that is being looked at, if any. @returns {[Earlier | null, Pick]} */
export function useEarlierVersion() {
  const { api, conversation } = useChat();
  const [earlier, setEarlier] = useState(/** @type {Earlier | null} */ (null));
  /** @type {Pick} */
  const pick = async (inputId, version, count) => {
    if (version === count) return setEarlier(null);
    const request = {
      path: { message_id: inputId, version },
      headers: { "accept-nodes": conversation.nodes.join(",") },
    };
    const { messages } = await api.get("/messages/{message_id}/versions/{version}", request);
    setEarlier({ inputId, version, messages: /** @type {Message[]} */ (messages) });
  };
  return [earlier, useCallback(pick, [])];
}

/** @param {Versions} props */
export function VersionPicker({ inputId, shown, count, onPick }) {
  /** @param {string} icon @param {string} label @param {number} version */
  const step = (icon, label, version) => {
    const exists = version >= 1 && version <= count;
    const pick = () => exists && onPick(inputId, version, count);
    return html`<${IconButton} icon=${icon} label=${label} repeats aria-disabled=${!exists} onClick=${pick} />`;
  };
  return html`
    <span class="versions" role="group" aria-label="Versions">
      ${shown < count && html`<span class="tag warn">Earlier version</span>`}
      ${step("chevron-left", "Previous version", shown - 1)}
      <span role="status">${shown} / ${count}</span>
      ${step("chevron-right", "Next version", shown + 1)}
    </span>
  `;
}
