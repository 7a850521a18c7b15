//! Pages of lists that are ordered by creation time and id.

use std::fmt::Display;

use liaison_asks_api::Fault;
use liaison_platform::Time;
use liaison_proto::ask::Page;

use crate::{
    cursor,
    error::{Error, Result},
    limits,
};

pub struct Window {
    pub limit: i64,
    pub oldest_first: bool,
    /// The page starts beyond this time and id.
    pub time: Time,
    pub id: String,
}

pub fn limit(page: &Page) -> Result<i64> {
    let limit = page.limit.unwrap_or(limits::DEFAULT_PAGE);
    Fault::unless(
        (1..=limits::PAGE).contains(&limit),
        "limit",
        format_args!("must be from 1 to {}", limits::PAGE),
    )?;
    Ok(limit)
}

impl Window {
    pub fn new(page: Option<Page>) -> Result<Self> {
        let page = page.unwrap_or_default();
        let (time, id) = match &page.after {
            None => (Time::from_unix_micros(if page.oldest_first { 0 } else { i64::MAX }), ""),
            Some(after) => cursor::read(after)
                .ok_or_else(|| Error::invalid("after", "must be the next_cursor of an earlier page"))?,
        };
        Ok(Self { limit: limit(&page)?, oldest_first: page.oldest_first, time, id: id.into() })
    }

    /// For going through a whole list.
    pub fn from_oldest(limit: i64) -> Self {
        Self { limit, oldest_first: true, time: Time::from_unix_micros(0), id: String::new() }
    }

    /// How many rows to read: one more than the page tells whether another follows.
    pub fn rows(&self) -> i64 {
        self.limit + 1
    }

    /// Cuts rows down to the page, and returns the cursor of the next one.
    pub fn cut<T, I: Display>(&self, rows: &mut Vec<T>, place: impl Fn(&T) -> (Time, I)) -> Option<String> {
        cut_at(self.limit as usize, rows, place)
    }
}

pub fn cut_at<T, I: Display>(
    length: usize,
    rows: &mut Vec<T>,
    place: impl Fn(&T) -> (Time, I),
) -> Option<String> {
    let has_more = rows.len() > length;
    rows.truncate(length);
    let (time, id) = place(rows.last().filter(|_| has_more)?);
    Some(cursor::write(time, id))
}

/// How many items fit in a page, given their sizes in bytes. The first always does.
pub fn fitting(sizes: impl Iterator<Item = usize>) -> usize {
    let before = sizes.scan(0, |total, size| Some(std::mem::replace(total, *total + size)));
    before.take_while(|total| *total < limits::PAGE_BYTES).count()
}
