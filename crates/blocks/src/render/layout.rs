//! Lays out block-level Markdown: markers, fences, indentation and blank lines.

use super::escape::{self, Container};
use super::tokens::{self, Token};
use crate::{CodeBlock, Element, Heading, Inline, List};

/// The largest number that Markdown reads as an item number.
const MAX_NUMBER: u64 = 999_999_999;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Parent {
    ListItem,
    Other,
}

pub fn elements(elements: &[Element]) -> String {
    sequence(elements, Parent::Other)
}

pub fn cell(inline: &[Inline]) -> String {
    // A table takes the backslash off `\|` before anything else is parsed, even inside code.
    escape::write(&tokens::in_cell(inline), Container::Cell).replace('|', "\\|")
}

fn sequence(elements: &[Element], parent: Parent) -> String {
    let mut out = String::new();
    let mut previous: Option<&Element> = None;
    let mut alternate = false;
    for element in elements {
        // Only a change of marker keeps two lists in a row apart.
        alternate = match (previous, element) {
            (Some(Element::List(last)), Element::List(next)) => last.ordered == next.ordered && !alternate,
            _ => false,
        };
        let text = match element {
            Element::PlainText(plain) => plain.text.clone(),
            Element::Divider(_) => "---".to_owned(),
            Element::Heading(block) => heading(block),
            Element::Paragraph(block) => escape::write(&tokens::of(&block.inline), Container::Paragraph),
            Element::CodeBlock(block) => code(block),
            Element::Blockquote(quote) => indent(&sequence(&quote.children, Parent::Other), "> ", "> "),
            Element::List(block) => list(block, alternate),
        };
        if !out.is_empty() {
            let sublist = parent == Parent::ListItem
                && matches!((previous, element), (Some(Element::Paragraph(_)), Element::List(_)));
            out.push_str(if sublist && can_interrupt_paragraph(&text) { "\n" } else { "\n\n" });
        }
        out.push_str(&text);
        previous = Some(element);
    }
    out
}

fn can_interrupt_paragraph(list: &str) -> bool {
    list.starts_with("- ") || list.starts_with("1. ")
}

fn heading(heading: &Heading) -> String {
    let tokens = tokens::of(&heading.inline);
    let level = heading.level.clamp(1, 6);
    // Only an underlined heading can span lines.
    if level <= 2 && tokens.contains(&Token::Newline) {
        return escape::write(&tokens, Container::Paragraph) + if level == 1 { "\n===" } else { "\n---" };
    }
    let text = escape::write(&tokens::on_one_line(&heading.inline), Container::Heading);
    indent(&text, &format!("{} ", "#".repeat(level.into())), "")
}

fn code(block: &CodeBlock) -> String {
    let language = escape::attribute(block.language.as_deref().unwrap_or_default(), &[]);
    let symbol = if language.contains('`') { '~' } else { '`' };
    let fence = symbol.to_string().repeat(tokens::longest_run(&block.code, symbol).max(2) + 1);
    let gap = if language.starts_with(symbol) { " " } else { "" };
    let newline = if block.code.is_empty() || block.code.ends_with('\n') { "" } else { "\n" };
    format!("{fence}{gap}{language}\n{}{newline}{fence}", block.code)
}

fn list(list: &List, alternate: bool) -> String {
    let (bullet, stop) = if alternate { ('+', ')') } else { ('-', '.') };
    let items = list.children.iter().zip(0..).map(|(item, index)| {
        let number = list.start.unwrap_or(1).saturating_add(index).min(MAX_NUMBER);
        let marker = if list.ordered { format!("{number}{stop} ") } else { format!("{bullet} ") };
        let mut body = sequence(&item.children, Parent::ListItem);
        // `- ---` and `- - -` would be rules.
        if body.lines().next().is_some_and(|line| line.chars().all(|c| matches!(c, '-' | ' '))) {
            body.insert(0, '\n');
        }
        indent(&body, &marker, &" ".repeat(marker.len()))
    });
    items.collect::<Vec<_>>().join("\n")
}

/// Puts `first` before the first line and `rest` before the others, adding no trailing spaces.
fn indent(text: &str, first: &str, rest: &str) -> String {
    let mut out = String::with_capacity(first.len() + text.len());
    for (index, line) in text.split('\n').enumerate() {
        if index > 0 {
            out.push('\n');
        }
        let prefix = if index == 0 { first } else { rest };
        out.push_str(if line.is_empty() { prefix.trim_end() } else { prefix });
        out.push_str(line);
    }
    out
}
