//! What is left of each thing once it is blank. It keeps its ids, and the shape that its readers expect.

use std::collections::HashSet;

use liaison_blocks::Block;
use liaison_proto::{
    conversation::{
        BlockAdded, Event, MemberAuthor, Message, ProvisionalBlockAdded, event::Kind, message::Author,
    },
    erased,
    storage::conversation::OperationResult,
};
use liaison_types::Id;
use serde_json::{Map, Value, json};

use crate::{
    domain::{reply::text_block, request::Request},
    error::{Error, Result},
    store::{erasure::TurnRef, records::OperationRow},
};

/// The one block of a blank message.
pub fn block() -> String {
    text_block(erased::TEXT)
}

/// The files that a message shares.
pub fn files(message: &Message) -> Vec<Id> {
    let file = |json: &String| match serde_json::from_str(json).ok()? {
        Block::UserFileRef(file) => file.file_id()?.parse().ok(),
        _ => None,
    };
    message.blocks.iter().filter_map(file).collect()
}

/// Must see a stream's events in order, since only a reply's first event names its turn. Readers pass over an
/// event that is left with no kind.
pub fn event_blanker(turns: &[TurnRef], quoting: &HashSet<Id>) -> impl FnMut(&mut Event) + use<> {
    let inputs: HashSet<_> = turns.iter().map(|turn| turn.input_id.to_string()).collect();
    let own: HashSet<_> =
        turns.iter().filter(|turn| turn.is_own).map(|turn| turn.input_id.to_string()).collect();
    let quoting: HashSet<_> = quoting.iter().map(Id::to_string).collect();
    let mut replies = HashSet::new();
    move |event| match &mut event.kind {
        Some(Kind::MessageCreated(message)) if own.contains(&message.id) => {
            let author = MemberAuthor { member: erased::MEMBER.into(), display_name: None };
            (message.author, message.blocks) = (Some(Author::Member(author)), vec![block()]);
        }
        Some(Kind::MessageOpened(reply)) if reply.input_id.as_ref().is_some_and(|id| inputs.contains(id)) => {
            replies.insert(reply.id.clone());
        }
        Some(
            Kind::BlockAdded(BlockAdded { message_id, shown_seq, .. })
            | Kind::ProvisionalBlockAdded(ProvisionalBlockAdded { message_id, shown_seq, .. }),
        ) if replies.contains(message_id) => {
            let first =
                BlockAdded { message_id: message_id.clone(), block_seq: 0, shown_seq: 0, block: block() };
            event.kind = (*shown_seq == 0).then_some(Kind::BlockAdded(first));
        }
        Some(Kind::BlockPinned(it)) if replies.contains(&it.message_id) => event.kind = None,
        Some(Kind::BlockAdopted(it)) if replies.contains(&it.message_id) => event.kind = None,
        Some(Kind::ToolCallUpdated(call)) if own.contains(&call.input_id) => {
            (call.arguments, call.detail, call.waiting_for) = (None, None, Vec::new())
        }
        Some(Kind::ToolCallUpdated(call)) if quoting.contains(&call.id) => call.detail = None,
        // A task does not name its turn, and its title can quote the member.
        Some(Kind::TaskStarted(_) | Kind::TaskProgressed(_)) => event.kind = None,
        _ => {}
    }
}

/// Its tool, status, times and receipt stay.
pub fn blank_content(OperationRow { fields, record, arguments, result: outcome, .. }: &mut OperationRow) {
    (record.erased, record.note, record.proposed_digest) = (true, None, None);
    record.description.clear();
    (fields.continuation, fields.reply, fields.account) = Default::default();
    *arguments = "{}".into();
    *outcome = outcome.as_ref().map(|_| result());
}

/// The same, and it does not name the member.
pub fn blank_operation(row: &mut OperationRow, member: &str) {
    blank_content(row);
    row.record.proxy.take_if(|proxy| proxy == member);
    if row.fields.requester == member {
        row.fields.requester = erased::MEMBER.into();
    }
}

pub fn result() -> OperationResult {
    OperationResult { text: erased::TEXT.into(), ..Default::default() }
}

pub fn blank_request(request: &mut Request, member: &str) -> Result<()> {
    (request.draft, request.block) = Default::default();
    request.to.iter_mut().filter(|to| *to == member).for_each(|to| *to = erased::MEMBER.into());
    let mut detail = serde_json::from_str(&request.detail).map_err(|_| Error::damaged("request"))?;
    blank_fields(&mut detail);
    request.detail = Value::Object(detail).to_string();
    Ok(())
}

/// `None` unless the event is about one of `operations`.
pub fn blank_thread_event(json: &[u8], operations: &HashSet<Id>) -> Option<Vec<u8>> {
    let mut event: Map<String, Value> = serde_json::from_slice(json).ok()?;
    operations.get(&event.get("operationId")?.as_str()?.parse().ok()?)?;
    if event.contains_key("arguments") {
        event.remove("accountId");
    }
    blank_fields(&mut event);
    Some(Value::Object(event).to_string().into())
}

/// The same, and `None` for any event but a result.
pub fn blank_result_event(json: &[u8], operations: &HashSet<Id>) -> Option<Vec<u8>> {
    let is_result = serde_json::from_slice::<Value>(json).ok()?["type"] == "result";
    blank_thread_event(json, operations).filter(|_| is_result)
}

/// The fields of events and requests that hold free text. The others are ids, times and amounts.
fn blank_fields(object: &mut Map<String, Value>) {
    object.remove("data");
    for (name, value) in object {
        match name.as_str() {
            "arguments" => *value = json!({}),
            "parts" => *value = json!([{"type": "text", "text": erased::TEXT}]),
            "reason" | "payeeName" => *value = erased::TEXT.into(),
            _ => {}
        }
    }
}
