//! Stores a worker's output under its lease, and ends its run if it says so.

use std::sync::LazyLock;

use liaison_auth::Client;
use liaison_platform::{bus::Publication, db::Db, log, metrics};
use liaison_proto::conversation::{Event, TextDelta, Usage, event::Kind};
use liaison_types::Id;

use super::lock_leased;
use crate::{
    Conversations,
    domain::{
        run::{Lease, Write},
        turn::RunEnd,
    },
    error::{Error, Result},
    queries::access,
    store,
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
    write: &Write<'_>,
    end: Option<&RunEnd>,
    usage: Usage,
) -> Result<bool> {
    if let (Some(delta), [], None) = (&write.delta, write.outputs.as_slice(), end) {
        let (_, run) = access::leased(&service.db, client, lease).await?;
        if let Some(reply) = &run.reply {
            publish_delta(&service.db, lease, reply.text_delta(delta)).await?;
            return Ok(run.stop_requested);
        }
    }

    let written = service.db.write(async |tx| {
        let mut conversation = lock_leased(tx, client, lease).await?;
        let kind = conversation.header().kind.clone();
        let (turn, run) = conversation.leased(lease.fence)?;
        let stop_requested = run.stop_requested;
        let unanswered = (turn.shown_steps == 0 && !run.shows_blocks()).then_some(turn.input_id);
        let took_effect = match end {
            Some(RunEnd::Failed(_)) => store::operations::took_effect(tx, turn.id).await?,
            _ => Vec::new(),
        };

        conversation.write(lease.fence, write, service.config.policy(&kind)?.limits.tasks_per_input)?;
        let shows_blocks = conversation.leased(lease.fence)?.1.shows_blocks();
        if let Some(end) = end {
            conversation.charge(usage);
            conversation.end_run(end.clone(), &took_effect)?;
        }

        tx.stream(liaison_proto::streams::conversation(lease.conversation)).require_fence(lease.fence);
        store::commit(tx, conversation).await?;
        Ok::<_, Error>((kind, unanswered.filter(|_| shows_blocks), stop_requested))
    });
    let (kind, first_block_of, stop_requested) = written.await?;
    measure(kind, first_block_of, end.map(|_| usage));
    Ok(stop_requested)
}

/// A delta is never stored, so on its own it needs no commit.
async fn publish_delta(db: &Db, lease: Lease, delta: TextDelta) -> Result<()> {
    let stream = liaison_proto::streams::conversation(lease.conversation);
    let head = db.read(async |conn| log::head(conn, &stream).await).await?;
    let head = head.filter(|head| head.fence == Some(lease.fence)).ok_or(Error::LeaseLost)?;
    db.bus().publish(Publication::transient(
        stream,
        head.position,
        &Event { kind: Some(Kind::TextDelta(delta)) },
    ));
    Ok(())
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
