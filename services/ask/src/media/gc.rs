//! Holds on files, and the deletion of a file that has none.
//!
//! A file's row is deleted in the transaction that drops its last hold, and only then is the deletion of its bytes
//! queued. A hold needs the row, so no message gets a file whose bytes are being deleted.

use std::{convert::Infallible, time::Duration};

use liaison_asks_api::{Appearance, MediaId, ProjectId};
use liaison_platform::{
    db::{self, Db, Tx},
    jobs::{self, Backlog, JobKind, Timing},
};
use liaison_proto::files::DeleteHeldFileRequest;
use liaison_types::{Id, Time};

use super::{ICON, UNKNOWN, attachment_param};
use crate::{
    context::Context,
    error::{Error, Result},
    messages::Message,
    store,
};

const DELETIONS: JobKind = JobKind("media-deletion");
const QUEUE: &str = "files";
/// Longer than a call to the files service.
const LEASE: Duration = Duration::from_secs(12);
const SWEEP_INTERVAL: Duration = Duration::from_mins(1);
const SWEEP_BATCH: i64 = 50;

fn icon_of(appearance: &Appearance) -> Option<MediaId> {
    appearance.icon.as_ref()?.parse().ok()
}

/// Holds a new message's attachments and icon.
pub async fn hold_for_message(tx: &mut Tx, message: &Message) -> Result<()> {
    let (holder, project) = (message.id.to_string(), Some(message.origin.project));
    for (n, attachment) in message.attachments.iter().enumerate() {
        if !store::holds::take(tx, &holder, project, attachment.media.id).await? {
            return Err(Error::invalid(attachment_param(n), UNKNOWN));
        }
    }
    let own = message.content.as_ref().and_then(|draft| icon_of(draft.appearance.as_ref()?));
    // An inherited icon that a racing request replaced is no reason to refuse the message.
    if let Some(icon) = own.or(icon_of(&message.inherited_appearance))
        && !store::holds::take(tx, &holder, project, icon).await?
        && own.is_some()
    {
        return Err(Error::invalid(ICON, UNKNOWN));
    }
    Ok(())
}

/// Ids that name no upload are skipped.
pub async fn hold_for_conversation(db: &Db, conversation: Id, mut ids: Vec<MediaId>) -> Result<()> {
    ids.sort();
    db.write(async |tx| {
        for id in &ids {
            store::holds::take(tx, &conversation.to_string(), None, *id).await?;
        }
        Ok(())
    })
    .await
}

/// A conversation can hold any number of files, so they are released a page at a time.
pub async fn release_for_conversation(db: &Db, conversation: Id) -> Result<()> {
    let holder = conversation.to_string();
    let release_page = async |tx: &mut Tx| {
        let released = store::holds::release_some(tx, &holder, SWEEP_BATCH).await?;
        let backlog = Backlog::after_batch(released.len() as i64, SWEEP_BATCH);
        discard_unheld(tx, released).await.map(|()| backlog)
    };
    while db.write(release_page).await? == Backlog::More {}
    Ok(())
}

/// Holds the icon of a new appearance, and releases the one before. The caller has locked the holder's row.
pub async fn replace_icon(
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

/// Releases all of a holder's files. Those that nothing else holds are deleted.
pub async fn release(tx: &mut Tx, holder: &str) -> Result<()> {
    let released = store::holds::release(tx, holder, None).await?;
    Ok(discard_unheld(tx, released).await?)
}

pub async fn discard_unheld(tx: &mut Tx, mut ids: Vec<MediaId>) -> db::Result<()> {
    // Every transaction locks them in this order.
    ids.sort();
    ids.dedup();
    for id in ids {
        if store::media::delete_unless_held(tx, id).await? {
            DELETIONS.enqueue(tx, QUEUE, id.0, 0).await?;
        }
    }
    Ok(())
}

/// Has the files service delete each file that was discarded.
pub async fn run_deletions(cx: &Context) -> Infallible {
    DELETIONS.run(&cx.db, Timing::with_lease(LEASE), |file, _| delete_file(cx, file)).await
}

/// Runs the queued deletions at once, so that the bytes go even if no server is running.
pub async fn finish_deletions(cx: &Context) -> Result<()> {
    for file in cx.db.read(async |conn| DELETIONS.subjects(conn).await).await? {
        delete_file(cx, file).await?;
        cx.db.write_throttled(async |tx| DELETIONS.remove(tx, file).await).await?;
    }
    Ok(())
}

async fn delete_file(cx: &Context, file: Id) -> Result<()> {
    let request = DeleteHeldFileRequest { file_id: file.to_string() };
    cx.files().delete_held_file(request).await.map(drop).map_err(Error::Files)
}

/// Discards the uploads that nothing ever held.
pub async fn run_sweep(cx: &Context) -> Infallible {
    let ttl = cx.config.asks.unused_media_ttl();
    jobs::sweep("unused media", SWEEP_INTERVAL.min(ttl / 2), || discard_unused(&cx.db, Time::now() - ttl))
        .await
}

async fn discard_unused(db: &Db, since: Time) -> db::Result<Backlog> {
    let unused = db.read(async |conn| store::media::unused_since(conn, since, SWEEP_BATCH).await).await?;
    if !unused.is_empty() {
        db.write(async |tx| discard_unheld(tx, unused.clone()).await).await?;
    }
    Ok(Backlog::after_batch(unused.len() as i64, SWEEP_BATCH))
}
