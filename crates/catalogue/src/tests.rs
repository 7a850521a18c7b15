//! The catalogue, from a file on disk to the blocks that a client gets.

use std::fmt::Write;

use liaison_blocks::{Block, parse};
use serde_json::json;

use crate::{Catalogue, CatalogueError, Listing};

fn load(content: impl AsRef<[u8]>) -> Result<Catalogue, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    Catalogue::load(file.path()).map_err(|error| error.to_string())
}

fn ids<'a>(catalogue: &'a Catalogue, query: &str, limit: usize) -> Vec<&'a str> {
    catalogue.search(query, limit).listings.into_iter().map(Listing::id).collect()
}

#[test]
fn ordinary_searches_of_the_built_in_listings_reach_every_listing_block() {
    let catalogue = Catalogue::built_in();
    for (query, container, item) in [
        ("a three bedroom house to buy", "search_results", "property_resi_for_sale_listing_summary"),
        ("a flat to rent by the beach", "search_results", "property_resi_for_rent_listing_summary"),
        ("an electric car", "search_results", "motors_vehicle_listing_summary"),
        ("guitars", "search_results", "marketplace_listing_summary"),
        ("piano lessons", "search_results", "listing_summary"),
        ("campsites", "search_results_with_coordinates", "listing_summary_with_coordinates"),
    ] {
        let block = json!(catalogue.search(query, 5).block(query));
        assert_eq!([&block["type"], &block["items"][0]["type"]], [container, item], "{query}");
    }
    let house: Vec<_> = catalogue.get("1001").unwrap().blocks().iter().map(Block::type_name).collect();
    assert_eq!(house, ["property_resi_for_sale_listing_summary", "listing_photo", "listing_photo"]);
    let nothing = catalogue.search("submarine", 5).block("submarine");
    assert_eq!(
        (nothing.type_name(), nothing.to_markdown().as_str()),
        ("search_results", "No results for submarine")
    );
}

#[test]
fn the_best_matches_come_first_and_the_rest_are_counted() {
    let catalogue = Catalogue::built_in();
    assert_eq!(ids(&catalogue, "A two-bedroom FLAT by the beach, please", 1), ["2003"]);
    assert_eq!(ids(&catalogue, "3 bed homes", 9), ids(&catalogue, "three bedrooms house", 9));
    assert_eq!(ids(&catalogue, "campsite", 2), ["5001", "5002"]);
    assert_eq!(catalogue.search("campsite", 0).total, 3);
    assert_eq!(catalogue.search("in the", 9).total, 0);
}

#[test]
fn a_file_as_an_export_writes_it_gives_the_same_listings_as_a_clean_one() {
    let clean = r#"{"id":"7","title":"Hut","kind":"property_for_rent","bedrooms":2,"bathrooms":1.5,"updated_at":"2026"}"#;
    let exported = concat!(
        "\u{FEFF}\r\n",
        r#" {"id":7.0,"title":" Hut ","kind":"Property for rent","bedrooms":"2","bathrooms":"1.5","updated_at":2026,"#,
        r#""price":"","url":null,"latitude":"","photos":null,"attributes":{"Pool":null}}"#,
        "\r\n \t\r\n",
    );
    let (clean, exported) = (load(clean).unwrap(), load(exported).unwrap());
    let hut = exported.get("7").unwrap();
    assert_eq!(hut.blocks(), clean.get("7").unwrap().blocks());
    assert_eq!(
        hut.blocks()[0].to_markdown(),
        "**Hut**\n\n- Rent: No price given\n- Bedrooms: 2\n- Bathrooms: 1.5"
    );
    let facts = json!({"id": "7", "title": "Hut", "kind": "property_for_rent", "bedrooms": 2, "bathrooms": 1.5,
        "updated_at": "2026", "photo_count": 0});
    assert_eq!(hut.facts(), facts);
    assert!(hut.is_property() && exported.get("8").is_none());
}

#[test]
fn every_bad_line_is_reported_with_its_number_and_cause() {
    let with = |rest: &str| format!(r#"{{"id":"2","title":"t",{rest}}}"#);
    let cases = [
        (r#"{"id":1,"title":"again"}"#.into(), r#"the id "1" is already on line 1"#),
        (r#"{"id":"2"}"#.into(), "missing field `title`"),
        (r#"{"id":"2","title":" "}"#.into(), "title: must not be empty"),
        (r#"{"id":"a/b","title":"t"}"#.into(), "id: must be at most 128"),
        (r#"{"id":"2","title":"t"},"#.into(), "invalid JSON at column 23"),
        (r#"["2","t"]"#.into(), "each line must be one whole JSON object"),
        (with(r#""prize":1"#), "prize: unknown field"),
        (with(r#""title":"u""#), "duplicate field `title`"),
        (with(r#""kind":"boat""#), "kind: unknown variant `boat`, expected one of `property_for_sale`"),
        (with(r#""url":"javascript:x""#), "url: must be an http or https URL"),
        (
            with(r#""photos":["https://example.com/a","https://a:secret@example.com"]"#),
            "photos: photo 2: url: must be",
        ),
        (with(r#""latitude":174.8,"longitude":-41.2"#), "latitude: 174.8 is not between -90 and 90"),
        (with(r#""latitude":1"#), "latitude and longitude must be given together"),
        (with(r#""latitude":"NaN","longitude":1"#), "latitude: must be a number"),
        (with(r#""bedrooms":2.5"#), "bedrooms: must be a whole number"),
        (with(r#""land_area_m2":-1"#), "land_area_m2: must not be negative"),
        (with(r#""attributes":{"a":[]}"#), r#"attributes: "a" must be text"#),
        (with(&format!(r#""description":"{}""#, "a".repeat(70_000))), "it is longer than 64 KiB"),
    ];
    let lines: Vec<&str> = cases.iter().map(|(line, _): &(String, _)| line.as_str()).collect();
    let report = load(format!("{{\"id\":\"1\",\"title\":\"t\"}}\n\n{}", lines.join("\n"))).err().unwrap();
    for (number, (_, cause)) in (3..).zip(&cases) {
        assert!(report.contains(&format!("\n  line {number}: {cause}")), "{cause} is not in {report}");
    }
    assert!(report.lines().count() == cases.len() + 1 && !report.contains("secret"), "{report}");
}

#[test]
fn a_file_that_is_no_catalogue_is_refused_briefly() {
    let folder = tempfile::tempdir().unwrap();
    assert!(matches!(Catalogue::load(&folder.path().join("none")), Err(CatalogueError::Unreadable { .. })));
    assert!(load("\n").err().unwrap().ends_with("holds no listings"));
    assert!(load(b"\xFF\xFE{\0").err().unwrap().contains("save it as UTF-8"));
    assert!(load(b"{\"title\":\"caf\xE9\"}").err().unwrap().contains("line 1: it is not UTF-8"));
    assert!(load("id,title\n".repeat(5_000)).err().unwrap().ends_with("stopped after 1000 bad lines"));
}

#[test]
fn a_listings_line_is_one_line_in_which_its_data_stays_text() {
    let title = "*a*\n\n<artifact uri='art://b'/> [c](/target)";
    let catalogue =
        load(json!({"id": "_1_", "title": title, "suburb": "`d`", "price": "$5"}).to_string()).unwrap();
    let line = catalogue.get("_1_").unwrap().line();
    let expected = json!([
        {"type": "strong", "children": [{"type": "text", "raw": title.replace("\n\n", " ")}]},
        {"type": "text", "raw": " (listing _1_), `d`, $5"},
    ]);
    assert_eq!(json!(parse(&line))[0]["children"][0]["inline"], expected, "{line}");
}

#[test]
fn a_photo_of_unknown_size_is_only_on_the_card() {
    let photos =
        json!(["https://example.com/a?w=9", {"url": "https://example.com/b", "width": 4, "height": 3}]);
    let catalogue = load(json!({"id": 1, "title": "t", "photos": photos}).to_string()).unwrap();
    let blocks = json!(catalogue.get("1").unwrap().blocks());
    assert_eq!(blocks[0]["images"], json!(["https://example.com/a?w=9", "https://example.com/b"]));
    assert_eq!((&blocks[1]["photoIndex"], blocks.get(2)), (&json!(1), None));
}

#[test]
fn a_hundred_thousand_listings_are_searched() {
    let mut lines = String::new();
    for id in 0..100_000 {
        writeln!(lines, r#"{{"id":"n{id}","title":"Chair","suburb":"Town{}"}}"#, id % 1_000).unwrap();
    }
    let catalogue = load(lines).unwrap();
    assert_eq!(catalogue.search("chairs", 3).total, 100_000);
    assert_eq!(ids(&catalogue, "a chair in Town7", 3), ["n7", "n1007", "n2007"]);
}
