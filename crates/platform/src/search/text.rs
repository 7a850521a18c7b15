//! Turning text into terms: words without their case and accents, or short runs of a script that has no spaces.
//!
//! Terms are stored, so a change here needs a migration that has everything indexed again.

use std::collections::BTreeSet;

use unicode_general_category::{GeneralCategory, get_general_category};
use unicode_normalization::char::{compose, decompose_compatible};

/// How much of a part is indexed, and how many different terms of that.
pub const TEXT_BYTES: usize = 32 << 10;
const TEXT_TERMS: usize = 4096;
/// How much of a query counts. The rest is ignored.
const QUERY_BYTES: usize = 1024;
const QUERY_TERMS: usize = 16;
/// A longer word is known by its start.
const WORD_CHARS: usize = 48;

/// The different terms of a text.
pub struct Terms(BTreeSet<String>);

impl Terms {
    pub fn of(text: &str) -> Self {
        let mut terms = BTreeSet::new();
        each_term(text, |_, term| {
            if terms.len() < TEXT_TERMS && !terms.contains(term) {
                terms.insert(term.to_owned());
            }
        });
        Self(terms)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}

/// What somebody typed, as the terms that a subject must all have. No character is an operator.
#[derive(Debug, Clone)]
pub struct Query {
    pub(super) terms: Vec<Term>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Term {
    pub text: String,
    pub is_prefix: bool,
}

impl Query {
    /// `None` for white space, which asks for no search. The last word also matches as a prefix.
    pub fn parse(typed: &str) -> Option<Self> {
        let typed = Some(typed.trim()).filter(|typed| !typed.is_empty())?;
        let mut all = Vec::new();
        each_run(start(typed, QUERY_BYTES), |kind, run| {
            let term = |letters: &[Letter], is_prefix| Term {
                text: letters.iter().take(WORD_CHARS).map(|letter| letter.folded).collect(),
                is_prefix,
            };
            match kind {
                Kind::Unspaced { gram } if run.len() >= gram => {
                    all.extend(run.windows(gram).map(|letters| term(letters, false)));
                }
                Kind::Unspaced { .. } => all.push(term(run, true)),
                Kind::Word | Kind::Symbol => all.push(term(run, false)),
            }
        });
        if let Some(last) = all.last_mut() {
            last.is_prefix = true;
        }
        let mut terms = Vec::new();
        for term in all {
            if terms.len() < QUERY_TERMS && !terms.contains(&term) {
                terms.push(term);
            }
        }
        Some(Self { terms })
    }
}

impl Term {
    pub fn matches(&self, term: &str) -> bool {
        if self.is_prefix { term.starts_with(&self.text) } else { term == self.text }
    }

    /// For `LIKE`, on an entry's terms. No term has a character that it treats specially, or a capital.
    pub fn pattern(&self) -> String {
        format!("% {}{}%", self.text, if self.is_prefix { "" } else { " " })
    }
}

/// Visits each term that is indexed, with the byte at which it starts.
pub(super) fn each_term(text: &str, mut visit: impl FnMut(usize, &str)) {
    let mut term = String::new();
    each_run(start(text, TEXT_BYTES), |kind, run| {
        // A word can start anywhere in such a run. One that is shorter than a gram is found as a prefix.
        let (starts, length) = match kind {
            Kind::Unspaced { gram } => (run.len(), gram),
            Kind::Word | Kind::Symbol => (1, WORD_CHARS),
        };
        for first in 0..starts {
            term.clear();
            term.extend(run[first..].iter().take(length).map(|letter| letter.folded));
            visit(run[first].offset, &term);
        }
    });
}

fn start(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Word,
    /// Such as an emoji, which is a term by itself.
    Symbol,
    /// Of a script whose words no space parts. Its terms are all its sequences of `gram` characters.
    Unspaced {
        gram: usize,
    },
}

struct Letter {
    offset: usize,
    folded: char,
}

/// Visits each run of characters of one kind. No run is empty.
fn each_run(text: &str, mut visit: impl FnMut(Kind, &[Letter])) {
    let (mut current, mut run) = (None, Vec::<Letter>::new());
    let mut push = |offset, folded: char| {
        if !folded.is_ascii()
            && let Some(last) = run.last_mut()
            && let Some(composed) = compose(last.folded, folded)
        {
            last.folded = composed;
            return;
        }
        let kind = kind_of(folded);
        if kind != current || kind == Some(Kind::Symbol) {
            if let Some(ended) = current {
                visit(ended, &run);
            }
            run.clear();
            current = kind;
        }
        if kind.is_some() {
            run.push(Letter { offset, folded });
        }
    };
    for (offset, character) in text.char_indices().chain([(text.len(), ' ')]) {
        fold(character, |folded| push(offset, folded));
    }
}

/// `None` for what parts words.
fn kind_of(folded: char) -> Option<Kind> {
    use GeneralCategory::{NonspacingMark, OtherSymbol, SpacingMark};
    if folded.is_ascii() {
        return folded.is_ascii_alphanumeric().then_some(Kind::Word);
    }
    match get_general_category(folded) {
        OtherSymbol => return Some(Kind::Symbol),
        NonspacingMark | SpacingMark => {}
        _ if folded.is_alphanumeric() => {}
        _ => return None,
    }
    Some(match u32::from(folded) {
        // Thai, Lao, Myanmar and Khmer, which have few letters.
        0x0e00..=0x0eff | 0x1000..=0x109f | 0x1780..=0x17ff => Kind::Unspaced { gram: 5 },
        // Han, kana and Bopomofo, and Hangul, whose words carry their particles.
        0x1100..=0x11ff | 0x3005..=0x9fff | 0xac00..=0xd7ff | 0xf900..=0xfaff | 0x2_0000..=0x3_ffff => {
            Kind::Unspaced { gram: 3 }
        }
        _ => Kind::Word,
    })
}

/// Gives the characters that stand for this one in a term.
fn fold(character: char, mut emit: impl FnMut(char)) {
    if character.is_ascii() {
        return emit(character.to_ascii_lowercase());
    }
    // Taken apart, a sign such as ™ would join the word before it.
    if get_general_category(character) == GeneralCategory::OtherSymbol {
        return emit(character);
    }
    decompose_compatible(character, |part| {
        if is_optional(part) {
            return;
        }
        // The way through capitals joins ß with ss, ς with σ, and ı with i.
        for lower in part.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase) {
            match variant_of(lower) {
                Some(plain) => plain.chars().for_each(&mut emit),
                None => emit(ascii_digit(lower).unwrap_or(lower)),
            }
        }
    });
}

/// What people leave out when they type. The vowel signs of Indic scripts and Thai are not among it.
fn is_optional(part: char) -> bool {
    match u32::from(part) {
        // Accents, and selectors of a glyph.
        0x0300..=0x036f | 0x1ab0..=0x1aff | 0x1dc0..=0x1dff | 0x20d0..=0x20ff | 0xfe00..=0xfe2f => true,
        0xe_0100..=0xe_01ef => true,
        // The points of Hebrew and the vowel marks of Arabic.
        0x0591..=0x06ff if get_general_category(part) == GeneralCategory::NonspacingMark => true,
        // Arabic's tatweel and Devanagari's nukta.
        0x0640 | 0x093c => true,
        // A zero-width space parts words. Joiners, soft hyphens and marks of direction do not.
        0x200b => false,
        _ => get_general_category(part) == GeneralCategory::Format,
    }
}

/// Letters that Unicode does not take apart, and that people type as others.
fn variant_of(letter: char) -> Option<&'static str> {
    Some(match letter {
        'æ' => "ae",
        'œ' => "oe",
        'ø' => "o",
        'đ' | 'ð' => "d",
        'ħ' => "h",
        'ł' => "l",
        // Alef wasla, teh marbuta, alef maksura, and the Persian yeh and kaf.
        '\u{671}' => "\u{627}",
        '\u{629}' => "\u{647}",
        '\u{649}' | '\u{6cc}' => "\u{64a}",
        '\u{6a9}' => "\u{643}",
        _ => return None,
    })
}

/// For the digits of Arabic, Persian, Devanagari, Bengali and Thai.
fn ascii_digit(digit: char) -> Option<char> {
    let value = |zero| char::from_digit(u32::from(digit).checked_sub(zero)?, 10);
    [0x0660, 0x06f0, 0x0966, 0x09e6, 0x0e50].into_iter().find_map(value)
}
