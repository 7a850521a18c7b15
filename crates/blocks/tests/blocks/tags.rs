//! The `<choices>` and `<artifact>` tags, as models write them.

use liaison_blocks::{
    ARTIFACT_GUIDE, Block, CHOICES_GUIDE, Choices, Embed, MarkdownStream, Piece, Selection, parse,
};
use proptest::prelude::*;
use proptest::sample::select;

use crate::{markdown_of, pieces_at_every_cut, samples, stream};

const TAG: &str = "<artifact uri='art://a'/>";

fn choices(label: &str, selection: Selection, items: &[&str]) -> Piece {
    Piece::Block(Choices::new(label, selection, items.iter().copied()).into())
}

fn embed(prefer_type: Option<&str>) -> Piece {
    Piece::Embed(Embed { uri: "art://a".into(), prefer_type: prefer_type.map(Into::into) })
}

/// The Markdown of each piece of `text`, in which `@` stands for a tag. An embed is shown as `@` too.
fn shape(text: &str) -> Vec<String> {
    let show = |piece: Piece| piece.into_block().map_or("@".into(), |block| block.to_markdown());
    pieces_at_every_cut(&text.replace('@', TAG)).into_iter().map(show).collect()
}

#[test]
fn choices_are_read_however_they_are_quoted_and_closed() {
    for tag in [
        r#"<choices label="What's next?" selection="single" items='["A > B","I don't know"]'/>"#,
        r#"<choices label='What's next?' items="['A > B', 'I don't know',]" ></choices>"#,
        r#"<Choices ITEMS="["A > B", "I don't know"]" label = "What's next?" id=x>"#,
        r#"<choices label="What&#39;s next?" items="[&quot;A &gt; B&quot;, &quot;I don't know&quot;]" />"#,
        "<choices\r\n  label=\"What's\n next?\"\n  items=[\n\"A > B\",\n\"\", \"I don't know\"\n]\n>\n</choices>\n",
    ] {
        let expected = choices("What's next?", Selection::Single, &["A > B", "I don't know"]);
        assert_eq!(pieces_at_every_cut(tag), [expected], "{tag}");
    }
    let many = pieces_at_every_cut("<choices selection=multi items='[1, 2]'/>");
    assert_eq!(many, [choices("", Selection::Multi, &["1", "2"])]);
    let json = serde_json::to_value(many[0].clone().into_block()).unwrap();
    assert_eq!(json["choices"][1], serde_json::json!({"id": "choice_1", "label": "2"}));
}

#[test]
fn an_artifact_tag_is_an_embed_which_parse_leaves_out() {
    assert_eq!(
        pieces_at_every_cut(r#"<artifact uri="art://a" prefer="Map"></artifact>"#),
        [embed(Some("map"))]
    );
    assert_eq!(pieces_at_every_cut("<artifact prefer=globe uri=art://a/>"), [embed(None)]);
    assert_eq!(parse(&format!("a {TAG} b")), parse("a\n\nb"));
}

#[test]
fn a_tag_ends_what_is_open_and_the_text_goes_on_after_it() {
    for (text, expected) in [
        ("Look:\n@\n**Nice**, no?", &["Look:", "@", "**Nice**, no?"][..]),
        ("a < b <@ c @@", &["a < b <", "@", "c", "@", "@"]),
        ("1. a\n    @\n    @\n2. b\n3. @", &["1. a", "@", "@", "2. b", "@"]),
        ("1. a\n   @\n   b\n2. c @\n\n\t@ d\n3. e", &["1. a", "@", "b", "2. c", "@", "@", "d", "3. e"]),
        ("- @\n\n    b\n\n      code", &["@", "b", "```\ncode\n```"]),
        ("> - @", &["@"]),
        ("| a |\n|---|\n@\n# b", &["| a |\n| --- |", "@", "# b"]),
        ("`a` \\` @", &["`a` \\`", "@"]),
        ("a `\n\n@", &["a \\`", "@"]),
        ("```\n```\n@\n\n    code", &["```\n```", "@", "```\ncode\n```"]),
        ("[a]: /b\n\n@[a]", &["@", "[a](/b)"]),
        ("<choices label='never closed\n@", &["\\<choices label='never closed", "@"]),
    ] {
        assert_eq!(shape(text), expected, "{text:?}");
    }
}

#[test]
fn a_tag_in_code_or_a_table_row_is_text() {
    for text in [
        "```\n@\n```",
        "~~~xml\n\n@",
        "    @",
        "- a\n\n  ```\n  @\n  ```",
        "> ```\n> @",
        "-     @",
        "`@`",
        "``a ` b ` @``",
        "*`a\n@`*",
        "\\@",
        "| @ |\n|---|\n| @ |",
    ] {
        let shape = shape(text);
        assert!(shape.len() == 1 && shape[0].contains(TAG), "{text:?} gave {shape:?}");
    }
}

#[test]
fn a_malformed_tag_is_text() {
    let long = format!("<choices items='[\"{}\"]'/>", "a".repeat(20_000));
    for tag in [
        "<choices label='a'/>",
        "<choices items='[]'/>",
        "<choices items='a, b'/>",
        "<choices items='[{\"a\": 1}]'/>",
        "<choices label=\"a items='[\"b\"]'/>",
        "<choices items='[\"cut short",
        "<artifact uri=''/>",
        "<artifacts uri='art://a'/>",
        "</choices>",
        "<artifact\n\nuri='art://a'/>",
        &long,
    ] {
        let blocks = parse(&format!("a {tag}"));
        assert!(blocks.iter().all(|block| matches!(block, Block::RichText(_))), "{tag}");
        assert_eq!(markdown_of(&blocks).replace('\\', ""), format!("a {tag}"));
    }
}

#[test]
fn a_tag_is_hidden_while_it_is_written_and_comes_out_when_it_is_closed() {
    let mut stream = MarkdownStream::default();
    assert_eq!(stream.push("Look: "), []);
    for c in TAG.trim_end_matches('>').split_inclusive(|_| true) {
        assert_eq!((stream.push(c), stream.open_text()), (vec![], "Look: "));
    }
    assert_eq!(stream.push(">")[1..], [embed(None)]);
    assert_eq!((stream.push("</artifact> a <b"), stream.open_text()), (vec![], "a <b"));
}

#[test]
fn the_guide_shows_tags_that_work() {
    let pieces = stream([CHOICES_GUIDE, "\n\n", ARTIFACT_GUIDE]);
    assert!(pieces.contains(&choices(
        "Your question",
        Selection::Single,
        &["First answer", "Second answer"]
    )));
    assert!(pieces.iter().any(|piece| matches!(piece, Piece::Embed(_))));
    assert_eq!(stream([Embed::tag("art://a").as_str()]), [embed(None)]);
}

const FRAGMENTS: &[&str] = &[
    TAG,
    TAG,
    "<choices ",
    "items='[\"é\"]'",
    "</choices>",
    "</artifact>",
    "/>",
    ">",
    "<",
    "'",
    "`",
    "```",
    "\\",
    "\n",
    "\n",
    "\r",
    "    ",
    " ",
    "- ",
    "a",
    "|",
    "[a]: /b",
    "![i](http://a.b)",
    "\0",
];

proptest! {
    #![proptest_config(samples::config())]

    #[test]
    fn a_written_tag_reads_back(label in "([\"'<>&\\\\\\]/=é]|&amp;|a b){1,6}", item in "([\"'<>&\\\\\\],é]|&lt;){1,6}") {
        let tag = Choices::tag(&label, [&item, &label]);
        prop_assert_eq!(stream([tag.as_str()]), [choices(&label, Selection::Single, &[&item, &label])]);
    }

    #[test]
    fn tags_among_markdown_do_not_depend_on_the_cuts(parts in prop::collection::vec(select(FRAGMENTS), 0..16)) {
        let text = parts.concat();
        prop_assert_eq!(stream(text.split_inclusive(|_| true)), stream([text.as_str()]));
    }
}
