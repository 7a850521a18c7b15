//! Routes a server's notifications and requests to the call that they belong to.

use liaison_proto::conversation::Operation;
use rmcp::{
    ClientHandler, ErrorData, Peer, RoleClient,
    model::{
        CallToolRequest, ClientConfig, CustomRequest, CustomResult, ElicitRequestParams, ElicitResult,
        ElicitationAction, ElicitationCapability, ErrorCode, FormElicitationCapability, Implementation,
        ProgressNotificationParam, ProgressToken, ProtocolVersion, RequestId,
    },
    service::{InboundStreamOrigin, NotificationContext, PeerRequestOptions, RequestContext, RequestHandle},
};
use serde_json::json;
use tokio::sync::{Mutex, Notify, mpsc, oneshot};

use super::elicitation;

pub const OPERATION: &str = "liaison/operation";
/// Events that may wait for one call. Progress beyond that is dropped.
const EVENT_CAPACITY: usize = 16;
/// Calls under way on one connection, with those that timed out and still listen for a late result.
pub const MAX_CALLS: usize = 4000;
/// Past this many, an org may have only `FEW_CALLS` of each tool. So a tool that hangs cannot take every place.
const CROWDED: usize = 3000;
const FEW_CALLS: usize = 8;

#[derive(Default)]
pub struct Inbound {
    pub tools_changed: Notify,
    calls: Mutex<Vec<Listener>>,
}

struct Listener {
    request: RequestId,
    progress: ProgressToken,
    operation: String,
    org: String,
    tool: String,
    events: mpsc::Sender<Event>,
}

pub enum Event {
    Progress(String),
    /// The JSON of the request's params, and where the answer goes.
    Elicitation(String, oneshot::Sender<Result<ElicitResult, ErrorData>>),
}

impl Inbound {
    /// Sends a call. What the server says about it arrives until the receiver is dropped. `None` if it was not sent.
    pub async fn send(
        &self,
        peer: &Peer<RoleClient>,
        operation: &Operation,
        request: CallToolRequest,
    ) -> Option<(RequestHandle<RoleClient>, mpsc::Receiver<Event>)> {
        // Held throughout, so that a quick server's first event finds its listener.
        let mut calls = self.calls.lock().await;
        calls.retain(|call| !call.events.is_closed());
        let (org, tool) = (operation.org.clone(), operation.capability.clone());
        if !has_room(calls.len(), calls.iter().filter(|call| call.org == org && call.tool == tool).count()) {
            tracing::warn!(tool, "a call was turned away: its server has too many unanswered");
            return None;
        }
        let handle =
            peer.send_request_with_option(request.into(), PeerRequestOptions::no_options()).await.ok()?;
        let (events, receiver) = mpsc::channel(EVENT_CAPACITY);
        let (request, progress) = (handle.id.clone(), handle.progress_token.clone());
        calls.push(Listener { request, progress, operation: operation.id.clone(), org, tool, events });
        Some((handle, receiver))
    }

    /// The call that a server's request belongs to. `None` if that is ambiguous, since a guess could ask the wrong
    /// member.
    async fn call_of(&self, context: &RequestContext<RoleClient>) -> Option<mpsc::Sender<Event>> {
        let calls = self.calls.lock().await;
        let mut candidates = calls.iter().filter(|call| !call.events.is_closed()).filter(|call| {
            match (context.extensions.get(), context.meta.get(OPERATION)) {
                (Some(InboundStreamOrigin::OutboundRequest(id)), _) => *id == call.request,
                (_, Some(named)) => *named == call.operation,
                _ => true,
            }
        });
        candidates.next().filter(|_| candidates.next().is_none()).map(|call| call.events.clone())
    }
}

/// `alike` are those of the calls that one org made of one tool.
fn has_room(calls: usize, alike: usize) -> bool {
    calls < CROWDED || (calls < MAX_CALLS && alike < FEW_CALLS)
}

impl ClientHandler for Inbound {
    fn get_info(&self) -> ClientConfig {
        let mut config = ClientConfig::default();
        config.protocol_version = ProtocolVersion::V_2025_11_25;
        config.client_info = Implementation::new("liaison", env!("CARGO_PKG_VERSION"));
        config.capabilities.elicitation =
            Some(ElicitationCapability::new().with_form(FormElicitationCapability::default()));
        config
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.tools_changed.notify_one();
    }

    async fn on_progress(&self, notification: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        let line =
            match (notification.message.filter(|message| !message.trim().is_empty()), notification.total) {
                (Some(message), _) => message,
                (None, Some(total)) => format!("{} of {total}", notification.progress),
                (None, None) => format!("Step {}", notification.progress),
            };
        if let Some(call) =
            self.calls.lock().await.iter().find(|call| call.progress == notification.progress_token)
        {
            let _ = call.events.try_send(Event::Progress(line));
        }
    }

    async fn create_elicitation(
        &self,
        params: ElicitRequestParams,
        context: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let Some(call) = self.call_of(&context).await else {
            tracing::warn!("an MCP server asked a question without saying for which call; it was declined");
            return Ok(ElicitResult::new(ElicitationAction::Decline));
        };
        let (answer, answered) = oneshot::channel();
        let params = serde_json::to_string(&params).map_err(|_| unreadable_question())?;
        let _ = call.try_send(Event::Elicitation(params, answer));
        answered.await.unwrap_or_else(|_| Ok(ElicitResult::new(ElicitationAction::Cancel)))
    }

    /// An elicitation whose schema is not one of MCP's comes here.
    async fn on_custom_request(
        &self,
        request: CustomRequest,
        _: RequestContext<RoleClient>,
    ) -> Result<CustomResult, ErrorData> {
        match request.method.as_str() {
            elicitation::METHOD if request.params.as_ref().is_some_and(elicitation::is_question) => {
                Ok(CustomResult(json!(ElicitResult::new(ElicitationAction::Decline))))
            }
            elicitation::METHOD => Err(unreadable_question()),
            _ => Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, request.method, None)),
        }
    }
}

fn unreadable_question() -> ErrorData {
    ErrorData::invalid_params("An elicitation needs a message and a requestedSchema.", None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tool_that_never_answers_leaves_room_for_other_tools_and_orgs() {
        let hung = (0..).take_while(|&calls| has_room(calls, calls)).count();
        assert!(has_room(hung, 0));
        assert!(!has_room(MAX_CALLS, 0));
    }
}
