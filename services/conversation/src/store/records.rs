//! An operation as it is stored, and its conversion to and from the domain's.

use std::time::Duration;

use liaison_platform::db::Result;
use liaison_proto::{
    conversation as pb,
    convert::Convert,
    storage::conversation::{self as stored, OperationRecord},
};
use liaison_threads_api::AssetType;
use liaison_types::Id;

use super::required;
use crate::domain::{
    operation::{
        Acceptance, Call, CallProgress, Consent, Operation, OperationState, Origin, Outcome, RequestReply,
        Status, Tool, ToolEffect, Visibility, asset_type,
    },
    proposal::CallDigest,
    request::Request,
    turn::TurnId,
};

/// Queries and erasure use this form, since they decide nothing and may leave out the content.
#[derive(Debug, Clone)]
pub struct OperationRow {
    pub id: Id,
    pub conversation: Id,
    pub turn: TurnId,
    pub input_seq: i64,
    pub seq: i64,
    pub step: i64,
    pub position: i64,
    pub status: Status,
    /// Without its `operation`, which is `fields`.
    pub record: OperationRecord,
    pub fields: stored::Operation,
    pub arguments: String,
    pub result: Option<stored::OperationResult>,
}

/// For an id in a record.
pub(super) fn optional_id(text: Option<&String>) -> Result<Option<Id>> {
    text.map(|text| required(text.parse().ok(), "id")).transpose()
}

impl OperationRow {
    /// Of its call, and of the one that was proposed if an approver edited that. This parses the arguments.
    pub fn digests(&self) -> Vec<CallDigest> {
        let proposed = self.record.proposed_digest.as_ref().map(|digest| CallDigest(digest.to_vec()));
        proposed.into_iter().chain([CallDigest::of(&self.call())]).collect()
    }

    /// Whether a worker may dispatch it.
    pub fn is_ready(&self) -> bool {
        self.status == Status::Queued || (self.status == Status::Running && self.record.in_flight.is_none())
    }

    pub fn is_blocked(&self) -> bool {
        matches!(self.status, Status::AwaitingConfirmation | Status::Waiting)
    }

    pub fn call(&self) -> Call {
        Call {
            id: self.fields.call_id.clone(),
            capability: self.fields.capability.clone(),
            arguments: self.arguments.clone(),
            account: self.fields.account.clone(),
        }
    }

    pub fn api_result(&self) -> Result<Option<pb::OperationResult>> {
        let Some(stored::OperationResult { text, data, artifact, assets }) = self.result.clone() else {
            return Ok(None);
        };
        let asset = |it: stored::Asset| {
            Some(pb::Asset { r#type: it.r#type.parse::<AssetType>().ok()?.to_proto(), id: it.id })
        };
        let assets = required(assets.into_iter().map(asset).collect(), "asset")?;
        Ok(Some(pb::OperationResult { text, data, artifact, assets }))
    }

    /// `pending` is the operation's pending request, if it has one.
    pub fn into_operation(self, pending: Option<Request>) -> Result<Operation> {
        let (state, call) = (self.state(pending)?, self.call());
        let Self { id, conversation, turn, input_seq, seq, step, position, record, fields, .. } = self;
        let reply = |it: stored::Reply| -> Result<_> {
            let request = required(it.request_id.parse().ok(), "reply")?;
            Ok(RequestReply { request, decision: it.decision, answer: it.answer })
        };
        Ok(Operation {
            id,
            origin: Origin {
                conversation,
                org: fields.org,
                kind: record.kind,
                turn,
                turn_version: record.turn_version.max(1),
                input_id: required(record.input_id.parse().ok(), "operation's input")?,
                input_seq,
                seq,
                step,
                position,
                requester: fields.requester,
                proxy: record.proxy,
                direct: record.direct,
            },
            call,
            tool: Tool {
                effect: match (record.read_only, record.repeatable) {
                    (true, _) => ToolEffect::ReadOnly,
                    (false, true) => ToolEffect::Idempotent,
                    (false, false) => ToolEffect::Write,
                },
                title: record.title,
                description: record.description,
                input_schema: record.input_schema,
                request_ttl: Duration::from_secs(record.request_ttl_seconds.into()),
                offers_grant: record.offers_grant,
                waits_for_whole_step: record.interrupts,
                fixed_arguments: record.fixed_arguments,
            },
            state,
            consent: Consent {
                receipt: fields.receipt,
                edited: fields.edited,
                proposed: record.proposed_digest.map(|digest| CallDigest(digest.into())),
                needs_other_approver: record.countersigned,
                denied: record.denied,
                last_ask: optional_id(record.last_ask.as_ref())?,
                asked: record.asked.into_iter().collect(),
            },
            visibility: match (record.in_thread, record.seeks_acceptance) {
                (false, _) => Visibility::Hidden,
                (true, false) => Visibility::Events,
                (true, true) => Visibility::EventsAndAcceptance,
            },
            first_request: optional_id(fields.request_id.as_ref())?,
            last_reply: fields.reply.map(reply).transpose()?,
            cancellation_requested: fields.cancellation_requested,
            erased: record.erased,
            note: record.note,
            version: fields.version,
            created_at: required(fields.create_time, "operation's time")?.into(),
            updated_at: required(fields.update_time, "operation's time")?.into(),
        })
    }

    fn state(&self, pending: Option<Request>) -> Result<OperationState> {
        let (lease, was_repeated) = (optional_id(self.record.in_flight.as_ref())?, self.record.cut_off);
        let progress = CallProgress { continuation: self.fields.continuation.to_vec(), was_repeated };
        let request = || required(pending.clone(), "operation's request");
        let result = || required(self.api_result()?, "operation's result");
        let ended = |outcome| -> Result<_> {
            let settled = if self.fields.accepted { Acceptance::Accepted } else { Acceptance::None };
            let acceptance = pending.clone().map_or(settled, |request| Acceptance::Pending(request.into()));
            Ok(OperationState::Ended { outcome, result: result()?, acceptance })
        };
        Ok(match (self.status, lease) {
            (Status::AwaitingConfirmation, _) => OperationState::AwaitingConsent(request()?),
            (Status::Queued, _) if self.record.dispatched => OperationState::Retrying(progress),
            (Status::Queued, _) => OperationState::Queued,
            (Status::Running, Some(lease)) => OperationState::Running { lease, progress },
            (Status::Running, None) => OperationState::Resumable(progress),
            (Status::Waiting, lease) => OperationState::Waiting { request: request()?, lease, progress },
            (Status::Reconciling, _) => OperationState::Reconciling { notice: result()?, was_repeated },
            (Status::Withdrawn, _) => OperationState::Withdrawn(result()?),
            (Status::Failed, _) if !self.record.dispatched => OperationState::Refused(result()?),
            (Status::Failed, _) => ended(Outcome::Failed)?,
            (Status::Succeeded, _) => ended(Outcome::Succeeded)?,
            (Status::Cancelled, _) => ended(Outcome::Cancelled)?,
        })
    }
}

fn stored_result(
    pb::OperationResult { text, data, artifact, assets }: pb::OperationResult,
) -> stored::OperationResult {
    let assets = assets
        .into_iter()
        .map(|it| stored::Asset { r#type: asset_type(&it).to_string(), id: it.id })
        .collect();
    stored::OperationResult { text, data, artifact, assets }
}

impl From<Operation> for OperationRow {
    fn from(operation: Operation) -> Self {
        let (dispatched, in_flight) = (operation.was_dispatched(), operation.in_flight());
        let Operation { id, origin, call, tool, state, consent, visibility, .. } = operation;
        let reply = |it: RequestReply| stored::Reply {
            request_id: it.request.to_string(),
            decision: it.decision,
            answer: it.answer,
        };
        Self {
            id,
            conversation: origin.conversation,
            turn: origin.turn,
            input_seq: origin.input_seq,
            seq: origin.seq,
            step: origin.step,
            position: origin.position,
            status: state.status(),
            record: OperationRecord {
                operation: None,
                input_id: origin.input_id.to_string(),
                repeatable: tool.effect != ToolEffect::Write,
                in_thread: visibility != Visibility::Hidden,
                seeks_acceptance: visibility == Visibility::EventsAndAcceptance,
                proxy: origin.proxy,
                request_ttl_seconds: tool.request_ttl.as_secs() as u32,
                dispatched,
                in_flight: in_flight.map(|lease| lease.to_string()),
                kind: origin.kind,
                input_schema: tool.input_schema,
                title: tool.title,
                description: tool.description,
                direct: origin.direct,
                countersigned: consent.needs_other_approver,
                erased: operation.erased,
                interrupts: tool.waits_for_whole_step,
                fixed_arguments: tool.fixed_arguments,
                read_only: tool.effect == ToolEffect::ReadOnly,
                offers_grant: tool.offers_grant,
                cut_off: state.was_repeated(),
                note: operation.note,
                turn_version: origin.turn_version,
                denied: consent.denied,
                proposed_digest: consent.proposed.map(|digest| digest.0.into()),
                last_ask: consent.last_ask.map(|id| id.to_string()),
                asked: consent.asked.into_iter().collect(),
            },
            fields: stored::Operation {
                call_id: call.id,
                capability: call.capability,
                requester: origin.requester,
                org: origin.org,
                receipt: consent.receipt,
                edited: consent.edited,
                request_id: operation.first_request.map(|id| id.to_string()),
                cancellation_requested: operation.cancellation_requested,
                accepted: matches!(state, OperationState::Ended { acceptance: Acceptance::Accepted, .. }),
                continuation: state.progress().map(|it| it.continuation.clone().into()).unwrap_or_default(),
                reply: operation.last_reply.map(reply),
                version: operation.version,
                create_time: Some(operation.created_at.into()),
                update_time: Some(operation.updated_at.into()),
                account: call.account,
            },
            arguments: call.arguments,
            result: state.result().cloned().map(stored_result),
        }
    }
}
