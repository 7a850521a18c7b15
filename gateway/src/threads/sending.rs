//! `start_thread` and `send_message`: the six events that a caller may send.

use std::borrow::Cow;

use liaison_asks_api::{Fault, read};
use liaison_proto::{
    conversation::{
        self as pb,
        send_event_request::{self as send, Event, Target},
    },
    convert::Convert,
};
use liaison_threads_api::{ApprovalDecision, AssetType, Handle};
use liaison_types::{
    Id,
    bounded::{Entries, Filled, List},
};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{
    Deserialize, Serialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::{Map, Value, value::RawValue};

use super::{Caller, ThreadProblem, cursor::Cursor, fields::field};

const CONTENT: &str = "messageContent";
const ARGUMENT_NAME_CHARS: usize = 200;

type Words = Filled<32_000>;
type Attachments = List<Attachment, 0, 19>;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct StartThread {
    /// An `agent` from a search, or one of its aliases.
    target_agent: Handle,
    /// `message` to talk to the assistant, or `action_request` to ask for one capability.
    message_type: OpeningType,
    /// For `message`, the text. For `action_request`, `{capability, arguments, account?}`, or just the arguments
    /// if `capability` is given beside it.
    #[schemars(schema_with = "opening_content")]
    message_content: Content,
    /// For `action_request`, a `capability` from a search. A `message` ignores it.
    capability: Option<Handle>,
    /// Your own uploads. Only with `message`.
    attachments: Option<Attachments>,
    /// Makes a retry safe: the same input with the same key starts no second thread.
    idempotency_key: Option<Handle>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "SendToThread")]
pub struct SendMessage {
    /// Which event this is. It decides what `messageContent` must be.
    message_type: MessageType,
    /// `message`: the text. `action_request`: `{capability, arguments, account?}`. `action_confirmation` and
    /// `completion_confirmation`: `{request}`. `approval_confirmation`: `{request, decision}`.
    /// `cancellation_request`: `{operation}`. Copy the ids from `get_thread`, and put no secrets here.
    message_content: Content,
    /// Your own uploads, by id. Only with `message`.
    attachments: Option<Attachments>,
    /// Makes a retry safe: the same input with the same key is taken once. Use a new key for a new event.
    idempotency_key: Option<Handle>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum MessageType {
    Message,
    ActionRequest,
    ActionConfirmation,
    ApprovalConfirmation,
    CompletionConfirmation,
    CancellationRequest,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum OpeningType {
    Message,
    ActionRequest,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct Attachment {
    r#type: AssetType,
    /// A member's file id, or the `med_` id of a key's upload.
    asset: Handle,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct Action {
    /// Its name, as a search gives it.
    capability: Handle,
    /// They must fit the capability's `inputSchema`.
    #[schemars(with = "Map<String, Value>", extend("propertyNames" = {"maxLength": ARGUMENT_NAME_CHARS}))]
    arguments: Box<RawValue>,
    /// The id of an account that the provider has saved. Never a credential.
    account: Option<Handle>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct Confirmation {
    /// A pending request of the matching type.
    request: Handle,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct Approval {
    /// A pending `approval_request`.
    request: Handle,
    /// It holds for this request alone.
    decision: ApprovalDecision,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct Cancellation {
    /// The `action` that you would like stopped.
    operation: Handle,
}

/// `messageContent`, which is parsed once `messageType` is known.
#[derive(Deserialize)]
struct Content(Box<RawValue>);

impl Content {
    /// Some clients send every object as a string of JSON.
    fn object<T: DeserializeOwned>(&self) -> Result<T, Fault> {
        let decoded = serde_json::from_str::<String>(self.0.get());
        let json = decoded.as_deref().unwrap_or(self.0.get());
        read(json.as_bytes()).map_err(|fault| fault.inside(CONTENT).with_code("invalid_request"))
    }

    fn event(&self, kind: MessageType, attachments: &[Attachment]) -> Result<Event, Fault> {
        let request = || self.object().map(|Confirmation { request }| request.to_string());
        Ok(match kind {
            MessageType::Message => Event::Message(send::Text {
                text: field::<Words>(CONTENT, &self.0)?.into(),
                attachments: attachments
                    .iter()
                    .map(|it| pb::Asset { r#type: it.r#type.to_proto(), id: it.asset.to_string() })
                    .collect(),
            }),
            MessageType::ActionRequest => self.object::<Action>()?.event()?,
            MessageType::ActionConfirmation => Event::ActionConfirmation(request()?),
            MessageType::CompletionConfirmation => Event::CompletionConfirmation(request()?),
            MessageType::ApprovalConfirmation => {
                let Approval { request, decision } = self.object()?;
                let allow = decision == ApprovalDecision::Allow;
                Event::ApprovalConfirmation(send::Approval { request_id: request.to_string(), allow })
            }
            MessageType::CancellationRequest => {
                Event::CancellationRequest(self.object::<Cancellation>()?.operation.to_string())
            }
        })
    }

    /// With the capability named elsewhere, the content is the whole request or only its arguments.
    fn action_for(&self, capability: Handle) -> Result<Action, Fault> {
        match self.object::<Action>() {
            Ok(action) if action.capability == capability => Ok(action),
            Ok(_) => Err(Fault::new("capability", "differs from the one in messageContent")),
            Err(_) => Ok(Action { capability, arguments: self.object()?, account: None }),
        }
    }
}

impl JsonSchema for Content {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "ThreadContent".into()
    }

    fn json_schema(schemas: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [
            schemas.subschema_for::<Words>(),
            schemas.subschema_for::<Action>(),
            schemas.subschema_for::<Confirmation>(),
            schemas.subschema_for::<Approval>(),
            schemas.subschema_for::<Cancellation>(),
        ]})
    }
}

fn opening_content(schemas: &mut SchemaGenerator) -> Schema {
    json_schema!({"anyOf": [
        schemas.subschema_for::<Words>(),
        schemas.subschema_for::<Action>(),
        {"type": "object", "additionalProperties": true},
    ]})
}

impl Action {
    fn event(self) -> Result<Event, Fault> {
        let json = self.arguments.get();
        let invalid = |fault: Fault| fault.inside("arguments").inside(CONTENT).with_code("invalid_request");
        let names: Entries<IgnoredAny, { usize::MAX }> = read(json.as_bytes()).map_err(invalid)?;
        let fit = names.keys().all(|name| name.chars().count() <= ARGUMENT_NAME_CHARS);
        Fault::unless(fit, "", format_args!("must have names of at most {ARGUMENT_NAME_CHARS} characters"))
            .map_err(invalid)?;
        Ok(Event::ActionRequest(send::Action {
            capability: self.capability.to_string(),
            arguments: json.to_owned(),
            account: self.account.map(|account| account.to_string()),
        }))
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ThreadAcceptance")]
pub struct Accepted {
    #[schemars(with = "Handle")]
    thread: String,
    /// The id of the event.
    #[schemars(with = "Handle")]
    message: String,
    /// The event is stored. That says nothing yet of what will come of it.
    #[schemars(extend("const" = "accepted"))]
    status: &'static str,
    /// Read from here to see what follows the event.
    cursor: Cursor,
    /// Yours, or one that was made up. Repeating the call with it has no further effect.
    idempotency_key: Handle,
}

/// The protocol that an event arrived by.
#[derive(Clone, Copy, PartialEq)]
pub enum Via {
    Rest,
    Mcp,
}

pub async fn start(caller: &Caller, via: Via, input: StartThread) -> Result<Accepted, ThreadProblem> {
    let StartThread { target_agent, message_type, message_content, capability, attachments, idempotency_key } =
        input;
    let kind = match message_type {
        OpeningType::Message => MessageType::Message,
        OpeningType::ActionRequest => MessageType::ActionRequest,
    };
    let attachments = allowed(kind, attachments)?;
    let event = match capability.filter(|_| kind == MessageType::ActionRequest) {
        Some(capability) => message_content.action_for(capability)?.event()?,
        None => message_content.event(kind, &attachments)?,
    };
    append(caller, via, Target::Kind(caller.kind_of(&target_agent)?), event, idempotency_key).await
}

pub async fn send(
    caller: &Caller,
    via: Via,
    thread: &str,
    input: SendMessage,
) -> Result<Accepted, ThreadProblem> {
    let attachments = allowed(input.message_type, input.attachments)?;
    let event = input.message_content.event(input.message_type, &attachments)?;
    append(caller, via, Target::ThreadId(thread.into()), event, input.idempotency_key).await
}

fn allowed(kind: MessageType, attachments: Option<Attachments>) -> Result<Attachments, Fault> {
    let attachments = attachments.unwrap_or_default();
    let fit = kind == MessageType::Message || attachments.is_empty();
    Fault::unless(fit, "attachments", "go only with the messageType message").map(|()| attachments)
}

async fn append(
    caller: &Caller,
    via: Via,
    target: Target,
    event: Event,
    key: Option<Handle>,
) -> Result<Accepted, ThreadProblem> {
    let idempotency_key = key.unwrap_or_else(|| Id::random().into());
    let request = pb::SendEventRequest {
        target: Some(target),
        idempotency_key: idempotency_key.to_string(),
        event: Some(event),
        via_mcp: via == Via::Mcp,
    };
    let sent = caller.threads(0).send_event(caller.request(request)).await?.into_inner();
    Ok(Accepted {
        cursor: Cursor::new(&sent.thread_id, sent.epoch, sent.number),
        thread: sent.thread_id,
        message: sent.event_id,
        status: "accepted",
        idempotency_key,
    })
}
