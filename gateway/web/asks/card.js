// One notice or ask: the same card in the inbox, in a chat, and behind an answer link.

import { legible } from "../app/exact.js";
import { asksChanged } from "../app/navigation.js";
import { forgetSending, sendOnce, unconfirmed } from "../app/once.js";
import { ApiError } from "../liaison.js";
import { assertOver } from "../settings/passkeys.js";
import { Button } from "../ui/button.js";
import { html } from "../ui/html.js";
import { Icon } from "../ui/icon.js";
import { Problem } from "../ui/notices.js";
import { Countdown, Timestamp } from "../ui/time.js";
import { useLayoutEffect, useRef } from "../vendor/hooks.js";
import { useAnswerDraft, wordsIn } from "./answer-draft.js";
import { Content } from "./content.js";
import { Controls } from "./controls.js";
import { Origin, requesterOf } from "./origin.js";
import { Outcome } from "./outcome.js";
import { canonical, digestOf } from "./receipt.js";
import { steady } from "./steady.js";

/** @typedef {import("./types.js").Answer} Answer */
/** @typedef {import("./types.js").Api} Api */
/** @typedef {import("./types.js").AskMessage} AskMessage */

/** @param {AskMessage} message */
export const titleOf = ({ title }) => legible(title ?? "The content was erased");

/**
 * Its owner holds the message, and is given a newer one by `onChange`.
 * @param {{api: Api, message: AskMessage, onChange: (message: AskMessage) => void, heading?: string}} props
 */
export function AskCard({ api, message, onChange, heading = "h2" }) {
  const { id, ask, status, priority, expires_at, created_at, appearance } = message;
  const isOpen = status === "pending";
  const card = useRef(/** @type {HTMLElement | null} */ (null));
  const { respond, wasTooLate, wasOwn } = useAnswering(api, message, onChange);
  useLayoutEffect(() => void (card.current && steady(card.current)), []);

  // Read while the controls are still there. When they go, the focus would fall to the top of the page.
  const hadFocus = card.current?.contains(document.activeElement);
  useLayoutEffect(() => {
    const verdict = /** @type {HTMLElement | null | undefined} */ (card.current?.querySelector(".verdict"));
    if (hadFocus) verdict?.focus({ preventScroll: true });
  }, [isOpen]);

  const requester = requesterOf(message);
  return html`
    <article
      ref=${card}
      class="card ask stack"
      tabindex="-1"
      aria-label=${titleOf(message)}
      data-id=${id}
      data-status=${status}
      data-accent=${appearance?.accent}
    >
      ${message.operation && html`<p class="seal"><${Icon} name="sparkles" />From an assistant</p>`}
      <header>
        <p class="byline">
          <${Origin} message=${message} />
          ${priority === "urgent" && html`<span class="tag bad">Urgent</span>`}
          ${priority === "high" && html`<span class="tag warn">High priority</span>`}
          ${isOpen && ask?.irreversible && html`<span class="tag bad">Cannot be undone</span>`}
          ${isOpen && expires_at ? html`<${Countdown} deadline=${expires_at} />` : html`<${Timestamp} time=${created_at} />`}
        </p>
        <${heading} class="title" dir="auto">${titleOf(message)}<//>
        ${
          requester &&
          html`<p class="requester"><${Icon} name="user" /><span>Requested by <bdi>${legible(requester)}</bdi></span></p>`
        }
      </header>
      <${Content} api=${api} message=${message} />
      ${isOpen && ask && html`<${Controls} message=${message} ask=${ask} respond=${respond} />`}
      ${
        !isOpen &&
        message.kind === "ask" &&
        html`
          <${Outcome} api=${api} message=${message} />
          <${Problem} error=${wasTooLate && "This was settled before your answer arrived, so that did not count."} />
          <${Unsent} message=${message} wasOwn=${wasOwn} />
        `
      }
    </article>
  `;
}

/** @param {Api} api @param {AskMessage} message @param {(message: AskMessage) => void} onChange */
function useAnswering(api, message, onChange) {
  const attempt = useRef(/** @type {{answer?: Answer, isUnderWay?: boolean}} */ ({})).current;
  const path = { message_id: message.id };

  /** @type {import("./types.js").Respond} */
  async function send(answer, goesAhead) {
    // The digest is that of what this page shows, so the answer cannot count for anything else.
    const digest = isSecureContext ? await digestOf(message) : message.digest;
    const needsPasskey = goesAhead && message.ask?.irreversible;
    const assertion = needsPasskey ? await assertOver(api, `${message.id}.${digest}`) : undefined;
    const body = { ...answer, digest, assertion };
    attempt.answer = answer;
    /** @param {string} key */
    const post = (key) => api.post("/v2/messages/{message_id}/responses", { path, body, key });
    const settled = await sendOnce(`answer/${message.id}`, body, post).catch((error) => {
      if (error instanceof ApiError && error.code === "already_settled")
        return api.get("/v2/messages/{message_id}", { path });
      if (!(error instanceof ApiError && error.isPassing)) attempt.answer = undefined;
      throw error;
    });
    onChange(settled);
    asksChanged();
  }

  /** @type {import("./types.js").Respond} */
  async function respond(answer, goesAhead) {
    if (attempt.isUnderWay) return;
    attempt.isUnderWay = true;
    await send(answer, goesAhead).finally(() => (attempt.isUnderWay = false));
  }
  const sent = attempt.answer ?? unconfirmed(`answer/${message.id}`);
  return {
    respond,
    wasOwn: Boolean(sent && isSettledBy(message, sent)),
    wasTooLate: Boolean(attempt.answer && message.title !== null && !isSettledBy(message, attempt.answer)),
  };
}

/** @param {AskMessage} message @param {Answer} answer */
function isSettledBy({ resolution }, answer) {
  /** @param {unknown} value The server may order picked options its own way. */
  const form = (value) => canonical(Array.isArray(value) ? value.toSorted() : value);
  const keys = /** @type {const} */ (["decision", "option", "options", "text", "values", "edited_args"]);
  return resolution && keys.every((key) => answer[key] == null || form(answer[key]) === form(resolution[key]));
}

/** What was typed for an ask that then ended another way. @param {{message: AskMessage, wasOwn: boolean}} props */
function Unsent({ message, wasOwn }) {
  const { typed, discard, exists } = useAnswerDraft(message);
  const words = wordsIn(typed);
  const { resolution } = message;
  const sent = [resolution?.text, resolution?.comment].map((text) => text?.trim());
  // More may have been typed while the answer was on its way, or the answer may have come from another device.
  const hasMore = [typed.text, typed.comment, typed.reply].some((text) => text?.trim() && !sent.includes(text.trim()));
  const hasFields = wordsIn({ values: typed.values, edits: typed.edits, json: typed.json }).length > 0;
  const isKept = words.length > 0 && message.title !== null && (hasMore || (hasFields && !wasOwn));
  useLayoutEffect(() => {
    forgetSending(`answer/${message.id}`);
    if (exists && !isKept) discard();
  }, [isKept]);
  if (!isKept) return null;
  return html`
    <div class="leftover stack">
      <strong>What you typed was not sent</strong>
      ${words.map((text) => html`<p class="plain">${text}</p>`)}
      <p><${Button} onClick=${discard}>Discard<//></p>
    </div>
  `;
}
