//! A message whose files are uploaded, and which can be sent repeatedly.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use liaison_asks_api::{Block, Draft};
use liaison_types::{Id, hash};

use super::{
    api::{Api, Reply, RequestError},
    args::MessageArgs,
    excerpt::{Excerpt, Kind},
    source::{Source, is_stdin},
    upload::upload,
};
use crate::{Failure, client::one_line};

const MAX_ATTACHMENTS: usize = 10;

pub struct Outgoing {
    json: String,
    key: String,
}

/// The blocks to show, and the files to attach.
#[derive(Default)]
pub struct Attachments {
    blocks: Vec<Block>,
    sources: Vec<Source>,
}

impl Outgoing {
    /// Checks that the server is reachable, and uploads the files. Later requests are retried for `retry_timeout`.
    pub async fn prepare(
        api: &Api,
        mut draft: Draft,
        Attachments { blocks, sources }: Attachments,
        key: Option<&str>,
        retry_timeout: Duration,
    ) -> Result<Self, Failure> {
        api.check_reachable().await?;
        let key = key.map_or_else(|| Id::random().to_string(), String::from);
        let mut attachments = Vec::new();
        for (n, source) in sources.iter().enumerate() {
            api.set_retry_timeout(retry_timeout);
            let key = derived_key(&key, &[&n.to_string(), &source.name, &source.sha256]);
            let about = || format!("cannot attach {}", source.name);
            attachments.push(upload(api, source, draft.project.as_deref(), &key).await.map_err(
                |failure| match failure {
                    Failure::Usage(error) => Failure::Usage(error.context(about())),
                    Failure::Runtime(error) => Failure::Runtime(error.context(about())),
                    other => other,
                },
            )?);
        }
        api.set_retry_timeout(retry_timeout);

        let misfit = |problem| Failure::Usage(anyhow!("{problem}"));
        draft.blocks = (!blocks.is_empty()).then(|| blocks.try_into()).transpose().map_err(misfit)?;
        draft.attachments =
            (!attachments.is_empty()).then(|| attachments.try_into()).transpose().map_err(misfit)?;
        let json = serde_json::to_string(&draft).map_err(|error| Failure::Runtime(error.into()))?;
        Ok(Self { json, key })
    }

    /// The message as it is now, and its id.
    pub async fn send(&self, api: &Api, wait: Duration) -> Result<(String, Reply), Failure> {
        let message = api.create(&self.json, &self.key, wait).await?;
        let id = message.value["id"].as_str().filter(|_| message.value["object"] == "message");
        let id = id.ok_or_else(|| RequestError::unexpected("is not a message"))?;
        Ok((one_line(id), message))
    }

    pub async fn withdraw(&self, api: &Api, id: &str) -> Result<Reply, Failure> {
        api.cancel(id, &derived_key(&self.key, &["cancel"])).await
    }
}

fn derived_key(key: &str, parts: &[&str]) -> String {
    hash::hex(hash::of_parts([key].iter().chain(parts)))
}

impl Attachments {
    pub async fn from_args(args: &MessageArgs) -> Result<Self, Failure> {
        let (diff, log, attach) = (args.diff.clone(), args.log.clone(), args.attach.clone());
        let read = tokio::task::spawn_blocking(|| Self::read(diff, log, attach)).await;
        read.map_err(|error| Failure::Runtime(error.into()))?.map_err(Failure::Usage)
    }

    pub fn show(&mut self, source: Source, kind: Kind) -> Result<()> {
        let excerpt = Excerpt::of(&source, kind).with_context(|| format!("cannot read {}", source.name))?;
        self.blocks.push(excerpt.block);
        self.sources.extend(excerpt.needs_source.then_some(source));
        Ok(())
    }

    fn read(diff: Option<PathBuf>, log: Option<PathBuf>, attach: Vec<PathBuf>) -> Result<Self> {
        let piped = diff.iter().chain(&log).chain(&attach).filter(|path| is_stdin(path)).count();
        ensure!(piped <= 1, "only one of --diff, --log and --attach can read standard input");
        let mut attachments = Self::default();
        for (path, kind, piped_name) in [(diff, Kind::Diff, "changes.diff"), (log, Kind::Log, "output.log")] {
            let Some(path) = path else { continue };
            attachments.show(Source::open(&path, piped_name)?, kind)?;
        }
        ensure!(
            attachments.sources.len() + attach.len() <= MAX_ATTACHMENTS,
            "--attach: a message has at most {MAX_ATTACHMENTS} files, counting a long diff or log"
        );
        for path in attach {
            let source = Source::open(&path, "attachment")?;
            ensure!(source.size > 0, "cannot attach {}: it is empty", path.display());
            attachments.sources.push(source);
        }
        Ok(attachments)
    }
}
