//! Chooses the Markdown extensions with which a text is parsed.

use pulldown_cmark::Options;

use super::line;

/// Empty cells that a table may be padded with, for each byte of it.
const MAX_PADDING_PER_BYTE: usize = 4;
/// pulldown-cmark gives up on a table at this many, and then nests the rest of the document inside it.
const MAX_PADDING: usize = 1 << 18;

pub fn options(source: &str) -> Options {
    let tables = if is_overpadded(source) { Options::empty() } else { Options::ENABLE_TABLES };
    tables | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_FOOTNOTES
}

/// Short rows are padded to the header's width, so a few bytes can claim a quadratic number of cells. The parser
/// allocates them before it reports anything, so the check has to come first. It never underestimates.
fn is_overpadded(source: &str) -> bool {
    let (mut columns, mut padding, mut bytes) = (0_usize, 0, 0);
    for text in source.split_inclusive('\n') {
        if line::is_blank(text) {
            (columns, padding, bytes) = (0, 0, 0);
            continue;
        }
        bytes += text.len();
        if columns > 0 {
            let separators = text.matches('|').count() - text.matches("\\|").count();
            padding += columns.saturating_sub(separators.saturating_sub(1));
            if padding >= MAX_PADDING.min(bytes * MAX_PADDING_PER_BYTE) {
                return true;
            }
        }
        if text.contains('|') && text.chars().all(|c| "|-:> \t\n".contains(c)) {
            columns = columns.max(text.split('|').filter(|cell| cell.contains(['-', ':'])).count());
        }
    }
    false
}
