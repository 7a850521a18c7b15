//! What keeps a file, and its deletion once nothing does.
//!
//! A file's row goes in the transaction that drops its last hold, and only then is the deletion of its bytes
//! queued. A hold needs the row, so no message ever gets a file whose bytes are on their way out.

use std::{convert::Infallible, time::Duration};

use liaison_asks_api::{Appearance, MediaId, ProjectId};
use liaison_platform::{
    Id, Time,
    db::{self, Tx},
    jobs::Family,
};
use liaison_proto::files::DeleteHeldFileRequest;

use super::{ICON, UNKNOWN, attachment_param};
use crate::{
    Asks,
    error::{Error, Result},
    message::Message,
    store,
};

const DELETIONS: Family = Family("media-deletion");
const QUEUE: &str = "files";
/// Longer than a call to the files service.
const LEASE: Duration = Duration::from_secs(12);
const SWEEP_INTERVAL: Duration = Duration::from_mins(1);
const SWEEP_BATCH: i64 = 50;

fn icon_of(appearance: &Appearance) -> Option<MediaId> {
    appearance.icon.as_ref()?.parse().ok()
}

/// Keeps a new message's files for as long as it needs them.
pub async fn hold(tx: &mut Tx, message: &Message) -> Result<()> {
    let (holder, project) = (message.id.to_string(), Some(message.origin.project));
    for (n, attachment) in message.record.attachments.iter().enumerate() {
        if let Some(id) = attachment.media.as_ref().and_then(|media| media.id.parse().ok())
            && !store::holds::take(tx, &holder, project, id).await?
        {
            return Err(Error::invalid(attachment_param(n), UNKNOWN));
        }
    }
    let inherited = serde_json::from_slice(&message.record.inherited_appearance).unwrap_or_default();
    let own = message.content.as_ref().and_then(|draft| icon_of(draft.appearance.as_ref()?));
    // An inherited icon that was replaced this very moment is no reason to refuse the message.
    if let Some(icon) = own.or(icon_of(&inherited))
        && !store::holds::take(tx, &holder, project, icon).await?
        && own.is_some()
    {
        return Err(Error::invalid(ICON, UNKNOWN));
    }
    Ok(())
}

/// Lets go of a message's files. Those that nothing else holds are deleted.
pub async fn release(tx: &mut Tx, message: &Message) -> Result<()> {
    let released = store::holds::release(tx, &message.id.to_string(), None).await?;
    Ok(discard_unheld(tx, released).await?)
}

/// Keeps the icon of a new appearance, and lets go of the one before. The caller has locked the holder's row.
pub async fn hold_icon(
    tx: &mut Tx,
    holder: &str,
    project: Option<ProjectId>,
    appearance: &Appearance,
) -> Result<()> {
    let icon = icon_of(appearance);
    if let Some(icon) = icon
        && !store::holds::take(tx, holder, project, icon).await?
    {
        return Err(Error::invalid(ICON, UNKNOWN));
    }
    let released = store::holds::release(tx, holder, icon).await?;
    Ok(discard_unheld(tx, released).await?)
}

pub async fn discard_unheld(tx: &mut Tx, mut ids: Vec<MediaId>) -> db::Result<()> {
    // Every transaction then locks them in the same order.
    ids.sort();
    ids.dedup();
    for id in ids {
        if store::media::delete_unless_held(tx, id).await? {
            DELETIONS.enqueue(tx, QUEUE, id.0, 0).await?;
        }
    }
    Ok(())
}

impl Asks {
    pub(crate) async fn hold_for_conversation(&self, conversation: Id, mut ids: Vec<MediaId>) -> Result<()> {
        ids.sort();
        let holder = conversation.to_string();
        self.db
            .write(async |tx| {
                for id in &ids {
                    store::holds::take(tx, &holder, None, *id).await?;
                }
                Ok(())
            })
            .await
    }

    pub(crate) async fn release_for_conversation(&self, conversation: Id) -> Result<()> {
        self.db
            .write(async |tx| {
                let released = store::holds::release(tx, &conversation.to_string(), None).await?;
                Ok(discard_unheld(tx, released).await?)
            })
            .await
    }

    /// Has the files service delete the bytes and the name of each file that was discarded.
    pub async fn delete_files(self) -> Infallible {
        DELETIONS.drive(&self.db, QUEUE, LEASE, |file| self.delete_file(file)).await
    }

    /// Does now what is queued, so that the bytes go even if no server is running.
    pub(crate) async fn finish_deletions(&self) -> Result<()> {
        for file in self.db.read(async |conn| DELETIONS.subjects(conn).await).await? {
            self.delete_file(file).await?;
            self.db.write_in_turn(async |tx| DELETIONS.remove(tx, file).await).await?;
        }
        Ok(())
    }

    pub(super) async fn delete_file(&self, file: Id) -> Result<()> {
        let request = DeleteHeldFileRequest { file_id: file.to_string() };
        self.files().delete_held_file(request).await.map(drop).map_err(Error::Files)
    }

    /// Discards the uploads that nothing ever held.
    pub async fn sweep_media(self) -> Infallible {
        let lifetime = self.config.asks.unused_media();
        loop {
            if let Err(error) = self.discard_unused(Time::now() - lifetime).await {
                tracing::warn!(%error, "could not sweep media");
            }
            tokio::time::sleep(SWEEP_INTERVAL.min(lifetime / 2)).await;
        }
    }

    async fn discard_unused(&self, since: Time) -> db::Result<()> {
        loop {
            let unused =
                self.db.read(async |conn| store::media::unused_since(conn, since, SWEEP_BATCH).await).await?;
            if unused.is_empty() {
                return Ok(());
            }
            self.db.write(async |tx| discard_unheld(tx, unused.clone()).await).await?;
        }
    }
}
