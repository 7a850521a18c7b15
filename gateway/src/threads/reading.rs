//! `get_thread`, and the page of raw events that it is made from.

use std::collections::{BTreeMap, HashMap, HashSet};

use liaison_asks_api::Fault;
use liaison_assistant_api::Timestamp;
use liaison_proto::{
    conversation::{self as pb, OperationStatus},
    convert::{Convert, InvalidField, from_json},
};
use liaison_threads_api::{DeliveryStatus, Event, Part, RequestStatus, RequestType};
use liaison_types::bounded::{Text, Within};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, value::RawValue};

use super::{Caller, ThreadProblem, cursor::Cursor};
use crate::peer::required;

/// Well inside the minute after which most MCP clients give up on a call.
pub const WAIT_SECONDS: u32 = 25;
const DEFAULT_LIMIT: i64 = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadOptions {
    /// From an earlier call on this thread. Without it, reading starts at the first event.
    cursor: Option<Text<250>>,
    /// If there is no event after the cursor, waits up to 25 seconds for one.
    wait: Option<bool>,
    /// The most events to read; 50 by default. Not every event is a message or an error.
    limit: Option<Within<1, 100>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Thread")]
pub struct Thread {
    thread: String,
    /// Those after the cursor, oldest first.
    messages: Vec<Message>,
    /// Those after the cursor, oldest first.
    errors: Vec<Failure>,
    /// Of the whole thread: the newest 1,000.
    actions: Vec<Action>,
    /// Of the whole thread: the newest 1,000.
    requests: Vec<Request>,
    cursor: Cursor,
    has_more: bool,
    archived: bool,
    /// Whether a request is pending.
    needs_attention: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Side {
    You,
    Agent,
}

impl Side {
    fn of(event: &pb::ThreadEvent) -> Self {
        if event.from_caller { Self::You } else { Self::Agent }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ThreadMessage")]
struct Message {
    message: String,
    from: Side,
    #[schemars(extend("enum" = ["message", "result"]))]
    r#type: &'static str,
    content: Vec<Part>,
    /// A result's structured part.
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Value>,
    /// Whose result this is.
    #[serde(skip_serializing_if = "Option::is_none")]
    action: Option<String>,
    /// Whether the result is that of a failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    failed: Option<bool>,
    /// `accepted` for yours, and `delivered` for the assistant's.
    status: DeliveryStatus,
    created_at: Timestamp,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ThreadError")]
struct Failure {
    event: String,
    code: String,
    retryable: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    action: Option<String>,
    created_at: Timestamp,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ThreadAction")]
struct Action {
    /// The operation's id.
    action: String,
    capability: String,
    /// Its first request, if it had any.
    request: Option<String>,
    /// `awaiting_confirmation`, `queued`, `running`, `waiting`, `succeeded`, `failed`, `cancelled`, `withdrawn`
    /// (it never ran) or `reconciling` (nobody knows yet whether it took effect).
    status: String,
    /// It may still succeed: only `status` says whether it stopped.
    cancellation_requested: bool,
    /// Whether whoever approved it changed its arguments. It is left out if not.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    edited: bool,
    /// Once it has succeeded, whether you have accepted the result.
    #[serde(skip_serializing_if = "Option::is_none")]
    accepted: Option<bool>,
}

/// It also has the fields of its type, such as `capability` and `arguments`.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ThreadRequest")]
struct Request {
    request: String,
    action: String,
    r#type: RequestType,
    status: RequestStatus,
    #[serde(flatten)]
    #[schemars(with = "Map<String, Value>")]
    detail: BTreeMap<String, Box<RawValue>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ThreadEventPage")]
pub struct Events {
    thread: String,
    /// Oldest first.
    events: Vec<Entry>,
    cursor: Cursor,
    has_more: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ThreadEvent")]
struct Entry {
    event: String,
    from: Side,
    payload: Event,
    /// Just after this event.
    cursor: Cursor,
    created_at: Timestamp,
}

async fn page(
    caller: &Caller,
    thread: &str,
    options: ReadOptions,
) -> Result<pb::GetThreadResponse, ThreadProblem> {
    let wait_seconds = if options.wait == Some(true) { WAIT_SECONDS } else { 0 };
    let place = options.cursor.map(|cursor| Cursor::place_in(thread, &cursor)).transpose();
    let (epoch, after) =
        place.map_err(|problem| Fault::new("cursor", problem).with_code("invalid_cursor"))?.unzip();
    let request = pb::GetThreadRequest {
        thread_id: thread.into(),
        epoch,
        after: after.unwrap_or(0),
        limit: options.limit.map_or(DEFAULT_LIMIT, |limit| limit.0),
        wait_seconds,
    };
    Ok(caller.threads(wait_seconds).get_thread(caller.request(request)).await?.into_inner())
}

pub async fn get(caller: &Caller, thread: &str, options: ReadOptions) -> Result<Thread, ThreadProblem> {
    let page = page(caller, thread, options).await?;
    let (messages, errors) = messages_and_errors(page.events, &page.operations)?;
    // A question goes to a person's inbox, and no event of a thread answers it.
    let (questions, requests): (Vec<_>, Vec<_>) =
        page.requests.into_iter().partition(|it| it.r#type() == pb::RequestType::Question);
    let questions = questions.into_iter().map(|it| it.id).collect();
    let state = required(page.thread)?;
    Ok(Thread {
        messages,
        errors,
        actions: page.operations.into_iter().map(|it| Action::new(it, &questions)).collect(),
        requests: requests.into_iter().map(Request::new).collect::<Result<_, _>>()?,
        cursor: Cursor::new(&state.id, page.epoch, page.cursor),
        has_more: page.has_more,
        archived: state.archived,
        needs_attention: state.needs_attention,
        thread: state.id,
    })
}

pub async fn events(caller: &Caller, thread: &str, options: ReadOptions) -> Result<Events, ThreadProblem> {
    let page = page(caller, thread, options).await?;
    let thread = required(page.thread)?.id;
    let entry = |event: pb::ThreadEvent| {
        Ok(Entry {
            from: Side::of(&event),
            payload: Event::from_proto(event.event)?,
            cursor: Cursor::new(&thread, page.epoch, event.number),
            created_at: event.create_time.into(),
            event: event.id,
        })
    };
    let events = page.events.into_iter().map(entry).collect::<Result<_, InvalidField>>()?;
    Ok(Events {
        events,
        cursor: Cursor::new(&thread, page.epoch, page.cursor),
        has_more: page.has_more,
        thread,
    })
}

fn messages_and_errors(
    entries: Vec<pb::ThreadEvent>,
    operations: &[pb::Operation],
) -> Result<(Vec<Message>, Vec<Failure>), InvalidField> {
    let failed: HashMap<_, _> =
        operations.iter().map(|it| (&it.id, it.status() == OperationStatus::Failed)).collect();
    let (mut messages, mut errors) = (Vec::new(), Vec::new());
    for entry in entries {
        let (from, created_at) = (Side::of(&entry), entry.create_time.into());
        let (r#type, content, data, action) = match Event::from_proto(entry.event)? {
            Event::Message { parts } => ("message", parts, None, None),
            Event::Result { operation_id, parts, data } => {
                ("result", parts, data, Some(operation_id.to_string()))
            }
            Event::Error { code, retryable, operation_id } => {
                let action = operation_id.map(|id| id.to_string());
                errors.push(Failure {
                    event: entry.id,
                    code: code.to_string(),
                    retryable,
                    action,
                    created_at,
                });
                continue;
            }
            _ => continue,
        };
        messages.push(Message {
            message: entry.id,
            from,
            r#type,
            content,
            data,
            failed: action.as_ref().and_then(|id| failed.get(id).copied()),
            action,
            status: if entry.from_caller { DeliveryStatus::Accepted } else { DeliveryStatus::Delivered },
            created_at,
        });
    }
    Ok((messages, errors))
}

impl Action {
    fn new(operation: pb::Operation, questions: &HashSet<String>) -> Self {
        let status = operation.status();
        Self {
            action: operation.id,
            capability: operation.capability,
            request: operation.request_id.filter(|id| !questions.contains(id)),
            status: status.as_str_name().trim_start_matches("OPERATION_STATUS_").to_ascii_lowercase(),
            cancellation_requested: operation.cancellation_requested,
            edited: operation.edited,
            accepted: (status == OperationStatus::Succeeded).then_some(operation.accepted),
        }
    }
}

impl Request {
    fn new(request: pb::Request) -> Result<Self, InvalidField> {
        Ok(Self {
            request: request.id,
            action: request.operation_id,
            r#type: RequestType::from_proto(request.r#type)?,
            status: RequestStatus::from_proto(request.status)?,
            detail: from_json(&request.detail)?,
        })
    }
}
