//! A transaction that holds the lock on a conversation's artifacts, and appends their versions.

use liaison_platform::{db::Tx, log};
use liaison_proto::{
    artifact::{Origin, TurnOutcome, Version},
    conversation::{Event, event::Kind},
};
use liaison_types::{Id, Time};

use crate::{
    artifact::{Artifact, Type},
    error::{Error, Result},
    limits,
    store::{self, totals::Totals},
    writer::Writer,
};

pub struct ArtifactTx<'tx> {
    pub tx: &'tx mut Tx,
    pub conversation: Id,
    totals: Totals,
}

/// What the next version of a chain holds.
pub struct Content {
    pub version: Id,
    pub payload: String,
    pub name_hint: Option<String>,
    pub restored_from: Option<Id>,
}

impl Content {
    fn to_version(&self, writer: &Writer, ordinal: i64, time: Time) -> Version {
        Version {
            id: self.version.to_string(),
            ordinal,
            name_hint: self.name_hint.clone().filter(|name| !name.trim().is_empty()),
            restored_from_id: self.restored_from.map(|id| id.to_string()),
            create_time: Some(time.into()),
            ..writer.attribution()
        }
    }
}

impl<'tx> ArtifactTx<'tx> {
    /// Fails, now or at the commit, if the conversation is deleted or `fence` is no longer its stream's.
    pub async fn open(tx: &'tx mut Tx, conversation: Id, fence: Option<Id>) -> Result<Self> {
        let stream = liaison_proto::streams::conversation(conversation);
        // The commit checks this again. Checking first gives a stale writer this error, and not one about its request.
        let head = log::head(tx, &stream).await?;
        if head.is_none_or(|head| fence.is_some() && head.fence != fence) {
            return Err(Error::NoConversation);
        }
        // Registering the stream has the commit check it, even if no event is appended.
        let stream = tx.stream(stream);
        if let Some(fence) = fence {
            stream.require_fence(fence);
        }
        let totals = store::totals::lock(tx, conversation).await?;
        Ok(Self { tx, conversation, totals })
    }

    pub async fn head(&mut self, artifact: Id) -> Result<Artifact> {
        store::artifacts::head(self.tx, self.conversation, artifact).await?.ok_or(Error::NotFound)
    }

    pub async fn create(&mut self, r#type: Type, writer: &Writer, content: Content) -> Result<Artifact> {
        let now = self.tx.now();
        let first = Artifact {
            id: Id::sorted(),
            r#type,
            presented_at: writer.agent().is_none().then_some(now),
            version: content.to_version(writer, 1, now),
            payload: content.payload,
        };
        self.save(first, None, writer).await
    }

    pub async fn append(&mut self, head: &Artifact, writer: &Writer, content: Content) -> Result<Artifact> {
        let parent = &head.version;
        // A transaction that began first may have won the lock second.
        let now = parent.create_time.map_or(self.tx.now(), |time| self.tx.now().max(time.into()));
        // An autosave is a milestone only while it is the head.
        if parent.origin() == Origin::Autosave {
            store::versions::demote(self.tx, &parent.id, writer.continues(parent).then_some(now)).await?;
        }
        let version = Version {
            parent_id: Some(parent.id.clone()),
            ..content.to_version(writer, parent.ordinal + 1, now)
        };
        self.save(Artifact { version, payload: content.payload, ..*head }, Some(head), writer).await
    }

    async fn save(&mut self, new: Artifact, old: Option<&Artifact>, writer: &Writer) -> Result<Artifact> {
        if !new.r#type.is_snapshot {
            self.add_to_totals(i64::from(old.is_none()), new.size() - old.map_or(0, Artifact::size)).await?;
        } else if writer.agent().is_none() {
            return Err(Error::ReadOnly);
        }
        let outcome = match writer.agent() {
            Some(agent) => Some(agent.outcome(self.supersede_turn_version(new.id, agent.input).await?)),
            None => None,
        };
        store::versions::insert(self.tx, self.conversation, &new, outcome).await?;
        self.publish(&new).await?;
        Ok(new)
    }

    /// Stores `head` as its artifact's state, and tells the members if they have been shown the artifact.
    pub async fn publish(&mut self, head: &Artifact) -> Result<()> {
        if head.presented_at.is_some() {
            let event = Event { kind: Some(Kind::ArtifactUpdated(head.event())) };
            self.tx.stream(liaison_proto::streams::conversation(self.conversation)).append(&event);
        }
        Ok(store::artifacts::save(self.tx, self.conversation, head).await?)
    }

    /// Demotes the turn's previous version of this artifact to a draft, and returns the outcome that it had.
    async fn supersede_turn_version(&mut self, artifact: Id, input: Id) -> Result<TurnOutcome> {
        let last = store::versions::last_of_turn(self.tx, self.conversation, artifact, input).await?;
        let Some((version, outcome)) = last else { return Ok(TurnOutcome::Unspecified) };
        let now = self.tx.now();
        store::versions::demote(self.tx, &version, Some(now)).await?;
        Ok(outcome)
    }

    async fn add_to_totals(&mut self, documents: i64, size: i64) -> Result<()> {
        self.totals.documents += documents;
        self.totals.document_size += size;
        if self.totals.documents > limits::DOCUMENTS {
            return Err(Error::TooManyDocuments);
        }
        if self.totals.document_size > limits::DOCUMENT_BYTES {
            return Err(Error::DocumentsTooLarge);
        }
        Ok(store::totals::save(self.tx, self.conversation, &self.totals).await?)
    }
}
