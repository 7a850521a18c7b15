//! How a message would look.

use axum::Json;
use liaison_asks_api::Draft;
use liaison_proto::ask::PreviewMessageRequest;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Problem, client::Client, input::Document};

#[derive(Serialize, JsonSchema)]
pub struct MessagePreview {
    #[schemars(extend("const" = "message_preview"))]
    object: &'static str,
    push: Push,
    /// For an ask that can be answered from its notification.
    live_activity: Option<LiveActivity>,
    voice_text: Option<String>,
    resolved_to: Vec<String>,
    warnings: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct Push {
    title: String,
    subtitle: Option<String>,
    body: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct LiveActivity {
    title: String,
    buttons: Vec<String>,
}

pub async fn preview(client: Client, draft: Document<Draft>) -> Result<Json<MessagePreview>, Problem> {
    let request = client.request(PreviewMessageRequest { draft: draft.to_proto() });
    let preview = client.messages(0).preview_message(request).await;
    let preview = preview.map_err(|status| draft.problem("draft", status))?.into_inner();
    let activity = LiveActivity { title: preview.title.clone(), buttons: preview.buttons };
    Ok(Json(MessagePreview {
        object: "message_preview",
        push: Push { title: preview.title, subtitle: preview.subtitle, body: preview.body },
        live_activity: Some(activity).filter(|activity| !activity.buttons.is_empty()),
        voice_text: preview.voice_text,
        resolved_to: preview.resolved_to,
        warnings: preview.warnings,
    }))
}
