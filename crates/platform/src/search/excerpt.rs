//! The passage of a text that shows why a query found it.

use super::{Query, text::each_term};

const CHARS: usize = 160;
/// Of those, the most that come before the first word that matches.
const LEAD_CHARS: usize = 40;
/// Matches this close together fit in one excerpt.
const NEAR_BYTES: usize = 100;
/// How far a cut moves to fall between words.
const SLACK_CHARS: usize = 20;

/// One line around the place where the most terms of the query stand together. `…` marks each cut.
pub fn excerpt(text: &str, query: &Query) -> String {
    let (before, after) = text.split_at(best_offset(text, query));
    let mut lead = one_line(before.chars().rev(), LEAD_CHARS);
    let lead_chars = lead.chars().count();
    lead = lead.chars().rev().collect();
    (lead + &one_line(after.chars(), CHARS - lead_chars)).trim().into()
}

fn best_offset(text: &str, query: &Query) -> usize {
    let (mut last_seen, mut best) = (vec![None; query.terms.len()], (0, 0));
    each_term(text, |offset, term| {
        let mut is_match = false;
        for (seen, _) in last_seen.iter_mut().zip(&query.terms).filter(|(_, wanted)| wanted.matches(term)) {
            (*seen, is_match) = (Some(offset), true);
        }
        let near = last_seen.iter().flatten().copied().filter(|seen| offset - seen <= NEAR_BYTES);
        if is_match && near.clone().count() > best.0 {
            best = (near.clone().count(), near.min().unwrap_or(offset));
        }
    });
    best.1
}

/// Up to `most` of the characters, with single spaces in place of white space and control characters.
fn one_line(characters: impl Iterator<Item = char>, most: usize) -> String {
    let mut line = Vec::new();
    for character in characters.map(|it| if it.is_whitespace() || it.is_control() { ' ' } else { it }) {
        if character == ' ' && line.last() == Some(&' ') {
            continue;
        }
        if line.len() == most {
            let space = line.iter().rposition(|it| *it == ' ').filter(|at| most - at <= SLACK_CHARS);
            line.truncate(space.unwrap_or(most - 1));
            line.push('…');
            break;
        }
        line.push(character);
    }
    line.into_iter().collect()
}
