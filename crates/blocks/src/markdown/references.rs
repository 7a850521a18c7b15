//! Link reference definitions, carried from one piece of the text to the next.

use std::cell::Cell;
use std::collections::HashMap;

use crate::{Block, Citation, link};

/// Bytes of target and title that references may copy for each byte of text.
const RATE: usize = 4;
const ALLOWANCE: usize = 64 * 1024;
/// Definitions that no link has used, and that are shown as citations.
const MAX_UNUSED: usize = 1000;

#[derive(Debug, Default)]
pub struct References {
    /// In the order of the text.
    targets: Vec<Target>,
    positions: HashMap<String, usize>,
    credits: usize,
    // A `Cell`, because the parser borrows the definitions while links are being expanded.
    spent: Cell<usize>,
}

#[derive(Debug)]
pub struct Target {
    pub label: String,
    pub href: String,
    pub title: String,
    pub is_used: Cell<bool>,
}

impl References {
    pub fn credit(&mut self, text_length: usize) {
        self.credits = self.credits.saturating_add(text_length.saturating_mul(RATE));
    }

    /// Charges for one copy of a target. Without a limit, many uses of one long definition would make quadratic output.
    pub fn try_spend(&self, bytes: usize) -> bool {
        let spent = self.spent.get().saturating_add(bytes);
        let affordable = spent <= self.credits.saturating_add(ALLOWANCE);
        if affordable {
            self.spent.set(spent);
        }
        affordable
    }

    pub fn get(&self, label: &str) -> Option<&Target> {
        self.positions.get(&fold_case(label)).map(|at| &self.targets[*at])
    }

    /// The first definition of a label wins.
    pub fn define(&mut self, target: Target) {
        self.positions.entry(fold_case(&target.label)).or_insert_with(|| {
            self.targets.push(target);
            self.targets.len() - 1
        });
    }

    /// The web pages that no link leads to. They are a list of sources, and would otherwise vanish.
    pub fn unused(&self) -> impl Iterator<Item = Block> {
        let unused = self.targets.iter().filter(|it| !it.is_used.get() && link::is_web_page(&it.href));
        unused.take(MAX_UNUSED).map(|it| Citation::of_page(&it.label, &it.href, &it.title).into())
    }
}

/// Going both ways also joins pairs such as `ẞ` and `SS`.
fn fold_case(label: &str) -> String {
    label.to_lowercase().to_uppercase()
}
