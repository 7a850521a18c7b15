//! Creating, editing, restoring and presenting artifacts, and settling turns.

use liaison_platform::idempotency::{self, Key, KeyUse};
use liaison_types::Id;

use crate::{
    Artifacts,
    artifact::{Artifact, Type},
    error::{Error, Result},
    store,
    transaction::{ArtifactTx, Content},
    writer::{Agent, Writer},
};

/// A request for a new version. `expected` is the head that the writer saw, as the writer spelt it.
pub enum Change {
    Create {
        r#type: Type,
        payload: String,
        name_hint: Option<String>,
        /// A member's idempotency key. An agent's comes with its writer.
        key: Option<String>,
    },
    Edit {
        artifact: Id,
        expected: String,
        payload: String,
        name_hint: Option<String>,
    },
    Restore {
        artifact: Id,
        expected: Option<String>,
        version: Id,
    },
}

impl Change {
    /// What a retry must have in common with the first request.
    fn fingerprint(&self) -> Vec<String> {
        let (target, payload, name_hint) = match self {
            Self::Create { r#type, payload, name_hint, .. } => (r#type.name.into(), payload, name_hint),
            Self::Edit { artifact, payload, name_hint, .. } => (artifact.to_string(), payload, name_hint),
            Self::Restore { version, .. } => return vec![version.to_string()],
        };
        [target, payload.clone()].into_iter().chain(name_hint.clone()).collect()
    }
}

impl Artifacts {
    pub(crate) async fn write(&self, conversation: Id, writer: &Writer, change: &Change) -> Result<Artifact> {
        let fence = writer.agent().map(|agent| agent.fence);
        let written = self.db.write(async |tx| {
            let (mut artifacts, version) = (ArtifactTx::open(tx, conversation, fence).await?, Id::sorted());
            if let Some(first) = artifacts.replay(writer, change, version).await? {
                return Ok(first);
            }
            artifacts.apply(writer, change, version).await
        });
        match written.await {
            Err(Error::NoConversation) if fence.is_some() => Err(Error::LeaseLost),
            written => written,
        }
    }

    pub(crate) async fn present(&self, conversation: Id, artifact: Id) -> Result<Artifact> {
        self.db
            .write(async |tx| {
                let mut artifacts = ArtifactTx::open(tx, conversation, None).await?;
                let mut head = artifacts.head(artifact).await?;
                if head.presented_at.is_none() {
                    head.presented_at = Some(artifacts.tx.now());
                    artifacts.publish(&head).await?;
                }
                Ok(head)
            })
            .await
    }

    /// Needs no fence, because the turn may be over by now.
    pub(crate) async fn settle(&self, conversation: Id, input: Id) -> Result<()> {
        // Most conversations have no artifacts, and this saves their turns a commit.
        if !self.db.read(async |conn| store::versions::any(conn, conversation).await).await? {
            return Ok(());
        }
        self.db
            .write(async |tx| {
                if store::totals::lock_if_any(tx, conversation).await? {
                    store::versions::settle(tx, conversation, input).await?;
                }
                Ok(())
            })
            .await
    }
}

/// The scope of a conversation's idempotency keys.
pub fn key_scope(conversation: Id) -> String {
    format!("artifacts/{conversation}")
}

impl ArtifactTx<'_> {
    /// The result of an earlier write with the same idempotency key. If there is none, records the key for `version`.
    async fn replay(&mut self, writer: &Writer, change: &Change, version: Id) -> Result<Option<Artifact>> {
        let (caller, key) = match (writer, change) {
            (Writer::Agent(Agent { input, idempotency_key: Some(key), .. }), _) => (input.to_string(), key),
            (Writer::Member { member, .. }, Change::Create { key: Some(key), .. }) => {
                (format!("member:{member}"), key)
            }
            _ => return Ok(None),
        };
        let key = Key { scope: &key_scope(self.conversation), caller: &caller, key };
        match idempotency::record(self.tx, key, &change.fingerprint(), version).await? {
            KeyUse::First => Ok(None),
            KeyUse::Conflict(_) => Err(Error::IdempotencyConflict),
            KeyUse::Replay(first) => {
                let first = store::artifacts::at(self.tx, self.conversation, first).await?;
                first.ok_or(Error::NotFound).map(Some)
            }
        }
    }

    async fn apply(&mut self, writer: &Writer, change: &Change, version: Id) -> Result<Artifact> {
        let new = |payload: &str, name_hint| Content {
            version,
            payload: payload.into(),
            name_hint,
            restored_from: None,
        };
        let (head, expected, content) = match change {
            Change::Create { r#type, payload, name_hint, .. } => {
                return self.create(*r#type, writer, new(payload, name_hint.clone())).await;
            }
            Change::Edit { artifact, expected, payload, name_hint } => {
                let head = self.head(*artifact).await?;
                let content = new(payload, name_hint.clone().or_else(|| head.version.name_hint.clone()));
                (head, Some(expected), content)
            }
            Change::Restore { artifact, expected, version } => {
                let old = store::artifacts::at(self.tx, self.conversation, *version).await?;
                let old = old.filter(|old| old.id == *artifact).ok_or(Error::NotFound)?;
                let content =
                    Content { restored_from: Some(*version), ..new(&old.payload, old.version.name_hint) };
                (self.head(*artifact).await?, expected.as_ref(), content)
            }
        };
        let is_head = |id: &String| id.parse::<Id>().is_ok_and(|id| id.to_string() == head.version.id);
        if !expected.is_none_or(is_head) {
            return Err(Error::HeadMoved);
        }
        self.append(&head, writer, content).await
    }
}
