//! Copying all that a database names from one storage to another: for a backup, a restore or a move.

use std::{collections::HashSet, path::Path};

use aws_lc_rs::digest::{Context, SHA256};
use liaison_platform::db::Db;
use liaison_types::{Id, hash};
use tokio::io::AsyncWriteExt;
use url::Url;

use crate::{
    SetupError,
    error::{Error, Result},
    file::File,
    storage::Storage,
    store,
};

const PAGE: i64 = 200;
/// How much of a file is read at a time.
const READ_BYTES: u64 = 4 << 20;
/// How many files are looked for, to tell whether a storage is a database's own.
const SAMPLE: usize = 20;

/// A folder or a bucket.
pub struct FileStorage(Storage);

pub struct Copied {
    pub files: u64,
    pub bytes: u64,
    /// A digest of every key and every byte, for comparing two copies.
    pub sha256: String,
    /// Active files whose bytes were not there.
    pub missing: Vec<Id>,
}

impl FileStorage {
    /// With no `url`, it is the folder inside `data_dir`.
    pub fn open(url: Option<&Url>, data_dir: &Path) -> Result<Self, SetupError> {
        Storage::open(url, data_dir).map(Self)
    }

    /// False if `db` has active files, and none of the first few is here.
    pub async fn belongs_to(&self, db: &Db) -> Result<bool> {
        let files = db.read(async |conn| store::files::after(conn, None, PAGE).await).await?;
        let sample: Vec<_> = files.into_iter().filter_map(|file| file.content).take(SAMPLE).collect();
        for content in &sample {
            if self.0.size(&content.object).await?.is_some() {
                return Ok(true);
            }
        }
        Ok(sample.is_empty())
    }

    /// Whether it has a file that `db` does not know. Those that it knows are left from a copy that was cut off.
    pub async fn holds_others_than(&self, db: &Db) -> Result<bool> {
        let ids: Vec<_> = self.0.files().await?.into_iter().collect::<HashSet<_>>().into_iter().collect();
        for ids in ids.chunks(PAGE as usize) {
            if db.read(async |conn| store::files::find_many(conn, ids).await).await?.len() < ids.len() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Copies each of `db`'s files, and each upload that has arrived and is not completed yet.
    pub async fn copy(&self, db: &Db, to: &Self, progress: impl FnMut(u64)) -> Result<Copied> {
        self.read_all(db, Some(to), progress).await
    }

    /// What a copy would return. It writes nothing.
    pub async fn checksum(&self, db: &Db, progress: impl FnMut(u64)) -> Result<Copied> {
        self.read_all(db, None, progress).await
    }

    async fn read_all(&self, db: &Db, to: Option<&Self>, mut progress: impl FnMut(u64)) -> Result<Copied> {
        let (mut files, mut bytes, mut missing) = (0, 0, Vec::new());
        let (mut digest, mut last) = (Context::new(&SHA256), None);
        loop {
            let page = db.read(async |conn| store::files::after(conn, last, PAGE).await).await?;
            if page.is_empty() {
                return Ok(Copied { files, bytes, sha256: hash::hex(digest.finish()), missing });
            }
            for file in page {
                let mut with_file = digest.clone();
                match self.read_one(&file, to, &mut with_file).await {
                    Ok(size) => {
                        (files, bytes, digest) = (files + 1, bytes + size, with_file);
                        progress(1);
                    }
                    Err(Error::NotFound) => missing.extend(file.content.is_some().then_some(file.id)),
                    Err(error) => return Err(error),
                }
                last = Some(file.id);
            }
        }
    }

    async fn read_one(&self, file: &File, to: Option<&Self>, digest: &mut Context) -> Result<u64> {
        let key = file.key();
        let size = self.0.size(&key).await?.ok_or(Error::NotFound)?;
        digest.update(format!("{key} {size} ").as_bytes());
        let mut copy = to.map(|to| to.0.buffered_writer(&key, file.headers()));
        let pump = async {
            for from in (0..size).step_by(READ_BYTES as usize) {
                let piece = self.0.read(&key, from..size.min(from + READ_BYTES)).await?;
                digest.update(&piece);
                if let Some(copy) = &mut copy {
                    copy.put(piece).await?;
                }
            }
            Ok::<_, Error>(())
        };
        let pumped = pump.await;
        let Some((to, mut copy)) = to.zip(copy) else { return pumped.map(|()| size) };
        if let Err(error) = pumped {
            let _already_failing = copy.abort().await;
            return Err(error);
        }
        copy.shutdown().await?;
        match to.0.size(&key).await? {
            Some(stored) if stored == size => Ok(size),
            _ => Err(Error::Storage(format!("the copy of {key} does not have its {size} bytes").into())),
        }
    }
}

/// Of the files that a copy missed, takes those that `live` has deleted since out of its `snapshot` too, so that
/// the snapshot agrees with the copy. Returns the others, whose bytes are lost.
pub async fn forget_deleted(snapshot: &Db, live: &Db, missing: &[Id]) -> Result<Vec<Id>> {
    let mut lost = Vec::new();
    for &id in missing {
        match live.read(async |conn| store::files::find_any_owner(conn, id).await).await? {
            Some(_) => lost.push(id),
            None => snapshot.write(async |tx| store::files::delete_any_owner(tx, id).await).await?,
        }
    }
    Ok(lost)
}
