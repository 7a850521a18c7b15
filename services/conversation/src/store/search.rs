//! Keeps the search index in step with a conversation, whose lock the caller holds.
//!
//! A message is a part, numbered by its seq, and the title is the last part. Each is indexed for every participant who
//! may read it. What would make a command long goes on the backlog, for a sweep.

use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
    search::{self, ALL_PARTS, EARLIER_PARTS, Part, Scope, Terms},
};
use liaison_proto::conversation::{MessageState, Role};
use liaison_types::Id;

use super::message_text::{self, MessageText};
use crate::domain::{
    changes::{Changes, RowChange},
    conversation::Header,
};

pub const TITLE: i64 = i64::MAX;
/// With more readers than this, a command leaves the indexing of its messages to the sweep.
const READERS_AT_ONCE: usize = 8;
/// A page of the backlog ends with this many messages, or once it has indexed this many terms or read this many bytes.
const PAGE_MESSAGES: i64 = 32;
const PAGE_TERMS: usize = 4096;
const PAGE_BYTES: usize = 256 << 10;

const PARTICIPANTS: &str = "SELECT member, role FROM participants WHERE conversation_id = $1";

pub fn scope(org: &str, kind: &str, member: &str) -> Scope {
    Scope::new(&["conversations", org, kind, member])
}

/// The scopes of those rows of [`PARTICIPANTS`] that have at least this role.
fn scopes(of: &Header, participants: &[Row], least: Role) -> Result<Vec<Scope>> {
    let mut scopes = Vec::new();
    for row in participants {
        if row.parse("role", Role::from_str_name)? >= least {
            scopes.push(scope(&of.org, &of.kind, &row.get::<String>("member")?));
        }
    }
    Ok(scopes)
}

/// What a command's changes mean for the index.
#[derive(Default)]
pub(super) struct Update {
    is_renamed: bool,
    /// Members who may no longer read the messages.
    shut_out: Vec<String>,
    has_new_role: bool,
    has_new_reader: bool,
    /// The first of the messages that were replaced.
    replaced_from: Option<i64>,
    completed: Vec<i64>,
}

impl Update {
    pub fn of(changes: &Changes) -> Self {
        let mut update = Self { is_renamed: changes.is_renamed(), ..Self::default() };
        for row in &changes.rows {
            match row {
                RowChange::SetParticipant(participant) => {
                    update.has_new_role = true;
                    // Only an outsider becomes invited, so no new role shuts anybody out.
                    update.has_new_reader |= participant.role() >= Role::Member;
                }
                RowChange::RemoveParticipant(member) => update.shut_out.push(member.clone()),
                RowChange::InsertMessage { message, .. } if message.state() == MessageState::Complete => {
                    update.completed.push(message.seq);
                }
                RowChange::CompleteMessage { seq, .. } => update.completed.push(*seq),
                RowChange::ReplaceMessages { seqs, .. } => {
                    update.replaced_from = update.replaced_from.into_iter().chain([*seqs.start()]).min();
                }
                _ => {}
            }
        }
        update
    }

    /// To follow the writing of the rows.
    pub async fn apply(self, tx: &mut Tx, header: &Header) -> Result<()> {
        for member in &self.shut_out {
            let scope = scope(&header.org, &header.kind, member);
            search::remove(tx, &header.id.to_string(), ALL_PARTS, Some(scope)).await?;
        }
        if let Some(seq) = self.replaced_from {
            forget_from(tx, header.id, seq).await?;
        }
        if self.is_renamed {
            search::remove(tx, &header.id.to_string(), TITLE..=TITLE, None).await?;
        }
        let mut participants = None;
        for seq in self.completed {
            let stored = Stored::load(tx, header.id, seq).await?;
            match scopes(header, &stored.participants, Role::Member)?.len() {
                ..=READERS_AT_ONCE => stored.index(tx, header).await.map(drop)?,
                _ => postpone(tx, header.id, seq).await?,
            }
            participants = Some(stored.participants);
        }
        if self.is_renamed || self.has_new_role {
            index_title(tx, header, participants).await?;
        }
        if self.has_new_reader {
            postpone(tx, header.id, 1).await?;
        }
        if self.has_new_reader || self.replaced_from.is_some() {
            let participants = tx.all(PARTICIPANTS, args![header.id]).await?;
            if scopes(header, &participants, Role::Member)?.len() <= READERS_AT_ONCE {
                catch_up(tx, header).await?;
            }
        }
        Ok(())
    }
}

/// What indexing one message takes, which is read in one round trip.
struct Stored {
    seq: i64,
    message: Option<MessageText>,
    participants: Vec<Row>,
    earlier: Vec<Row>,
}

impl Stored {
    async fn load(conn: &mut Conn, conversation: Id, seq: i64) -> Result<Self> {
        let queries: [(_, &[_]); _] = [
            (message_text::SQL, &message_text::arguments(conversation, seq)),
            (PARTICIPANTS, args![conversation]),
            (EARLIER_PARTS, args![conversation, seq]),
        ];
        let [blocks, participants, earlier] = conn.batch(queries).await?;
        Ok(Self { seq, message: MessageText::read(&blocks)?, participants, earlier })
    }

    /// Returns how many terms it indexed.
    async fn index(&self, tx: &mut Tx, of: &Header) -> Result<usize> {
        let Some(message) = &self.message else { return Ok(0) };
        let (subject, readers) = (of.id.to_string(), scopes(of, &self.participants, Role::Member)?);
        let part = Part { subject: &subject, number: self.seq, created_at: message.created_at };
        search::add(tx, &readers, part, &Terms::of(&message.text()), &self.earlier).await
    }
}

/// For a conversation that was created with a title.
pub async fn insert(tx: &mut Tx, header: &Header) -> Result<()> {
    index_title(tx, header, None).await
}

/// `participants` are the rows of [`PARTICIPANTS`], if they have been read already.
async fn index_title(tx: &mut Tx, header: &Header, participants: Option<Vec<Row>>) -> Result<()> {
    let Some(title) = &header.title else { return Ok(()) };
    let participants = match participants {
        Some(rows) => rows,
        None => tx.all(PARTICIPANTS, args![header.id]).await?,
    };
    let (subject, readers) = (header.id.to_string(), scopes(header, &participants, Role::Invited)?);
    let part = Part { subject: &subject, number: TITLE, created_at: header.created_at };
    search::add(tx, &readers, part, &Terms::of(title), &[]).await.map(drop)
}

/// For a message whose text is gone. A later one's entry leaves out the words that it had, so all those are made anew.
pub async fn forget_from(tx: &mut Tx, conversation: Id, seq: i64) -> Result<()> {
    search::remove(tx, &conversation.to_string(), seq..=TITLE - 1, None).await?;
    postpone(tx, conversation, seq).await
}

/// Leaves less for a [`forget_from`] that must follow. Returns whether there may be more.
pub async fn remove_page_from(tx: &mut Tx, conversation: Id, seq: i64) -> Result<bool> {
    search::remove_page(tx, &conversation.to_string(), seq..=TITLE - 1).await
}

async fn postpone(tx: &mut Tx, conversation: Id, from_seq: i64) -> Result<()> {
    let sql = "INSERT INTO conversation_search_backlog (conversation_id, from_seq) VALUES ($1, $2)
               ON CONFLICT (conversation_id) DO UPDATE SET from_seq = $2 WHERE conversation_search_backlog.from_seq > $2";
    tx.defer(sql, args![conversation, from_seq]).await
}

/// The newest of the conversations that are not wholly indexed.
pub async fn backlog(conn: &mut Conn, limit: i64) -> Result<Vec<Id>> {
    let sql =
        "SELECT conversation_id FROM conversation_search_backlog ORDER BY conversation_id DESC LIMIT $1";
    conn.all(sql, args![limit]).await?.iter().map(|row| row.get("conversation_id")).collect()
}

/// Indexes a page of the conversation's backlog.
pub async fn catch_up(tx: &mut Tx, header: &Header) -> Result<()> {
    let sql = "SELECT from_seq FROM conversation_search_backlog WHERE conversation_id = $1";
    let Some(row) = tx.optional(sql, args![header.id]).await? else { return Ok(()) };
    let from_seq: i64 = row.get("from_seq")?;
    if from_seq == 0 {
        index_title(tx, header, None).await?;
    }
    let sql = "SELECT seq FROM messages WHERE conversation_id = $1 AND seq >= $2 AND replaced_at IS NULL
               ORDER BY seq LIMIT $3";
    let (mut terms, mut bytes) = (0, 0);
    for (done, row) in (0..).zip(tx.all(sql, args![header.id, from_seq, PAGE_MESSAGES + 1]).await?) {
        let seq: i64 = row.get("seq")?;
        if done == PAGE_MESSAGES || terms >= PAGE_TERMS || bytes >= PAGE_BYTES {
            let sql = "UPDATE conversation_search_backlog SET from_seq = $2 WHERE conversation_id = $1";
            return tx.defer(sql, args![header.id, seq]).await;
        }
        let stored = Stored::load(tx, header.id, seq).await?;
        bytes += stored.message.as_ref().map_or(0, MessageText::bytes);
        terms += stored.index(tx, header).await?;
    }
    leave_backlog(tx, header.id).await
}

pub async fn leave_backlog(tx: &mut Tx, conversation: Id) -> Result<()> {
    tx.defer("DELETE FROM conversation_search_backlog WHERE conversation_id = $1", args![conversation]).await
}
