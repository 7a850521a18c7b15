//! The asks in which an operation's requests are put to people.

use std::time::Duration;

use liaison_asks_api::{Action, Arguments};
use liaison_proto::{ask, conversation::Person};
use liaison_types::text::cut;
use serde::Serialize;
use serde_json::{Value, json, value::RawValue};

use super::operation::Operation;
use crate::error::Result;

const REQUESTED_BY: &str = "Requested by";

/// The JSON of a confirm that shows exactly what would run.
pub fn consent(operation: &Operation, reason: Option<&str>, to: &[String], ttl: Duration) -> Result<String> {
    // A struct, because the arguments must keep their bytes.
    #[derive(Serialize)]
    struct Draft<'a> {
        action: Shown<'a>,
        #[serde(flatten)]
        rest: Value,
    }

    #[derive(Serialize)]
    struct Shown<'a> {
        name: &'a str,
        args: Arguments,
        args_schema: Option<Box<RawValue>>,
        description: Option<&'a str>,
    }

    let Operation { origin, call, tool, .. } = operation;
    let asks_requester = to == [origin.requester.as_str()];
    let name = cut(&call.capability, 100);
    let action = Shown {
        name,
        args: operation.arguments()?,
        args_schema: Action::offline_schema(tool.input_schema.as_bytes()),
        description: Some(tool.description.as_str()).filter(|text| !text.is_empty()),
    };
    let mut options = vec![
        json!({"id": "approve", "label": "Approve", "decision": "approve", "style": "primary"}),
        json!({"id": "deny", "label": "Deny", "decision": "reject"}),
    ];
    // A grant is for an action, which describes neither a provider's further request nor an account.
    if tool.offers_grant && !operation.was_dispatched() && call.account.is_none() {
        options.push(json!({
            "id": "approve_for_session", "decision": "approve", "grant": "session",
            "label": "Approve, and every repeat for 24 hours",
            "description": "Later calls with the same arguments in this conversation run without asking you.",
        }));
    }
    // A further request goes to the requester, who must not be able to replace what somebody else approved.
    let was_approved_by_another = operation.was_dispatched() && operation.consent.needs_other_approver;
    let allow_edit = !tool.fixed_arguments && !was_approved_by_another;
    let facts = [
        (REQUESTED_BY, Some(&origin.requester).filter(|_| !asks_requester)),
        ("Account", call.account.as_ref()),
    ];
    let fields =
        facts.map(|(label, value)| value.map(|value| json!({"label": label, "value": cut(value, 200)})));
    let fields: Vec<_> = fields.into_iter().flatten().collect();
    // A tool's own title only heads the ask. Its name, which is what runs, is in the action.
    let title =
        if tool.title.is_empty() { format!("Allow {name}?") } else { format!("Allow “{}”?", tool.title) };
    let rest = json!({
        "title": title,
        "body": reason,
        "fields": (!fields.is_empty()).then_some(fields),
        "ask": {"type": "confirm", "options": options, "allow_edit": allow_edit, "allow_comment": true},
        "expires_in": ttl.as_secs().max(1),
    });
    Ok(serde_json::to_string(&Draft { action, rest }).expect("its keys are all strings"))
}

/// Puts the requester's name before their id. The id stays, since two members can have one name.
pub fn name_requester(draft: &mut ask::Draft, requester: &Person) {
    let Some(name) = requester.display_name.as_deref().filter(|name| *name != requester.member) else {
        return;
    };
    let fields = draft.fields.iter_mut().flat_map(|list| &mut list.items);
    for field in fields.filter(|field| field.label == REQUESTED_BY && field.value == requester.member) {
        field.value = cut(&format!("{} ({})", cut(name, 60), requester.member), 200).into();
    }
}
