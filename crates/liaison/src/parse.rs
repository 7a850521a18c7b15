//! Parsers of the argument values that several commands take.

use std::time::Duration;

use anyhow::{Context, ensure};
use liaison_auth::Principal;
use liaison_types::text::{self, InvalidText};

pub fn name(text: &str) -> Result<String, InvalidText> {
    text::check_name(text).map(|()| text.into())
}

pub fn duration(text: &str) -> anyhow::Result<Duration> {
    let units = [("s", 1), ("m", 60), ("h", 3600), ("d", 86_400), ("", 1)];
    let seconds = units
        .iter()
        .find_map(|(unit, seconds)| Some(u64::from(text.strip_suffix(unit)?.parse::<u32>().ok()?) * seconds));
    seconds
        .filter(|seconds| *seconds > 0)
        .map(Duration::from_secs)
        .context("write a time such as 90, 15m, 12h or 30d")
}

pub fn member(text: &str) -> anyhow::Result<String> {
    ensure!(!Principal::is_key_id(text), "a member cannot have the id of an API key");
    Ok(name(text)?)
}
