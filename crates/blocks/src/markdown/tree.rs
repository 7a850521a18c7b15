//! Builds blocks from the parser's block-level events.

use std::iter::{self, Peekable};

use pulldown_cmark::{self as cmark, BrokenLink, CodeBlockKind, Event, Parser, Tag};

use super::references::{self, References};
use super::{dialect, images, spans, verbatim};
use crate::Version::V1;
use crate::kinds::Kind;
use crate::render::compose::paragraph;
use crate::{
    Alignment, Block, Blockquote, Cell, CodeBlock, Divider, Element, Heading, Inline, List, ListItem,
    PlainText, RichText, Table,
};

/// How deep lists and quotes nest. A list costs four levels of JSON, and many JSON readers stop at 128.
const MAX_DEPTH: usize = 16;

/// Converts a piece of text that lies between two cuts.
pub fn blocks(source: &str, references: &mut References) -> Vec<Block> {
    references.credit(source.len());
    // The parser only needs to know that an earlier piece defined the label; `spans` fills in the target.
    let defined = |link: BrokenLink<'_>| references.get(&link.reference).map(|_| ("".into(), "".into()));
    let parser = Parser::new_with_broken_link_callback(source, dialect::options(source), Some(defined));
    let definitions = references::definitions(parser.reference_definitions());
    let mut nodes = 0;
    let events = parser.take_while(|event| {
        nodes += usize::from(!matches!(event, Event::End(_)));
        nodes <= verbatim::MAX_NODES
    });
    let blocks = Builder { references, events: events.peekable() }.document();
    references.extend(definitions);
    if nodes > verbatim::MAX_NODES { vec![verbatim::block(source)] } else { blocks }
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
                Some(Event::Start(Tag::BlockQuote(_) | Tag::List(_) | Tag::Item)) if depth == MAX_DEPTH => {
                    flattened += 1;
                }
                Some(Event::End(_)) if flattened > 0 => flattened -= 1,
                Some(Event::End(_)) | None => return children,
                Some(event) => children.extend(self.element(event, depth)),
            }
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
            cells.push(self.inline_to_end());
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

fn alignment(align: &cmark::Alignment) -> Option<Alignment> {
    match align {
        cmark::Alignment::None => None,
        cmark::Alignment::Left => Some(Alignment::Left),
        cmark::Alignment::Center => Some(Alignment::Center),
        cmark::Alignment::Right => Some(Alignment::Right),
    }
}
