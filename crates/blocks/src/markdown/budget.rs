//! Keeps the cost of re-reading the open element linear in the text.

/// Bytes that may be reparsed for each byte received.
const RATE: usize = 4;
/// The initial credit, which is enough for any reply of ordinary length.
const ALLOWANCE: usize = 256 * 1024;

#[derive(Debug, Default)]
pub struct ReparseBudget {
    credits: usize,
    spent: usize,
}

impl ReparseBudget {
    pub fn credit(&mut self, received: usize) {
        self.credits = self.credits.saturating_add(received.saturating_mul(RATE));
    }

    /// Charges for bytes that were parsed and stayed open. Bytes that close are free: each does so once.
    pub fn charge(&mut self, bytes: usize) {
        self.spent = self.spent.saturating_add(bytes);
    }

    pub fn covers(&self, bytes: usize) -> bool {
        self.spent.saturating_add(bytes) <= self.credits.saturating_add(ALLOWANCE)
    }

    pub fn is_exhausted(&self) -> bool {
        !self.covers(0)
    }
}
