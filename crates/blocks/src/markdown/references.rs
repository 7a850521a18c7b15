//! Link reference definitions, carried from one piece of the text to the next.

use std::cell::Cell;
use std::collections::HashMap;

use pulldown_cmark::RefDefs;

/// Bytes of target and title that references may copy for each byte of text.
const RATE: usize = 4;
const ALLOWANCE: usize = 64 * 1024;

#[derive(Debug, Default)]
pub struct References {
    targets: HashMap<String, Target>,
    credits: usize,
    // A `Cell`, because the parser borrows the definitions while links are being expanded.
    spent: Cell<usize>,
}

#[derive(Debug)]
pub struct Target {
    pub href: String,
    pub title: String,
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
        self.targets.get(&fold_case(label))
    }

    /// The first definition of a label wins.
    pub fn extend(&mut self, definitions: Vec<(String, Target)>) {
        for (label, target) in definitions {
            self.targets.entry(label).or_insert(target);
        }
    }
}

/// Copies the definitions out of a parser, for [`References::extend`].
pub fn definitions(found: &RefDefs<'_>) -> Vec<(String, Target)> {
    let copies = found.iter().map(|(label, definition)| {
        let title = definition.title.as_deref().unwrap_or_default().to_owned();
        (fold_case(label), Target { href: definition.dest.to_string(), title })
    });
    copies.collect()
}

/// Going both ways also joins pairs such as `ẞ` and `SS`.
fn fold_case(label: &str) -> String {
    label.to_lowercase().to_uppercase()
}
