//! Walks the inline nodes of a block, and replaces those that a client did not declare.

use crate::Version::V1;
use crate::{Block, Capabilities, Capability, CodeBlock, Element, Heading, Inline, Paragraph};

/// The nodes that need a capability, each as its JSON starts. In a string the quotes would be escaped.
const OPTIONAL: [(Capability, &str); 2] =
    [(Capability::Math, r#"{"type":"math""#), (Capability::Citation, r#"{"type":"citation_ref""#)];

/// Whether a stored block holds a node that a client with `caps` does not understand.
pub fn need_downgrade(json: &str, caps: Capabilities) -> bool {
    OPTIONAL.iter().any(|(capability, start)| !caps.has(*capability) && json.contains(start))
}

/// A formula becomes code, and the mark of a citation text.
pub fn downgrade(mut block: Block, caps: Capabilities) -> Block {
    // Text falls back from the block as it is, and has its own way to write formulas.
    if let (Block::RichText(text), false) = (&mut block, caps.has(Capability::Math)) {
        each_leaf(&mut text.children, &mut |element| {
            if let Element::Paragraph(Paragraph { inline, .. }) = element
                && let [Inline::Math { tex, display: true }] = inline.as_slice()
            {
                let (language, code) = (Some("math".into()), format!("{tex}\n"));
                *element = Element::CodeBlock(CodeBlock { version: V1, language, code });
            }
        });
    }
    replace_each(&mut block, &|node, line| match node {
        Inline::Math { tex, .. } if !caps.has(Capability::Math) => line.push(Inline::CodeSpan { raw: tex }),
        Inline::CitationRef { label } if !caps.has(Capability::Citation) => {
            push(line, Inline::Text { raw: format!("[{label}]") })
        }
        node => push(line, node),
    });
    block
}

/// Gives `replace` each node, innermost first, with the line to which it adds what stands in for the node.
pub fn replace_each(block: &mut Block, replace: &impl Fn(Inline, &mut Vec<Inline>)) {
    match block {
        Block::RichText(text) => each_leaf(&mut text.children, &mut |element| {
            if let Element::Heading(Heading { inline, .. }) | Element::Paragraph(Paragraph { inline, .. }) =
                element
            {
                replace_in(inline, replace);
            }
        }),
        Block::Table(table) => table
            .header
            .iter_mut()
            .chain(table.rows.iter_mut().flatten())
            .for_each(|it| replace_in(it, replace)),
        Block::Citation(citation) => replace_in(&mut citation.inline, replace),
        _ => {}
    }
}

fn each_leaf(elements: &mut [Element], visit: &mut impl FnMut(&mut Element)) {
    for element in elements {
        match element {
            Element::Blockquote(quote) => each_leaf(&mut quote.children, visit),
            Element::List(list) => {
                list.children.iter_mut().for_each(|item| each_leaf(&mut item.children, visit))
            }
            leaf => visit(leaf),
        }
    }
}

fn replace_in(line: &mut Vec<Inline>, replace: &impl Fn(Inline, &mut Vec<Inline>)) {
    for mut node in std::mem::take(line) {
        if let Inline::Strong { children }
        | Inline::Emphasis { children }
        | Inline::Strikethrough { children }
        | Inline::Link { children, .. } = &mut node
        {
            replace_in(children, replace);
        }
        replace(node, line);
    }
}

/// Adds a node, and merges text with the text before it.
pub fn push(line: &mut Vec<Inline>, node: Inline) {
    match (line.last_mut(), node) {
        (Some(Inline::Text { raw }), Inline::Text { raw: more }) => raw.push_str(&more),
        (_, node) => line.push(node),
    }
}

/// The characters of some nodes, without their formatting.
pub fn plain(nodes: &[Inline]) -> String {
    let text = |node: &Inline| match node {
        Inline::Text { raw } | Inline::CodeSpan { raw } | Inline::Math { tex: raw, .. } => raw.clone(),
        Inline::CitationRef { label } => format!("[{label}]"),
        Inline::SoftBreak | Inline::HardBreak => " ".into(),
        Inline::Strong { children }
        | Inline::Emphasis { children }
        | Inline::Strikethrough { children }
        | Inline::Link { children, .. } => plain(children),
    };
    nodes.iter().map(text).collect()
}
