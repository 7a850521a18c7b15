//! The parts of a text that are not prose: code, HTML, and the targets and labels by which links are found.

use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Parser, Tag, TagEnd};

use super::dialect;

/// In order, and without overlaps.
#[derive(Default)]
pub struct Opaque {
    literal: Vec<Range<usize>>,
    links: Vec<Range<usize>>,
}

impl Opaque {
    pub fn of(source: &str) -> Self {
        let parser = Parser::new_ext(source, dialect::options(source));
        let mut literal =
            Vec::from_iter(parser.reference_definitions().iter().map(|(_, it)| it.span.clone()));
        let (mut links, mut label_end) = (Vec::new(), 0);
        for (event, range) in parser.into_offset_iter() {
            let end = if matches!(event, Event::Start(_)) { range.start } else { range.end };
            match event {
                Event::Code(_) | Event::InlineHtml(_) | Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock) => {
                    literal.push(range)
                }
                Event::Start(Tag::Link { link_type, .. } | Tag::Image { link_type, .. }) => {
                    literal.extend((link_type != LinkType::Inline).then(|| range.clone()));
                    links.push(range);
                }
                Event::End(TagEnd::Link | TagEnd::Image) => literal.push(label_end..range.end),
                _ => {}
            }
            label_end = end;
        }
        Self { literal: merged(literal), links: merged(links) }
    }

    pub fn is_literal(&self, at: usize) -> bool {
        covers(&self.literal, at)
    }

    pub fn is_in_link(&self, at: usize) -> bool {
        covers(&self.links, at)
    }
}

fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let overlaps = next.start <= last.end;
        if overlaps {
            last.end = last.end.max(next.end);
        }
        overlaps
    });
    ranges
}

fn covers(ranges: &[Range<usize>], at: usize) -> bool {
    ranges.get(ranges.partition_point(|range| range.end <= at)).is_some_and(|range| range.start <= at)
}
