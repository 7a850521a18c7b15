//! Markdown images: which become blocks, and what is left of their URLs.

use liaison_blocks::{Block, Preview, parse, without_foreign_images};
use serde_json::json;

use crate::{json_of, markdown_of, pieces_at_every_cut};

#[test]
fn an_image_is_a_block_whose_url_carries_no_data() {
    let image = json!([{"type": "image_block", "version": "1", "url": "https://example.com/a%20b.png", "alt": "A big deck",
        "width": null, "height": null, "aspectRatio": null, "description": "Title", "source": "external"}]);
    let url = "<HTTPS://me:secret@example.com/a b.png?chat=text#more>";
    for markdown in
        [format!("![A *big*\ndeck]({url} 'Title')"), format!("[i]: {url} 'Title'\n\n![A big deck][i]")]
    {
        assert_eq!(json_of(&markdown), image);
    }
}

#[test]
fn an_image_splits_its_paragraph() {
    let text = "See *this* ![a](http://a.b/1) and\n![](http://a.b/2)  \n![https://a.b/(3)](https://a.b/(3))\nthen ![x](/x) on";
    assert_eq!(pieces_at_every_cut(text).len(), 6);
    let blocks = parse(text);
    let apart = "See *this*\n\n![a](http://a.b/1)\n\nand\n\n![](http://a.b/2)\n\n![https://a.b/(3)](https://a.b/\\(3\\))\n\nthen x on";
    assert_eq!(markdown_of(&blocks), apart);
    assert_eq!(parse(apart), blocks);
}

#[test]
fn an_image_that_cannot_be_a_block_is_a_link_with_the_same_clean_url() {
    for place in ["- {}", "> {}", "# {}", "**{}**", "| {} |\n|---|"] {
        let with = |content| parse(&place.replace("{}", content));
        assert_eq!(with("![a](https://me@a.b/c?d#e)"), with("[a](https://a.b/c)"), "{place}");
    }
}

#[test]
fn an_image_that_is_not_on_the_web_leaves_its_alt_text() {
    for url in
        ["/a.png", "//a.b/c.png", "ftp://a.b/c", "mailto:a@b.c", "data:image/png;base64,AA", "https://", ""]
    {
        assert_eq!(parse(&format!("x ![a]({url}) y")), parse("x a y"), "{url}");
    }
}

#[test]
fn text_that_looks_like_an_image_does_not_become_one_in_a_fallback() {
    let defined_later = markdown_of(&parse("![a] and ![b][a]")) + "\n\n[a]: https://a.b/c";
    for markdown in [defined_later, Block::literal("![a](https://a.b/c)").to_markdown()] {
        assert_eq!(liaison_blocks::image_urls(&markdown), [""; 0], "{markdown}");
    }
}

#[test]
fn a_preview_stops_before_whatever_a_client_could_load() {
    for (shown, held) in [
        ("Hello! [a](https://a.b) Vec<T>, 1 < 2 and <br>", ""),
        ("See !", "[a](https://a.b/c) there"),
        ("See !", "[a]\n\n[a]: https://a.b/c"),
        ("See ", "<img src=https://a.b/c> there"),
        ("See ", "<STYLE>@import 'https://a.b/c'"),
        ("```html\n<img src=a> vec![1]\n", ""),
        ("~~~\na\n~~~\n!", "[a](https://a.b/c)"),
        ("```a`\n!", "[a](https://a.b/c)"),
        ("- ```\n!", "[a](https://a.b/c)"),
    ] {
        let (text, mut preview) = (format!("{shown}{held}"), Preview::default());
        let by_character = (1..=text.len()).map(|end| preview.advance(&text[..end])).last();
        assert_eq!([by_character, Some(Preview::default().advance(&text))], [Some(shown.len()); 2], "{text}");
    }
}

#[test]
fn a_document_keeps_only_the_images_that_are_allowed_or_were_there() {
    let before = "![old](https://old.b/1?v=2)\n\n<img src=\"https://old.b/2\">";
    let screened = |text: &str| without_foreign_images(text.into(), before, |url| url == "https://ok.b/1");
    for same in [before, "![a](https://ok.b/1)", "`![a](https://x.b/1)`\n\n```\n<img src=x> vec![1]\n```"] {
        assert_eq!(screened(same).as_deref(), Some(same));
    }
    for (written, kept) in [
        (
            "- ![a](https://x.b/1) ![b](https://ok.b/1?secret)",
            "- [a](https://x.b/1) [b](https://ok.b/1?secret)",
        ),
        ("![old](https://old.b/1?v=secret)", "[old](https://old.b/1?v=secret)"),
        ("![a][r]\n\n[r]: //x.b/1", "[a][r]\n\n[r]: //x.b/1"),
        ("Wow!![a](https://x.b/1)", "Wow! [a](https://x.b/1)"),
        ("[![a](//x.b/1)](/ '![b](//x.b/2)')", "[[a](//x.b/1)](/ '[b](//x.b/2)')"),
        ("A <img src=//x.b/1>", "A &lt;img src=//x.b/1>"),
        ("<div id=a>\n![a](//x.b/1)", "&lt;div id=a>\n[a](//x.b/1)"),
    ] {
        assert_eq!(screened(written).as_deref(), Some(kept));
    }
    assert_eq!(
        screened("<div>\n</div><artifact uri=art://a/>\n![a](https://x.b/1)").filter(|it| it.contains("![")),
        None
    );
}
