// A question with answers to tap. An answer is sent as the member's message.

import { useSession } from "../app/context.js";
import { Button } from "../ui/button.js";
import { Form } from "../ui/form.js";
import { html } from "../ui/html.js";
import { useRef } from "../vendor/hooks.js";
import { useChat } from "./context.js";
import { send } from "./outbox.js";

/** A second tap within this time is part of the first. */
const DOUBLE_TAP_MS = 800;

/** @param {{block: import("../app/api-types.js").Schema["ChoicesBlock"], isInert?: boolean}} props */
export function Choices({ block: { label, selectionType, choices = [] }, isInert }) {
  const [session, chat, lastSaid] = [useSession(), useChat(), useRef(0)];
  const labels = choices.map((choice) => choice.label);
  /** @param {string} text */
  const say = (text) => {
    if (Date.now() - lastSaid.current < DOUBLE_TAP_MS) return;
    lastSaid.current = Date.now();
    send(session, chat.place, [{ type: "plain_text", text }], chat.conversation.state);
  };
  /** @param {import("../ui/html.js").Children} controls */
  const group = (controls) =>
    html`<fieldset class="choices" dir="auto"><legend>${label}</legend><div class="row">${controls}</div></fieldset>`;
  if (isInert) return group(labels.map((text) => html`<span class="tag">${text}</span>`));
  if (selectionType !== "multi")
    return group(labels.map((text) => html`<${Button} class="chip" onClick=${() => say(text)}>${text}<//>`));

  /** @param {FormData} data */
  const submit = (data) => {
    if (!data.has("picked")) throw new Error("Choose at least one.");
    say(data.getAll("picked").join(", "));
  };
  const boxes = labels.map(
    (text) => html`<label class="chip"><input type="checkbox" name="picked" value=${text} />${text}</label>`,
  );
  return html`<${Form} class="stack" onSubmit=${submit}>${group([boxes, html`<${Button} class="chip primary">Send these<//>`])}<//>`;
}
