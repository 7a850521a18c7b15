//! The four tools with which an agent reaches a person.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use liaison_asks_api::{
    Draft, Fault,
    view::{Media, Message},
};
use liaison_platform::cpu;
use liaison_proto::ask::{CreateUploadRequest, MediaPurpose};
use liaison_types::{
    bounded::{Filled, Text, Within},
    hash,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    schema::{input, joined},
    tool::{Effect, Tool},
};
use crate::{
    asks::Document,
    threads::{Caller, Fields, ThreadProblem, reading::WAIT_SECONDS},
};

const MAX_FILE_BYTES: usize = 5 << 20;

/// What the Asks API has in a header and in the query.
#[derive(Deserialize, JsonSchema)]
struct SendOptions {
    /// Any text that is unique to this message. A retry with the same key and content returns the first message
    /// as it is now, and does not disturb the person again.
    idempotency_key: Option<Filled<255>>,
    /// How long to wait for the answer: 25 by default, and never longer.
    max_wait_seconds: Option<Within<0>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WaitArguments {
    /// The `id` that `ask_human` returned.
    message_id: Filled<64>,
    /// How long to wait: 25 by default, and never longer.
    max_wait_seconds: Option<Within<0>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct UploadArguments {
    /// The name that the person sees.
    filename: Filled<255>,
    /// The media type. By default `text/plain` for text, and `application/octet-stream` for base64.
    content_type: Option<Filled<255>>,
    /// The content, if it is text.
    content_text: Option<String>,
    /// The content, in base64.
    content_base64: Option<String>,
    /// A project's id or slug. The default is `default`.
    project: Option<Text<64>>,
    /// A retry with the same key and content returns the same file.
    idempotency_key: Option<Filled<255>>,
}

pub fn tools() -> Vec<Tool> {
    let (mut notice, mut question) = (joined::<SendOptions, Draft>(), joined::<SendOptions, Draft>());
    if let Some(Value::Object(fields)) = notice.get_mut("properties") {
        fields.retain(|name, _| name != "ask" && name != "max_wait_seconds");
    }
    question.insert("required".into(), json!(["title", "ask"]));
    vec![
        Tool::new(
            "notify_human",
            Effect::Sends,
            "Tell a person something that needs no answer, such as that a long job has ended. It returns at once.",
            notice,
            notify,
        ),
        Tool::new(
            "ask_human",
            Effect::Sends,
            "Ask a person to approve something, choose, or fill in an answer, and wait up to 25 seconds. People \
             often take longer. The status pending, or a call that times out, is neither a denial nor an approval, \
             and the ask stays open: go on with wait_for_human_answer and the message's id, and do not ask again. \
             Give an idempotency_key, so that you can repeat a call whose result you never saw. When the status \
             is answered, read resolution.decision: approve lets you go ahead, and edit lets you go ahead with \
             edited_args only. An ask that is expired or cancelled had no answer.",
            question,
            ask,
        ),
        Tool::new(
            "wait_for_human_answer",
            Effect::Reads,
            "Wait up to 25 seconds for the answer to an ask, and return its message. The status pending, or a call \
             that times out, is no denial: the person has not answered yet, so call this again. It is safe to \
             call any number of times.",
            input::<WaitArguments>(),
            wait,
        ),
        Tool::new(
            "upload_file_for_human",
            Effect::Sends,
            "Store a file of up to 5 MiB, given as either content_text or content_base64. Nobody sees it until you \
             pass its id to ask_human or notify_human, as attachments: [{media: id}].",
            input::<UploadArguments>(),
            upload,
        ),
    ]
}

/// A longer wait is cut short and not refused, since the caller can wait again.
fn wait_seconds(requested: Option<Within<0>>) -> u32 {
    requested.map_or(WAIT_SECONDS, |seconds| seconds.0.min(WAIT_SECONDS.into()) as u32)
}

async fn notify(caller: Arc<Caller>, mut fields: Fields) -> Result<Message, ThreadProblem> {
    Fault::unless(!fields.has("ask"), "ask", "is for ask_human")?;
    let idempotency_key = fields.take("idempotency_key")?;
    send(&caller, &fields, SendOptions { idempotency_key, max_wait_seconds: Some(Within(0)) }).await
}

async fn ask(caller: Arc<Caller>, mut fields: Fields) -> Result<Message, ThreadProblem> {
    Fault::unless(fields.has("ask"), "ask", r#"is required, such as {"type": "confirm"}"#)?;
    let options = SendOptions {
        idempotency_key: fields.take("idempotency_key")?,
        max_wait_seconds: fields.take("max_wait_seconds")?,
    };
    send(&caller, &fields, options).await
}

async fn send(caller: &Caller, draft: &Fields, options: SendOptions) -> Result<Message, ThreadProblem> {
    let (key, wait) = (options.idempotency_key.map(String::from), wait_seconds(options.max_wait_seconds));
    Ok(caller.create_message(Document::parse(draft.rest_as_json().into()).await, key, wait).await?)
}

async fn wait(caller: Arc<Caller>, fields: Fields) -> Result<Message, ThreadProblem> {
    let WaitArguments { message_id, max_wait_seconds } = fields.rest().await?;
    Ok(caller.get_message(message_id.into(), wait_seconds(max_wait_seconds)).await?)
}

async fn upload(caller: Arc<Caller>, fields: Fields) -> Result<Media, ThreadProblem> {
    let upload: UploadArguments = fields.rest().await?;
    let size = [&upload.content_text, &upload.content_base64].into_iter().flatten().map(String::len).sum();
    let (declared, bytes) = cpu::offload(size, move || decode(upload)).await?;
    Ok(caller.upload(declared, bytes.into()).await?)
}

fn decode(upload: UploadArguments) -> Result<(CreateUploadRequest, Vec<u8>), Fault> {
    let (field, default_type, bytes) = match (upload.content_text, upload.content_base64) {
        (Some(text), None) => ("content_text", "text/plain", text.into_bytes()),
        (None, Some(mut encoded)) => {
            // The base64 command wraps its lines.
            encoded.retain(|c| !c.is_ascii_whitespace());
            let bytes =
                BASE64_STANDARD.decode(encoded).map_err(|_| Fault::new("content_base64", "is not base64"))?;
            ("content_base64", "application/octet-stream", bytes)
        }
        _ => {
            return Err(Fault::new("content_text", "or else content_base64 is required, and not both"));
        }
    };
    Fault::unless(!bytes.is_empty(), field, "is empty")?;
    let too_large = format!("holds more than {MAX_FILE_BYTES} bytes; use POST /v2/media/uploads");
    Fault::unless(bytes.len() <= MAX_FILE_BYTES, field, too_large)?;
    let declared = CreateUploadRequest {
        filename: upload.filename.into(),
        content_type: upload.content_type.map_or_else(|| default_type.into(), String::from),
        size: bytes.len() as i64,
        sha256: hash::sha256(&bytes),
        project: upload.project.map(String::from),
        purpose: MediaPurpose::Attachment.into(),
        idempotency_key: upload.idempotency_key.map(String::from),
    };
    Ok((declared, bytes))
}
