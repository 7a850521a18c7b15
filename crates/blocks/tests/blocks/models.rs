//! What models write beyond CommonMark comes out as it was meant, however it is cut.

use liaison_blocks::{
    Block, Capabilities, MarkdownStream, Piece, Reasoning, downgrade_json, image_urls, parse,
};
use proptest::{prelude::*, sample::select};
use serde_json::{Value, json};

use crate::{markdown_of, pieces_at_every_cut, samples, stream};

/// Each node of this type, with these fields.
fn found(text: &str, kind: &str, fields: &[&str]) -> Value {
    fn collect(value: &Value, kind: &str, all: &mut Vec<Value>) {
        all.extend((value["type"] == kind).then(|| value.clone()));
        let children = value
            .as_array()
            .into_iter()
            .flatten()
            .chain(value.as_object().into_iter().flat_map(|it| it.values()));
        children.for_each(|child| collect(child, kind, all));
    }
    let (blocks, mut all) =
        (Vec::from_iter(pieces_at_every_cut(text).into_iter().filter_map(Piece::into_block)), Vec::new());
    collect(&json!(blocks), kind, &mut all);
    all.iter()
        .flat_map(|node| fields.iter().map(|field| node.pointer(field).cloned()))
        .map(|it| json!(it))
        .collect()
}

fn sent(text: &str, declared: &str) -> Value {
    let downgrade =
        |block: &Block| downgrade_json(block.to_json().as_bytes(), Capabilities::parse([declared])).unwrap();
    json!(parse(text).iter().map(downgrade).collect::<Vec<_>>())
}

#[test]
fn a_formula_keeps_every_character() {
    let cases = r"|x| = \begin{cases} x & x \ge 0 \\ -x & x < 0 \end{cases}";
    for (text, expected) in [
        (format!("So:\n\n\\[ {cases} \\]\n"), json!([cases, true])),
        (
            r"Take $a_1 * b_1$, \(c^*\) and **$\{d\}$**.".into(),
            json!(["a_1 * b_1", false, "c^*", false, r"\{d\}", false]),
        ),
        ("$$\nA\n=\nB\n- C\n\n+ D\n$$\n\nNext".into(), json!(["A\n=\nB\n- C\n+ D", true])),
        ("1. Step\n   \\[\n   x\n   =\n   1\n   \\]\n2. Next".into(), json!(["x\n=\n1", true])),
        ("> $$\n> a\n> > b\n> $$".into(), json!(["a\n> b", true])),
        ("| a |\n|---|\n| $|x|$ |".into(), json!(["|x|", false])),
        ("面积是$r^2$的倍数，即$$2x + 1$$。".into(), json!(["r^2", false, "2x + 1", true])),
    ] {
        assert_eq!(found(&text, "math", &["/tex", "/display"]), expected, "{text}");
        assert_eq!(parse(&markdown_of(&parse(&text))), parse(&text), "{text}");
    }
}

#[test]
fn prices_variables_tildes_and_escaped_brackets_are_text() {
    for text in [
        "Take the bus (~$3) or a taxi (~$25).",
        "From $5-$10, or 5$ and 10$, in $/kg or ($/m). US$4 and NZ$6.",
        "Set $HOME/$USER and $PATH:${MORE}.",
        "Cheap is $$ and dear is $$ or $$$.",
        "价格是$5到$10，约~3天~5天。",
        "Use [^abc] or rows[i][j], as in [1][2].",
    ] {
        assert_eq!(found(text, "paragraph", &["/inline"]), json!([[{"type": "text", "raw": text}]]));
    }
    assert_eq!(markdown_of(&parse("(~$3) or (~$25), ~~not~~")), "(~$3) or (~$25), ~~not~~");
    assert_eq!(found(r"See \[1\] and file\(s\), `$a$`, [b](/~c$d$)", "math", &["/tex"]), json!([]));
    assert_eq!(found("`~ $a$` [b](/~c)\n```\n$$\n~\n```\n$$", "code_block", &["/code"]), json!(["$$\n~\n"]));
    assert_eq!(found("- A: $$\n- B: $$\n\n| $$ | x | $$ |\n|-|-|-|", "math", &["/tex"]), json!([]));
}

#[test]
fn emphasis_may_end_in_punctuation_beside_chinese_japanese_and_korean() {
    for (text, bold) in [
        ("**押金：**入住前支付。", "押金："),
        ("これは**「大事」**です", "「大事」"),
        ("**100%**입니다", "100%"),
    ] {
        assert_eq!(found(text, "strong", &["/children/0/raw"]), json!([bold]));
    }
    assert_eq!(found("`押**：**金` **Note:**text", "code_span", &["/raw"]), json!(["押**：**金"]));
}

#[test]
fn a_br_breaks_a_cell() {
    let table = "| Has |\n| --- |\n| Mail<br>Calendar<BR />Notes |";
    assert_eq!(found(table, "hard_break", &["/type"]), json!(["hard_break", "hard_break"]));
    assert_eq!(markdown_of(&parse(table)), table.replace("<BR />", "<br>"));
}

#[test]
fn a_bare_url_is_a_link_without_the_punctuation_around_it() {
    for (text, href) in [
        ("Reset it at https://a.example/reset?lang=en&amp;b=1.", "https://a.example/reset?lang=en&b=1"),
        ("(see https://a.example/wiki/A_(b))", "https://a.example/wiki/A_(b)"),
        ("**https://a.example/__init__/~x**, then", "https://a.example/__init__/~x"),
        ("请访问https://a.example/x获取。", "https://a.example/x"),
        ("At www.example.com!", "https://www.example.com"),
        ("[https://a.example](https://b.example) `https://c.example`", "https://b.example"),
    ] {
        assert_eq!(found(text, "link", &["/href"]), json!([href]), "{text}");
        assert_eq!(parse(&markdown_of(&parse(text))), parse(text), "{text}");
    }
}

#[test]
fn a_link_waits_for_its_definition_and_one_that_no_link_uses_is_a_citation() {
    let text = "Rents rose ([the survey][1]) [2].\n\nMore.\n\n[1]: https://a.example/r\n[2]: https://b.example \"B\"\n[//]: # (note)\n";
    assert_eq!(found(text, "link", &["/href"]), json!(["https://a.example/r", "https://b.example"]));
    assert_eq!(found(text, "citation", &["/url"]), json!([]));
    let bare = "Rents rose [2].\n\n[2]: https://b.example \"B\"\n";
    assert_eq!(
        found(bare, "citation", &["/label", "/url", "/title"]),
        json!(["2", "https://b.example", "B"])
    );

    let mut stream = MarkdownStream::default();
    assert_eq!(stream.push("First.\n\n[Never][defined].\n\n").len(), 1);
    assert_eq!(stream.push("Held.\n\n").len(), 0);
    assert!(stream.push(&"More.\n\n".repeat(5000)).len() > 5000);
}

#[test]
fn a_footnote_is_a_citation_and_an_old_client_loses_nothing() {
    let text = "It is $x$.[^1]\n\n$$\ny\n$$\n\n[^1]: See https://a.example/r, page 4.\n\n    And more.\n";
    assert_eq!(found(text, "citation_ref", &["/label"]), json!(["1"]));
    assert_eq!(
        found(text, "citation", &["/label", "/url", "/title"]),
        json!(["1", "https://a.example/r", null])
    );
    let plain: Vec<_> =
        sent(text, "").as_array().unwrap().iter().map(|block| block["text"].clone()).collect();
    assert_eq!(plain, ["It is $x$.[1]", "$$\ny\n$$", "[1] See <https://a.example/r>, page 4.", "And more."]);

    let rich = sent(text, "rich_text:1");
    assert_eq!(rich[0]["children"][0]["inline"][1], json!({"type": "code_span", "raw": "x"}));
    assert_eq!(rich[0]["children"][0]["inline"][2]["raw"], ".[1]");
    assert_eq!((&rich[1]["children"][0]["code"], &rich[2]["type"]), (&json!("y\n"), &json!("rich_text")));
    assert_eq!(sent(text, "rich_text:1, math:1, citation:1"), json!(parse(text)));
}

#[test]
fn neither_a_formula_nor_reasoning_carries_an_image() {
    let hostile = "![a](https://a.example/i) <img src=https://a.example/i> `";
    let inline = json!([{"type": "math", "tex": hostile, "display": false}]);
    let formula = json!({"type": "rich_text", "children": [{"type": "paragraph", "inline": inline}]});
    let formula: Block = serde_json::from_value(formula).unwrap();
    let reasoning = Reasoning { text: hostile.into(), ..Default::default() }.without_images();
    for markdown in [formula.to_markdown(), reasoning.text] {
        assert!(image_urls(&markdown).is_empty() && !markdown.contains("<img"), "{markdown}");
    }
}

const FRAGMENTS: &[&str] = &[
    "$",
    "$$",
    "\\[",
    "\\]",
    "\\(",
    "\\)",
    "\n",
    "\n",
    "\n\n",
    "\n=\n",
    "- ",
    "> ",
    "    ",
    "x",
    "x^2",
    " ",
    "~",
    "**",
    "押",
    "：",
    "`",
    "```\n",
    "[^1]",
    "[^1]: ",
    "[a b][c]",
    "[c]: https://c.example\n",
    "https://a.example/",
    "|",
    "\\",
    "<b>",
    "\u{fdd0}",
    "# ",
];

proptest! {
    #![proptest_config(samples::config())]

    #[test]
    fn no_cut_changes_the_blocks_and_no_placeholder_shows(parts in prop::collection::vec(select(FRAGMENTS), 0..24)) {
        let text = parts.concat();
        prop_assert_eq!(stream(text.split_inclusive(|_| true)), stream([text.as_str()]));
        let json = json!(parse(&text.replace('\u{fdd0}', ""))).to_string();
        prop_assert!(!json.contains(['\u{fdd0}', '\u{fdd1}', '\u{fdd2}', '\u{2e1b}']), "{}", json);
    }
}
