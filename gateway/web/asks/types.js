// The Asks API's objects, by shorter names.

/**
 * @typedef {import("../app/api-types.js").Schema} Schema
 * @typedef {import("../app/api-types.js").Api} Api
 * @typedef {Schema["AskMessage"]} AskMessage
 * @typedef {Schema["AgentSession"]} AgentSession
 * @typedef {Schema["Ask"]} Question
 * @typedef {Schema["AskOption"]} Option
 * @typedef {Schema["Action"]} Action
 * @typedef {Schema["Resolution"]} Resolution
 * @typedef {Schema["ResponseCreate"]} Answer
 *
 * @typedef {(answer: Answer, goesAhead: boolean) => Promise<void>} Respond
 * @typedef {{message: AskMessage, ask: Question, respond: Respond}} ControlProps
 */

export {};
