//! Pages of lists that are ordered by creation time and id.

use std::fmt::Display;

use liaison_types::Time;

use crate::{
    cursor,
    error::{Error, Result},
    limits,
};

/// The page that a caller asks for.
pub struct Page {
    pub limit: i64,
    pub after: Option<String>,
    pub oldest_first: bool,
}

/// A page with its cursor parsed.
pub struct Window {
    pub limit: i64,
    pub oldest_first: bool,
    /// The page starts beyond this time and id.
    pub time: Time,
    pub id: String,
}

impl Window {
    pub fn new(Page { limit, after, oldest_first }: Page) -> Result<Self> {
        let (time, id) = match &after {
            None => (Time::from_unix_micros(if oldest_first { 0 } else { i64::MAX }), ""),
            Some(after) => cursor::read(after)
                .ok_or_else(|| Error::invalid("after", "must be the next_cursor of an earlier page"))?,
        };
        Ok(Self { limit, oldest_first, time, id: id.into() })
    }

    /// The first page of a whole list.
    pub fn from_oldest(limit: i64) -> Self {
        Self { limit, oldest_first: true, time: Time::from_unix_micros(0), id: String::new() }
    }

    /// Moves on to the page after this item.
    pub fn advance(&mut self, time: Time, id: impl Display) {
        (self.time, self.id) = (time, id.to_string());
    }

    /// How many rows to read: one more than the page, to tell whether another follows.
    pub fn rows(&self) -> i64 {
        self.limit + 1
    }

    /// Truncates rows to the page, and returns the cursor of the next page.
    pub fn truncate<T, I: Display>(
        &self,
        rows: &mut Vec<T>,
        position: impl Fn(&T) -> (Time, I),
    ) -> Option<String> {
        let has_more = rows.len() > self.limit as usize;
        rows.truncate(self.limit as usize);
        let (time, id) = position(rows.last().filter(|_| has_more)?);
        Some(cursor::write(time, id))
    }
}

/// How many items fit in a page, given their sizes in bytes. The first always does.
pub fn count_fitting(sizes: impl Iterator<Item = usize>) -> usize {
    let before = sizes.scan(0, |total, size| Some(std::mem::replace(total, *total + size)));
    before.take_while(|total| *total < limits::PAGE_BYTES).count()
}
