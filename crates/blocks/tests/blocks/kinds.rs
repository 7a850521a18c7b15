//! Each block type: its JSON, its chain of fallbacks and its Markdown.

use liaison_blocks::{Block, Capabilities, ListingRef, UserFileRef, downgrade_json, parse};
use serde_json::{Value, json};

const SALE: &str = "property_resi_for_sale_listing_summary";
const LOCATED: &str = "listing_summary_with_coordinates";
const SUMMARY: &str = "listing_summary";
const RESULTS: &str = "search_results";
const MAP: &str = "search_results_with_coordinates";

fn samples() -> Vec<Value> {
    let mut all: Vec<Value> = include_str!("kinds.jsonl").lines().map(|line| line.parse().unwrap()).collect();
    let metadata =
        json!({"totalCount": 9, "searchQuery": {"label": "sheds", "tva": {"viewName": "v", "uri": ""}}});
    let map = json!({"type": MAP, "items": [all[7]], "searchMetadata": metadata});
    all.extend([json!({"type": RESULTS, "items": all[6..]}), map]);
    all
}

fn block(json: &Value) -> Block {
    serde_json::from_value(json.clone()).unwrap()
}

fn sample(name: &str) -> Block {
    block(samples().iter().find(|sample| sample["type"] == name).unwrap())
}

/// What a client that declares `types` is sent.
fn sent(block: &Block, types: &[&str]) -> Value {
    let caps = Capabilities::parse(types.iter().map(|name| format!("{name}:1")));
    downgrade_json(block.to_json().as_bytes(), caps).unwrap().get().parse().unwrap()
}

fn includes(whole: &Value, part: &Value) -> bool {
    match part {
        Value::Object(fields) => fields.iter().all(|(key, value)| includes(&whole[key], value)),
        Value::Array(items) => items.iter().enumerate().all(|(at, item)| includes(&whole[at], item)),
        scalar => whole == scalar,
    }
}

#[test]
fn every_type_keeps_what_it_was_given() {
    for sample in samples() {
        let written: Value = serde_json::from_str(&block(&sample).to_json()).unwrap();
        assert!(includes(&written, &sample) && written["version"] == "1", "{written}");
        assert_eq!(block(&written), block(&sample));
    }
}

#[test]
fn no_set_of_capabilities_lets_an_undeclared_type_through() {
    let types = [SALE, LOCATED, SUMMARY, RESULTS, MAP, "marketplace_listing_summary", "choices"];
    for block in samples().iter().map(block) {
        for set in 0..1 << types.len() {
            let declared = types.iter().enumerate().filter(|(at, _)| set >> at & 1 == 1);
            let declared: Vec<_> = declared.map(|(_, name)| *name).chain(["plain_text"]).collect();
            let sent = sent(&block, &declared);
            for part in sent["items"].as_array().into_iter().flatten().chain([&sent]) {
                assert!(declared.contains(&part["type"].as_str().unwrap()), "{declared:?} got {sent}");
            }
        }
    }
}

#[test]
fn a_listing_takes_the_richest_form_that_the_client_knows() {
    let house = sample(SALE);
    assert_eq!(sent(&house, &[SALE, LOCATED, SUMMARY])["type"], SALE);
    let located = json!({"type": LOCATED, "latitude": -41.5, "images": ["https://example.com/6.jpg"]});
    assert!(includes(&sent(&house, &[LOCATED, SUMMARY]), &located));
    let fields = sent(&house, &[SUMMARY])["fields"].take();
    assert_eq!(fields[0], json!({"name": "Price", "type": "price", "value": "$610,000"}));
    assert_eq!(fields[2], json!({"name": "Bedrooms", "type": "bedrooms", "value": 2}));

    let flat = sent(&sample("property_resi_for_rent_listing_summary"), &[LOCATED, SUMMARY]);
    assert_eq!(flat["fields"][2]["isoDate"], "2026-02-01");
}

#[test]
fn search_results_are_downgraded_whole_or_not_at_all() {
    let results = sent(&sample(RESULTS), &[RESULTS, SUMMARY, SALE]);
    let types: Vec<_> = results["items"].as_array().unwrap().iter().map(|item| &item["type"]).collect();
    assert_eq!(types, [SUMMARY, SUMMARY, SUMMARY, SUMMARY, SUMMARY, SALE]);
    assert_eq!(sent(&sample(RESULTS), &[RESULTS, SALE])["type"], "plain_text");

    let mut map = sample(MAP);
    map.attribute("art://a", Some("call_1"), Some("map"));
    assert_eq!(sent(&map, &[MAP, LOCATED])["type"], MAP);
    let expected = json!({"type": RESULTS, "artifactUri": "art://a", "toolCallId": "call_1", "preferType": "map",
        "searchMetadata": {"totalCount": 9}, "items": [{"type": SUMMARY}]});
    assert!(includes(&sent(&map, &[MAP, RESULTS, SUMMARY]), &expected));
}

#[test]
fn the_text_of_a_block_says_what_the_block_does() {
    for (name, text) in [
        ("choices", "Which?\n\n- Buy\n- Rent"),
        (
            "crisis_resource",
            "**Night Line**  \nOpen at all hours.\n\n- Call 0800 000 000\n- Text 0000\n- <https://example.com/help>",
        ),
        ("image_block", "![A deck](https://example.com/a.png)"),
        ("user_file_ref", "Attached file: My lounge"),
        ("listing_ref", "Listing 1001"),
        ("listing_photo", "![Photo](https://example.com/p.jpg)"),
        (SUMMARY, "**Listing 1**\n\n- Fee: $1.50\n- Pets: yes\n- Size: 2.5"),
        (
            "motors_vehicle_listing_summary",
            "**[Ute](https://example.com/4)**\n\n- Price: $24,000\n- Fuel type: Diesel\n- Dealer: Dale Motors",
        ),
        (MAP, "1 of 9 results for sheds\n\n1. **[Shed](https://example.com/2)**  \n   Details: $40 a week"),
    ] {
        assert_eq!(sent(&sample(name), &[])["text"], text);
    }
}

#[test]
fn data_stays_text_in_a_fallback() {
    let data = "[a](/target) <choices items='[\"b\"]'/> *c*";
    let listing = json!({"type": SUMMARY, "listingId": "1", "title": format!("# x\n\n{data}"),
        "tva": {"viewName": "v", "uri": "javascript:x"}, "fields": [{"name": "N", "type": "text", "value": data}]});
    let read = serde_json::to_value(parse(&block(&listing).to_markdown())).unwrap();
    let text = |raw: String| json!([{"type": "text", "raw": raw}]);
    assert_eq!(read[0]["children"][0]["inline"][0]["children"], text(format!("# x {data}")));
    assert_eq!(read[1]["children"][0]["children"][0]["children"][0]["inline"], text(format!("N: {data}")));
}

#[test]
fn a_members_reference_is_checked() {
    let file = UserFileRef { alt: "é".repeat(512), width: Some(1), ..UserFileRef::new("f1") };
    assert_eq!((file.check(), file.file_id()), (Ok(()), Some("f1")));
    for (bad, cause) in [
        (UserFileRef { alt: "a".repeat(513), ..file.clone() }, "alt"),
        (UserFileRef { height: Some(0), ..file.clone() }, "height"),
        (UserFileRef { reference: "https://example.com/f1".into(), ..file }, "user://files/<id>"),
        (UserFileRef::new("../f1"), "user://files/<id>"),
    ] {
        assert!(bad.check().unwrap_err().to_string().contains(cause), "{bad:?}");
    }
    assert_eq!(ListingRef::new("1001").listing_id(), Some("1001"));
    assert!(ListingRef::new("").check().is_err() && ListingRef::new("a b").listing_id().is_none());
}
