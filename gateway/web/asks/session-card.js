// An agent's session: its progress, what it was told, and the controls that steer it.

import { useSession } from "../app/context.js";
import { useDraft } from "../app/drafts.js";
import { legible } from "../app/exact.js";
import { forgetSending, sendOnce } from "../app/once.js";
import { Button } from "../ui/button.js";
import { confirmed } from "../ui/dialog.js";
import { Field, Form } from "../ui/form.js";
import { classes, html } from "../ui/html.js";
import { Problem } from "../ui/notices.js";
import { Timestamp } from "../ui/time.js";
import { useEffect, useState } from "../vendor/hooks.js";
import { newestFirst } from "./history.js";
import { useLiveList } from "./live.js";
import { Names } from "./origin.js";

/** @typedef {import("./types.js").AskMessage} AskMessage */
/** @typedef {import("./types.js").AgentSession} AgentSession */

/** By a steer's status: the words, and their tone. @type {Record<string, string[]>} */
const STEERS = {
  queued: ["Waiting for the agent"],
  leased: ["On its way"],
  received: ["Received", "accent"],
  applied: ["Applied", "good"],
  rejected: ["Refused", "bad"],
  uncertain: ["Outcome unknown", "warn"],
  cancelled: ["Never taken"],
};
/** @type {Record<string, string[]>} */
const STATUSES = { running: ["Running", "good"], paused: ["Paused", "warn"], ended: ["Ended"] };
/** @type {Record<string, string>} */
const CONTROLS = { pause: "Pause", resume: "Resume", stop: "Stop" };
const UNDER_WAY = ["queued", "leased", "received"];
const STEERS_SHOWN = 3;
const MAX_STEERS = 100;
const ROOM_FOR_MORE = 20;

/** @param {{session: AgentSession}} props */
export function SessionCard({ session }) {
  const { api } = useSession();
  const { id, title, status, project_name, sender, headline, progress, outcome, summary, updated_at } = session;
  const [limit, setLimit] = useState(STEERS_SHOWN);
  const steers = useLiveList(
    {
      load: (signal) => api.get("/v2/messages", { query: { session: id, kind: "steer", limit }, signal }),
      admits: (item) => item.kind === "steer" && item.session === id,
      room: limit + ROOM_FOR_MORE,
    },
    [id, limit],
  );
  useEffect(() => void (steers.hasOverflowed && steers.reload()), [steers.hasOverflowed]);
  const told = newestFirst(steers.items ?? []);
  const [words, tone] = STATUSES[status] ?? [status];
  const report = summary ?? headline;
  return html`
    <article class="card stack session" tabindex="-1" aria-label=${legible(title)} data-id=${id}>
      <header>
        <p class="byline">
          <${Names} names=${[project_name, sender.name]} />
          <span class=${classes("tag", tone)}>${words}${outcome && html`: <bdi>${legible(outcome)}</bdi>`}</span>
          <${Timestamp} time=${updated_at} />
        </p>
        <h2 class="title" dir="auto">${legible(title)}</h2>
      </header>
      ${report && html`<p class="plain">${legible(report)}</p>`}
      ${
        progress &&
        html`
          <label class="field">
            <progress value=${progress.value} max=${progress.total} />
            <small>${progress.value} of ${progress.total} <bdi>${legible(progress.label ?? "")}</bdi></small>
          </label>
        `
      }
      <${Steering} session=${session} told=${told} onSteer=${steers.take} />
      <${Problem} error=${steers.error} />
      ${told.length > 0 && html`<ul class="rows steers" aria-label="Instructions">${told.map(steerRow)}</ul>`}
      ${
        steers.next &&
        limit < MAX_STEERS &&
        html`<p><${Button} class="quiet" onClick=${() => setLimit(MAX_STEERS)}>Show earlier instructions<//></p>`
      }
    </article>
  `;
}

/** @param {AskMessage} steer */
function steerRow({ id, control, body, ack, status, created_at }) {
  const [words, tone] = STEERS[status] ?? [status];
  const said = [control && (CONTROLS[control] ?? control), body].filter(Boolean).join(": ");
  return html`
    <li key=${id}>
      <div>
        <p class="plain">${legible(said || "The content was erased")}</p>
        ${ack?.note && html`<small class="plain">${legible(ack.note)}</small>`}
      </div>
      <${Timestamp} time=${created_at} />
      <span class=${classes("tag", tone)}>${words}</span>
    </li>
  `;
}

/** @param {{session: AgentSession, told: AskMessage[], onSteer: (steer: AskMessage) => void}} props */
function Steering({ session: { id, status }, told, onSteer }) {
  const { api } = useSession();
  const draft = useDraft(`steer/${id}`, "");
  // The same words, written afresh, are another instruction.
  useEffect(() => void (draft.exists || forgetSending(`steer/${id}`)), [draft.exists]);
  if (status === "ended") {
    if (!draft.exists) return null;
    return html`
      <div class="leftover stack">
        <strong>The session ended while you had this typed</strong>
        <p class="plain">${draft.value}</p>
        <p><${Button} onClick=${draft.discard}>Discard<//></p>
      </div>
    `;
  }

  /** @param {string} name @param {import("./types.js").Schema["SteerCreate"]} body @param {unknown} content */
  async function steer(name, body, content = body) {
    /** @param {string} key */
    const post = (key) => api.post("/v2/sessions/{session_id}/steers", { path: { session_id: id }, body, key });
    onSteer(await sendOnce(`${name}/${id}`, content, post));
  }
  async function tell() {
    const text = draft.value;
    await steer("steer", { text });
    draft.update((now) => (now.startsWith(text) ? now.slice(text.length).trimStart() : now));
  }
  /** Until the agent has acted on a control, asking for it again asks for nothing new. @param {"pause" | "resume" | "stop"} control */
  const isAsked = (control) => told.some((it) => it.control === control && UNDER_WAY.includes(it.status));
  /** A repeat keeps its key only until another control is seen, so a later pause is not taken for it. @param {"pause" | "resume" | "stop"} control */
  const order = (control) =>
    isAsked(control) ||
    steer("control", { control }, [control, told.find((it) => it.control && it.control !== control)?.id]);
  const stop = async () =>
    isAsked("stop") ||
    ((await confirmed(
      "Stop this agent?",
      "It is asked to stop, and instructions that it has not taken are dropped.",
      "Stop",
    )) &&
      order("stop"));

  const toggle = status === "paused" ? "resume" : "pause";
  return html`
    <${Form} class="inline" field="text" onSubmit=${tell}>
      <${Field} label="Tell the agent" name="text" required data-shortcut="r" draft=${draft} />
      <${Button} class="primary">Send<//>
    <//>
    <p class="row">
      <${Button} icon=${toggle === "pause" ? "pause" : "play"} aria-disabled=${isAsked(toggle)} onClick=${() => order(toggle)}>
        ${CONTROLS[toggle]}
      <//>
      <${Button} class="destructive" icon="square" aria-disabled=${isAsked("stop")} onClick=${stop}>Stop<//>
    </p>
  `;
}
