//! Separates the reasoning that some models write in tags from the answer after it.

use std::{borrow::Cow, mem};

/// The opening and closing tags, matched in any letter case.
const TAGS: [(&str, &str); 9] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<seed:think>", "</seed:think>"),
    ("[think]", "[/think]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|start_thinking|>", "<|end_thinking|>"),
];
/// White space before the first word is kept up to this much, since it can be an indentation.
const MAX_INDENT_BYTES: usize = 64;

/// Filters one response, however it is cut into pieces. Once the answer has begun, a tag is text.
#[derive(Default)]
pub struct ReasoningFilter {
    phase: Phase,
    /// Text that may be the start of a tag, with any white space before an opening one.
    buffered: String,
    reasoning: String,
}

#[derive(Default)]
enum Phase {
    #[default]
    Start,
    Reasoning {
        closing: &'static str,
    },
    AfterReasoning,
    Answer,
}

impl ReasoningFilter {
    /// Returns the part of the answer that is known now.
    pub fn push<'a>(&mut self, text: &'a str) -> Cow<'a, str> {
        if matches!(self.phase, Phase::Answer) { text.into() } else { self.filter(text).into() }
    }

    /// The reasoning since the last call.
    pub fn take_reasoning(&mut self) -> String {
        mem::take(&mut self.reasoning)
    }

    fn filter(&mut self, text: &str) -> String {
        let text = mem::take(&mut self.buffered) + text;
        let mut rest = text.as_str();
        loop {
            match self.phase {
                Phase::Answer => return rest.into(),
                Phase::Reasoning { closing } => {
                    let is_closing = |it: &[u8]| it.eq_ignore_ascii_case(closing.as_bytes());
                    let Some(at) = rest.as_bytes().windows(closing.len()).position(is_closing) else {
                        let nothing = self.buffer_tail(rest, closing.len());
                        self.reasoning += &rest[..rest.len() - self.buffered.len()];
                        return nothing;
                    };
                    self.reasoning += &rest[..at];
                    (rest, self.phase) = (&rest[at + closing.len()..], Phase::AfterReasoning);
                }
                Phase::Start | Phase::AfterReasoning => {
                    let words = rest.trim_start();
                    if matches!(self.phase, Phase::AfterReasoning) {
                        rest = words;
                    }
                    match TAGS.iter().find(|(opening, _)| shares_prefix(words, opening)) {
                        Some((opening, _)) if words.len() < opening.len() => {
                            return self.buffer_tail(rest, words.len() + MAX_INDENT_BYTES);
                        }
                        Some(&(opening, closing)) => {
                            (rest, self.phase) = (&words[opening.len()..], Phase::Reasoning { closing });
                        }
                        None => self.phase = Phase::Answer,
                    }
                }
            }
        }
    }

    /// Ends the response, and returns any buffered text that belongs to the answer. Unclosed reasoning is dropped.
    pub fn finish(&mut self) -> String {
        match mem::take(self) {
            Self { phase: Phase::Reasoning { .. }, .. } => String::new(),
            Self { buffered, .. } => buffered,
        }
    }

    /// Keeps the last `bytes` of `text` for the next piece.
    fn buffer_tail(&mut self, text: &str, bytes: usize) -> String {
        self.buffered = text[text.floor_char_boundary(text.len().saturating_sub(bytes))..].into();
        String::new()
    }
}

/// Whether the shorter of the two starts the other.
fn shares_prefix(text: &str, tag: &str) -> bool {
    text.bytes().zip(tag.bytes()).all(|(a, b)| a.eq_ignore_ascii_case(&b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_leading_reasoning_is_taken_out_however_the_text_is_cut() {
        let untouched =
            ["Use <think>a</think>.", "`<think>`", "```\n<think>\n```", "  <b>é", "<thin", "[this](/a)"];
        let filtered = [
            ("<think>\nNo < discount.\n</think>\n\n40 euros.", "40 euros."),
            (" \n<THINKING>é</think>é</Thinking> A <think>b</think>", "A <think>b</think>"),
            ("<think></think>\n<think>b</think>c", "c"),
            ("[THINK]a[/THINK]b", "b"),
            ("◁think▷租◁/think▷租", "租"),
            ("<think>never closed</thi", ""),
        ];
        let mut filter = ReasoningFilter::default();
        for (text, answer) in filtered.into_iter().chain(untouched.map(|text| (text, text))) {
            let chars: Vec<_> = text.chars().collect();
            for size in 1..=chars.len() {
                let shown: String =
                    chars.chunks(size).map(|it| filter.push(&String::from_iter(it)).into_owned()).collect();
                assert_eq!(shown + &filter.finish(), answer, "in pieces of {size}");
            }
        }
    }
}
