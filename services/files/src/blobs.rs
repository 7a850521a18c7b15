//! The bytes behind the URLs that Liaison signs, streamed in and out.

use std::pin::pin;

use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use http::Method;
use liaison_proto::files::get_blob_response::Head;
use liaison_types::Id;

use crate::{
    Files,
    error::{Error, Result},
    media::Headers,
    storage::{self, CHUNK_BYTES},
};

impl Files {
    /// Stores all of `chunks` as the file's upload, or nothing if one of them is an error.
    pub(crate) async fn receive(
        &self,
        ticket: &str,
        size: Option<u64>,
        chunks: impl Stream<Item = Result<Bytes>>,
    ) -> Result<()> {
        let file = self.tickets.redeem(&Method::PUT, ticket)?;
        self.check_size(size.unwrap_or_default())?;
        self.check_pending(file).await?;
        let key = storage::upload_key(file);
        let written = self.write(&key, chunks).await;
        // A slow upload can outlast its file, and then must not be reported as stored.
        let pending = self.check_pending(file).await;
        if let Err(Error::NotPending) = pending {
            self.clean_up(self.storage.delete(&key)).await;
        }
        pending.and(written)
    }

    async fn write(&self, key: &str, chunks: impl Stream<Item = Result<Bytes>>) -> Result<()> {
        // Dropped early, the writer removes what it wrote.
        let mut writer = self.storage.writer(key).await?;
        let (mut chunks, mut part, mut size) = (pin!(chunks), Vec::new(), 0);
        while let Some(chunk) = chunks.try_next().await? {
            size += chunk.len() as u64;
            self.check_size(size)?;
            // Copied, because a small chunk would keep the whole buffer that it was read into.
            part.extend_from_slice(&chunk);
            if part.len() as u64 >= CHUNK_BYTES {
                writer.put_part(std::mem::take(&mut part).into()).await?;
            }
        }
        writer.put_part(part.into()).await?;
        writer.complete().await?;
        Ok(())
    }

    fn check_size(&self, size: u64) -> Result<()> {
        let max_bytes = self.config.max_bytes.get();
        if size > max_bytes { Err(Error::TooLarge(max_bytes)) } else { Ok(()) }
    }

    async fn check_pending(&self, file: Id) -> Result<()> {
        match self.find_any_owner(file).await {
            Ok(file) if file.content.is_none() => Ok(()),
            Ok(_) | Err(Error::NotFound) => Err(Error::NotPending),
            Err(error) => Err(error),
        }
    }

    /// The bytes from `start` to `end`, as far as the file has them. Each is read only when it is wanted.
    pub(crate) async fn send(
        &self,
        ticket: &str,
        start: i64,
        end: Option<u64>,
    ) -> Result<(Head, impl Stream<Item = Result<Bytes>> + use<>)> {
        let file = self.find_any_owner(self.tickets.redeem(&Method::GET, ticket)?).await?;
        let Headers { content_type, disposition } = file.headers();
        let object = file.content.ok_or(Error::NotFound)?.object;
        let size = self.storage.size(&object).await?.ok_or(Error::NotFound)?;
        let start = u64::try_from(start).map_or(size.saturating_add_signed(start), |start| start.min(size));
        let end = end.unwrap_or(size).clamp(start, size);
        let storage = self.storage.clone();
        let chunks = stream::iter((start..end).step_by(CHUNK_BYTES as usize)).then(move |from| {
            let (storage, object) = (storage.clone(), object.clone());
            async move { storage.read(&object, from..end.min(from + CHUNK_BYTES)).await }
        });
        Ok((Head { content_type, disposition, size, start, end }, chunks))
    }
}
