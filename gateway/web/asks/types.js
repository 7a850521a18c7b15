// The Asks API's objects, as far as the pages read them.

/**
 * @typedef {{id: string, label: string, description?: string, style?: string, decision?: string, grant?: string}} Option
 * @typedef {{type: string, options?: Option[], [field: string]: any}} Question
 * @typedef {{decision: string, receipt: string, responded_by: {id: string, name: string | null}, [field: string]: any}} Resolution
 *
 * @typedef {object} Known
 * @property {string} id
 * @property {number} version
 * @property {string} kind
 * @property {string} status
 * @property {string | null} title Null once it is erased.
 * @property {Question | null} ask
 * @property {{name: string, args?: object, description?: string} | null} action
 * @property {Resolution | null} resolution
 * @property {string} digest
 * @property {string | null} operation Set only on the ask of an assistant's operation. No sender can set it.
 *
 * @typedef {Known & Record<string, any>} AskMessage
 * @typedef {Record<string, unknown>} Answer The body of a response.
 */

export {};
