//! The tools for documents, which members and the assistant both edit.

use std::collections::BTreeMap;

use liaison_blocks::without_foreign_images;
use liaison_proto::{
    artifact::{Artifact, Provenance, Version},
    conversation::Capability,
};
use serde::Deserialize;
use serde_json::{
    Value, json,
    value::{RawValue, to_raw_value},
};
use tonic::Code;

use super::built_in::{ToolError, ToolResult, capability, mutating};
use crate::{dispatch::CallOutcome, images, turn_context::TurnContext};

pub const CREATE: &str = "create_document";
pub const NAMES: [&str; 4] = [CREATE, "list_documents", "read_document", "edit_document"];
pub const TASK: &str = "Working on documents";
/// Attempts at an edit while members keep changing the document.
const MAX_EDIT_ATTEMPTS: usize = 5;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    CreateDocument { title: String, markdown: String },
    ListDocuments {},
    ReadDocument { artifact: String },
    EditDocument { artifact: String, old_text: Option<String>, new_text: String },
}

/// A payload's fields stay as they were written, so that an edit loses nothing that a client keeps beside the text.
pub struct Document {
    head: Artifact,
    fields: BTreeMap<String, Box<RawValue>>,
    pub markdown: String,
}

pub fn capabilities() -> [Capability; 4] {
    let [create, list, read, edit] = NAMES;
    let text = |description| json!({"type": "string", "description": description});
    let artifact = text("The document's art:// URI");
    [
        mutating(capability(
            create,
            "Create a document that the member can keep and edit, such as a shortlist, a plan or a letter. \
             It is shown at the end of your reply, unless you embed it earlier.",
            json!({"title": text("A short name"), "markdown": text("The content")}),
            &["title", "markdown"],
        )),
        capability(
            list,
            "List the documents of this conversation, also those that members made.",
            json!({}),
            &[],
        ),
        capability(
            read,
            "Read a document as it is now. A member may have changed it since you last saw it.",
            json!({"artifact": artifact}),
            &["artifact"],
        ),
        mutating(capability(
            edit,
            "Replace one passage of a document, or add to its end.",
            json!({
                "artifact": artifact,
                "old_text": text("The exact text to replace, which must occur once. Leave it out to add to the end"),
                "new_text": text("The Markdown to put there"),
            }),
            &["artifact", "new_text"],
        )),
    ]
}

impl Action {
    pub fn status(&self) -> String {
        match self {
            Self::CreateDocument { title, .. } => format!("Writing “{title}”"),
            Self::ListDocuments {} => "Listing the documents".into(),
            Self::ReadDocument { .. } => "Reading a document".into(),
            Self::EditDocument { .. } => "Editing a document".into(),
        }
    }

    /// `key` makes a write safe to repeat.
    pub(super) async fn run(self, context: &TurnContext<'_>, key: &str) -> ToolResult {
        let result = match self {
            Self::CreateDocument { title, markdown } => {
                let document = create(context, key, &title, &markdown).await?;
                return Ok(CallOutcome::succeeded(&summary(&document), Some(document.uri)));
            }
            Self::ListDocuments {} => {
                json!({"documents": context.documents().await?.iter().map(summary).collect::<Vec<_>>()})
            }
            Self::ReadDocument { artifact } => {
                let document = Document::read(context, &artifact).await?;
                let mut result = summary(&document.head);
                result["markdown"] = document.markdown.into();
                result
            }
            Self::EditDocument { artifact, old_text, new_text } => {
                summary(&edit(context, key, &artifact, &old_text.unwrap_or_default(), &new_text).await?)
            }
        };
        Ok(CallOutcome::succeeded(&result, None))
    }
}

pub async fn create(
    context: &TurnContext<'_>,
    key: &str,
    title: &str,
    markdown: &str,
) -> Result<Artifact, ToolError> {
    let markdown = with_allowed_images(context, markdown.into(), String::new()).await?;
    Ok(context.create_artifact(key, "document", title, json!({"markdown": markdown}).to_string()).await?)
}

/// Applies the image policy to a document, because clients may render its Markdown themselves.
async fn with_allowed_images(
    context: &TurnContext<'_>,
    markdown: String,
    before: String,
) -> Result<String, ToolError> {
    let bytes = markdown.len() + before.len();
    images::offload(context.reply, bytes, move |images| {
        without_foreign_images(markdown, &before, |url| images.allows(url))
    })
    .await
    .ok_or_else(|| "The text has an image whose URL you were not given. Write a link instead.".into())
}

impl Document {
    pub async fn read(context: &TurnContext<'_>, uri: &str) -> Result<Self, ToolError> {
        let head = context.artifact(uri).await?;
        const NOT_MARKDOWN: &str = "That artifact is not a Markdown document.";
        let fields: BTreeMap<String, Box<RawValue>> =
            serde_json::from_str(&head.payload).map_err(|_| NOT_MARKDOWN)?;
        let markdown = fields.get("markdown").and_then(|text| serde_json::from_str(text.get()).ok());
        let markdown = markdown.filter(|_| head.provenance() == Provenance::Authored).ok_or(NOT_MARKDOWN)?;
        Ok(Self { head, fields, markdown })
    }
}

/// The edit is made on the newest head, so it never undoes a member's.
pub async fn edit(
    context: &TurnContext<'_>,
    key: &str,
    uri: &str,
    old: &str,
    new: &str,
) -> Result<Artifact, ToolError> {
    for _ in 0..MAX_EDIT_ATTEMPTS {
        let Document { head, mut fields, markdown } = Document::read(context, uri).await?;
        let edited = match (old, markdown.matches(old).take(2).count()) {
            ("", _) if markdown.is_empty() || markdown.ends_with('\n') => format!("{markdown}{new}"),
            ("", _) => format!("{markdown}\n{new}"),
            (_, 1) => markdown.replacen(old, new, 1),
            // An earlier attempt may have made this edit. Probe with the same key and a stale head, which cannot write.
            (_, found) => {
                let stale = Artifact {
                    version: Some(Version { id: head.id.clone(), ..Default::default() }),
                    ..head.clone()
                };
                return match context
                    .append_version(key, &stale, head.payload.clone())
                    .await
                    .map_err(|it| it.code())
                {
                    Ok(_) | Err(Code::AlreadyExists) => Ok(head),
                    _ if found == 0 => {
                        Err("old_text is not in the document. Read it again: a member may have changed it."
                            .into())
                    }
                    _ => Err("old_text occurs more than once. Give more of the text around it.".into()),
                };
            }
        };
        let edited = with_allowed_images(context, edited, markdown).await?;
        fields.insert("markdown".into(), to_raw_value(&edited).expect("a string is JSON"));
        let payload = serde_json::to_string(&fields).expect("string keys with JSON values are JSON");
        match context.append_version(key, &head, payload).await {
            Err(status) if status.code() == Code::Aborted => {}
            // An earlier attempt made this edit, and was cut off before it could say so.
            Err(status) if status.code() == Code::AlreadyExists => return Ok(head),
            written => return Ok(written.map(|_| head)?),
        }
    }
    Err("The document is being changed too often to edit just now.".into())
}

pub fn title(document: &Artifact) -> Option<&str> {
    document.version.as_ref()?.name_hint.as_deref()
}

fn summary(document: &Artifact) -> Value {
    json!({"artifact": document.uri, "title": title(document)})
}
