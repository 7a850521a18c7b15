//! A write transaction, with the events and wake-ups that depend on its commit.

use std::{
    collections::BTreeMap,
    ops::{Deref, DerefMut},
};

use liaison_types::Time;

use super::{Conn, Result};
use crate::{bus::Publication, log::StreamWrite};

pub struct Tx {
    conn: Conn,
    now: Time,
    /// Sorted, so that every transaction locks heads in the same order.
    streams: BTreeMap<String, StreamWrite>,
    publications: Vec<Publication>,
}

impl Tx {
    pub(super) fn new(conn: Conn) -> Self {
        Self { conn, now: Time::now(), streams: BTreeMap::new(), publications: Vec::new() }
    }

    /// One time for everything that the transaction records.
    pub fn now(&self) -> Time {
        self.now
    }

    /// What this transaction does to an event stream. It takes effect after all else, just before the commit.
    pub fn stream(&mut self, name: String) -> &mut StreamWrite {
        self.streams.entry(name).or_default()
    }

    /// Wakes the listeners of a topic after the commit.
    pub fn wake(&mut self, topic: String) {
        self.publications.push(Publication::wake(topic));
    }

    pub(super) async fn flush(&mut self) -> Result<Vec<Publication>> {
        for (name, write) in std::mem::take(&mut self.streams) {
            self.publications.extend(write.apply(&mut self.conn, name).await?);
        }
        Ok(std::mem::take(&mut self.publications))
    }

    pub(super) fn into_conn(self) -> Conn {
        self.conn
    }
}

impl Deref for Tx {
    type Target = Conn;

    fn deref(&self) -> &Conn {
        &self.conn
    }
}

impl DerefMut for Tx {
    fn deref_mut(&mut self) -> &mut Conn {
        &mut self.conn
    }
}
