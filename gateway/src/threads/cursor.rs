//! Encodes and parses a position in a thread.

use schemars::JsonSchema;
use serde::Serialize;

/// A place in one thread: `<thread>:<n>`.
#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Cursor(String);

/// After a restore from a backup, `n` has the new epoch in front of the last ten digits.
const EPOCH_PLACE: i128 = 10_000_000_000;

impl Cursor {
    pub fn new(thread: &str, epoch: i64, number: i64) -> Self {
        let prefix = if epoch > 1 { i128::from(epoch) * EPOCH_PLACE } else { 0 };
        Self(format!("{thread}:{}", prefix + i128::from(number)))
    }

    /// Its epoch, and its event's number. The error continues a sentence that starts with the field's name.
    pub fn place_in(thread: &str, cursor: &str) -> Result<(i64, i64), &'static str> {
        let place = |digits: &str| {
            let n = digits.parse::<i128>().ok().filter(|n| *n >= 0)?;
            Some((i64::try_from(n / EPOCH_PLACE).ok()?.max(1), i64::try_from(n % EPOCH_PLACE).ok()?))
        };
        match cursor.rsplit_once(':').and_then(|(of, digits)| Some((of, place(digits)?))) {
            Some((of, place)) if of == thread => Ok(place),
            Some(_) => Err("belongs to another thread"),
            None => Err("must be one that an earlier call returned"),
        }
    }
}
