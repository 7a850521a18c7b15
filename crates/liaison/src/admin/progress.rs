//! Reports the progress of a long step on standard error.

use std::time::{Duration, Instant};

use console::Term;

/// A terminal has one line that changes. A log gets a new one now and then.
pub struct Progress {
    what: &'static str,
    count: u64,
    shown_at: Instant,
    term: Term,
}

impl Progress {
    pub fn start(what: &'static str) -> Self {
        let progress = Self { what, count: 0, shown_at: Instant::now(), term: Term::stderr() };
        progress.show("...");
        progress
    }

    pub fn add(&mut self, count: u64) {
        self.count += count;
        let interval = if self.term.is_term() { Duration::from_millis(200) } else { Duration::from_secs(5) };
        if self.shown_at.elapsed() >= interval {
            self.shown_at = Instant::now();
            self.show(&format!(": {}", self.count));
        }
    }

    /// Write errors are ignored.
    fn show(&self, state: &str) {
        let line = format!("{}{state}", self.what);
        let _ = match self.term.is_term() {
            true => self.term.clear_line().and_then(|()| self.term.write_str(&line)),
            false => self.term.write_line(&line),
        };
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.term.is_term() {
            let _ = self.term.write_line("");
        }
    }
}
