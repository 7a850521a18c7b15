//! Erasing a member. A conversation that they alone own is deleted, and in any other their turns are blanked.
//!
//! A turn keeps its sender until all else of it is blank, so whatever is left can be found again after an
//! interruption. `content` says what blank is.

mod answers;
mod content;
mod names;

use std::collections::{HashMap, HashSet};

use liaison_platform::{
    db::{Db, Tx},
    log,
};
use liaison_proto::{
    conversation::{Participant, Role},
    erased,
};
use liaison_types::Id;

use self::answers::Quote;

use crate::{
    commands::delete::{delete_content, delete_locked},
    domain::roles,
    error::{Error, Result},
    store::{self, erasure::TurnRef},
};
pub(crate) use content::{blank_content, result as blank_result};

const PAGE: i64 = 200;
/// Thread events and operations in one transaction. Each can be large.
const BATCH: i64 = 50;

/// The deleted conversations whose artifacts may still be there.
pub async fn awaiting_purge(db: &Db) -> Result<Vec<Id>> {
    Ok(db.read(async |conn| store::jobs::PURGES.subjects(conn).await).await?)
}

pub struct Erasure<'a> {
    pub db: &'a Db,
    pub org: &'a str,
    pub member: &'a str,
}

/// One of the org's conversations.
pub struct Listed {
    pub id: Id,
    /// Whether the member takes part in it, or has a turn in it.
    pub has_member: bool,
}

/// What became of a conversation that the member left.
pub enum Left {
    Deleted,
    Shared(Turns),
}

/// The turns of one conversation that are to be blanked. None of them is under way.
pub struct Turns {
    conversation: Id,
    turns: Vec<TurnRef>,
    quotes: Vec<Quote>,
}

/// What an erasure would touch.
#[derive(Default)]
pub struct Preview {
    pub conversations_deleted: usize,
    pub conversations_shared: usize,
    /// The member's own, in the shared ones.
    pub turns: usize,
}

impl Turns {
    pub fn inputs(&self) -> Vec<Id> {
        self.turns.iter().map(|turn| turn.input_id).collect()
    }
}

impl Erasure<'_> {
    /// The org's among the next conversations, in order, and where to go on.
    pub async fn page(&self, after: Option<Id>) -> Result<(Vec<Listed>, Option<Id>)> {
        let rows =
            self.db.read(async |conn| store::erasure::page(conn, self.member, after, PAGE).await).await?;
        let last = rows.last().map(|(id, ..)| *id);
        let of_org = rows.into_iter().filter(|(_, org, _)| org == self.org);
        Ok((of_org.map(|(id, _, has_member)| Listed { id, has_member }).collect(), last))
    }

    pub async fn preview(&self) -> Result<Preview> {
        let (mut preview, mut after) = (Preview::default(), None);
        while let (page, Some(last)) = self.page(after).await? {
            after = Some(last);
            for Listed { id, .. } in page.into_iter().filter(|listed| listed.has_member) {
                if self
                    .owns_alone(&self.db.read(async |conn| store::participants::all(conn, id).await).await?)
                {
                    preview.conversations_deleted += 1;
                } else {
                    let turns =
                        self.db.read(async |conn| store::erasure::turns_of(conn, id, self.member).await);
                    preview.turns += turns.await?.len();
                    preview.conversations_shared += 1;
                }
            }
        }
        Ok(preview)
    }

    fn owns_alone(&self, participants: &[Participant]) -> bool {
        participants.iter().filter(|it| it.role() == Role::Owner).all(|owner| owner.member == self.member)
    }

    /// Takes the member out of a conversation, and stops their turns. To the `answered` operations, which may be
    /// somebody else's, they gave words of their own.
    pub async fn leave(&self, id: Id, answered: &[Id]) -> Result<Left> {
        self.db
            .write_throttled(async |tx| {
                let Some(mut conversation) = store::lock(tx, id).await? else { return Ok(Left::Deleted) };
                let participants = store::participants::all(tx, id).await?;
                if self.owns_alone(&participants) {
                    return delete_locked(tx, conversation).await.map(|()| Left::Deleted);
                }
                let mut turns = store::erasure::turns_of(tx, id, self.member).await?;
                let mut quotes = Vec::new();
                for operation in answered {
                    let quote = answers::find_quote(tx, id, *operation, self.member).await?;
                    quotes.extend(quote.filter(|it| turns.iter().all(|own| own.id != it.turn.id)));
                }
                turns.extend(quotes.iter().filter(|quote| quote.is_shown).map(|quote| quote.turn));
                // Whoever began a conversation gave it its referrer and context, and its title unless the first message did.
                let began_it = participants.first().is_some_and(|first| first.member == self.member);
                let named_it =
                    began_it || store::erasure::first_sender(tx, id).await?.as_deref() == Some(self.member);

                conversation.cancel_turns_of(self.member)?;
                if named_it {
                    conversation.rename(None);
                }
                if roles::role_of(&participants, self.member).is_some() {
                    conversation.remove_participant(self.member)?;
                }

                store::commit(tx, conversation).await?;
                if began_it {
                    store::erasure::forget_context(tx, id).await?;
                }
                Ok(Left::Shared(Turns { conversation: id, turns, quotes }))
            })
            .await
    }

    /// Blanks the turns' messages, transcripts and operations, and the events that repeat them. Returns how many
    /// turns that was.
    pub async fn blank(&self, Turns { conversation, turns, quotes }: Turns) -> Result<usize> {
        let quoting: HashSet<_> = quotes.iter().map(|quote| quote.operation).collect();
        if !turns.is_empty() || !quoting.is_empty() {
            log::redact(
                self.db,
                &liaison_proto::streams::conversation(conversation),
                content::event_blanker(&turns, &quoting),
            )
            .await?;
        }
        let mut operations = HashSet::new();
        for turn in turns.iter().filter(|turn| turn.is_own) {
            let ids = self.db.read(async |conn| store::erasure::operations(conn, turn.id).await);
            operations.extend(ids.await?);
        }
        self.blank_thread_events(conversation, &operations, content::blank_thread_event).await?;
        self.blank_thread_events(conversation, &quoting, content::blank_result_event).await?;
        for operation in operations {
            self.blank_operation(conversation, operation).await?;
        }
        for turn in &turns {
            while !self.db.write_throttled(async |tx| blank_turn(tx, conversation, turn).await).await? {}
        }
        for quote in &quotes {
            let blanked = self.db.write_throttled(async |tx| {
                match store::conversations::lock(tx, conversation).await? {
                    Some(_) => answers::blank_quote(tx, quote, self.member).await,
                    None => Ok(()),
                }
            });
            blanked.await?;
        }
        Ok(turns.len())
    }

    /// What is the member's and in no turn of theirs: their feedback, counts and name, and what outlived the
    /// conversations that were deleted.
    pub async fn finish(&self) -> Result<()> {
        for deleted in awaiting_purge(self.db).await? {
            delete_content(self.db, deleted, usize::MAX).await?;
        }
        let (mut after, mut awaiting) = (None, HashMap::<Id, Vec<Id>>::new());
        loop {
            let page = self
                .db
                .read(async |conn| store::operations::everywhere(conn, after, false, PAGE).await)
                .await?;
            let Some(last) = page.last() else { break };
            after = Some(last.id);
            for it in page.iter().filter(|it| it.fields.org == self.org) {
                if it.fields.requester == self.member {
                    self.blank_operation(it.conversation, it.id).await?;
                }
                if it.record.asked.iter().any(|asked| asked == self.member) {
                    awaiting.entry(it.conversation).or_default().push(it.id);
                }
            }
        }
        while self
            .db
            .write_throttled(async |tx| store::feedback::forget_page(tx, self.org, self.member).await)
            .await?
        {}
        for (conversation, operations) in awaiting {
            names::forget(self.db, conversation, &operations, self.member).await?;
        }
        while self.db.write_throttled(async |tx| store::open_text::delete_ended(tx).await).await? {}
        let forgotten = self.db.write(async |tx| {
            store::participants::forget(tx, self.org, self.member).await?;
            store::members::forget(tx, self.org, self.member).await?;
            store::quotas::forget(tx, self.org, self.member).await
        });
        Ok(forgotten.await?)
    }

    async fn blank_operation(&self, conversation: Id, id: Id) -> Result<()> {
        self.db
            .write_throttled(async |tx| {
                store::conversations::lock(tx, conversation).await?;
                let Some(mut operation) = store::operations::lock(tx, id).await? else { return Ok(()) };
                content::blank_operation(&mut operation, self.member);
                store::operations::save(tx, &operation).await?;
                for mut request in store::requests::of_operation(tx, conversation, id).await? {
                    content::blank_request(&mut request, self.member)?;
                    store::requests::save(tx, &request).await?;
                }
                Ok(())
            })
            .await
    }

    async fn blank_thread_events(
        &self,
        conversation: Id,
        operations: &HashSet<Id>,
        blank: fn(&[u8], &HashSet<Id>) -> Option<Vec<u8>>,
    ) -> Result<()> {
        let mut after = 0;
        while !operations.is_empty() {
            let page = self
                .db
                .read(async |conn| store::erasure::thread_events(conn, conversation, after, BATCH).await);
            let page = page.await?;
            let Some((last, _)) = page.last() else { break };
            after = *last;
            let changed: Vec<_> =
                page.iter().filter_map(|(number, json)| Some((*number, blank(json, operations)?))).collect();
            let stored = self.db.write_throttled(async |tx| {
                for (number, json) in &changed {
                    store::erasure::set_thread_event(tx, conversation, *number, json).await?;
                }
                Ok::<_, Error>(())
            });
            stored.await?;
        }
        Ok(())
    }
}

/// Returns false if it got no further than a page of the search index, and must be called again.
async fn blank_turn(tx: &mut Tx, conversation: Id, turn: &TurnRef) -> Result<bool> {
    if store::conversations::lock(tx, conversation).await?.is_none() {
        return Ok(true);
    }
    if store::search::remove_page_from(tx, conversation, turn.input_seq).await? {
        return Ok(false);
    }
    if turn.is_own {
        let input = store::messages::get(tx, conversation, turn.input_seq).await?;
        for file in content::files(&input) {
            store::erasure::unshare(tx, conversation, file).await?;
        }
    }
    store::erasure::blank_turn(tx, conversation, turn, &content::block(), erased::MEMBER).await?;
    Ok(true)
}
