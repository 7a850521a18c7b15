//! A message, to and from its row. Its state is spread over the columns `kind`, `status` and `settled_at`, and the
//! record.

use liaison_asks_api::{Kind, RecipientId, Status};
use liaison_platform::db::{Result, Row};
use liaison_proto::storage::ask::{MessageRecord, SteerAck};
use liaison_types::Time;

use super::records::{parse, parse_json, parse_optional, required};
use crate::{
    error::damaged,
    messages::{Message, Operation, Resolution, State, ask::AskState},
    sessions::steer::{Ack, Steer, SteerState},
};

pub fn read(row: Row) -> Result<Message> {
    let mut record: MessageRecord = super::record(&row)?;
    let (status, expires_at, settled_at) =
        (row.get("status")?, row.get_optional("expires_at")?, row.get_optional("settled_at")?);
    let state = match row.get("kind")? {
        Kind::Notify => State::Notice,
        Kind::Ask => State::Ask(ask_state(&mut record, status, expires_at, settled_at)?),
        Kind::Steer => State::Steer(Steer {
            control: parse_optional("control of a steer", record.control.take())?,
            state: steer_state(&mut record, status, settled_at)?,
        }),
    };
    let content = row.decode("content", |json| Some((serde_json::from_slice(&json).ok()?, json.len())))?;
    Ok(Message {
        id: row.get("id")?,
        origin: super::origin(&row)?,
        session: row.get_optional("session_id")?,
        to: recipients(&record)?,
        operation: operation(&record)?,
        sender: record.sender.map(TryInto::try_into).transpose()?,
        api_key: record.key,
        state,
        content_bytes: content.as_ref().map_or(0, |(_, bytes)| *bytes),
        content: content.map(|(draft, _)| draft),
        attachments: record.attachments.into_iter().map(TryInto::try_into).collect::<Result<_>>()?,
        inherited_appearance: super::or_no_appearance(parse_json(
            "appearance of a message",
            &record.inherited_appearance,
        )?),
        digest: record.digest,
        traceparent: record.traceparent,
        deliveries: record.channels.into_iter().map(TryInto::try_into).collect::<Result<_>>()?,
        version: row.get("version")?,
        created_at: row.get("created_at")?,
        updated_at: row.get("updated_at")?,
        expires_at,
        erased_at: record.erased_at.map(Time::from),
    })
}

pub fn record(message: &Message) -> MessageRecord {
    let steer = message.steer();
    MessageRecord {
        key: message.api_key.clone(),
        sender: message.sender.clone().map(Into::into),
        to: message.to.iter().map(RecipientId::to_string).collect(),
        attachments: message.attachments.iter().cloned().map(Into::into).collect(),
        inherited_appearance: super::json(&message.inherited_appearance).into(),
        control: steer.and_then(|steer| steer.control).map(|control| control.to_string()),
        resolution: message.resolution().cloned().map(Into::into),
        consumer: steer.and_then(|steer| steer.state.consumer()),
        ack: steer.and_then(|steer| steer.state.ack()).map(|(status, ack)| SteerAck {
            status: status.to_string(),
            note: ack.note.clone(),
            consumer: ack.consumer.clone(),
            at: Some(ack.at.into()),
        }),
        channels: message.deliveries.iter().cloned().map(Into::into).collect(),
        digest: message.digest.clone(),
        traceparent: message.traceparent.clone(),
        cancel_reason: message.cancel_reason().map(String::from),
        erased_at: message.erased_at.map(Into::into),
        operation: message.operation.as_ref().map(|operation| operation.id.to_string()),
        requester: message.operation.as_ref().and_then(|operation| operation.requester.clone()),
    }
}

pub fn recipients(record: &MessageRecord) -> Result<Vec<RecipientId>> {
    record.to.iter().map(|id| parse("recipient of a message", id)).collect()
}

pub fn operation(record: &MessageRecord) -> Result<Option<Operation>> {
    let id = parse_optional("operation of an ask", record.operation.clone())?;
    Ok(id.map(|id| Operation { id, requester: record.requester.clone() }))
}

fn ask_state(
    record: &mut MessageRecord,
    status: Status,
    deadline: Option<Time>,
    settled_at: Option<Time>,
) -> Result<AskState> {
    let resolution = record.resolution.take().map(Resolution::try_from).transpose()?.map(Box::new);
    Ok(match (status, settled_at, resolution) {
        (Status::Pending, ..) => AskState::Pending { deadline: required("deadline of an ask", deadline)? },
        (Status::Answered, _, Some(resolution)) => AskState::Answered(resolution),
        (Status::Expired, Some(at), default) => AskState::Expired { at, default },
        (Status::Cancelled, Some(at), _) => AskState::Withdrawn { at, reason: record.cancel_reason.take() },
        _ => return Err(damaged("state of an ask")),
    })
}

fn steer_state(record: &mut MessageRecord, status: Status, settled_at: Option<Time>) -> Result<SteerState> {
    let ack = match record.ack.take() {
        Some(SteerAck { note, consumer, at, .. }) => {
            Some(Ack { consumer, note, at: required("ack of a steer", at)?.into() })
        }
        None => None,
    };
    Ok(match (status, record.consumer.take(), ack, settled_at) {
        (Status::Queued, last_consumer, ..) => SteerState::Queued { last_consumer },
        (Status::Leased, Some(consumer), ..) => SteerState::Leased { consumer },
        (Status::Received, _, Some(ack), _) => SteerState::Received(ack),
        (Status::Applied, _, Some(ack), _) => SteerState::Applied(ack),
        (Status::Rejected, _, Some(ack), _) => SteerState::Rejected(ack),
        (Status::Uncertain, last_consumer, received, Some(at)) => {
            SteerState::Uncertain { at, last_consumer, received }
        }
        (Status::Cancelled, _, _, Some(at)) => SteerState::Cancelled { at },
        _ => return Err(damaged("state of a steer")),
    })
}
