//! Keeps from the parser what it would misread, and puts it back into the parser's events.
//!
//! A formula, a footnote's mark and a bare URL each become a placeholder. A lone `~` becomes another punctuation mark,
//! so that it strikes nothing out. An invisible letter lets emphasis end in punctuation where no space can follow it.

use std::{borrow::Cow, fmt::Write};

use pulldown_cmark::{CowStr, Event, LinkType, Tag, TagEnd};

use super::{bare_url, formulas, opaque::Opaque};

// Unicode keeps these for a program's own use, so a text that has them loses nothing by their replacement.
const START: char = '\u{fdd0}';
const END: char = '\u{fdd1}';
const LETTER: char = '\u{fdd2}';
/// Punctuation, as `~` is.
const TILDE: char = '\u{2e1b}';
const MAX_LABEL_BYTES: usize = 32;

pub struct Shielded<'a> {
    pub text: Cow<'a, str>,
    hidden: Vec<(&'a str, Hidden)>,
    hides_tildes: bool,
}

enum Hidden {
    Formula { tex: String, display: bool },
    Footnote,
    Url,
}

impl<'a> Shielded<'a> {
    pub fn new(source: &'a str) -> Self {
        let has_atoms = formulas::may_be_in(source) || bare_url::may_be_in(source) || source.contains("[^");
        let mut shielded =
            Self { text: source.into(), hidden: Vec::new(), hides_tildes: !source.contains(TILDE) };
        if has_atoms || source.contains('~') || (!source.is_ascii() && source.contains('*')) {
            let opaque = if has_atoms { Opaque::of(source) } else { Opaque::default() };
            shielded.text = shielded.rewrite(source, &opaque).into();
        }
        shielded
    }

    fn rewrite(&mut self, source: &'a str, opaque: &Opaque) -> String {
        let mut formulas = formulas::find(source, opaque).closed.into_iter().peekable();
        let (mut text, mut at) = (String::with_capacity(source.len()), 0);
        while let Some(c) = source[at..].chars().next() {
            let (before, rest) = (source[..at].chars().next_back(), &source[at..]);
            while formulas.next_if(|it| it.range.start < at).is_some() {}
            let atom = match formulas.next_if(|it| it.range.start == at) {
                Some(it) => Some((&source[it.range], Hidden::Formula { tex: it.tex, display: it.display })),
                None if !matches!(c, '[' | 'h' | 'w') || opaque.is_literal(at) || opaque.is_in_link(at) => {
                    None
                }
                None if c == '[' => footnote(rest, before).map(|mark| (mark, Hidden::Footnote)),
                None => bare_url::at_start(rest, before).map(|url| (url, Hidden::Url)),
            };
            if let Some(atom) = atom {
                let _infallible = write!(text, "{START}{}{END}", self.hidden.len());
                at += atom.0.len();
                self.hidden.push(atom);
                continue;
            }
            let taken = match c {
                '\\' if rest[1..].starts_with(|next: char| next.is_ascii_punctuation()) => &rest[..2],
                '*' | '~' => &rest[..rest.len() - rest.trim_start_matches(c).len()],
                _ => &rest[..c.len_utf8()],
            };
            at += taken.len();
            match c {
                START | END | LETTER => text.push(char::REPLACEMENT_CHARACTER),
                '~' if taken.len() == 1 && self.hides_tildes => text.push(TILDE),
                '*' | '~' => push_delimiter(&mut text, taken, before, source[at..].chars().next()),
                _ => text.push_str(taken),
            }
        }
        text
    }

    /// The events that the parser would have given, had it known what was hidden.
    pub fn reveal<'e>(&self, event: Event<'e>, is_in_code: bool, events: &mut impl Extend<Event<'e>>) {
        let restored = |text: CowStr<'e>| match self.restore(&text) {
            Cow::Owned(restored) => restored.into(),
            Cow::Borrowed(_) => text,
        };
        events.extend([match event {
            _ if matches!(self.text, Cow::Borrowed(_)) => event,
            Event::Text(text) if !is_in_code && text.contains(START) => {
                return self.reveal_text(&text, events);
            }
            Event::Text(text) => Event::Text(restored(text)),
            Event::Code(text) => Event::Code(restored(text)),
            Event::Html(text) => Event::Html(restored(text)),
            Event::InlineHtml(text) => Event::InlineHtml(restored(text)),
            Event::FootnoteReference(label) => Event::FootnoteReference(restored(label)),
            Event::Start(mut tag) => {
                let texts = match &mut tag {
                    Tag::Link { dest_url, title, id, .. } | Tag::Image { dest_url, title, id, .. } => {
                        vec![dest_url, title, id]
                    }
                    Tag::CodeBlock(pulldown_cmark::CodeBlockKind::Fenced(text))
                    | Tag::FootnoteDefinition(text) => vec![text],
                    _ => Vec::new(),
                };
                texts.into_iter().for_each(|text| *text = restored(text.clone()));
                Event::Start(tag)
            }
            other => other,
        }]);
    }

    fn reveal_text<'e>(&self, text: &str, events: &mut impl Extend<Event<'e>>) {
        let owned = |text: &str| CowStr::from(text.to_owned());
        for (hidden, plain) in self.parts(text) {
            match hidden {
                Some((_, Hidden::Formula { tex, display: true })) => {
                    events.extend([Event::DisplayMath(owned(tex))])
                }
                Some((_, Hidden::Formula { tex, .. })) => events.extend([Event::InlineMath(owned(tex))]),
                Some((mark, Hidden::Footnote)) => {
                    events.extend([Event::FootnoteReference(owned(&mark[2..mark.len() - 1]))])
                }
                Some((url, Hidden::Url)) => {
                    let (label, target) = bare_url::label_and_target(url);
                    let (link_type, dest_url) = (LinkType::Autolink, target.into());
                    let link = Tag::Link { link_type, dest_url, title: "".into(), id: "".into() };
                    events.extend([Event::Start(link), Event::Text(label.into()), Event::End(TagEnd::Link)]);
                }
                None => {}
            }
            events.extend([Event::Text(self.unmask(plain).into())]);
        }
    }

    /// The text as it was written.
    pub fn restore<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if matches!(self.text, Cow::Borrowed(_)) || !text.contains([START, LETTER, TILDE]) {
            return text.into();
        }
        let written = |(hidden, plain): (Option<&(&str, _)>, _)| {
            hidden.map_or("", |it| it.0).to_owned() + &self.unmask(plain)
        };
        self.parts(text).map(written).collect::<String>().into()
    }

    /// Each stretch of plain text, with what is hidden before it.
    fn parts<'t>(&self, text: &'t str) -> impl Iterator<Item = (Option<&(&'a str, Hidden)>, &'t str)> {
        text.split(START).map(|part| {
            let placeholder = part
                .split_once(END)
                .and_then(|(n, rest)| Some((self.hidden.get(n.parse::<usize>().ok()?)?, rest)));
            placeholder.map_or((None, part), |(hidden, rest)| (Some(hidden), rest))
        })
    }

    fn unmask(&self, text: &str) -> String {
        text.chars()
            .filter(|c| *c != LETTER)
            .map(|c| if c == TILDE && self.hides_tildes { '~' } else { c })
            .collect()
    }
}

/// CommonMark wants a space outside a delimiter that has punctuation inside, and Chinese, Japanese and Korean have none there.
fn push_delimiter(text: &mut String, run: &str, before: Option<char>, after: Option<char>) {
    let sides = before
        .zip(after)
        .filter(|(a, b)| (is_cjk(*a) || is_cjk(*b)) && !a.is_whitespace() && !b.is_whitespace());
    let is_letter =
        sides.filter(|_| !run.starts_with("~~~")).map(|(a, b)| (a.is_alphanumeric(), b.is_alphanumeric()));
    text.extend((is_letter == Some((false, true))).then_some(LETTER));
    text.push_str(run);
    text.extend((is_letter == Some((true, false))).then_some(LETTER));
}

pub fn is_cjk(c: char) -> bool {
    matches!(c, '\u{1100}'..='\u{11ff}' | '\u{2e80}'..='\u{a4cf}' | '\u{ac00}'..='\u{d7ff}' | '\u{f900}'..='\u{faff}'
        | '\u{fe30}'..='\u{fe6f}' | '\u{ff00}'..='\u{ffef}' | '\u{20000}'..='\u{3ffff}')
}

/// The mark with which `text` starts, such as `[^1]`. A class of a regular expression looks the same, and follows no word.
fn footnote(text: &str, before: Option<char>) -> Option<&str> {
    let rest = text.strip_prefix("[^")?;
    let length = rest
        .bytes()
        .take(MAX_LABEL_BYTES)
        .take_while(|it| it.is_ascii_alphanumeric() || b"-_".contains(it))
        .count();
    let (label, rest) = rest.split_at(length);
    let follows_word = before.is_some_and(|c| !c.is_whitespace() && !"/(^\"'".contains(c));
    let is_mark = label.bytes().all(|byte| byte.is_ascii_digit()) || follows_word;
    let is_definition = rest.starts_with("]:") && !follows_word;
    (length > 0 && is_mark && rest.starts_with(']') && !is_definition && !rest.starts_with("]("))
        .then(|| &text[..length + 3])
}
