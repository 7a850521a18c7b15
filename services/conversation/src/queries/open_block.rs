//! The text so far of the block that a conversation's reply is writing.

use liaison_blocks::Block;
use liaison_platform::{cpu, log};
use liaison_proto::{
    conversation::{GetOpenBlockResponse, TextDelta},
    streams,
    worker::Delta,
};
use liaison_types::{Id, text::PartialText};

use crate::{
    Conversations,
    domain::open_text::OpenText,
    error::{Error, Result},
    store,
};

/// From the checkpoints, and from what this process has not saved yet.
pub async fn get(service: &Conversations, id: Id) -> Result<GetOpenBlockResponse> {
    // Before the checkpoints, so that a piece which is being saved is in one of the two.
    let unsaved = service.unsaved_text.of(id);
    let found = service.db.snapshot(async |conn| {
        let head = log::head(conn, &streams::conversation(id)).await?;
        let run = store::conversations::find(conn, id).await?.and_then(|(_, run)| run);
        let open = match run.and_then(|run| run.reply) {
            Some(reply) => Some((store::open_text::pieces(conn, id, &reply).await?, reply)),
            None => None,
        };
        Ok::<_, Error>((head.map_or(0, |head| head.position), open))
    });
    let (position, open) = found.await?;
    let text = open.map(|(mut pieces, reply)| {
        let block = reply.text_delta(&Delta::default());
        let unsaved = unsaved.filter(|it| it.is_of(&block.message_id, block.shown_seq));
        pieces.extend(unsaved.into_iter().flat_map(|it| it.pieces));
        pieces.sort_by_key(|piece| piece.offset);
        let mut text = PartialText::default();
        pieces.iter().for_each(|piece| text.add(piece.offset as usize, &piece.text));
        TextDelta { text: text.start().into(), ..block }
    });
    Ok(GetOpenBlockResponse { position, text })
}

/// The same as blocks, for a run that ends with no worker to close its text.
pub async fn as_blocks(service: &Conversations, id: Id) -> Result<Option<OpenText>> {
    let Some(TextDelta { message_id, shown_seq, text, .. }) = get(service, id).await?.text else {
        return Ok(None);
    };
    // Nothing has checked where an image comes from.
    let safe = |block| match block {
        Block::Image(image) => image.into_link().with_safe_links().to_json(),
        block => Block::with_safe_links(block).to_json(),
    };
    let blocks =
        cpu::offload(text.len(), move || liaison_blocks::parse(&text).into_iter().map(safe).collect());
    Ok(Some(OpenText { message_id, shown_seq, blocks: blocks.await }))
}
