//! What a command has decided: the rows, events and jobs that `store::commit` writes in one transaction.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::RangeInclusive,
    time::Duration,
};

use liaison_proto::conversation::{self as pb, Message, Participant};
use liaison_threads_api::{AssetType, Event};
use liaison_types::{Id, Time};

use super::{
    context::TurnContext,
    conversation::Header,
    operation::Operation,
    reply::{BlockOrigin, Finish},
    request::Request,
    turn::{Turn, TurnId},
};
use crate::error::{Error, Result};

#[derive(Clone)]
pub struct Changes {
    /// One time for everything that the command records.
    pub now: Time,
    /// The conversation's row, as it is to be saved.
    pub header: Header,
    /// Its `updated_at` and `archived`, as they were loaded.
    listed_as: (Time, bool),
    loaded_title: Option<String>,
    /// In the order in which they must be written.
    pub rows: Vec<RowChange>,
    /// The last state of each that changed.
    pub operations: BTreeMap<Id, Operation>,
    pub requests: BTreeMap<Id, Request>,
    /// Operations whose asks have just opened.
    pub asked: BTreeSet<Id>,
    pub jobs: Vec<JobChange>,
    pub wakeups: BTreeSet<Wakeup>,
    /// For the conversation's stream.
    pub events: Vec<pb::event::Kind>,
    /// Published after the events, and never stored.
    pub delta: Option<pb::TextDelta>,
    pub fence: Option<FenceChange>,
    /// Requests whose asks the command should open or withdraw once it has committed.
    pub asks: Vec<Id>,
}

#[derive(Clone)]
pub enum RowChange {
    SetParticipant(Participant),
    RemoveParticipant(String),
    InsertMessage {
        message: Message,
        thread_number: Option<i64>,
    },
    InsertBlocks {
        seq: i64,
        first: i64,
        blocks: Vec<String>,
        origin: BlockOrigin,
    },
    AdoptBlock {
        seq: i64,
        shown_seq: i64,
        block_seq: i64,
    },
    CompleteMessage {
        seq: i64,
        bytes: i64,
        finish: Finish,
        thread_number: Option<i64>,
    },
    RemoveMessage {
        seq: i64,
    },
    /// Marks the current messages among `seqs`.
    ReplaceMessages {
        seqs: RangeInclusive<i64>,
        replaced_seq: i64,
    },
    /// Marks the turns of the messages from this seq on.
    ReplaceTurns {
        from_seq: i64,
    },
    ShareFile(Id),
    NameAsset {
        file: Id,
        kind: AssetType,
        name: String,
    },
    InsertThreadEvent {
        id: Id,
        number: i64,
        event: Event,
    },
    InsertTurn {
        turn: Turn,
        input_bytes: i64,
        context: TurnContext,
    },
    /// An empty transcript leaves the stored one as it is.
    UpdateTurn {
        turn: Turn,
        transcript: String,
    },
    InsertStep {
        turn: TurnId,
        index: i64,
        state: String,
    },
    RemoveSteps(TurnId),
    InsertTask {
        id: String,
        title: String,
    },
    RemoveTask(String),
    ChargeTokens {
        member: String,
        tokens: i64,
    },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum JobChange {
    /// Makes the active turn available to workers.
    OfferTurn {
        attempts_spent: i64,
    },
    /// Gives the active turn to a worker, without offering it first.
    GrantTurn {
        lease: Id,
        duration: Duration,
    },
    RemoveTurn,
    /// Has a request's ask brought up to date with it.
    SyncAsk(Id),
    SetTimer {
        request: Id,
        after: Duration,
    },
    ClearTimer(Id),
    HoldMedia,
    Purge,
}

/// Long polls to wake after the commit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wakeup {
    /// The lease renewal of the worker that has the active turn.
    Worker,
    ThreadReaders,
    OperationWatchers(Id),
}

/// Which lease may write a worker's output to the stream.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FenceChange {
    Set(Id),
    Clear,
}

impl Changes {
    pub fn new(header: Header, now: Time) -> Self {
        Self {
            now,
            listed_as: (header.updated_at, header.archived),
            loaded_title: header.title.clone(),
            header,
            rows: Vec::new(),
            operations: BTreeMap::new(),
            requests: BTreeMap::new(),
            asked: BTreeSet::new(),
            jobs: Vec::new(),
            wakeups: BTreeSet::new(),
            events: Vec::new(),
            delta: None,
            fence: None,
            asks: Vec::new(),
        }
    }

    /// Whether the conversation has another place in its participants' lists.
    pub fn moves_in_lists(&self) -> bool {
        self.listed_as != (self.header.updated_at, self.header.archived)
    }

    pub fn is_renamed(&self) -> bool {
        self.loaded_title != self.header.title
    }

    /// Counts a new message, and returns its seq.
    pub(super) fn next_message_seq(&mut self) -> i64 {
        self.header.last_seq += 1;
        self.header.message_count += 1;
        self.header.last_message_at = Some(self.now);
        self.header.updated_at = self.now;
        self.header.last_seq
    }

    /// Takes the number of the thread's next event, which may be a message.
    pub(super) fn next_thread_number(&mut self) -> i64 {
        self.wakeups.insert(Wakeup::ThreadReaders);
        self.header.last_event += 1;
        self.header.last_event
    }

    /// Returns the event's id.
    pub(super) fn append_thread_event(&mut self, event: Event) -> Id {
        let (id, number) = (Id::sorted(), self.next_thread_number());
        self.rows.push(RowChange::InsertThreadEvent { id, number, event });
        id
    }

    pub(super) fn append_thread_error(&mut self, code: ErrorCode, operation: Option<Id>) -> Result<()> {
        let retryable = code == ErrorCode::TurnFailed;
        let code = code.to_string().try_into().map_err(|problem| Error::invalid("code", problem))?;
        self.append_thread_event(Event::Error { code, retryable, operation_id: operation.map(Into::into) });
        Ok(())
    }
}

/// The codes of the `error` events that this service appends to a thread.
#[derive(Debug, Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum ErrorCode {
    AskRefused,
    InvalidArguments,
    NoApprover,
    NotOffered,
    /// A cancellation that no provider confirmed.
    OperationCancelled,
    Restored,
    ToolFailed,
    TurnFailed,
    UnreadableAnswer,
}
