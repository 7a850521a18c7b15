//! Interrupts as operations, and people's answers as the entries that resume the agent.
//!
//! One that asks whether a tool call may be made gets the consent that any tool gets. Any other is a question.

use std::time::Duration;

use jiff::Timestamp;
use liaison_proto::{
    conversation::{Operation, OperationStatus, Reply, ReplyDecision},
    worker::{Call, Interruption},
};
use liaison_types::text::cut;
use serde_json::{Value, json};
use tonic::{Code, Status};

use super::{
    events::Interrupt,
    langgraph::{self, Kind},
    messages::Messages,
    thread::Thread,
};
use crate::{
    dispatch::{CallOutcome, Dispatch, DispatchedCall},
    mcp::elicitation,
    tools::{QUESTION, ToolSource, one_line, result_for_model},
    turn_context::TurnContext,
};

const DEFAULT_ASK_TTL: Duration = Duration::from_hours(24);
/// The name of a form's only field, for an answer that is not an object.
const FIELD: &str = "answer";

#[derive(Default)]
pub struct Resume {
    pub entries: Vec<Value>,
    /// The calls that the run is allowed to make.
    pub approved_calls: Vec<DispatchedCall>,
    pub is_for_langgraph: bool,
}

/// Dispatches the operations that are ready, and builds the next run's `resume`. `None` while an answer is missing.
pub async fn advance(
    context: &TurnContext<'_>,
    thread: &mut Thread<'_>,
    interrupts: &[Interrupt],
    mut operations: Vec<Operation>,
) -> Result<Option<Resume>, Status> {
    for (interrupt, operation) in interrupts.iter().zip(&mut operations) {
        while operation.ready && !interrupt.is_approval(&thread.messages) {
            *operation = match context.dispatch(operation).await? {
                Dispatch::Granted(dispatched) => {
                    dispatched.report(interrupt.ask_or_finish(&dispatched).await?).await?
                }
                Dispatch::Denied(current) => Operation { ready: false, ..current },
            };
        }
    }
    if operations.iter().any(|operation| operation.result.is_none() && !operation.ready) {
        return Ok(None);
    }

    let pairs = || interrupts.iter().zip(&operations);
    let has_run = |operation: &Operation| match operation.status() {
        OperationStatus::Succeeded | OperationStatus::Reconciling => true,
        OperationStatus::Failed => operation.receipt.is_some(),
        _ => false,
    };
    if pairs().any(|(interrupt, operation)| interrupt.is_approval(&thread.messages) && has_run(operation)) {
        // An earlier attempt sent the approvals. Resending them could run the tools twice, so send the results instead.
        let result = |id: &str| {
            pairs()
                .find(|(it, _)| it.tool_call_id.as_deref() == Some(id))
                .map(|(_, it)| result_for_model(it, ToolSource::External))
        };
        thread
            .messages
            .close_open_calls(|id| result(id).unwrap_or(json!({"error": "It gave no result."})).to_string());
        thread.fork();
        return Ok(Some(Resume::default()));
    }

    context.hand_over_if_draining().await;
    let mut resume = Resume::default();
    for (interrupt, operation) in pairs() {
        let payload =
            if !interrupt.is_approval(&thread.messages) {
                let answer = operation.result.as_ref().filter(|result| !result.data.is_empty());
                let answer = answer.map(|result| parse_stored(&result.data)).transpose()?;
                answer.or_else(|| interrupt.is_langgraph_approval().then(|| interrupt.denial(operation))?)
            } else if !operation.ready {
                interrupt.denial(operation)
            } else {
                match context.dispatch(operation).await? {
                    Dispatch::Granted(dispatched) => Some(interrupt.approval(
                        &resume.approved_calls.push_mut(dispatched).operation,
                        &mut thread.messages,
                    )?),
                    Dispatch::Denied(withdrawn) => interrupt.denial(&withdrawn),
                }
            };
        resume.is_for_langgraph |= interrupt.langgraph.is_some();
        let (id, entries) = (&interrupt.id, &mut resume.entries);
        match (payload, interrupt.langgraph) {
            (Some(decision), Some(Kind::BatchedApproval { .. })) => {
                langgraph::add_to_batch(entries, id, decision)
            }
            (Some(payload), _) => {
                entries.push(json!({"interruptId": id, "status": "resolved", "payload": payload}))
            }
            (None, _) => entries.push(json!({"interruptId": id, "status": "cancelled"})),
        }
    }
    Ok(Some(resume))
}

impl Interrupt {
    pub fn as_call(&self, messages: &Messages) -> Call {
        let Some((id, function)) = self.approved_call(messages) else {
            let arguments = json!({"question": cut(&one_line(self.text()), 120)}).to_string();
            return Call {
                id: one_line(&self.id),
                capability: QUESTION.into(),
                arguments,
                interruption: None,
            };
        };
        let arguments = function["arguments"].as_str().filter(|json| !json.trim().is_empty());
        Call {
            id: one_line(id),
            capability: one_line(function["name"].as_str().unwrap_or_default()),
            arguments: arguments.unwrap_or("{}").into(),
            interruption: Some(Interruption {
                description: cut(self.message.as_deref().unwrap_or_default(), 2000).into(),
                editable: self.has_field("editedArgs") || self.langgraph.is_some_and(Kind::is_editable),
                ttl: self.ttl().and_then(|ttl| ttl.try_into().ok()),
            }),
        }
    }

    fn is_approval(&self, messages: &Messages) -> bool {
        self.approved_call(messages).is_some()
    }

    /// The tool call that this interrupt asks to approve.
    fn approved_call<'a>(&'a self, messages: &'a Messages) -> Option<(&'a str, &'a Value)> {
        let id = self.call_to_decide()?;
        Some((id, messages.call(id)?))
    }

    pub fn call_to_decide(&self) -> Option<&str> {
        let wants_decision =
            self.schema().is_null() || self.schema()["type"] == "boolean" || self.has_field("approved");
        self.tool_call_id.as_deref().filter(|_| wants_decision)
    }

    fn approval(&self, operation: &Operation, messages: &mut Messages) -> Result<Value, Status> {
        let (id, edited) = (
            self.tool_call_id.as_deref().unwrap_or_default(),
            operation.edited.then_some(&operation.arguments),
        );
        let edited = edited.map(|json| parse_stored(json)).transpose()?;
        edited.iter().for_each(|edited| messages.replace_arguments(id, edited.to_string()));
        Ok(match edited {
            _ if self.is_langgraph_approval() => langgraph::approval(&operation.capability, edited),
            Some(edited) => json!({"approved": true, "editedArgs": edited}),
            None => self.decision(true),
        })
    }

    fn is_langgraph_approval(&self) -> bool {
        self.langgraph.is_some_and(|kind| kind != Kind::Question)
    }

    /// `None` once the interrupt has expired, when the agent takes no answer.
    fn denial(&self, operation: &Operation) -> Option<Value> {
        if self.is_langgraph_approval() {
            return Some(langgraph::denial(operation.result.as_ref().map_or("", |result| &result.text)));
        }
        let mut denial = self.decision(false);
        if let Some(result) =
            operation.result.as_ref().filter(|_| self.has_field("reason") || self.schema().is_null())
        {
            denial["reason"] = result.text.as_str().into();
        }
        self.expires_at.is_none_or(|end| end > Timestamp::now()).then_some(denial)
    }

    fn decision(&self, approved: bool) -> Value {
        if self.schema()["type"] == "boolean" { approved.into() } else { json!({"approved": approved}) }
    }

    /// Asks the question or, once it has a reply, makes that the result.
    async fn ask_or_finish(&self, dispatched: &DispatchedCall) -> Result<CallOutcome, Status> {
        // Asked as a question, an approval would go to the member and bypass the call's approvers.
        if self.call_to_decide().is_some() {
            tracing::warn!("cancelled an interrupt for a tool call that the agent had not announced");
            return Ok(CallOutcome::failed("The call that it is about is not known."));
        }
        if let Some(reply) = &dispatched.operation.reply {
            return Ok(self.answer(reply)?.map_or_else(
                || CallOutcome::failed("There was no answer."),
                |answer| CallOutcome::succeeded(&answer, None),
            ));
        }
        let fields = match (&self.response_schema, self.schema()) {
            _ if self.is_confirmation() => r#"{"type": "object", "properties": {}}"#.into(),
            (Some(form), schema) if schema["type"] == "object" => form.get().into(),
            (_, schema) => {
                let field =
                    if schema.is_null() { json!({"type": "string", "title": "Answer"}) } else { schema };
                json!({"type": "object", "properties": {FIELD: field}, "required": [FIELD]}).to_string()
            }
        };
        let params = format!(r#"{{"message": {}, "requestedSchema": {fields}}}"#, json!(self.text()));
        let asked = match elicitation::ask("The assistant", &params, self.ttl().unwrap_or(DEFAULT_ASK_TTL)) {
            Some(ask) => dispatched.ask("interrupt", &ask, Some(Default::default())).await,
            None => Err(Status::invalid_argument("it is not a flat object of at most 10 fields")),
        };
        match asked {
            Err(rejection) if rejection.code() == Code::InvalidArgument => {
                tracing::warn!(
                    cause = rejection.message(),
                    "cancelled an interrupt whose responseSchema is no form"
                );
                Ok(CallOutcome::failed("The question could not be shown."))
            }
            asked => Ok(CallOutcome::Suspended(asked?.into())),
        }
    }

    fn answer(&self, reply: &Reply) -> Result<Option<Value>, Status> {
        let is_object = self.schema()["type"] == "object";
        let values = || {
            elicitation::values(reply)
                .map(Value::from)
                .map_err(|error| Status::invalid_argument(error.to_string()))
        };
        Ok(match reply.decision() {
            ReplyDecision::Approve if is_object => Some(json!({})),
            ReplyDecision::Approve if self.is_confirmation() => Some(true.into()),
            ReplyDecision::Reject if self.is_confirmation() => Some(false.into()),
            ReplyDecision::Respond if is_object => Some(values()?),
            ReplyDecision::Respond => Some(values()?[FIELD].take()),
            _ => None,
        })
    }

    fn is_confirmation(&self) -> bool {
        self.schema()["type"] == "boolean" || (self.schema().is_null() && self.reason == "confirmation")
    }

    fn text(&self) -> &str {
        self.message
            .as_deref()
            .filter(|text| !text.trim().is_empty())
            .unwrap_or("The assistant needs your answer")
    }

    /// Null if there is none.
    fn schema(&self) -> Value {
        self.response_schema
            .as_ref()
            .and_then(|json| serde_json::from_str(json.get()).ok())
            .unwrap_or_default()
    }

    fn has_field(&self, field: &str) -> bool {
        !self.schema()["properties"][field].is_null()
    }

    fn ttl(&self) -> Option<Duration> {
        let left = self.expires_at?.duration_since(Timestamp::now()).try_into().unwrap_or(Duration::ZERO);
        // Rounded up, so that an ask never runs out before its interrupt.
        Some((left + Duration::from_secs(1)).min(Duration::from_hours(30 * 24)))
    }
}

/// The error is `INVALID_ARGUMENT`, which fails the turn permanently.
fn parse_stored(json: &str) -> Result<Value, Status> {
    serde_json::from_str(json).map_err(|_| Status::invalid_argument("a stored answer is not JSON"))
}
