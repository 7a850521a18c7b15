//! Finds where a URL ends that stands in the text with no brackets around it.

use super::shield::is_cjk;

const STARTS: [&str; 3] = ["https://", "http://", "www."];
const MAX_BYTES: usize = 2048;

pub fn may_be_in(source: &str) -> bool {
    source.contains("://") || source.contains("www.")
}

/// The URL with which `text` starts, if the character `before` it lets one begin.
pub fn at_start(text: &str, before: Option<char>) -> Option<&str> {
    let start = STARTS.into_iter().find(|start| text.starts_with(start))?;
    let is_glued = |c: char| c.is_ascii_alphanumeric() || "/.@\\".contains(c);
    if before.is_some_and(is_glued)
        || !text[start.len()..].starts_with(|c: char| c.is_alphanumeric() && !is_cjk(c))
    {
        return None;
    }
    let mut url = &text[..length(text)?];
    // What ends a sentence or an emphasis is not part of it.
    while let Some(shorter) = url.strip_suffix(|c| ".,:;!?'*_~\\".contains(c)) {
        url = shorter;
    }
    Some(url).filter(|url| start != "www." || url[start.len()..].contains('.'))
}

/// `None` if it is too long.
fn length(text: &str) -> Option<usize> {
    let (mut depth, mut last) = (0_usize, ' ');
    for (at, c) in text.char_indices().take_while(|(at, _)| *at <= MAX_BYTES) {
        let ends = match c {
            '(' | '[' if text[at + 1..].starts_with('^') => true,
            '(' | '[' => {
                depth += 1;
                false
            }
            ')' | ']' => depth.checked_sub(1).map(|less| depth = less).is_none(),
            '*' => text[at + 1..].starts_with('*'),
            '<' | '>' | '"' | '`' | '|' => true,
            _ if c.is_ascii() => c.is_ascii_whitespace() || c.is_ascii_control(),
            // Chinese and Japanese go on after a URL with no space.
            _ => !c.is_alphanumeric() || (is_cjk(c) && last.is_ascii_alphanumeric()),
        };
        if ends {
            return Some(at);
        }
        last = c;
    }
    (text.len() <= MAX_BYTES).then_some(text.len())
}

/// The URL without Markdown's escapes, and its target.
pub fn label_and_target(written: &str) -> (String, String) {
    let label = written.replace('\\', "").replace("&amp;", "&");
    let target = if label.starts_with("www.") { format!("https://{label}") } else { label.clone() };
    (label, target)
}
