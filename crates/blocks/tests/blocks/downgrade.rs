//! What clients with fewer capabilities get.

use liaison_blocks::{Block, Capabilities, Capability, downgrade_json, parse};
use proptest::prelude::*;
use serde_json::json;

use crate::{markdown_of, samples};

const TABLE: &str = "| a | `b\\|c` |\n| :--- | ---: |\n| **1** | x \\| y |";

#[test]
fn declarations_are_read_leniently() {
    let caps = Capabilities::parse([" Rich_Text:1 ,,table:2", "unknown", "TEXT_DELTAS: 1"]);
    assert_eq!(caps.names().collect::<Vec<_>>(), ["plain_text:1", "rich_text:1", "text_deltas:1"]);
    assert!(caps.union(Capabilities::parse(["table:1"])).has(Capability::Table));
    assert_eq!(Capabilities::parse(Capabilities::ALL.names()), Capabilities::ALL);
    let second = Capabilities::parse(["provisional_blocks:2"]);
    assert!(second.has(Capability::ProvisionalBlocks2) && !second.has(Capability::ProvisionalBlocks1));
    assert_eq!(Capabilities::parse([""]), Capabilities::default());
    assert!(Capabilities::default().has(Capability::PlainText));
}

#[test]
fn a_client_gets_markdown_for_each_type_that_it_did_not_declare() {
    for (markdown, needed, other) in
        [(TABLE, "table:1", "rich_text:1"), ("7. a\n8. b", "rich_text:1", "table:1")]
    {
        let block = parse(markdown).remove(0);
        for (declared, expected) in [(needed, block.clone()), (other, Block::plain_text(markdown))] {
            let caps = Capabilities::parse([declared]);
            assert_eq!(block.clone().downgrade(caps), expected);
            assert_eq!(downgrade_json(block.to_json().as_bytes(), caps).unwrap().get(), expected.to_json());
        }
    }
}

#[test]
fn stored_json_is_passed_through_only_when_its_type_is_understood() {
    let read =
        |stored: &str| downgrade_json(stored.as_bytes(), Capabilities::ALL).map(|raw| raw.get().to_owned());
    let untouched = r#"{"type":"rich_text", "children": [ ]}"#;
    assert_eq!(read(untouched).unwrap(), untouched);
    assert_eq!(read(r#"{"text":"a","type":"plain_text"}"#).unwrap(), Block::plain_text("a").to_json());
    assert!(read(r#"{"type":"unknown"}"#).is_err());
    assert!(read(r#"{"type":"plain_text","#).is_err());
}

#[test]
fn ordinary_markdown_comes_back_as_it_was_written() {
    for markdown in [
        "3 * 4 = 12, snake_case_name, $5 (approx.), a < b > c, R&D, #1, C:\\dir, [1], a | b!",
        "2*3 takes ~5 min to ~10 min\n-5 degrees\n1.5 litres\n#hashtag",
        "**Note:** *this*, ***both***, ~~not~~, ``a`b``, [label](/a \"title\"), <https://example.com/a_b>",
        "- a\n  - b\n- c\n\n  ````md\n  ```\n\n  \tx\n  ````",
        "> ## Title\n>\n> line  \n> break\n\n---",
        "\\# a\n1\\. b\n\\- \\*c\\* \\<d> \\&amp; [e]\\(f)",
    ] {
        assert_eq!(markdown_of(&parse(markdown)), markdown);
    }
}

#[test]
fn hard_cases_parse_back_to_the_same_blocks() {
    for block in samples::HARD.iter().flat_map(|text| parse(text)) {
        assert_eq!(parse(&block.to_markdown()), [block]);
    }
}

proptest! {
    #![proptest_config(samples::config())]

    #[test]
    fn generated_blocks_parse_back(text in samples::document()) {
        for block in parse(&text) {
            prop_assert_eq!(parse(&block.to_markdown()), [block]);
        }
    }

    #[test]
    fn any_text_stays_text(raw in "[-*_~$^`#>+=|:!&;<@()\\[\\]\\\\.a1 \t\n]{1,12}") {
        let paragraph = json!({"type": "paragraph", "inline": [{"type": "text", "raw": raw}]});
        let block: Block = serde_json::from_value(json!({"type": "rich_text", "children": [paragraph]})).unwrap();
        prop_assert_eq!(parse(&block.to_markdown()), [block]);
    }
}
