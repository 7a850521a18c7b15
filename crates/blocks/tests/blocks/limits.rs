//! Hostile Markdown: unsafe links, deep nesting and amplification.

use liaison_blocks::{Block, parse};
use serde_json::{Value, json};

use crate::{json_of, markdown_of};

#[test]
fn an_unsafe_link_leaves_only_its_label() {
    for target in [
        "javascript:alert(1)",
        "JaVaScRiPt:x",
        "&#106;avascript&colon;x",
        "javascript&amp;colon;x",
        "java&#9;script:x",
        "< javascript:x>",
        "<\u{1}javascript:x>",
        "data:text/html,x",
        "file:///a",
    ] {
        for markdown in [format!("[a]({target})"), format!("![a]({target})"), format!("[a]: {target}\n\n[a]")]
        {
            assert_eq!(parse(&markdown), parse("a"), "{markdown:?}");
        }
    }
    assert_eq!(parse("<javascript:x>"), parse("javascript:x"));
}

#[test]
fn downgrade_makes_no_unsafe_link() {
    assert_eq!(markdown_of(&parse("[\\[a\\]](x:y)(javascript:x)")), "[a]\\(javascript:x)");
    let link = json!({"type": "link", "href": "javascript:x", "children": [{"type": "text", "raw": "a"}]});
    let block = json!({"type": "rich_text", "children": [{"type": "paragraph", "inline": [link]}]});
    assert_eq!(serde_json::from_value::<Block>(block).unwrap().to_markdown(), "a");
}

#[test]
fn safe_links_are_links() {
    for href in ["http://a.b", "HTTPS://a.b/?c&d", "mailto:a@b.c", "tel:+1", "/a:b", "a.md", "#a", "?a=b:c&d"]
    {
        let link = json!([{"type": "link", "href": href, "title": null, "children": [{"type": "text", "raw": "a"}]}]);
        for markdown in [format!("[a]({href})"), format!("[![a](/i.png)]({href})")] {
            assert_eq!(json_of(&markdown)[0]["children"][0]["inline"], link);
        }
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

#[test]
fn deep_nesting_is_flattened_and_keeps_its_text() {
    let stars = "*".repeat(10_000);
    for markdown in [
        format!("{} core", ">".repeat(10_000)),
        format!("{stars}core{stars}"),
        format!("{}core{}", "![".repeat(5_000), "](/a)".repeat(5_000)),
        format!("{}{stars}core{stars}", "1. ".repeat(5_000)),
    ] {
        let block = parse(&markdown).remove(0);
        assert!(depth(&serde_json::to_value(&block).unwrap()) <= 93);
        assert_eq!(serde_json::from_str::<Block>(&block.to_json()).unwrap(), block);
        assert!(block.to_markdown().contains("core"));
    }
}

#[test]
fn an_element_with_too_many_parts_is_shown_as_it_was_written() {
    for (head, unit) in [
        ("", "- a\n"),
        ("", "- > 1. a\n"),
        ("a|b\n-|-\n", "a|b\n"),
        ("", "*a* "),
        ("", "a\n"),
        ("", "![a](https://example.com/a)"),
        ("", ">"),
    ] {
        let element = format!("{head}{}", unit.repeat(40_000));
        let blocks = json_of(&format!("Before\n\n{element}\n\nAfter"));
        assert_eq!((&blocks[0], &blocks[2]), (&json_of("Before")[0], &json_of("After")[0]), "{unit:?}");
        assert!(
            blocks[1]["children"][0]["code"] == format!("{}\n", element.trim_end_matches('\n')),
            "{unit:?}"
        );
    }
    let list = json_of(&"- a\n".repeat(10_000));
    assert_eq!(list[0]["children"][0]["children"].as_array().unwrap().len(), 10_000);
}

#[test]
fn references_and_padding_cannot_amplify_the_text() {
    let table =
        |columns, rows| format!("{}\n{}\n{}", "|a".repeat(columns), "|-".repeat(columns), "x\n".repeat(rows));
    let definition = format!("[a]: /{}\n\n", "u".repeat(20_000));
    for markdown in [
        format!("{definition}{}end", "[a] ".repeat(2_000)),
        format!("{definition}{}end", "[a]\n\n".repeat(2_000)),
        format!("[a]: https://example.com/{}\n\n{}end", "u".repeat(20_000), "![a]\n\n".repeat(2_000)),
        format!("{}\nend", table(300, 300)),
        format!("{}\nend", table(600, 600)),
    ] {
        let blocks = parse(&markdown);
        assert!(blocks.iter().map(|block| block.to_json().len()).sum::<usize>() < 20 * markdown.len());
        assert!(markdown_of(&blocks).contains("end"));
    }
}
