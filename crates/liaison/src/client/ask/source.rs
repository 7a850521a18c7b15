//! A file or a pipe to send: hashed once, and read again for each try, never whole in memory.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    path::Path,
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use aws_lc_rs::digest::{self, SHA256};
use futures_util::{Stream, stream};
use liaison_types::hash;
use parking_lot::Mutex;

const CHUNK_BYTES: u64 = 256 << 10;
/// An endless pipe must not fill the disk.
const MAX_PIPED_BYTES: u64 = 1 << 30;

#[derive(Clone)]
pub struct Source {
    pub name: String,
    /// As it was when it was hashed. What a log gains after that is not sent.
    pub size: u64,
    pub sha256: String,
    file: Arc<Mutex<File>>,
}

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

impl Source {
    /// A pipe can be read only once, so it is copied to a temporary file. It is called `piped_name`.
    pub fn open(path: &Path, piped_name: &str) -> Result<Self> {
        if is_stdin(path) {
            return Self::spool(io::stdin(), piped_name).context("cannot read standard input");
        }
        let open = || {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            ensure!(!metadata.is_dir(), "it is a folder");
            if !metadata.is_file() {
                return Self::spool(file, piped_name);
            }
            let (size, sha256) = copy_and_hash(&file, io::sink())?;
            let name = path.file_name().unwrap_or_default().to_string_lossy().replace(char::is_control, "_");
            Ok(Self { name, size, sha256, file: Arc::new(file.into()) })
        };
        open().with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn spool(pipe: impl Read, name: &str) -> Result<Self> {
        let file = tempfile::tempfile().context("cannot make a temporary file")?;
        let (size, sha256) = copy_and_hash(pipe.take(MAX_PIPED_BYTES + 1), &file)?;
        ensure!(size <= MAX_PIPED_BYTES, "a pipe may hold at most 1 GiB");
        Ok(Self { name: name.into(), size, sha256, file: Arc::new(file.into()) })
    }

    /// At most `max` bytes, from `offset` on.
    pub fn read(&self, offset: u64, max: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; max.min(self.size.saturating_sub(offset)) as usize];
        let mut file = self.file.lock();
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut bytes).map(|()| bytes)
    }

    /// Whether all that was hashed is still there.
    pub fn is_complete(&self) -> bool {
        self.read(self.size.saturating_sub(1), 1).is_ok()
    }

    pub fn chunks(&self) -> impl Stream<Item = io::Result<Vec<u8>>> + use<> {
        stream::try_unfold((self.clone(), 0), async |(source, offset)| {
            let next = move || {
                let chunk = source.read(offset, CHUNK_BYTES)?;
                Ok((!chunk.is_empty()).then_some((chunk, (source, offset + CHUNK_BYTES))))
            };
            tokio::task::spawn_blocking(next).await?
        })
    }
}

fn copy_and_hash(mut from: impl Read, mut to: impl Write) -> io::Result<(u64, String)> {
    let (mut size, mut hash, mut chunk) = (0, digest::Context::new(&SHA256), Vec::new());
    while from.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)? > 0 {
        to.write_all(&chunk)?;
        hash.update(&chunk);
        size += chunk.len() as u64;
        chunk.clear();
    }
    Ok((size, hash::hex(hash.finish())))
}
