//! LangGraph's interrupts, which its adapter sends as custom events, and the answers that its approval middleware takes.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    events::{Event, Interrupt},
    messages::Messages,
};

const EVENT: &str = "on_interrupt";

/// Marks an interrupt of LangGraph's.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Question,
    /// One of the calls that share an interrupt, and its id.
    BatchedApproval {
        editable: bool,
    },
    Approval {
        editable: bool,
    },
}

impl Kind {
    pub fn is_editable(self) -> bool {
        matches!(self, Self::BatchedApproval { editable: true } | Self::Approval { editable: true })
    }
}

/// The id and the value of the interrupt that a custom event announces.
pub fn announced(event: &Event) -> Option<(String, Value)> {
    (event.name.as_deref() == Some(EVENT)).then(|| {
        let parsed =
            event.value.as_str().and_then(|json| serde_json::from_str(json).ok()).filter(Value::is_object);
        (
            event.raw_event.id.clone().unwrap_or_else(|| EVENT.into()),
            parsed.unwrap_or_else(|| event.value.clone()),
        )
    })
}

/// One interrupt for each call that `value` asks about, or else one question.
pub fn interrupts(id: &str, value: &Value, messages: &Messages) -> Vec<Interrupt> {
    let text =
        |value: &Value, keys: &[&str]| keys.iter().find_map(|key| value[key].as_str()).map(String::from);
    let interrupt = |kind, message, tool_call_id| Interrupt {
        id: id.into(),
        message,
        tool_call_id,
        langgraph: Some(kind),
        ..Default::default()
    };
    let mut open = messages.open_calls();
    // A request does not name its call. One that matches none gets an id that no call has, and is refused.
    let mut call_of = |request: &Value| {
        let is_it = |(_, function): &(&str, &Value)| {
            let arguments =
                function["arguments"].as_str().and_then(|json| serde_json::from_str::<Value>(json).ok());
            function["name"] == request["name"] && arguments.unwrap_or(json!({})) == request["args"]
        };
        let named = request["tool_call_id"].as_str();
        let found = open.iter().position(|call| is_it(call) && named.is_none_or(|id| id == call.0));
        Some(found.map_or(String::new(), |at| open.remove(at).0.into()))
    };
    if let Some(requests) = value["action_requests"].as_array() {
        let approval = |(at, request): (usize, &Value)| {
            let editable = value["review_configs"][at]["allowed_decisions"]
                .as_array()
                .is_some_and(|it| it.contains(&json!("edit")));
            interrupt(Kind::BatchedApproval { editable }, text(request, &["description"]), call_of(request))
        };
        return requests.iter().enumerate().map(approval).collect();
    }
    if value["type"] == "tool_approval" {
        return vec![interrupt(
            Kind::Approval { editable: false },
            text(value, &["description"]),
            call_of(value),
        )];
    }
    let question = value.as_str().map(String::from).or_else(|| text(value, &["message", "question"]));
    vec![interrupt(Kind::Question, question.or_else(|| Some(value.to_string())), None)]
}

pub fn approval(tool: &str, edited_arguments: Option<Value>) -> Value {
    match edited_arguments {
        Some(args) => json!({"type": "edit", "edited_action": {"name": tool, "args": args}}),
        None => json!({"type": "approve"}),
    }
}

pub fn denial(reason: &str) -> Value {
    json!({"type": "reject", "message": reason})
}

/// Joins the decisions that belong to one interrupt.
pub fn add_to_batch(entries: &mut Vec<Value>, id: &str, decision: Value) {
    match entries
        .last_mut()
        .filter(|last| last["interruptId"] == id)
        .and_then(|last| last["payload"]["decisions"].as_array_mut())
    {
        Some(decisions) => decisions.push(decision),
        None => entries
            .push(json!({"interruptId": id, "status": "resolved", "payload": {"decisions": [decision]}})),
    }
}

/// The adapter hands several `resume` entries to the graph as one value, which no stock node reads. Its older way to
/// resume gives each interrupt its own answer.
pub fn command(entries: &[Value]) -> Value {
    let answer = |entry: &Value| Some((entry["interruptId"].as_str()?.to_owned(), entry["payload"].clone()));
    json!({"resume": Value::from_iter(entries.iter().filter_map(answer))})
}

/// A graph's state holds its messages too. Those are in the conversation already, and would outgrow an artifact.
pub fn without_messages(mut state: Value) -> Value {
    let is_graphs =
        state["messages"].as_array().is_some_and(|all| all.iter().any(|it| it["type"] == "human"));
    if let Some(fields) = state.as_object_mut().filter(|_| is_graphs) {
        fields.retain(|key, value| key != "messages" && (key != "tools" || *value != json!([])));
    }
    state
}
