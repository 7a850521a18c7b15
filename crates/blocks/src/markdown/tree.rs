//! Builds blocks from the parser's block-level events.

use std::collections::VecDeque;
use std::iter::{self, Peekable};

use pulldown_cmark::{self as cmark, BrokenLink, CodeBlockKind, Event, LinkType, Parser, RefDefs, Tag};

use super::references::{References, Target};
use super::shield::Shielded;
use super::{dialect, images, spans, verbatim};
use crate::Version::V1;
use crate::kinds::Kind;
use crate::render::compose::paragraph;
use crate::{
    Alignment, Block, Blockquote, Cell, Citation, CodeBlock, Divider, Element, Heading, Inline, List,
    ListItem, PlainText, RichText, Table,
};

/// How deep lists and quotes nest. A list costs four levels of JSON, and many JSON readers stop at 128.
const MAX_DEPTH: usize = 16;

pub struct Converted {
    pub blocks: Vec<Block>,
    /// The labels of links such as `[the survey][1]` that are not defined yet.
    pub undefined: Vec<String>,
}

/// Converts a piece of text that lies between two cuts.
pub fn convert(source: &str, references: &mut References) -> Converted {
    references.credit(source.len());
    let shielded = Shielded::new(source);
    let (text, options) = (&*shielded.text, dialect::options(&shielded.text));
    if text.contains("]:") {
        define(Parser::new_ext(text, options).reference_definitions(), &shielded, references);
    }
    let (references, mut undefined) = (&*references, Vec::new());
    // The parser only needs to know that an earlier piece defined the label; `spans` fills in the target.
    let defined = |link: BrokenLink<'_>| {
        let label = shielded.restore(&link.reference);
        let is_defined = references.get(&label).is_some();
        if !is_defined && link.link_type == LinkType::Reference && is_meant_as_link(text, link.span.start) {
            undefined.push(label.into_owned());
        }
        is_defined.then(|| ("".into(), "".into()))
    };
    let mut parser = Parser::new_with_broken_link_callback(text, options, Some(defined));
    let (mut revealed, mut is_in_code, mut nodes) = (VecDeque::new(), false, 0);
    let events = iter::from_fn(|| {
        if revealed.is_empty() {
            let event = parser.next()?;
            is_in_code = matches!(event, Event::Start(Tag::CodeBlock(_)))
                || (is_in_code && matches!(event, Event::Text(_)));
            shielded.reveal(event, is_in_code, &mut revealed);
        }
        revealed.pop_front()
    });
    let events = events.take_while(|event| {
        nodes += usize::from(!matches!(event, Event::End(_)));
        nodes <= verbatim::MAX_NODES
    });
    let blocks = Builder { references, events: events.peekable() }.document();
    drop(parser);
    Converted {
        blocks: if nodes > verbatim::MAX_NODES { vec![verbatim::block(source)] } else { blocks },
        undefined,
    }
}

fn define(found: &RefDefs<'_>, shielded: &Shielded<'_>, references: &mut References) {
    let mut found = Vec::from_iter(found.iter());
    found.sort_unstable_by_key(|(_, definition)| definition.span.start);
    for (label, definition) in found {
        let [label, href, title] = [label, &definition.dest, definition.title.as_deref().unwrap_or_default()]
            .map(|text| shielded.restore(text).into_owned());
        references.define(Target { label, href, title, is_used: false.into() });
    }
}

/// `[1][2]` is two citations, and `rows[i][j]` is code.
fn is_meant_as_link(text: &str, start: usize) -> bool {
    let (before, link) = text.split_at(start);
    let is_number = link[1..].trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(']');
    !is_number && !before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == ']')
}

struct Builder<'a, I: Iterator> {
    references: &'a References,
    events: Peekable<I>,
}

impl<'a, I: Iterator<Item = Event<'a>>> Builder<'a, I> {
    fn document(mut self) -> Vec<Block> {
        let mut blocks = Vec::new();
        while let Some(event) = self.events.next() {
            match event {
                Event::Start(Tag::Table(align)) => blocks.push(self.table(&align).into()),
                Event::Start(Tag::Paragraph) => {
                    let inline = self.events.by_ref().take_while(spans::is_inline);
                    blocks.extend(images::split(inline, self.references));
                }
                Event::Start(Tag::FootnoteDefinition(label)) => {
                    let (inline, rest) = self.footnote(0);
                    blocks.push(Citation::new(&label, inline).into());
                    blocks.extend(rest.into_iter().map(|child| RichText::of(child).into()));
                }
                event => blocks.extend(self.element(event, 0).map(|child| RichText::of(child).into())),
            }
        }
        blocks
    }

    /// Reads the children of a quote or an item, and its end.
    fn children(&mut self, depth: usize) -> Vec<Element> {
        // Most have one child, and a vector that grows by itself starts with room for four.
        let mut children = Vec::with_capacity(1);
        let mut flattened = 0_usize;
        loop {
            // The items of a tight list hold text with no paragraph around it.
            if self.events.peek().is_some_and(spans::is_inline) {
                children.push(paragraph(self.inline()));
            }
            match self.events.next() {
                Some(Event::Start(
                    Tag::BlockQuote(_) | Tag::List(_) | Tag::Item | Tag::FootnoteDefinition(_),
                )) if depth == MAX_DEPTH => {
                    flattened += 1;
                }
                Some(Event::Start(Tag::FootnoteDefinition(label))) => {
                    let (inline, rest) = self.footnote(depth);
                    children
                        .extend(Citation::new(&label, inline).paragraph().children.into_iter().chain(rest));
                }
                Some(Event::End(_)) if flattened > 0 => flattened -= 1,
                Some(Event::End(_)) | None => return children,
                Some(event) => children.extend(self.element(event, depth)),
            }
        }
    }

    /// Reads a footnote's first paragraph, and whatever else it has.
    fn footnote(&mut self, depth: usize) -> (Vec<Inline>, Vec<Element>) {
        let mut children = self.children(depth + 1).into_iter().peekable();
        match children.next_if(|first| matches!(first, Element::Paragraph(_))) {
            Some(Element::Paragraph(first)) => (first.inline, children.collect()),
            _ => (Vec::new(), children.collect()),
        }
    }

    /// Reads the element that `event` begins.
    fn element(&mut self, event: Event<'a>, depth: usize) -> Option<Element> {
        let Event::Start(tag) = event else {
            return (event == Event::Rule).then(|| Element::Divider(Divider::default()));
        };
        Some(match tag {
            Tag::Heading { level, .. } => {
                Element::Heading(Heading { version: V1, level: level as u8, inline: self.inline_to_end() })
            }
            Tag::CodeBlock(kind) => {
                let language = match kind {
                    CodeBlockKind::Fenced(info) => info.split_whitespace().next().map(str::to_owned),
                    CodeBlockKind::Indented => None,
                };
                Element::CodeBlock(CodeBlock { version: V1, language, code: self.text_to_end() })
            }
            Tag::HtmlBlock => paragraph(spans::html_block(&self.text_to_end())),
            Tag::BlockQuote(_) => {
                Element::Blockquote(Blockquote { version: V1, children: self.children(depth + 1) })
            }
            Tag::List(first) => Element::List(self.list(first, depth + 1)),
            Tag::Table(align) => Element::PlainText(PlainText::new(self.table(&align).to_markdown())),
            _ => paragraph(self.inline_to_end()),
        })
    }

    fn list(&mut self, first: Option<u64>, depth: usize) -> List {
        let mut children = Vec::new();
        while let Some(Event::Start(Tag::Item)) = self.events.next() {
            children.push(ListItem::new(self.children(depth)));
        }
        List { version: V1, ordered: first.is_some(), start: first.filter(|&number| number != 1), children }
    }

    fn table(&mut self, align: &[cmark::Alignment]) -> Table {
        let header = self.row().unwrap_or_default();
        let rows = iter::from_fn(|| self.row()).collect();
        Table { version: V1, align: align.iter().map(alignment).collect(), header, rows }
    }

    /// Reads the next row, or else the end of the table.
    fn row(&mut self) -> Option<Vec<Cell>> {
        let Event::Start(_) = self.events.next()? else { return None };
        let mut cells = Vec::new();
        while let Some(Event::Start(Tag::TableCell)) = self.events.next() {
            let run = self.events.by_ref().take_while(spans::is_inline);
            cells.push(spans::nodes(run.map(with_line_breaks), self.references));
        }
        Some(cells)
    }

    fn inline(&mut self) -> Vec<Inline> {
        let run = iter::from_fn(|| self.events.next_if(spans::is_inline));
        spans::nodes(run, self.references)
    }

    fn inline_to_end(&mut self) -> Vec<Inline> {
        let nodes = self.inline();
        self.events.next();
        nodes
    }

    fn text_to_end(&mut self) -> String {
        let mut all = String::new();
        while let Some(Event::Text(text) | Event::Html(text)) = self.events.next() {
            all.push_str(&text);
        }
        all
    }
}

/// A cell has no other way to break a line.
fn with_line_breaks(event: Event<'_>) -> Event<'_> {
    let is_break = |html: &str| html[1..].trim_end_matches(['>', '/', ' ']).eq_ignore_ascii_case("br");
    if matches!(&event, Event::InlineHtml(html) if is_break(html)) { Event::HardBreak } else { event }
}

fn alignment(align: &cmark::Alignment) -> Option<Alignment> {
    match align {
        cmark::Alignment::None => None,
        cmark::Alignment::Left => Some(Alignment::Left),
        cmark::Alignment::Center => Some(Alignment::Center),
        cmark::Alignment::Right => Some(Alignment::Right),
    }
}
