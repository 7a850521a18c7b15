//! One worker's attempt at a turn. Every indicator and task that it starts is stopped when it closes.

use std::{collections::BTreeMap, fmt, str::FromStr};

use liaison_proto::{
    conversation::{
        Indicator, IndicatorChanged, MessageKind, TaskEnded, TaskProgressed, TaskStarted, event::Kind,
    },
    worker::Delta,
};
use liaison_types::Id;

use super::{
    changes::{Changes, FenceChange, RowChange},
    reply::{Answering, BlockOrigin, Embed, Reply, Versions},
};
use crate::error::{Error, Result};

/// Clients see the assistant think until the reply opens, and type from then on.
#[derive(Debug, Clone)]
pub struct Run {
    pub lease: Id,
    /// From 1.
    pub attempt: i64,
    pub stop_requested: bool,
    /// How many of the worker's outputs are stored.
    pub outputs: i64,
    pub tasks_started: i64,
    /// Their titles, by id.
    pub open_tasks: BTreeMap<String, String>,
    pub reply: Option<Reply>,
}

/// What a worker has produced since its last write.
pub struct Write<'a> {
    pub versions: Versions<'a>,
    /// The number of the first of `outputs` in the run.
    pub output_offset: i64,
    pub outputs: Vec<Output>,
    pub delta: Option<Delta>,
}

pub enum Output {
    Block(String),
    Embed(Embed),
    Task { id: String, change: TaskChange },
}

pub enum TaskChange {
    Start { title: String },
    Progress { status: String },
    End,
}

impl Write<'_> {
    /// Takes the first outputs as a write of their own, if there are more than `count`, or they pass `bytes`.
    pub fn split_off_first(&mut self, count: usize, bytes: usize) -> Option<Self> {
        let mut size = 0;
        let rest = self.outputs.iter().take(count).position(|output| {
            let is_full = size >= bytes;
            size += output.size();
            is_full
        });
        let rest = Some(rest.unwrap_or(count)).filter(|rest| *rest < self.outputs.len())?;
        let first = Self { outputs: self.outputs.drain(..rest).collect(), delta: None, ..*self };
        self.output_offset = self.output_offset.saturating_add(rest as i64);
        Some(first)
    }
}

impl Output {
    fn size(&self) -> usize {
        match self {
            Self::Block(json) => json.len(),
            Self::Embed(embed) => embed.blocks.iter().map(String::len).sum(),
            Self::Task { .. } => 0,
        }
    }
}

impl Run {
    pub(super) fn start(lease: Id, attempt: i64, changes: &mut Changes) -> Self {
        changes.fence = Some(FenceChange::Set(lease));
        changes.events.push(indicator_on(Indicator::Thinking));
        let open_tasks = BTreeMap::new();
        Self { lease, attempt, stop_requested: false, outputs: 0, tasks_started: 0, open_tasks, reply: None }
    }

    /// Returns the reply, which is still open.
    pub(super) fn close(mut self, changes: &mut Changes) -> Option<Reply> {
        changes.fence = Some(FenceChange::Clear);
        changes.delta = None;
        for id in Vec::from_iter(self.open_tasks.keys().cloned()) {
            self.end_task(&id, changes);
        }
        let indicator = if self.reply.is_some() { Indicator::Typing } else { Indicator::Thinking };
        changes.events.push(indicator_off(indicator));
        self.reply
    }

    /// Goes on with no reply, because its turn is replaced.
    pub(super) fn set_reply_aside(&mut self, changes: &mut Changes) {
        if let Some(reply) = self.reply.take() {
            reply.set_aside(changes);
            changes.events.extend([indicator_off(Indicator::Typing), indicator_on(Indicator::Thinking)]);
        }
    }

    pub fn shows_blocks(&self) -> bool {
        self.reply.as_ref().is_some_and(|reply| reply.blocks > 0)
    }

    /// Stores the outputs that the run does not have yet, so a repeated write adds nothing.
    pub(super) fn write(
        &mut self,
        answering: Answering,
        write: &Write,
        max_tasks: i64,
        changes: &mut Changes,
    ) -> Result<()> {
        let gap = |_| Error::invalid("output_offset", format_args!("must be at most {}", self.outputs));
        let stored = usize::try_from(self.outputs - write.output_offset).map_err(gap)?;
        for output in write.outputs.iter().skip(stored) {
            self.outputs += 1;
            match output {
                Output::Task { id, change } => self.change_task(id, change, max_tasks, changes)?,
                Output::Embed(embed) => {
                    self.open_reply(answering, write.versions, changes).embed(embed, changes)?
                }
                Output::Block(block) => {
                    let reply = self.open_reply(answering, write.versions, changes);
                    reply.add_blocks(std::slice::from_ref(block), BlockOrigin::WRITTEN, changes)?;
                }
            }
        }
        if let Some(delta) = &write.delta {
            changes.delta = Some(self.open_reply(answering, write.versions, changes).text_delta(delta));
        }
        Ok(())
    }

    /// The run's reply, which is opened if it has none yet.
    pub(super) fn open_reply(
        &mut self,
        answering: Answering,
        by: Versions,
        changes: &mut Changes,
    ) -> &mut Reply {
        self.reply.get_or_insert_with(|| {
            if !by.assistant.is_empty() && by.assistant != Versions::OWN.assistant {
                changes.header.served_model = Some(by.assistant.into());
            }
            changes.events.push(indicator_off(Indicator::Thinking));
            let reply = Reply::open(MessageKind::Response, answering, by, changes);
            changes.events.push(indicator_on(Indicator::Typing));
            reply
        })
    }

    fn change_task(
        &mut self,
        id: &str,
        change: &TaskChange,
        max_tasks: i64,
        changes: &mut Changes,
    ) -> Result<()> {
        match (change, self.open_tasks.get(id)) {
            (TaskChange::Start { .. }, _) if self.tasks_started >= max_tasks => {
                return Err(Error::TooManyTasks(max_tasks));
            }
            (TaskChange::Start { .. }, Some(_)) => {
                return Err(Error::invalid("task.id", "names a task that is open already"));
            }
            (TaskChange::Start { title }, None) => {
                self.tasks_started += 1;
                self.open_tasks.insert(id.into(), title.clone());
                changes.rows.push(RowChange::InsertTask { id: id.into(), title: title.clone() });
                changes
                    .events
                    .push(Kind::TaskStarted(TaskStarted { task_id: id.into(), title: title.clone() }));
            }
            (TaskChange::Progress { .. }, None) => {
                return Err(Error::invalid("task.id", "names no open task"));
            }
            (TaskChange::Progress { status }, Some(title)) => {
                changes.events.push(Kind::TaskProgressed(TaskProgressed {
                    task_id: id.into(),
                    title: title.clone(),
                    status: status.clone(),
                    time: Some(changes.now.into()),
                }));
            }
            (TaskChange::End, _) => self.end_task(id, changes),
        }
        Ok(())
    }

    fn end_task(&mut self, id: &str, changes: &mut Changes) {
        if self.open_tasks.remove(id).is_some() {
            changes.rows.push(RowChange::RemoveTask(id.into()));
            changes.events.push(Kind::TaskEnded(TaskEnded { task_id: id.into() }));
        }
    }
}

fn indicator_on(indicator: Indicator) -> Kind {
    Kind::IndicatorChanged(IndicatorChanged { indicator: indicator.into(), on: true })
}

fn indicator_off(indicator: Indicator) -> Kind {
    Kind::IndicatorChanged(IndicatorChanged { indicator: indicator.into(), on: false })
}

/// A run, as its worker names it.
#[derive(Debug, Clone, Copy)]
pub struct Lease {
    pub conversation: Id,
    /// [`Run::lease`], which is also the fence on the conversation's stream.
    pub fence: Id,
}

impl fmt::Display for Lease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.conversation, self.fence)
    }
}

impl FromStr for Lease {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = |(conversation, fence): (&str, &str)| {
            Some(Self { conversation: conversation.parse().ok()?, fence: fence.parse().ok()? })
        };
        text.split_once('.')
            .and_then(parse)
            .ok_or_else(|| Error::invalid("lease", "is not one that LeaseTurns gave"))
    }
}
