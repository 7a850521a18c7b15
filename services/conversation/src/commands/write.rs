//! Stores a worker's output under its lease, and ends its run if it says so.

use std::sync::LazyLock;

use liaison_auth::Client;
use liaison_platform::metrics;
use liaison_proto::{
    conversation::{TextDelta, Usage},
    storage::conversation::TextPiece,
};
use liaison_types::{
    Id,
    text::{self, PartialText},
};

use super::{delta, lock_leased};
use crate::{
    Conversations,
    domain::{
        run::{Lease, Write},
        turn::RunEnd,
    },
    error::{Error, Result},
    limits, queries,
    store::{self, open_text::Checkpoint},
};

static FIRST_BLOCK: LazyLock<metrics::Histograms<1>> =
    LazyLock::new(|| metrics::histograms("first_block_seconds", "Time from a message to its first block"));
static MODEL_TOKENS: LazyLock<metrics::Counters<2>> =
    LazyLock::new(|| metrics::counters("model_tokens", "Tokens that turns have used"));

/// Returns whether a member has asked to stop. `usage` counts only with an `end`.
pub async fn write(
    service: &Conversations,
    client: &Client,
    lease: Lease,
    mut write: Write<'_>,
    end: Option<&RunEnd>,
    usage: Usage,
) -> Result<bool> {
    if let (Some(text), [], None) = (&write.delta, write.outputs.as_slice(), end)
        && let Some(block) = delta::open_block(service, client, lease, write.output_offset).await?
    {
        let stop_requested = block.stop_requested;
        delta::publish(service, lease, block, text.clone());
        return Ok(stop_requested);
    }
    while let Some(first) = write.split_off_first(limits::OUTPUTS_PER_COMMIT, limits::BYTES_PER_COMMIT) {
        commit(service, client, lease, &first, None, usage).await?;
    }
    commit(service, client, lease, &write, end, usage).await
}

async fn commit(
    service: &Conversations,
    client: &Client,
    lease: Lease,
    write: &Write<'_>,
    end: Option<&RunEnd>,
    usage: Usage,
) -> Result<bool> {
    let open_text = match end {
        Some(RunEnd::Failed(_) | RunEnd::HandedOver) => {
            Box::pin(queries::open_block::as_blocks(service, lease.conversation)).await?
        }
        _ => None,
    };
    let written = service.db.write(async |tx| {
        let mut conversation = lock_leased(tx, client, lease).await?;
        let kind = conversation.header().kind.clone();
        let (turn, run) = conversation.leased(lease.fence)?;
        let unanswered = (turn.shown_steps == 0 && !run.shows_blocks()).then_some(turn.input_id);
        let opens_reply = run.reply.is_none();
        let took_effect = match end {
            Some(RunEnd::Failed(_)) => store::operations::took_effect(tx, turn.id).await?,
            _ => Vec::new(),
        };

        conversation.write(lease.fence, write, service.config.policy(&kind)?.limits.tasks_per_input)?;
        let run = conversation.leased(lease.fence)?.1.clone();
        if let Some(end) = end {
            conversation.charge(usage);
            conversation.keep_open_text(open_text.as_ref());
            conversation.end_run(end.clone(), &took_effect)?;
        }
        // A reply's first words go with the commit that opens it, so that no crash leaves it with none.
        let mut unsaved = conversation.changes.delta.clone();
        if let Some(delta) = unsaved.take_if(|_| opens_reply) {
            store::open_text::insert(tx, &[checkpoint(lease, &delta)]).await?;
        }

        let stream = tx.stream(liaison_proto::streams::conversation(lease.conversation));
        stream.require_fence(lease.fence);
        let position = stream.position();
        store::commit(tx, conversation).await?;
        Ok::<_, Error>((kind, unanswered, run, position, unsaved))
    });
    let (kind, unanswered, run, position, unsaved) = written.await?;
    let after = position.get().filter(|_| end.is_none());
    let open = after.and_then(|after| delta::remember(service, lease, kind.clone(), &run, *after));
    if after.is_none() {
        service.open_replies.remove(lease.conversation);
    }
    service.unsaved_text.keep_only(lease.conversation, open.as_ref().map(|block| &block.delta));
    if let Some(delta) = &unsaved {
        service.unsaved_text.add(lease.conversation, delta);
    }
    measure(kind, unanswered.filter(|_| run.shows_blocks()), end.map(|_| usage));
    Ok(run.stop_requested)
}

fn checkpoint(lease: Lease, delta: &TextDelta) -> Checkpoint {
    let piece =
        TextPiece { offset: delta.offset, text: text::cut(&delta.text, PartialText::MAX_CHARS).into() };
    Checkpoint { pieces: vec![piece], ..Checkpoint::empty(lease.conversation, delta) }
}

/// Here and not in the worker, so that an external agent is measured too.
fn measure(kind: String, first_block_of: Option<Id>, usage: Option<Usage>) {
    let assistant = ("assistant", kind);
    if let Some(sent_at) = first_block_of.and_then(Id::made_at) {
        FIRST_BLOCK.get_or_create(std::array::from_ref(&assistant)).observe(sent_at.elapsed().as_secs_f64());
    }
    let Some(usage) = usage else { return };
    for (direction, tokens) in [("input", usage.input_tokens), ("output", usage.output_tokens)] {
        let labels = [assistant.clone(), ("direction", direction.into())];
        MODEL_TOKENS.get_or_create(&labels).inc_by(tokens.try_into().unwrap_or(0));
    }
}
