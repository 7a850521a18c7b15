//! Takes a member's name out of the conversations in which somebody else's call waited for them.

use liaison_blocks::Block;
use liaison_platform::{db::Db, log};
use liaison_proto::{
    conversation::{Event, Person, event::Kind},
    erased, streams,
};
use liaison_types::Id;

use crate::{
    domain::tool_call::waiting_title,
    error::{Error, Result},
    store,
};

/// An operation lists the member until all else is done, so that it is found again after an interruption.
pub async fn forget(db: &Db, conversation: Id, operations: &[Id], member: &str) -> Result<()> {
    let mut blocks = Vec::new();
    for id in operations {
        let found = db.read(async |conn| {
            let tool = store::operations::outline(conn, *id).await?.map(|row| row.fields.capability);
            Ok::<_, Error>((
                tool.unwrap_or_default(),
                store::requests::of_operation(conn, conversation, *id).await?,
            ))
        });
        let (tool, requests) = found.await?;
        blocks.extend(requests.into_iter().filter_map(|it| Some((nameless(&it.block, &tool)?, it.block))));
    }
    let replacement = |block: &str| blocks.iter().find(|(_, old)| old == block).map(|(new, _)| new.clone());

    let edit = |event: &mut Event| match &mut event.kind {
        Some(Kind::BlockAdded(added)) if let Some(new) = replacement(&added.block) => added.block = new,
        Some(Kind::ToolCallUpdated(call)) => {
            for person in call.waiting_for.iter_mut().filter(|it| it.member == member) {
                *person = Person { member: erased::MEMBER.into(), display_name: None };
            }
        }
        _ => {}
    };
    log::redact(db, &streams::conversation(conversation), edit).await?;

    for id in operations {
        let forgotten = db.write_throttled(async |tx| {
            store::conversations::lock(tx, conversation).await?;
            for mut request in store::requests::of_operation(tx, conversation, *id).await? {
                let Some(new) = replacement(&request.block) else { continue };
                if let Some(message) = request.shown_in {
                    store::erasure::replace_block(tx, conversation, message, &request.block, &new).await?;
                }
                request.block = new;
                store::requests::save(tx, &request).await?;
            }
            let Some(mut row) = store::operations::lock(tx, *id).await? else { return Ok(()) };
            row.record.asked.retain(|asked| asked != member);
            Ok::<_, Error>(store::operations::save(tx, &row).await?)
        });
        forgotten.await?;
    }
    Ok(())
}

/// `None` if the block names nobody.
fn nameless(block: &str, tool: &str) -> Option<String> {
    let Block::Ask(ask) = serde_json::from_str(block).ok()? else { return None };
    let title = ask.for_somebody_else.then(|| waiting_title(tool, &[]))?;
    Some(Block::from(liaison_blocks::Ask { title, ..ask }).to_json())
}
