//! Cursors: a position in a list, or in an event feed, as text.

use std::fmt::Display;

use liaison_types::{Time, hash};

/// The position of an item in a list that is ordered by creation time and id.
pub fn write(time: Time, id: impl Display) -> String {
    format!("{}-{id}", time.unix_micros())
}

pub fn read(cursor: &str) -> Option<(Time, &str)> {
    let (micros, id) = cursor.split_once('-')?;
    let time = Time::from_unix_micros(micros.parse().ok()?);
    id.chars().all(|c| c.is_ascii_alphanumeric() || c == '_').then_some((time, id))
}

/// The stream that a caller reads, and the ids of its events. Those of another stream or epoch are refused.
pub struct Feed {
    pub stream: String,
    prefix: String,
    /// The number of the last event.
    pub position: i64,
}

impl Feed {
    pub fn new(stream: String, epoch: i64, position: i64) -> Self {
        Self { prefix: format!("evt_{}_{epoch}_", &hash::sha256(stream.as_bytes())[..8]), stream, position }
    }

    pub fn id(&self, number: i64) -> String {
        format!("{}{number}", self.prefix)
    }

    pub fn number(&self, id: &str) -> Option<i64> {
        let number = id.strip_prefix(&self.prefix)?.parse().ok()?;
        (0..=self.position).contains(&number).then_some(number)
    }
}
