// The open conversation, for the components within it.

import { useContext } from "../vendor/hooks.js";
import { createContext } from "../vendor/preact.js";

/**
 * Where a member writes: a conversation, or without an `id` the start of a new one.
 * @typedef {{kind: string, id?: string}} Place
 *
 * @typedef {object} Chat
 * @property {Place} place
 * @property {import("../liaison.js").Conversation} conversation
 * @property {import("../app/api-types.js").ConversationApi} api
 * @property {EventTarget} frames Has an event for each frame, named for its method, whose `detail` is the params.
 * @property {() => void} refresh Shows the conversation's state again, after a call that changed it.
 */

export const CurrentChat = createContext(/** @type {Chat | null} */ (null));

export const useChat = () => /** @type {Chat} */ (useContext(CurrentChat));

/** The name of one of a place's drafts. @param {string} what @param {Place} place */
export const draftName = (what, { kind, id = "new" }) => `${what}/${kind}/${id}`;

/** @param {Place} place */
export const pathOf = ({ kind, id }) => `/chat/${kind}${id ? `/${id}` : ""}`;

/** @param {import("../app/api-types.js").Api} api @param {string} kind */
export const assistantApi = (api, kind) => api.under("/api/v1/assistant/{assistant_kind}", { assistant_kind: kind });

/** Says that the list of conversations may have changed. */
export function conversationsChanged() {
  dispatchEvent(new Event("conversationschanged"));
}
