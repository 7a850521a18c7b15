//! Parses a `useChat` request. Of all the messages that it sends, only the one that it is about is read.

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use liaison_auth::Principal;
use liaison_blocks::{Block, UserFileRef};
use liaison_platform::grpc::Details;
use liaison_proto::{
    ask::{RespondRequest, Response, message_service_client::MessageServiceClient},
    conversation::TurnProgress,
};
use liaison_types::{
    bounded::{Filled, List},
    hash, text,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, value::RawValue};
use tonic::Status;

use super::shapes::ReplyId;
use crate::assistant::{Problem, context::RequestContext, files, referrer::ClientContext};

/// By default a client sends its whole copy of the chat, with every attached file in it.
pub const MAX_BYTES: usize = 16 << 20;
const MAX_MESSAGES: usize = 50_000;
const MAX_PARTS: usize = 1000;
const MAX_FILES: usize = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChatRequest {
    /// The chat: the id of a conversation, or a name of the client's choosing, which starts one on first use.
    id: Filled<255>,
    /// The newest message. It can be sent in place of `messages`.
    message: Option<UiMessage>,
    #[serde(default)]
    messages: List<UiMessage, 0, MAX_MESSAGES>,
    /// With `regenerate-message`, the message's answer is replaced, with all that followed it.
    trigger: Option<String>,
    /// Which of `messages` the request is about, if not the last. If that is the member's, this is an edit of it.
    message_id: Option<String>,
    context: Option<ClientContext>,
}

#[derive(Deserialize, JsonSchema)]
struct UiMessage {
    id: String,
    role: Role,
    /// A member's `text` and `file` parts, or the assistant's parts with the member's `approval` in them.
    #[schemars(with = "Vec<Map<String, Value>>")]
    parts: Box<RawValue>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Role {
    System,
    User,
    Assistant,
}

#[derive(Deserialize)]
struct Part {
    r#type: String,
    text: Option<String>,
    url: Option<String>,
    filename: Option<String>,
    approval: Option<Decision>,
}

#[derive(Deserialize)]
pub struct Decision {
    pub id: String,
    pub approved: Option<bool>,
    reason: Option<String>,
}

pub enum ChatAction {
    Send(UserMessage),
    Edit(UserMessage),
    /// The message is needed only if it is not stored with these `texts`. After a reload its files could not be sent.
    Regenerate {
        name: String,
        texts: Vec<String>,
        message: Result<UserMessage, Problem>,
    },
    Continue(ClientReply),
}

pub struct UserMessage {
    /// Made from the client's id for it.
    pub name: String,
    pub key: Option<String>,
    /// As JSON.
    pub context: String,
    parts: Vec<UserPart>,
}

enum UserPart {
    Block(Block),
    Upload { name: String, content_type: String, bytes: Bytes },
}

/// The client's copy of a reply.
pub struct ClientReply {
    pub id: ReplyId,
    pub steps: usize,
    pub decisions: Vec<Decision>,
}

fn invalid(field: &str, message: impl ToString) -> Problem {
    Problem::invalid(["body", "message", field], "value_error", message)
}

impl ChatRequest {
    /// The size of its messages.
    pub fn bytes(&self) -> usize {
        self.messages.iter().chain(&self.message).map(|it| it.id.len() + it.parts.get().len()).sum()
    }

    /// Returns the chat's name too.
    pub fn read(self) -> Result<(String, ChatAction), Problem> {
        let regenerates = self.trigger.as_deref() == Some("regenerate-message");
        let named =
            self.messages.iter().rposition(|it| !regenerates && Some(&it.id) == self.message_id.as_ref());
        let message =
            self.message.as_ref().or(named.map_or(self.messages.last(), |at| self.messages.get(at)));
        let UiMessage { id, role, parts: json } = message
            .ok_or_else(|| Problem::invalid(["body", "messages"], "missing", "There is no message."))?;

        let parts: List<Part, 0, MAX_PARTS> =
            serde_json::from_str(json.get()).map_err(|cause| invalid("parts", cause))?;
        let (parts, context) = (Vec::from(parts), ClientContext::to_json(self.context));
        // Only an id that could name nothing, such as an empty one, is not the name itself.
        let name = text::check_name(id).map_or_else(|_| hash::hex(hash::of_parts([id])), |()| id.clone());
        let key = Some(hash::hex(hash::of_parts([id.as_str(), json.get()])));
        let action = match role {
            Role::System => return Err(invalid("role", "Instructions are set on the server.")),
            Role::User if regenerates => {
                let texts =
                    parts.iter().filter_map(|part| part.text.clone()).filter(|text| !text.trim().is_empty());
                ChatAction::Regenerate {
                    name: name.clone(),
                    texts: texts.collect(),
                    message: UserMessage::new(name, key, context, parts),
                }
            }
            // It has no key, since an edit may well go back to an earlier text.
            Role::User if self.message_id.as_ref() == Some(id) => {
                ChatAction::Edit(UserMessage::new(name, None, context, parts)?)
            }
            Role::User => ChatAction::Send(UserMessage::new(name, key, context, parts)?),
            Role::Assistant => ChatAction::Continue(ClientReply {
                id: id.clone().try_into().map_err(|cause| invalid("id", cause))?,
                steps: parts.iter().filter(|part| part.r#type == "step-start").count(),
                decisions: parts.into_iter().filter_map(|part| part.approval).collect(),
            }),
        };
        Ok((self.id.into(), action))
    }
}

impl UserMessage {
    fn new(name: String, key: Option<String>, context: String, parts: Vec<Part>) -> Result<Self, Problem> {
        if parts.iter().filter(|part| part.r#type == "file").count() > MAX_FILES {
            return Err(invalid("parts", format!("A message has at most {MAX_FILES} files.")));
        }
        let read = |Part { r#type, text, url, filename, .. }| match (r#type.as_str(), text, url) {
            ("text", Some(text), _) => {
                (!text.trim().is_empty()).then(|| Ok(UserPart::Block(Block::plain_text(text))))
            }
            ("file", _, Some(url)) => Some(UserPart::file(url, filename.unwrap_or_default())),
            _ => Some(Err(invalid("parts", "A member's message has only text parts and file parts."))),
        };
        let parts: Vec<_> = parts.into_iter().filter_map(read).collect::<Result<_, _>>()?;
        if parts.is_empty() {
            Err(invalid("parts", "The message is empty."))
        } else {
            Ok(Self { name, key, context, parts })
        }
    }

    /// Stores the files that came inline.
    pub async fn blocks(self, context: &RequestContext) -> Result<Vec<String>, Problem> {
        let mut blocks = Vec::new();
        for part in self.parts {
            let block = match part {
                UserPart::Block(block) => block,
                UserPart::Upload { name, content_type, bytes } => {
                    let id = files::upload(context, &name, &content_type, bytes).await?;
                    UserFileRef { alt: name, ..UserFileRef::new(&id) }.into()
                }
            };
            blocks.push(block.to_json());
        }
        Ok(blocks)
    }
}

impl UserPart {
    fn file(url: String, name: String) -> Result<Self, Problem> {
        let name = text::cut(&name, UserFileRef::MAX_ALT_CHARS).to_owned();
        if let Some((content_type, data)) =
            url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,"))
        {
            let bytes =
                BASE64_STANDARD.decode(data).map_err(|_| invalid("parts", "A file's data is not base64."))?;
            return Ok(Self::Upload { name, content_type: content_type.into(), bytes: bytes.into() });
        }
        let file = UserFileRef { reference: url, alt: name, ..Default::default() };
        file.check().map_err(|_| {
            invalid("parts", "A file's url is a base64 data URL, or user://files/ and an upload's id.")
        })?;
        Ok(Self::Block(file.into()))
    }
}

/// The member's decision on a pending approval.
pub struct Answer {
    pub ask_id: String,
    approved: bool,
    reason: Option<String>,
}

impl ClientReply {
    /// Its decisions on those of the turn's approvals that are still pending.
    pub fn answers(&self, turn: &TurnProgress) -> Vec<Answer> {
        let answer = |ask_id: &String| {
            let decision = self.decisions.iter().find(|decision| decision.id == *ask_id)?;
            Some(Answer {
                ask_id: ask_id.clone(),
                approved: decision.approved?,
                reason: decision.reason.clone(),
            })
        };
        turn.approvals.iter().filter(|ask| ask.pending).filter_map(|ask| answer(&ask.ask_id)).collect()
    }
}

impl Answer {
    pub async fn send(self, context: &RequestContext) -> Result<(), Status> {
        let option = if self.approved { "approve" } else { "deny" };
        let response = Response { option: Some(option.into()), comment: self.reason, ..Default::default() };
        let request = Principal::Member(context.member.caller.clone()).request(RespondRequest {
            message_id: self.ask_id,
            response: Some(response),
            ..Default::default()
        });
        match MessageServiceClient::new(context.gateway.peers.ask.clone()).respond(request).await {
            // An answer from the inbox came first, and stands.
            Err(status) if Details::of(&status).reason == "already_settled" => Ok(()),
            responded => responded.map(drop),
        }
    }
}
