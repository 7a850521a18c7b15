// What a person has put into a card and not yet sent. It is one draft, so that it all goes once the ask is answered.

import { useDraft } from "../app/drafts.js";

/**
 * @typedef {object} Typed
 * @property {string} [text] The answer to a `text` ask, or what is typed beside a choice.
 * @property {string[]} [picked]
 * @property {string} [confidence]
 * @property {Record<string, string | string[] | boolean>} [values] The fields of a form that were changed.
 * @property {Record<string, string>} [edits] The arguments that were changed, by their paths as JSON.
 * @property {string} [json] The arguments, once they are edited as JSON.
 * @property {string} [comment]
 * @property {boolean} [sharesComment]
 * @property {string} [reply]
 */

/** @param {{id: string}} message */
export function useAnswerDraft({ id }) {
  const draft = useDraft(`answer/${id}`, /** @type {Typed} */ ({}));
  /** @param {Typed} parts */
  const change = (parts) => draft.update((typed) => ({ ...typed, ...parts }));
  /** One text, as a `Field` takes it. @param {"text" | "comment" | "reply"} name */
  const textOf = (name) => ({
    value: draft.value[name] ?? "",
    set: (/** @type {string} */ text) => change({ [name]: text || undefined }),
  });
  return { typed: draft.value, change, textOf, discard: draft.discard, exists: draft.exists };
}

/** The person's own words in a draft. @param {Typed} typed */
export function wordsIn({ text, values = {}, edits = {}, json, comment, reply }) {
  const all = [text, ...Object.values(values), ...Object.values(edits), json, comment, reply];
  return all.filter((it) => typeof it === "string").filter((it) => it.trim());
}

/** A value by a name that somebody else chose, which may be `constructor`. @template T @param {Record<string, T> | null | undefined} record @param {string} name */
export const own = (record, name) => (record && Object.hasOwn(record, name) ? record[name] : undefined);
