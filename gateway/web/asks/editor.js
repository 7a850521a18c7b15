// The form in which an approver changes an action's arguments.

import { FieldError, fieldOf, wordsOf } from "../app/errors.js";
import { exact } from "../app/exact.js";
import { Button } from "../ui/button.js";
import { Field } from "../ui/form.js";
import { html } from "../ui/html.js";
import { useAnswerDraft } from "./answer-draft.js";
import { Label, jsonOf } from "./arguments.js";
import { edited, inputFor, inputsOf, isLeftOut } from "./edits.js";
import { isObject } from "./schema.js";
import { parseJson } from "./typed-json.js";

/** @typedef {import("./edits.js").Input} Input */
/** @typedef {import("./types.js").AskMessage} AskMessage */
/** @typedef {ReturnType<typeof useEditor>} Editor */

const WHOLE = "edited_args";
const AS_TYPED = { spellcheck: false, autocapitalize: "off" };

/** @param {AskMessage} message */
export function useEditor(message) {
  const { typed, change } = useAnswerDraft(message);
  const action = message.action ?? { name: "" };
  const [inputs, edits, original] = [inputsOf(action), typed.edits ?? {}, jsonOf(action.args ?? {})];
  /** Undefined while they are edited in the form. */
  const json = typed.json ?? (inputs.length ? undefined : original);
  return {
    inputs,
    edits,
    json,
    isChanged: Boolean(typed.edits) || typed.json !== undefined,
    discard: () => change({ edits: undefined, json: undefined }),
    setJson: (/** @type {string} */ text) => change({ edits: undefined, json: text }),
    /** @param {Input} input @param {string} text */
    setInput({ id, initial }, text) {
      const all = { ...edits, [id]: text };
      if (text === initial) delete all[id];
      change({ edits: Object.keys(all).length ? all : undefined });
    },
    read: () => (json === undefined ? edited(inputs, edits) : readWhole(json)),
    /** Puts the server's refusal of an argument beside the input that holds it. @param {unknown} error */
    place(error) {
      const param = fieldOf(error);
      if (!param?.startsWith(`${WHOLE}.`)) return error;
      const name = (json === undefined && inputFor(inputs, param)) || WHOLE;
      const part = name === param ? "" : `${exact(param.slice(WHOLE.length + 1))}: `;
      return new FieldError(name, part + wordsOf(error));
    },
  };
}

/** @param {string} json */
function readWhole(json) {
  try {
    const args = parseJson(json);
    if (isObject(args)) return args;
    throw new Error("The arguments must be an object, in braces.");
  } catch (error) {
    throw new FieldError(WHOLE, wordsOf(error));
  }
}

/** @param {{editor: Editor}} props */
export function ArgumentEditor({ editor }) {
  const { inputs, json, setJson } = editor;
  if (json !== undefined) {
    const draft = { value: json, set: setJson };
    return html`<${Field} as="textarea" class="code" dir="ltr" label="Arguments, as JSON" name=${WHOLE} draft=${draft} ...${AS_TYPED} />`;
  }
  /** Enter in an input would submit the form, and so approve. @param {KeyboardEvent} event */
  const keepEnter = (event) => {
    if (event.key === "Enter" && /** @type {Element} */ (event.target).matches("input, select")) event.preventDefault();
  };
  return html`
    <div class="stack" onKeyDown=${keepEnter}>
      ${inputs.map((input) => html`<${ArgumentInput} key=${input.id} input=${input} editor=${editor} />`)}
    </div>
  `;
}

/** Turns the form into JSON, with what was changed so far. @param {{editor: Editor}} props */
export function EditAsJson({ editor: { json, setJson, read } }) {
  return json === undefined && html`<${Button} icon="braces" onClick=${() => setJson(jsonOf(read()))}>Edit as JSON<//>`;
}

/** @param {{input: Input, editor: Editor}} props @returns {import("../ui/html.js").Children} */
function ArgumentInput({ input, editor }) {
  const { id, name, kind, initial, value, choices, isRequired } = input;
  const label = html`<${Label} property=${input} />`;
  if (kind === "group") {
    const parts = input.parts.map((part) => html`<${ArgumentInput} key=${part.id} input=${part} editor=${editor} />`);
    return html`<fieldset class="stack nested"><legend>${label}</legend>${parts}</fieldset>`;
  }
  const text = editor.edits[id] ?? initial;
  const was = value === undefined ? "It was not given." : `Was ${exact(JSON.stringify(value))}.`;
  const change = text !== initial && (isLeftOut(input, text) ? `${was} It is now left out.` : was);
  const hint = [change, kind === "json" && "Write it as JSON.", input.description].filter(Boolean).join(" ");
  const shared = {
    label,
    name,
    hint,
    draft: { value: text, set: (/** @type {string} */ it) => editor.setInput(input, it) },
  };
  const placeholder = value === undefined ? "Not given" : undefined;
  switch (kind) {
    case "choice":
      return html`
        <${Field} as="select" ...${shared}>
          ${(!isRequired || value === undefined) && html`<option value="">Not given</option>`}
          ${choices.map((choice) => html`<option value=${jsonOf(choice)}>${nameOf(choice)}</option>`)}
        <//>
      `;
    case "number":
      return html`<${Field} dir="ltr" placeholder=${placeholder} ...${shared} ...${AS_TYPED} />`;
    case "text":
      return html`<${Field} as="textarea" rows="1" placeholder=${placeholder} ...${shared} ...${AS_TYPED} />`;
    default:
      return html`<${Field} as="textarea" class="code" dir="ltr" placeholder=${placeholder} ...${shared} ...${AS_TYPED} />`;
  }
}

/** @param {unknown} choice */
function nameOf(choice) {
  if (typeof choice === "boolean") return choice ? "Yes" : "No";
  return typeof choice === "string" && choice.trim() ? exact(choice) : jsonOf(choice);
}
