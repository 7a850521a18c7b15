//! Taking content out of events that are already logged. Their numbers stay.

use prost::Message;

use super::pages::Sizes;
use crate::{
    args,
    db::{Db, Error, Result},
};

/// The most in one transaction, unless a single event is larger.
const PAGE_BYTES: usize = 1 << 20;

/// Shows `edit` every event of a stream, in order, and stores those that it changes.
pub async fn redact<M>(db: &Db, stream: &str, mut edit: impl FnMut(&mut M)) -> Result<()>
where
    M: Message + Default + Clone + PartialEq,
{
    let mut next = 0;
    loop {
        let entries =
            db.read(async |conn| match Sizes::starting_at(conn, stream, next).await?.page(PAGE_BYTES) {
                Some(page) => page.read(conn, stream).await,
                None => Ok(Vec::new()),
            });
        let entries = entries.await?;
        let Some(last) = entries.last() else { return Ok(()) };
        next = last.number + 1;
        let mut changed = Vec::new();
        for entry in &entries {
            let before = M::decode(entry.payload.clone())
                .map_err(|_| Error::Internal(format!("event {} of {stream} is damaged", entry.number)))?;
            let mut event = before.clone();
            edit(&mut event);
            changed.extend((event != before).then(|| (entry.number, event.encode_to_vec())));
        }
        if changed.is_empty() {
            continue;
        }
        let stored = db.write_throttled(async |tx| {
            for (number, payload) in &changed {
                let sql = "UPDATE stream_events SET payload = $3 WHERE stream = $1 AND number = $2";
                tx.execute(sql, args![stream, *number, payload]).await?;
            }
            Ok::<_, Error>(())
        });
        stored.await?;
    }
}
