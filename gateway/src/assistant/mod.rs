//! The Assistant API: REST for conversations and history, JSON-RPC to send, and SSE to listen.

/// Adds a table of routes under one version: the method, the path, the operation's id, its summary and its handler.
macro_rules! add_routes {
    ($api:ident, $version:ident; $($method:ident $path:ident, $id:literal, $summary:literal, $handler:path;)*) => {
        $($api.add(axum::http::Method::$method, &$path, &format!("{}_{}", $id, $version), $summary, $handler);)*
    };
}

mod ai_sdk;
mod artifacts;
mod body;
mod client_config;
mod context;
mod conversations;
mod export;
mod feedback;
mod files;
mod messages;
pub mod params;
mod participants;
mod problem;
mod referrer;
mod rpc;
mod rpc_error;
mod starters;
mod stream;
mod summary;
mod tool_calls;

use std::num::NonZeroU32;

pub use body::Body;
pub use context::RequestContext;
pub use params::SESSION_ID;
pub use problem::Problem;
use serde_json::{Map, Value};
pub use starters::Starter;

use crate::openapi::Api;

pub const VERSION: &str = "v1";
/// These versions differ from it in name only.
pub const ALIASES: [&str; 2] = ["v1beta1", "v1alpha1"];

/// What the gateway needs to know of one assistant.
pub struct AssistantSettings {
    /// For each member.
    pub requests_per_minute: Option<NonZeroU32>,
    /// Served to anyone who asks.
    pub client: Map<String, Value>,
    pub starters: Vec<Starter>,
    /// Whether it searches the catalogue that is built in, so that starters can suggest what is in there.
    pub searches_demo_catalogue: bool,
}

pub fn routes(api: &mut Api, version: &str) {
    let group = |api: &mut Api, name, description| match version {
        VERSION => api.group(name, description),
        _ => api.group(&format!("Assistant API {version}"), "The routes of v1, under another name."),
    };
    let root = format!("/api/{version}/assistant/{{assistant_kind}}");
    let all = format!("{root}/conversations");
    let one = format!("{all}/{{conversation_id}}");
    let participant = format!("{one}/participants/{{target_member_id}}");
    let (history, rpc) = (format!("{one}/messages"), format!("{one}/rpc"));
    let message = format!("{history}/{{message_id}}");
    let (versions, feedback) = (format!("{message}/versions/{{version}}"), format!("{message}/feedback"));
    let export = format!("{one}/export");
    let calls = format!("{one}/tool-calls");
    let (config, starters) = (format!("{root}/config"), format!("{root}/prompt-starters"));
    group(
        api,
        "Conversations",
        "A member chats with an assistant: REST for the history, JSON-RPC to send, and events to listen.",
    );
    add_routes! { api, version;
        GET config, "getConfig", "Read the settings for a client app", client_config::get;
        POST starters, "getPromptStarters", "Suggest first messages", starters::suggest;
        GET all, "listConversations", "List your conversations, most recently updated first", conversations::list;
        POST all, "createConversation", "Start a conversation", conversations::create;
        GET one, "getConversation", "Read a conversation's summary", conversations::get;
        PATCH one, "renameConversation", "Set or clear the title", conversations::rename;
        DELETE one, "deleteConversation", "Delete a conversation that you own", conversations::delete;
        PATCH participant, "setParticipant", "Invite a member, change a role, or accept", participants::set;
        DELETE participant, "removeParticipant", "Remove a participant, leave, or decline", participants::remove;
        GET history, "listMessages", "Read a page of the history", messages::list;
        GET versions, "getMessageVersion", "Read a version of a message and its answer", messages::version;
        PUT feedback, "setFeedback", "Rate one of the assistant's messages", feedback::set;
        DELETE feedback, "clearFeedback", "Take back your rating of a message", feedback::clear;
        GET calls, "listToolCalls", "List the tool calls, with their outcomes", tool_calls::list;
        GET export, "exportConversation", "Download a conversation as Markdown or JSON", export::get;
        POST rpc, "call", "Start a session, send or edit a message, or stop or regenerate a reply", rpc::call;
        GET rpc, "subscribe", "Follow a conversation as server-sent events", stream::subscribe;
        DELETE rpc, "endSession", "End a session and its streams", stream::end_session;
    }
    group(api, "Artifacts", "Versioned documents that a conversation's members and its assistant write.");
    artifacts::routes(api, &one, version);
    group(api, "Files", "A member's uploads, to attach to messages.");
    files::routes(api, &root, version);
    group(api, "AI SDK", "The same conversations, for `useChat` of the Vercel AI SDK.");
    ai_sdk::routes(api, &root, version);
}
