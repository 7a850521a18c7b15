//! `liaison extract-text`: the process in which a worker has a member's document read.

use std::io::{Read, stdin, stdout};

use anyhow::{Context, Result};
use liaison_extract::Document;

/// Reads the file from standard input, and writes the JSON of its text or of why it has none.
pub fn run(media_type: &str) -> Result<()> {
    let document = Document::of(media_type).context("the type is not that of a PDF or Word file")?;
    limit_resources().context("cannot limit this process")?;
    let mut bytes = Vec::new();
    stdin().read_to_end(&mut bytes)?;
    Ok(serde_json::to_writer(stdout().lock(), &document.text(&bytes))?)
}

/// The worker ends it sooner than the limit on time does, unless the worker has gone.
fn limit_resources() -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        for (resource, most) in [(Resource::Data, 384 << 20), (Resource::Cpu, 60), (Resource::Core, 0)] {
            let limit = Some(getrlimit(resource).maximum.map_or(most, |hard| hard.min(most)));
            setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
        }
    }
    Ok(())
}
