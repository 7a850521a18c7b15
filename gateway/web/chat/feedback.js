// Thumbs on a reply, and a comment to go with them.

import { useDraft } from "../app/drafts.js";
import { Button, IconButton } from "../ui/button.js";
import { Field, Form } from "../ui/form.js";
import { useAction } from "../ui/hooks.js";
import { html } from "../ui/html.js";
import { report, toast } from "../ui/toast.js";
import { useState } from "../vendor/hooks.js";
import { useChat } from "./context.js";

/** @typedef {import("../liaison.js").Message} Message */

const ROUTE = "/messages/{message_id}/feedback";

/** A thumb shows as pressed only once the server has it. @param {{message: Message}} props */
export function Feedback({ message }) {
  const { api } = useChat();
  const [feedback, setFeedback] = useState(message.feedback);
  const [isAsking, setAsking] = useState(false);
  const comment = useDraft(`feedback/${message.id}`, feedback?.comment ?? "");
  /** @param {Message["feedback"]} body */
  const store = async (body) => {
    const path = { message_id: message.id };
    await (body ? api.put(ROUTE, { path, body }) : api.delete(ROUTE, { path }));
    setFeedback((message.feedback = body));
  };
  /** @param {"up" | "down"} rating */
  const toggle = async (rating) => {
    const isOn = feedback?.rating !== rating;
    await store(isOn ? { rating } : null);
    setAsking(isOn && rating === "down");
  };
  const rate = useAction(toggle, report).run;
  const explain = async () => {
    const typed = comment.value;
    await store({ rating: "down", comment: typed.trim() || null });
    comment.discardIf(typed);
    setAsking(false);
    toast("Thank you. Your feedback is saved.");
  };
  const form = () => html`
    <${Form} class="inline comment" field="comment" onSubmit=${explain}>
      <${Field} label="What was wrong?" name="comment" maxlength="2000" placeholder="Optional" draft=${comment} />
      <${Button}>Send feedback<//>
      <${IconButton} icon="x" label="No comment" onClick=${() => (comment.discard(), setAsking(false))} />
    <//>
  `;
  return html`
    <${IconButton} icon="thumbs-up" label="Good answer" aria-pressed=${feedback?.rating === "up"} onClick=${() => rate("up")} />
    <${IconButton} icon="thumbs-down" label="Bad answer" aria-pressed=${feedback?.rating === "down"} onClick=${() => rate("down")} />
    ${feedback?.rating === "down" && (isAsking || comment.exists) && form()}
  `;
}
