//! Blocks as the words that they show, with no markup.

use crate::{Block, Element, Inline, parse};

impl Block {
    /// Each paragraph, cell or line of code is a line. A link gives its label, and `plain_text` is unchanged.
    pub fn to_text(&self) -> String {
        let mut text = String::new();
        if !write_prose(self, &mut text) {
            for block in parse(&self.to_markdown()) {
                write_prose(&block, &mut text);
            }
        }
        text
    }
}

/// False for a block that is not prose, such as a card.
fn write_prose(block: &Block, text: &mut String) -> bool {
    match block {
        Block::PlainText(plain) => text.extend([&plain.text, "\n"]),
        Block::RichText(rich) => write_elements(&rich.children, text),
        Block::Table(table) => {
            table.header.iter().chain(table.rows.iter().flatten()).for_each(|cell| write_line(cell, text));
        }
        Block::Image(image) => text.extend([&image.alt, "\n"]),
        _ => return false,
    }
    true
}

fn write_elements(elements: &[Element], text: &mut String) {
    for element in elements {
        match element {
            Element::PlainText(plain) => text.extend([&plain.text, "\n"]),
            Element::Divider(_) => {}
            Element::Heading(heading) => write_line(&heading.inline, text),
            Element::Paragraph(paragraph) => write_line(&paragraph.inline, text),
            Element::CodeBlock(block) => text.push_str(&block.code),
            Element::Blockquote(quotation) => write_elements(&quotation.children, text),
            Element::List(list) => list.children.iter().for_each(|item| write_elements(&item.children, text)),
        }
    }
}

fn write_line(nodes: &[Inline], text: &mut String) {
    write_inline(nodes, text);
    text.push('\n');
}

fn write_inline(nodes: &[Inline], text: &mut String) {
    for node in nodes {
        match node {
            Inline::Text { raw } | Inline::CodeSpan { raw } | Inline::Math { tex: raw, .. } => {
                text.push_str(raw)
            }
            Inline::SoftBreak | Inline::HardBreak => text.push('\n'),
            Inline::Strong { children }
            | Inline::Emphasis { children }
            | Inline::Strikethrough { children }
            | Inline::Link { children, .. } => write_inline(children, text),
            Inline::CitationRef { .. } => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_left_out_and_a_card_gives_its_words() {
        let markdown =
            "# A **bo**ld [plan](https://example.com)\n\n- `one`\n\n| a | b |\n|---|---|\n| c | d |";
        assert_eq!(
            String::from_iter(parse(markdown).iter().map(Block::to_text)),
            "A bold plan\none\na\nb\nc\nd\n"
        );
        let file = r#"{"type":"user_file_ref","ref":"user://files/f1","alt":"*lease*.pdf"}"#;
        assert_eq!(serde_json::from_str::<Block>(file).unwrap().to_text(), "Attached file: *lease*.pdf\n");
    }
}
