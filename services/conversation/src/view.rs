//! Stored data, as the API shows it.

use liaison_asks_api::Answer;
use liaison_proto::{
    conversation::{self as pb, OperationStatus, Participant},
    convert::Convert,
    storage::conversation as stored,
    worker,
};
use liaison_types::Time;

use crate::{
    domain::{context::TurnContext, conversation::Header, operation::Status, request::Request},
    error::{Error, Result},
    store::records::OperationRow,
};

pub fn conversation(header: Header, participants: Vec<Participant>) -> pb::Conversation {
    pb::Conversation {
        id: header.id.to_string(),
        assistant_status: header.status().into(),
        kind: header.kind,
        title: header.title,
        referrer: header.referrer.as_deref().unwrap_or("").into(),
        in_staff_group: header.in_staff_group,
        served_model: header.served_model,
        participants,
        message_count: header.message_count,
        usage: Some(header.usage),
        create_time: Some(header.created_at.into()),
        update_time: Some(header.updated_at.into()),
        last_message_time: header.last_message_at.map(Into::into),
        r#match: None,
    }
}

pub fn conversation_context(header: &Header) -> worker::ConversationContext {
    worker::ConversationContext {
        referrer: header.referrer.clone().unwrap_or_default(),
        context: header.context.clone().unwrap_or_default(),
        create_time: Some(header.created_at.into()),
    }
}

pub fn message_context(
    author: Option<pb::MemberAuthor>,
    sent_at: Option<Time>,
    stored: TurnContext,
) -> worker::MessageContext {
    worker::MessageContext {
        author,
        create_time: sent_at.map(Into::into),
        context: stored.context.unwrap_or_default(),
        claims: stored.claims.unwrap_or_default(),
        replaced: None,
    }
}

/// For its worker.
pub fn operation(row: OperationRow) -> Result<pb::Operation> {
    let (ready, result, fields) = (row.is_ready(), row.api_result()?, row.fields);

    Ok(pb::Operation {
        id: row.id.to_string(),
        conversation_id: row.conversation.to_string(),
        call_id: fields.call_id,
        capability: fields.capability,
        arguments: row.arguments,
        status: status(row.status).into(),
        ready,
        result,
        requester: fields.requester,
        org: fields.org,
        receipt: fields.receipt,
        edited: fields.edited,
        request_id: fields.request_id,
        cancellation_requested: fields.cancellation_requested,
        accepted: fields.accepted,
        // A turn whose continuation is not text is failed before any worker resumes it.
        continuation: String::from_utf8_lossy(&fields.continuation).into_owned(),
        reply: fields.reply.map(reply).transpose()?,
        version: fields.version,
        create_time: fields.create_time,
        update_time: fields.update_time,
        account: fields.account,
    })
}

/// For members: without what only its worker needs, which can be large.
pub fn outline(mut row: OperationRow) -> Result<pb::Operation> {
    (row.fields.continuation, row.fields.reply) = Default::default();
    operation(row)
}

fn reply(stored::Reply { request_id, decision, answer }: stored::Reply) -> Result<pb::Reply> {
    let decision = pb::ReplyDecision::from_str_name(&format!("REPLY_DECISION_{}", decision.to_uppercase()));
    let answer =
        Some(answer).filter(|json| !json.is_empty()).map(|json| serde_json::from_str::<Answer>(&json));
    match (decision, answer.transpose()) {
        (Some(decision), Ok(answer)) => {
            Ok(pb::Reply { request_id, decision: decision.into(), answer: answer.to_proto() })
        }
        _ => Err(Error::damaged("reply")),
    }
}

fn status(status: Status) -> OperationStatus {
    match status {
        Status::AwaitingConfirmation => OperationStatus::AwaitingConfirmation,
        Status::Queued => OperationStatus::Queued,
        Status::Running => OperationStatus::Running,
        Status::Waiting => OperationStatus::Waiting,
        Status::Succeeded => OperationStatus::Succeeded,
        Status::Failed => OperationStatus::Failed,
        Status::Cancelled => OperationStatus::Cancelled,
        Status::Withdrawn => OperationStatus::Withdrawn,
        Status::Reconciling => OperationStatus::Reconciling,
    }
}

pub fn request(request: Request) -> pb::Request {
    pb::Request {
        id: request.id.to_string(),
        operation_id: request.operation.to_string(),
        r#type: request.kind.to_proto(),
        status: request.status.to_proto(),
        detail: request.detail,
        expire_time: request.expires_at.map(Into::into),
        create_time: Some(request.created_at.into()),
    }
}
