//! The asks in which an operation's requests are put to people.

use std::time::Duration;

use liaison_asks_api::{Action, Arguments};
use liaison_platform::text::cut;
use serde::Serialize;
use serde_json::{Value, json, value::RawValue};

use super::Operation;
use crate::{error::Result, store::required};

/// The JSON of a confirm that shows exactly what would run.
pub fn consent(
    operation: &Operation,
    reason: Option<&str>,
    asks_requester: bool,
    patience: Duration,
) -> Result<Vec<u8>> {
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

    let (public, record) = (&operation.public, &operation.record);
    let name = cut(&public.capability, 100);
    let action = Shown {
        name,
        args: required(serde_json::from_slice(&public.arguments).ok(), "operation's arguments")?,
        args_schema: Action::offline_schema(&record.input_schema),
        description: Some(record.description.as_str()).filter(|text| !text.is_empty()),
    };
    let mut options = vec![
        json!({"id": "approve", "label": "Approve", "decision": "approve", "style": "primary"}),
        json!({"id": "deny", "label": "Deny", "decision": "reject"}),
    ];
    // A grant is for an action, which describes neither a provider's further request nor an account.
    if record.offers_grant && !record.dispatched && public.account.is_none() {
        options.push(json!({
            "id": "approve_for_session", "decision": "approve", "grant": "session",
            "label": "Approve, and every repeat for 24 hours",
            "description": "Later calls with the same arguments in this conversation run without asking you.",
        }));
    }
    // A further request goes to the requester, who must not be able to replace what somebody else approved.
    let was_approved_by_another = record.dispatched && record.countersigned;
    let allow_edit = !record.fixed_arguments && !was_approved_by_another;
    let facts = [
        ("Requested by", Some(&public.requester).filter(|_| !asks_requester)),
        ("Account", public.account.as_ref()),
    ];
    let fields =
        facts.map(|(label, value)| value.map(|value| json!({"label": label, "value": cut(value, 200)})));
    let fields: Vec<_> = fields.into_iter().flatten().collect();
    let rest = json!({
        "title": format!("Allow {name}?"),
        "body": reason,
        "fields": (!fields.is_empty()).then_some(fields),
        "ask": {"type": "confirm", "options": options, "allow_edit": allow_edit, "allow_comment": true},
        "expires_in": patience.as_secs().max(1),
    });
    Ok(serde_json::to_vec(&Draft { action, rest }).expect("its keys are all strings"))
}
