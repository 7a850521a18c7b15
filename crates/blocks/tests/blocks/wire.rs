//! The JSON that clients see and send.

use liaison_blocks::{Block, parse};

#[test]
fn type_comes_first_and_version_is_always_written() {
    let wire = |markdown| parse(markdown)[0].to_json();
    assert_eq!(
        wire("3. ```\n   a"),
        concat!(
            r#"{"type":"rich_text","version":"1","children":[{"type":"list","version":"1","ordered":true,"#,
            r#""start":3,"children":[{"type":"list_item","version":"1","children":["#,
            r#"{"type":"code_block","version":"1","language":null,"code":"a\n"}]}]}]}"#,
        )
    );
    assert_eq!(
        wire("|a||\n|-|:-:|\n||`b`|"),
        concat!(
            r#"{"type":"table","version":"1","align":[null,"center"],"header":[[{"type":"text","raw":"a"}],[]],"#,
            r#""rows":[[[],[{"type":"code_span","raw":"b"}]]]}"#,
        )
    );
}

#[test]
fn version_may_be_left_out_but_not_be_unknown() {
    let read = serde_json::from_str::<Block>;
    assert_eq!(read(r#"{"type":"plain_text","text":"a"}"#).unwrap(), Block::plain_text("a"));
    assert!(read(r#"{"type":"plain_text","version":"2","text":"a"}"#).is_err());
}

#[test]
fn the_schema_names_the_tag_of_a_list_item() {
    let schema = schemars::schema_for!(Block).to_value();
    assert_eq!(schema["$defs"]["ListItemBlock"]["properties"]["type"]["enum"][0], "list_item");
}
