//! The checks on a worker's requests about capabilities and operations.

use std::collections::HashSet;

use liaison_asks_api::Draft;
use liaison_proto::{
    conversation::{Capability, OperationResult, OperationStatus},
    convert::Convert,
    worker::{self as pb, raise_event_request::Kind},
};
use liaison_threads_api::{AssetType, Event};
use liaison_types::{Id, json, text};
use prost::Message;

use super::{at_most, free_text, threads::handle};
use crate::{
    domain::{
        operation::{Call, Outcome, Report},
        proposal::ProposedCall,
        provider_event::Raised,
        schema,
    },
    error::{Error, Result},
    limits,
};

pub fn operation(id: &str) -> Result<Id> {
    id.parse().map_err(|_| Error::NoSuchOperation)
}

pub fn capabilities(capabilities: &[Capability]) -> Result<()> {
    at_most("capabilities", capabilities.len(), limits::CAPABILITIES, "items")?;
    at_most(
        "capabilities",
        capabilities.iter().map(Message::encoded_len).sum(),
        limits::BATCH_BYTES,
        "bytes",
    )?;
    let mut names = HashSet::new();
    for Capability { name, title, description, input_schema, .. } in capabilities {
        handle("name", name)?;
        free_text("title", title, limits::DESCRIPTION)?;
        free_text("description", description, limits::DESCRIPTION)?;
        at_most("input_schema", input_schema.len(), limits::SCHEMA_BYTES, "bytes")?;
        let unusable = |cause| {
            Error::invalid("input_schema", format_args!("of {name} is not a usable JSON Schema: {cause}"))
        };
        schema::validator(input_schema).map_err(unusable)?;
        if !names.insert(name) {
            return Err(Error::invalid("capabilities", format_args!("have the name {name} twice")));
        }
    }
    Ok(())
}

pub fn calls(calls: Vec<pb::Call>) -> Result<Vec<ProposedCall>> {
    at_most("calls", calls.len(), limits::CALLS_PER_STEP, "items")?;
    at_most("calls", calls.iter().map(Message::encoded_len).sum(), limits::BATCH_BYTES, "bytes")?;
    let call = |pb::Call { id, capability, arguments, interruption }| {
        free_text("id", &id, text::MAX_NAME)?;
        free_text("capability", &capability, text::MAX_NAME)?;
        at_most("arguments", arguments.len(), limits::ARGUMENT_BYTES, "bytes")?;
        if let Some(interruption) = &interruption {
            handle("capability", &capability)?;
            free_text("description", &interruption.description, limits::SHOWN_DESCRIPTION)?;
        }
        Ok(ProposedCall { call: Call { id, capability, arguments, account: None }, interruption })
    };
    calls.into_iter().map(call).collect()
}

pub fn report(status: OperationStatus, result: OperationResult) -> Result<Report> {
    at_most("text", result.text.len(), limits::RESULT_TEXT_BYTES, "bytes")?;
    at_most("data", result.data.len(), limits::RESULT_DATA_BYTES, "bytes")?;
    if !json::fits_a_tool_call(&result.data) {
        return Err(Error::invalid(
            "data",
            format_args!("must have at most {} keys and values", json::MAX_TOOL_NODES),
        ));
    }
    let is_usable = |data| schema::is_shallow(&data, limits::JSON_DEPTH);
    if !result.data.is_empty() && !serde_json::from_str(&result.data).is_ok_and(is_usable) {
        return Err(Error::invalid(
            "data",
            format_args!("must be JSON, nested at most {} deep", limits::JSON_DEPTH),
        ));
    }
    result.artifact.iter().try_for_each(|uri| free_text("artifact", uri, text::MAX_NAME).map(drop))?;
    at_most("assets", result.assets.len(), 19, "items")?;
    for asset in &result.assets {
        handle("assets.id", &asset.id)?;
        AssetType::from_proto(asset.r#type).map_err(|it| Error::invalid("assets.type", it.problem))?;
    }
    let outcome = match status {
        OperationStatus::Succeeded => Some(Outcome::Succeeded),
        OperationStatus::Failed => Some(Outcome::Failed),
        OperationStatus::Reconciling => None,
        _ => return Err(Error::invalid("status", "must be SUCCEEDED, FAILED or RECONCILING")),
    };
    Ok(Report::Worker { outcome, result })
}

pub fn raised(kind: Option<Kind>, suspended_bytes: usize) -> Result<Raised> {
    at_most("suspend_with", suspended_bytes, limits::ARGUMENT_BYTES, "bytes")?;
    match kind.ok_or_else(|| Error::invalid("kind", "is required"))? {
        Kind::Event(event) => {
            at_most("event", event.encoded_len(), limits::ARGUMENT_BYTES, "bytes")?;
            let event = Event::from_proto(event)
                .map_err(|cause| Error::invalid("event", format_args!("is not a thread event: {cause}")))?;
            Ok(Raised::Event(event.into()))
        }
        Kind::Question(draft) => match Draft::from_request(Some(draft)) {
            Ok(Draft { ask: None, .. }) => Err(Error::invalid("question", "must have an ask")),
            Ok(Draft { action: Some(_), .. } | Draft { attachments: Some(_), .. }) => {
                Err(Error::invalid("question", "must have no action and no attachments"))
            }
            Ok(draft) => serde_json::to_string(&draft)
                .map(Raised::Question)
                .map_err(|cause| Error::invalid("question", cause)),
            Err(fault) => Err(Error::invalid("question", format_args!("is not a valid ask ({fault})"))),
        },
    }
}
