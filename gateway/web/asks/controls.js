// The controls that answer each type of ask. A type that is not here gets none, so it can never be approved.

import { button, field, form, h } from "../app/dom.js";
import { exact, legible } from "../app/exact.js";
import { fold } from "./fold.js";
import { formField, tickable } from "./form-fields.js";
import { parseArguments } from "./typed-json.js";

/** @typedef {import("./types.js").Answer} Answer */
/** @typedef {import("./types.js").AskMessage} AskMessage */
/** @typedef {import("./types.js").Question} Question */
/** @typedef {(answer: Answer, goesAhead: boolean) => Promise<void>} Respond */

const USUAL_OPTIONS = [
  { id: "approve", label: "Approve", decision: "approve" },
  { id: "deny", label: "Deny", decision: "reject" },
];

/** @type {Record<string, (ask: Question, respond: Respond, message: AskMessage) => import("../app/dom.js").Child>} */
const CONTROLS = { confirm, choice: pick, multi: pick, text, form: fillIn };

/** The options that an ask offers. @param {Question} ask @returns {import("./types.js").Option[]} */
export const optionsOf = (ask) => ask.options ?? (ask.type === "confirm" ? USUAL_OPTIONS : []);

/** @param {AskMessage} message @param {Question} ask @param {Respond} respond */
export function controls(message, ask, respond) {
  if (!Object.hasOwn(CONTROLS, ask.type)) {
    return h("p", { class: "problem" }, "This page does not know this kind of request, so it cannot be answered here.");
  }
  const comment = ask.allow_comment ? commentBox(message) : undefined;
  /** @type {Respond} */
  const commented = (answer, goesAhead) => respond({ ...answer, ...comment?.read() }, goesAhead);
  const takesText = ask.type === "text" || ask.allow_other;
  const reply = ask.allow_reply && !takesText ? replyBox(commented) : undefined;
  /** @type {Respond} */
  const withoutReply = (answer, goesAhead) => {
    if (reply?.isChanged()) throw new Error("Your reply would not go with this answer. Send it, or discard it first.");
    return commented(answer, goesAhead);
  };
  return [CONTROLS[ask.type](ask, withoutReply, message), comment?.element, reply?.element];
}

/** @param {AskMessage} message */
function commentBox({ operation, fields }) {
  const input = h("textarea", { rows: 1, autocomplete: "off" });
  const isForAnother = operation && fields?.some((/** @type {any} */ it) => it.label === "Requested by");
  const share = h("input", { type: "checkbox", autocomplete: "off" });
  const hint = isForAnother
    ? "It is for the record. The requester and the assistant see it only if you share it."
    : "It is sent with your answer.";
  const { element } = fold("Add a comment", input, [
    field("Comment", input, hint),
    isForAnother && tickable(share, "Share it with the requester"),
  ]);
  const read = () => (input.value.trim() ? { comment: input.value, share_comment: share.checked || undefined } : {});
  return { element, read };
}

/** @param {Respond} respond */
function replyBox(respond) {
  const input = h("textarea", { required: true, rows: 2 });
  const reply = form(
    () => respond({ text: input.value }, false),
    { class: "stack" },
    field("Your reply", input, "A reply approves nothing."),
    h("button", {}, "Send reply"),
  );
  return fold("Reply instead", input, reply);
}

/** @param {Respond} respond */
function submitRow(respond) {
  return h(
    "div",
    { class: "actions" },
    h("button", { class: "primary" }, "Send answer"),
    button("Decline", () => respond({ decision: "reject" }, false)),
  );
}

/** What an option that grants does, or null where it approves only this once. @param {import("./types.js").Option} option @param {AskMessage} message */
function grantOf({ grant, decision }, { session, action, ask, operation }) {
  if (decision !== "approve" || grant !== "session" || !session || !action || ask?.irreversible) return null;
  const where = operation ? "in this conversation" : "in this agent's session";
  return `Approves this, and every repeat of ${exact(action.name)} with the same arguments ${where}, without asking you. That lasts up to 24 hours, or until you end it in Settings.`;
}

/** The sender words the label, so what it means is said beside it whenever the label does not. @param {import("./types.js").Option} option */
function meaningOf({ label, decision, grant }) {
  const approves = decision === "approve";
  if (approves && grant === "session") return "Approves this once only";
  return approves === /^(approve|allow|yes)\b/i.test(label) ? null : approves ? "Approves" : "Does not approve";
}

/** @param {Question} ask @param {Respond} respond @param {AskMessage} message */
function confirm(ask, respond, message) {
  const options = optionsOf(ask);
  const first = options.find((option) => option.decision === "approve" && !grantOf(option, message));
  const buttons = options.map((option) => {
    const [approves, grant] = [option.decision === "approve", grantOf(option, message)];
    const notes = [option.description && legible(option.description), grant ?? meaningOf(option)];
    const choose = () => {
      if (approves && editor?.isChanged()) throw new Error("Approve with your arguments, or discard them first.");
      return respond({ option: option.id }, approves);
    };
    return button([legible(option.label), notes.map((note) => note && h("small", {}, note))], choose, {
      class: grant ? "granting" : (option.style ?? (option === first ? "primary" : null)),
    });
  });
  const row = h("div", { class: "actions" }, buttons);
  const editor = ask.allow_edit ? argumentEditor(message, respond) : undefined;
  // With the editor open, the plain approval would run what the person is no longer looking at.
  editor?.element.addEventListener("toggle", () =>
    buttons.forEach((it, n) => (it.hidden = editor.element.open && options[n].decision === "approve")),
  );
  return [row, editor?.element];
}

/** @param {AskMessage} message @param {Respond} respond */
function argumentEditor({ action }, respond) {
  const json = h(
    "textarea",
    { class: "code", rows: 6, spellcheck: "false", autocapitalize: "off" },
    exact(JSON.stringify(action?.args ?? {}, null, 2)),
  );
  const editor = form(
    () => respond({ decision: "edit", edited_args: parseArguments(json.value) }, true),
    { class: "stack" },
    field("Arguments, as JSON", json),
    h("button", { class: "primary" }, "Approve with these arguments"),
  );
  return fold("Edit the arguments", json, editor);
}

/** @param {Question} ask @param {Respond} respond */
function pick(ask, respond) {
  const several = ask.type === "multi" || ask.multiple;
  const rows = optionsOf(ask).map(({ id, label, description }) => {
    return tickable(
      h("input", {
        type: several ? "checkbox" : "radio",
        name: "picked",
        value: id,
        required: !several && !ask.allow_other,
      }),
      label,
      description,
    );
  });
  const range = [ask.min > 1 && `at least ${ask.min}`, ask.max && `at most ${ask.max}`].filter(Boolean).join(" and ");
  const levels = ["1 (a guess)", "2", "3", "4", "5 (certain)"].map((label, n) =>
    h("option", { value: n + 1, selected: n === 2 }, label),
  );
  const other = h("input");
  /** Only one answer is sent, so only one is ever shown. @param {Event} event */
  const keepOne = ({ target }) => {
    if (target instanceof HTMLInputElement && target.type === "radio") other.value = "";
    else if (other.value.trim()) for (const row of rows) /** @type {HTMLInputElement} */ (row.control).checked = false;
  };
  /** @param {FormData} data */
  const submit = (data) => {
    const [text, confidence] = [
      other.value.trim() ? other.value : undefined,
      Number(data.get("confidence")) || undefined,
    ];
    const picked = several ? { options: data.getAll("picked") } : { option: text ? undefined : data.get("picked") };
    return respond({ ...picked, text, confidence }, true);
  };
  return form(
    submit,
    { class: "stack", ...(!several && { oninput: keepOne }) },
    h("fieldset", { class: "stack" }, h("legend", {}, several ? `Pick ${range || "any"}` : "Pick one"), rows),
    ask.allow_other && field("Or something else", other),
    ask.quiz?.ask_confidence && field("How sure are you?", h("select", { name: "confidence" }, levels)),
    submitRow(respond),
  );
}

/** @param {Question} ask @param {Respond} respond */
function text(ask, respond) {
  const input = h("textarea", { required: true, rows: 3, placeholder: ask.placeholder });
  const suggestions = ask.suggestions?.map((/** @type {string} */ it) =>
    button(it, () => (input.value = it), { class: "chip" }),
  );
  const typed = field("Your answer", input, ask.max_length && `At most ${ask.max_length} characters.`);
  return form(
    () => respond({ text: input.value }, true),
    { class: "stack" },
    typed,
    suggestions && h("div", { class: "row" }, suggestions),
    submitRow(respond),
  );
}

/** @param {Question} ask @param {Respond} respond */
function fillIn({ schema }, respond) {
  const fields = Object.entries(schema.properties).map(([name, it]) => ({
    name,
    ...formField(name, it, schema.required?.includes(name) ?? false),
  }));
  const submit = () => respond({ values: Object.fromEntries(fields.map(({ name, read }) => [name, read()])) }, true);
  return form(
    submit,
    { class: "stack" },
    fields.map((it) => it.element),
    submitRow(respond),
  );
}
