//! The state machine of an ask: every way in which it settles. No I/O.
//!
//! ```text
//! Pending ──answer, approve_by_grant──▶ Answered
//!         ──expire────────────────────▶ Expired, with the `on_expire` default if there is one
//!         ──withdraw, erase, restore──▶ Withdrawn
//! ```
//!
//! A settled ask never changes state. An ask is over at its deadline, whether or not that is stored yet. Callers hold
//! the message's row lock and read `now` after taking it, so racing commands have exactly one winner.

#[cfg(test)]
mod tests;

use liaison_asks_api::{
    Assurance, Decision, EventType, Fault, GrantScope, QuestionType, RecipientId, Response, Status, Verdict,
    Via, digest,
};
use liaison_types::Time;

use super::{Effect, Grant, Message, Resolution, Responder, State};
use crate::{
    approvals::grants::{GrantKey, NewGrant},
    error::{Error, Result},
    limits,
};

#[derive(Debug, Clone)]
pub enum AskState {
    Pending { deadline: Time },
    Answered(Box<Resolution>),
    Expired { at: Time, default: Option<Box<Resolution>> },
    Withdrawn { at: Time, reason: Option<String> },
}

impl AskState {
    pub fn status(&self) -> Status {
        match self {
            Self::Pending { .. } => Status::Pending,
            Self::Answered(_) => Status::Answered,
            Self::Expired { .. } => Status::Expired,
            Self::Withdrawn { .. } => Status::Cancelled,
        }
    }

    pub fn settled_at(&self) -> Option<Time> {
        match self {
            Self::Pending { .. } => None,
            Self::Answered(resolution) => Some(resolution.responded_at),
            Self::Expired { at, .. } | Self::Withdrawn { at, .. } => Some(*at),
        }
    }

    pub fn resolution(&self) -> Option<&Resolution> {
        let (Self::Answered(it) | Self::Expired { default: Some(it), .. }) = self else { return None };
        Some(it)
    }

    pub fn resolution_mut(&mut self) -> Option<&mut Resolution> {
        let (Self::Answered(it) | Self::Expired { default: Some(it), .. }) = self else { return None };
        Some(it)
    }
}

/// The result of checking the passkey assertion in a response.
#[derive(Debug, Clone)]
pub enum AssertionCheck {
    Absent,
    Verified,
    Refused(Fault),
    /// It came from an API key, and was not checked.
    Relayed,
}

pub fn is_overdue(ask: &Message, now: Time) -> bool {
    matches!(ask.state, State::Ask(AskState::Pending { deadline }) if deadline <= now)
}

/// The first answer wins: an ask that is settled or overdue takes no other.
fn require_open(ask: &Message, now: Time) -> Result<()> {
    match &ask.state {
        State::Ask(AskState::Pending { deadline }) if now < *deadline => Ok(()),
        State::Ask(AskState::Pending { .. }) => Err(Error::AlreadySettled(Status::Expired)),
        State::Ask(settled) => Err(Error::AlreadySettled(settled.status())),
        _ => Err(Error::WrongState(format!("Only an ask takes an answer, and this is a {}.", ask.kind()))),
    }
}

/// Who has answered, and whether that settles the ask: the first answer that counts does.
///
/// An answer counts if it is a recipient's. In live mode, one that the asking key gave on their behalf does not.
fn deciding_answer(ask: &Message, answers: Vec<Resolution>) -> Option<Resolution> {
    answers.into_iter().find(|Resolution { responder, .. }| {
        let is_self_answered = responder.asserted_by.is_some() && responder.asserted_by == ask.api_key;
        responder.recipient().is_some_and(|id| ask.to.contains(&id))
            && !(is_self_answered && ask.origin.tenant.is_live())
    })
}

/// What a response means. This needs no lock: content changes only by erasure, which also settles the ask.
pub fn judge(ask: &Message, response: &Response, now: Time) -> Result<Verdict> {
    require_open(ask, now)?;
    let (draft, question) =
        ask.content.as_ref().zip(ask.question()).ok_or(Error::AlreadySettled(ask.status()))?;
    if response.digest.as_deref().is_some_and(|seen| Some(seen) != ask.digest.as_deref()) {
        return Err(Error::DigestMismatch);
    }
    Ok(question.judge(response, draft.action.as_ref())?)
}

/// Settles the ask with what [`judge`] made of a person's response, unless it has settled since. A refusal changes
/// nothing.
pub fn answer(
    ask: &mut Message,
    judged: Result<Verdict>,
    mut responder: Responder,
    assertion: AssertionCheck,
    now: Time,
) -> Result<Vec<Effect>> {
    require_open(ask, now)?;
    let (verdict, question) = (judged?, ask.question().ok_or(Error::AlreadySettled(ask.status()))?);
    match assertion {
        AssertionCheck::Verified => responder.assurance = Assurance::Biometric,
        AssertionCheck::Refused(fault) => return Err(Error::BadAssertion(fault)),
        // An assertion does not cover the answer, so a key that relayed one could answer as it liked.
        AssertionCheck::Relayed => {
            return Err(Error::AssuranceRequired("An API key cannot pass on a passkey's assertion."));
        }
        AssertionCheck::Absent if question.is_irreversible() && verdict.goes_ahead => {
            return Err(Error::AssuranceRequired(
                "This ask is irreversible, so going ahead takes a passkey, and the answer has no assertion.",
            ));
        }
        AssertionCheck::Absent => {}
    }
    let grant = verdict.grant.map(|scope| grant_for(ask, scope, now));
    let (resolution, receipt) = resolution(verdict, responder, grant, now);
    let resolution = deciding_answer(ask, vec![resolution])
        .ok_or(Error::Forbidden("Only a recipient can answer an ask."))?;
    let mut effects = Vec::from_iter(session_grant(ask, &resolution));
    effects.push(receipt);
    effects.push(settle(ask, AskState::Answered(resolution.into())));
    Ok(effects)
}

/// Approves the ask if one of `grants` counts. These are the answers that gave the grants under its [`grant_key`].
pub fn approve_by_grant(ask: &mut Message, grants: Vec<Resolution>, now: Time) -> Vec<Effect> {
    let approval = Response { decision: Some(Decision::Approve), ..Response::default() };
    if require_open(ask, now).is_ok()
        && let Some(granting) = deciding_answer(ask, grants)
        && grant_key(ask).is_some()
        && let Some(Ok(verdict)) = ask.question().map(|question| question.judge(&approval, None))
    {
        let responder = Responder { via: Via::Grant, ..granting.responder };
        let (resolution, receipt) = resolution(verdict, responder, granting.grant, now);
        return vec![receipt, settle(ask, AskState::Answered(resolution.into()))];
    }
    Vec::new()
}

/// Expires the ask if it is overdue.
pub fn expire(ask: &mut Message, now: Time) -> Vec<Effect> {
    if !is_overdue(ask, now) {
        return Vec::new();
    }
    let verdict = ask.question().and_then(|question| {
        let judged = question.judge_default()?;
        // The default fitted when the ask was sent. Without it the ask still ends, and allows nothing.
        judged
            .inspect_err(
                |_| tracing::error!(message_id = %ask.id, "the stored on_expire of an ask is damaged"),
            )
            .ok()
    });
    let (default, receipt) =
        verdict.map(|verdict| resolution(verdict, Responder::expiry(), None, now)).unzip();
    receipt
        .into_iter()
        .chain([settle(ask, AskState::Expired { at: now, default: default.map(Box::new) })])
        .collect()
}

/// Withdraws a pending ask. One that is overdue expires instead.
pub fn withdraw(ask: &mut Message, reason: Option<&str>, now: Time) -> Vec<Effect> {
    match require_open(ask, now) {
        Ok(()) => vec![settle(ask, AskState::Withdrawn { at: now, reason: reason.map(String::from) })],
        Err(_) => expire(ask, now),
    }
}

/// Withdraws a pending ask after a restore, even an overdue one: its default may not be the answer that was given.
/// An operation's ask stays, since the conversation service withdraws it.
pub fn withdraw_after_restore(ask: &mut Message, now: Time) -> Vec<Effect> {
    const REASON: &str = "The server was restored from a backup. This may have been answered since, so check before you ask again.";
    if ask.status() != Status::Pending || ask.operation.is_some() {
        return Vec::new();
    }
    vec![settle(ask, AskState::Withdrawn { at: now, reason: Some(REASON.into()) })]
}

/// The ask's part of [`Message::erase`]: it settles, and loses its answer or reason. The decision and receipt stay.
pub(super) fn erase(ask: &mut Message, now: Time) -> Vec<Effect> {
    let effects = withdraw(ask, None, now);
    if let State::Ask(AskState::Withdrawn { reason, .. }) = &mut ask.state {
        *reason = None;
    }
    if let Some(resolution) = ask.resolution_mut() {
        resolution.answer = None;
    }
    effects
}

/// Removes a pending ask's recipients who are not among `approvers`, unless that would leave none.
pub fn restrict_recipients(ask: &mut Message, approvers: &[RecipientId]) -> Vec<Effect> {
    let former: Vec<_> = ask.to.iter().copied().filter(|id| !approvers.contains(id)).collect();
    if ask.status() != Status::Pending || former.is_empty() || former.len() == ask.to.len() {
        return Vec::new();
    }
    let removals = former.into_iter().map(|id| ask.remove_recipient(id));
    removals.chain([Effect::Emit(EventType::MessageUpdated)]).collect()
}

/// `None` for an ask that can neither give a session grant nor use one.
pub fn grant_key(ask: &Message) -> Option<GrantKey> {
    let question = ask.question().filter(|it| it.r#type == QuestionType::Confirm && !it.is_irreversible())?;
    // An operation's follow-up request shows the same action but asks for more. It offers no grant, and uses none.
    if ask.operation.is_some() && question.choices().iter().all(|choice| choice.grant.is_none()) {
        return None;
    }
    Some(GrantKey {
        session: ask.session?,
        sender: ask.sender.as_ref()?.id.clone(),
        action_digest: action_digest(ask)?,
    })
}

fn action_digest(ask: &Message) -> Option<String> {
    ask.content.as_ref()?.action.as_ref().map(digest::of_action)
}

/// A session grant on an ask that has no [`grant_key`] holds only once.
fn grant_for(ask: &Message, chosen: GrantScope, now: Time) -> Grant {
    let scope = if grant_key(ask).is_some() { chosen } else { GrantScope::Once };
    Grant {
        scope,
        agent: ask.origin.agent,
        session: ask.session,
        action_digest: action_digest(ask),
        expires_at: (scope == GrantScope::Session).then(|| now + limits::GRANT_TTL),
    }
}

fn session_grant(ask: &Message, resolution: &Resolution) -> Option<Effect> {
    Some(Effect::SaveGrant(Box::new(NewGrant {
        expires_at: resolution.grant.as_ref()?.expires_at?,
        key: grant_key(ask)?,
        ask: ask.id,
        recipient: resolution.responder.recipient()?,
        resolution: Resolution { answer: None, ..resolution.clone() },
    })))
}

/// Every resolution is made here, together with the effect that signs its receipt.
fn resolution(
    verdict: Verdict,
    responder: Responder,
    grant: Option<Grant>,
    now: Time,
) -> (Resolution, Effect) {
    let Verdict { decision, answer, digest, correct, .. } = verdict;
    let resolution = Resolution {
        decision,
        answer: Some(answer),
        grant,
        correct,
        responder,
        responded_at: now,
        receipt: String::new(),
    };
    (resolution, Effect::SignReceipt { answer_digest: digest })
}

/// Every transition ends here.
fn settle(ask: &mut Message, settled: AskState) -> Effect {
    let event = match settled {
        AskState::Answered(_) => EventType::MessageAnswered,
        AskState::Expired { .. } => EventType::MessageExpired,
        _ => EventType::MessageCancelled,
    };
    ask.state = State::Ask(settled);
    Effect::Emit(event)
}
