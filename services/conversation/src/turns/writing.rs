//! A worker's output, written under its fence.

use bytes::Bytes;
use liaison_platform::{Id, bus::News, grpc::Client, log, metrics::METRICS};
use liaison_proto::{
    conversation::{Event, TextDelta, Usage, event::Kind},
    worker::Delta,
};

use super::{Ending, Lease, Task, Versions};
use crate::{
    Conversations,
    artifacts::Embedded,
    conversation::{Reply, Run},
    error::{Error, Result},
    locked::Locked,
    store::blocks::Origin,
};

/// One write by a worker.
pub struct Write<'a> {
    pub versions: Versions<'a>,
    pub output_offset: i64,
    pub outputs: Vec<Output>,
    pub delta: Option<Delta>,
    pub ending: Option<Ending>,
    pub usage: Usage,
}

pub enum Output {
    Block(Bytes),
    Embed(Embedded),
    Task(Task),
}

impl Output {
    fn block(&self) -> Option<Bytes> {
        if let Self::Block(block) = self { Some(block.clone()) } else { None }
    }
}

impl Conversations {
    /// Returns whether a member has asked to stop.
    pub(crate) async fn write(&self, client: &Client, lease: Lease, write: &Write<'_>) -> Result<bool> {
        if let (Some(delta), [], None) = (&write.delta, write.outputs.as_slice(), &write.ending) {
            let run = self.current_run(client, lease).await?;
            if let Some(reply) = run.reply {
                self.publish_delta(lease, reply, delta).await?;
                return Ok(run.stop_requested);
            }
        }
        if let Some(Ending::Completed { settles_artifacts: true, .. }) = write.ending {
            self.artifacts_for(client, lease).await?.settle().await?;
        }
        let written = self.db.write(async |tx| {
            let mut locked = Locked::find(tx, lease.conversation).await?.ok_or(Error::LeaseLost)?;
            let mut run = lease.run_in(&locked.state, client)?;
            locked.stream().require_fence(lease.fence);
            let max_tasks = self.policy(&locked.state.kind)?.limits.tasks_per_input;
            let shows_blocks = |run: &Run| run.reply.is_some_and(|reply| reply.blocks > 0);
            let unanswered = locked.state.turn.filter(|turn| turn.shown_steps == 0 && !shows_blocks(&run));
            add_outputs(&mut locked, &mut run, write, max_tasks).await?;
            let first_block_of = unanswered.filter(|_| shows_blocks(&run)).map(|turn| turn.input_id);
            if let Some(delta) = &write.delta {
                let event = delta_event(*locked.reply_of(&mut run, write.versions).await?, delta);
                if write.ending.is_none() {
                    locked.stream().follow_with(&event);
                }
            }
            locked.set_run(run);
            if let Some(ending) = &write.ending {
                locked.spend_tokens(write.usage).await?;
                locked.end_run(ending.clone()).await?;
            }
            Ok::<_, Error>((locked.save().await?.kind, first_block_of, run.stop_requested))
        });
        let (kind, first_block_of, stop_requested) = written.await?;
        measure(kind, first_block_of, write.ending.as_ref().map(|_| write.usage));
        Ok(stop_requested)
    }

    /// A delta is never stored, so on its own it needs no commit.
    async fn publish_delta(&self, lease: Lease, reply: Reply, delta: &Delta) -> Result<()> {
        let stream = log::conversation_stream(lease.conversation);
        let head = self.db.read(async |conn| log::head(conn, &stream).await).await?;
        let head = head.filter(|head| head.fence == Some(lease.fence)).ok_or(Error::LeaseLost)?;
        self.db.bus().publish(News::transient(stream, head.position, &delta_event(reply, delta)));
        Ok(())
    }
}

/// Here and not in the worker, so that a team's own agent is measured too.
fn measure(kind: String, first_block_of: Option<Id>, usage: Option<Usage>) {
    let assistant = ("assistant", kind);
    if let Some(sent_at) = first_block_of.and_then(Id::made_at) {
        METRICS
            .first_block
            .get_or_create(std::array::from_ref(&assistant))
            .observe(sent_at.elapsed().as_secs_f64());
    }
    let Some(usage) = usage else { return };
    for (direction, tokens) in [("input", usage.input_tokens), ("output", usage.output_tokens)] {
        let labels = [assistant.clone(), ("direction", direction.into())];
        METRICS.model_tokens.get_or_create(&labels).inc_by(tokens.try_into().unwrap_or(0));
    }
}

/// Stores the outputs that the run does not have yet.
async fn add_outputs(
    locked: &mut Locked<'_>,
    run: &mut Run,
    write: &Write<'_>,
    max_tasks: i64,
) -> Result<()> {
    let gap = |_| Error::invalid("output_offset", format_args!("must be at most {}", run.outputs));
    let stored = usize::try_from(run.outputs - write.output_offset).map_err(gap)?;
    let new = write.outputs.get(stored..).unwrap_or_default();
    run.outputs += new.len() as i64;
    for group in new.chunk_by(|a, b| matches!((a, b), (Output::Block(_), Output::Block(_)))) {
        match group {
            [Output::Task(task)] => locked.change_task(run, task, max_tasks).await?,
            [Output::Embed(embedded)] => {
                let reply = locked.reply_of(run, write.versions).await?;
                locked.embed(reply, embedded).await?;
            }
            blocks => {
                let blocks: Vec<_> = blocks.iter().filter_map(Output::block).collect();
                let reply = locked.reply_of(run, write.versions).await?;
                locked.add_blocks(reply, &blocks, Origin::WRITTEN).await?;
            }
        }
    }
    Ok(())
}

fn delta_event(reply: Reply, delta: &Delta) -> Event {
    let delta = TextDelta {
        message_id: reply.id.to_string(),
        block_seq: reply.next_block_seq(),
        shown_seq: reply.blocks,
        offset: delta.offset,
        text: delta.text.clone(),
    };
    Event { kind: Some(Kind::TextDelta(delta)) }
}
