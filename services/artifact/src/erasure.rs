//! Erases a member's versions, and those that the assistant wrote for them, in a conversation that remains.

use std::collections::BTreeMap;

use liaison_platform::log;
use liaison_proto::{
    conversation::{Event, event::Kind},
    erased,
};
use liaison_types::Id;

use crate::{
    Artifacts,
    error::{Error, Result},
    store,
    transaction::ArtifactTx,
};

/// Versions in one transaction.
const BATCH: usize = 50;

impl Artifacts {
    /// The conversations from `first` to `last` in which `member` wrote a version, whatever their org.
    pub async fn edited_by(&self, member: &str, first: Id, last: Id) -> Result<Vec<Id>> {
        Ok(self.db.read(async |conn| store::erasure::edited_by(conn, member, first, last).await).await?)
    }

    /// Blanks the member's versions, and those of the turns with these inputs. The chains keep their shape.
    /// Returns how many versions that was.
    pub async fn erase_member(&self, conversation: Id, member: &str, inputs: &[Id]) -> Result<usize> {
        let mut chains = BTreeMap::<Id, Vec<(i64, Id)>>::new();
        for input in inputs.iter().copied().map(Some).chain([None]) {
            let found =
                self.db.read(async |conn| store::erasure::versions(conn, conversation, member, input).await);
            for (artifact, ordinal, version) in found.await? {
                chains.entry(artifact).or_default().push((ordinal, version));
            }
        }
        if chains.is_empty() {
            return Ok(0);
        }
        // Each event is a whole head, so the one that is published below stands for all of them.
        let blank = |event: &mut Event| {
            event.kind.take_if(|kind| {
                matches!(kind, Kind::ArtifactUpdated(it) if it.artifact_id.parse().is_ok_and(|id| chains.contains_key(&id)))
            });
        };
        log::redact(&self.db, &liaison_proto::streams::conversation(conversation), blank).await?;

        for (artifact, versions) in &mut chains {
            // Newest first, so that no head is published before it is blank.
            versions.sort_by(|a, b| b.cmp(a));
            for batch in versions.chunks(BATCH) {
                match self.blank(conversation, *artifact, batch).await {
                    Err(Error::NoConversation) => return self.purge(conversation).await.map(|()| 0),
                    outcome => outcome?,
                }
            }
        }
        Ok(chains.values().map(Vec::len).sum())
    }

    async fn blank(&self, conversation: Id, artifact: Id, versions: &[(i64, Id)]) -> Result<()> {
        self.db
            .write_throttled(async |tx| {
                let mut artifacts = ArtifactTx::open(tx, conversation, None).await?;
                let before = artifacts.head(artifact).await?;
                let payload = if before.r#type.is_snapshot { "{}" } else { r#"{"markdown":""}"# };
                for (_, version) in versions {
                    store::erasure::blank(artifacts.tx, *version, erased::MEMBER, payload.as_bytes()).await?;
                }
                let after = artifacts.head(artifact).await?;
                if !after.r#type.is_snapshot {
                    store::erasure::resize(artifacts.tx, conversation, after.size() - before.size()).await?;
                }
                artifacts.publish(&after).await
            })
            .await
    }
}
