//! Gets a file's text. A document is read by a child process, so that none can stall or end the worker.

use std::{io, path::PathBuf, process::Stdio, sync::Arc, time::Duration};

use bytes::Bytes;
use liaison_extract::{Document, Unreadable};
use liaison_platform::{cpu, places::Places};
use liaison_types::text::abridge;
use quick_cache::{Weighter, sync::Cache};
use tokio::{io::AsyncWriteExt, process::Command, time::timeout};
use tonic::Status;

use super::files::MAX_FILE_BYTES;
use crate::turn_context::TurnContext;

const TIMEOUT: Duration = Duration::from_secs(20);
const CACHE_BYTES: u64 = 64 << 20;

type Text = Result<Arc<str>, Unreadable>;

pub struct Extractor {
    /// Liaison's own binary.
    program: PathBuf,
    /// One file at a time for an org.
    places: Places,
    /// By the file's id. Every later turn of its conversation needs the text again.
    texts: Cache<String, Text, ByLength>,
}

#[derive(Clone)]
struct ByLength;

impl Weighter<String, Text> for ByLength {
    fn weight(&self, _: &String, text: &Text) -> u64 {
        1024 + text.as_ref().map_or(0, |text| text.len() as u64)
    }
}

impl Extractor {
    pub fn new(program: PathBuf) -> Self {
        Self { program, places: Places::new(1), texts: Cache::with_weighter(64, CACHE_BYTES, ByLength) }
    }

    /// The caller has checked that the file still exists, and is the conversation's.
    pub(super) async fn text(
        &self,
        context: &TurnContext<'_>,
        id: &str,
        content_type: &str,
    ) -> Result<Text, Status> {
        let read = async {
            let _place = self.places.take().await;
            let bytes = context.file(id, MAX_FILE_BYTES).await?.content;
            if Document::of(content_type).is_none() {
                let decode = move || {
                    liaison_extract::plain_text(&bytes)
                        .map(|text| abridge(&text, liaison_extract::MAX_BYTES).into())
                };
                return Ok(cpu::run(decode).await);
            }
            match timeout(TIMEOUT, self.run_child(content_type, bytes)).await {
                Ok(text) => text.map_err(|error| {
                    Status::internal(format!("cannot run {}: {error}", self.program.display()))
                }),
                Err(_) => Ok(Err(Unreadable::TooComplex)),
            }
        };
        self.texts.get_or_insert_async(id, read).await
    }

    async fn run_child(&self, content_type: &str, bytes: Bytes) -> io::Result<Text> {
        let mut command = Command::new(&self.program);
        // The allocator would reserve more address space at its start than the process may then have.
        command.args(["extract-text", content_type]).env_clear().env("MIMALLOC_ARENA_RESERVE", "32MiB");
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()?;
        if let Some(mut input) = child.stdin.take() {
            let _its_exit_says_more = input.write_all(&bytes).await;
        }
        let output = child.wait_with_output().await?;
        let parse = move || serde_json::from_slice::<Result<String, Unreadable>>(&output.stdout);
        Ok(cpu::run(parse).await.unwrap_or(Err(Unreadable::TooComplex)).map(Arc::from))
    }
}
