use proptest::{
    option,
    prelude::*,
    sample::{select, subsequence},
    test_runner::{RngSeed, TestRunner},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::*;

const OBJECTS: &str = r#"={}|{"z":1.50,"a":[1e3,null,"é"]}"#;
const IDS: &str = r#"=[]|["b"]|["b","a"]"#;
const FLAG: &str = "=true|false";
const TEXT: &str = r#"=""|"Größe \"1\"""#;

/// JSON texts that follow a template. A key that ends in `?` may be left out, an object's keys come in any order,
/// an array keeps any of its items, and a string that starts with `=` is a choice of JSON texts with `|` between.
fn variations(template: &Value) -> BoxedStrategy<String> {
    match template {
        Value::Object(members) => {
            let member = |(key, value): (&String, &Value)| {
                let name = key.trim_end_matches('?').to_owned();
                let member = variations(value).prop_map(move |value| format!(r#""{name}":{value}"#));
                if key.ends_with('?') {
                    option::weighted(0.7, member).boxed()
                } else {
                    member.prop_map(Some).boxed()
                }
            };
            let members = members.iter().map(member).collect::<Vec<_>>().prop_shuffle();
            members
                .prop_map(|all| format!("{{{}}}", Vec::from_iter(all.into_iter().flatten()).join(",")))
                .boxed()
        }
        Value::Array(items) => {
            let (items, most) = (items.iter().map(variations).collect::<Vec<_>>(), items.len());
            let kept = items.prop_flat_map(move |items| subsequence(items, 0..=most));
            kept.prop_map(|items| format!("[{}]", items.join(","))).boxed()
        }
        Value::String(text) if text.starts_with('=') => {
            select(text[1..].split('|').map(String::from).collect::<Vec<_>>()).boxed()
        }
        other => Just(other.to_string()).boxed(),
    }
}

/// Digests and idempotency keys are computed from the JSON, so the same JSON means the same of both.
fn assert_round_trips<T: Convert<P> + Serialize + DeserializeOwned, P>(template: &Value) {
    let config =
        ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    let outcome = TestRunner::new(config).run(&variations(template), |json| {
        let sent: T = crate::read(json.as_bytes()).unwrap();
        let received = T::from_proto(sent.to_proto()).unwrap();
        prop_assert_eq!(serde_json::to_string(&received).unwrap(), serde_json::to_string(&sent).unwrap());
        Ok(())
    });
    outcome.unwrap();
}

fn question() -> Value {
    let field = json!({
        "type": r#"="string"|"number"|"integer"|"boolean"|"array""#, "title?": TEXT, "description?": TEXT,
        "format?": r#"="email"|"uri"|"date"|"date-time""#, "enum?": r#"=["b","a"]"#, "enumNames?": IDS,
        "items?": {"type": "string", "enum": r#"=["b","a"]"#}, "minLength?": 0, "maxLength?": 9,
        "minimum?": "=0|-1|5.0|0.1", "maximum?": "=18446744073709551615|1e300", "minItems?": 0, "maxItems?": 2,
        "default?": r#"=""|0|2.0|false|["a"]"#,
    });
    let options = r#"=[{"id":"b","label":"","description":"","style":"default","decision":"approve","grant":"once"},
        {"id":"a","label":"A"}]"#;
    json!({
        "type": r#"="confirm"|"choice"|"text"|"form"|"multi""#, "options?": options, "multiple?": FLAG,
        "min?": 0, "max?": 2, "allow_other?": FLAG, "placeholder?": TEXT, "suggestions?": IDS, "max_length?": 5,
        "quiz?": {"correct?": r#"=["a"]"#, "reveal?": r#"="never"|"after_answer""#, "ask_confidence?": FLAG},
        "schema?": {"type": "object", "properties": {"z?": field, "a?": field, "m?": field}, "required?": IDS},
        "allow_edit?": FLAG, "allow_comment?": FLAG, "allow_reply?": FLAG, "expires_in?": 60, "irreversible?": FLAG,
        "on_expire?": {"decision": "reject", "option?": TEXT, "options?": IDS, "text?": TEXT, "values?": OBJECTS},
    })
}

#[test]
fn a_draft_round_trips() {
    let fields = json!([{"label": TEXT, "value": TEXT}]);
    let blocks = json!([
        {"type": "code", "language?": TEXT, "text": TEXT}, {"type": "diff", "path?": TEXT, "text": TEXT},
        {"type": "fields", "fields": fields}, {"type": "quote", "text": TEXT},
    ]);
    let correlation = json!({
        "framework?": TEXT, "thread_id?": TEXT, "run_id?": TEXT, "interrupt_id?": TEXT, "tool_call_id?": TEXT,
        "task_id?": TEXT, "step?": "=1|2.5|null|{}",
    });
    assert_round_trips::<Draft, pb::Draft>(&json!({
        "title": "Deploy?", "body?": TEXT, "message?": TEXT, "project?": TEXT, "session?": TEXT, "agent?": TEXT,
        "source?": TEXT, "fields?": fields, "to?": r#"=["me"]|["ext:bo","me"]"#, "category?": TEXT,
        "priority?": r#"="low"|"normal"|"high"|"urgent""#, "expires_in?": 60, "sensitive?": FLAG,
        "action?": {"name": "deploy", "args?": OBJECTS, "args_schema?": OBJECTS, "description?": TEXT},
        "ask?": question(), "blocks?": blocks, "attachments?": [{"media": TEXT, "caption?": TEXT}],
        "links?": [{"label": TEXT, "url": TEXT}],
        "voice?": {"speak?": FLAG, "text?": TEXT, "voice?": TEXT, "speed?": "=1|0.7"},
        "appearance?": {"accent?": "red", "sound?": "none", "icon?": "med_1"}, "collapse_key?": TEXT,
        "metadata?": {"z?": TEXT, "a?": TEXT}, "correlation?": correlation, "extensions?": OBJECTS,
    }));
}

#[test]
fn a_response_and_an_answer_round_trip() {
    let template = json!({
        "decision?": r#"="approve"|"reject"|"edit"|"respond"|"ignore""#, "option?": TEXT, "options?": IDS,
        "text?": TEXT, "values?": OBJECTS, "comment?": TEXT, "share_comment?": FLAG, "edited_args?": OBJECTS,
        "confidence?": 3, "digest?": TEXT, "assertion?": OBJECTS, "on_behalf_of?": TEXT,
    });
    assert_round_trips::<Response, pb::Response>(&template);
    assert_round_trips::<Answer, pb::Answer>(&template);
}

#[test]
fn a_grpc_callers_draft_is_checked_like_json() {
    fn ask(draft: &mut pb::Draft) -> &mut pb::Question {
        draft.ask.as_mut().unwrap()
    }
    fn fields(draft: &mut pb::Draft) -> &mut Vec<pb::FormField> {
        &mut ask(draft).schema.as_mut().unwrap().properties
    }
    let form = json!({"type": "object", "properties": {"n": {"type": "number"}}});
    let valid =
        json!({"title": "How many?", "action": {"name": "order"}, "ask": {"type": "form", "schema": form}});
    let valid: pb::Draft = Draft::parse(valid.to_string().as_bytes()).unwrap().to_proto();
    type Change = fn(&mut pb::Draft);
    let cases: [(&str, Change); _] = [
        ("title", |it| it.title.clear()),
        ("title", |it| it.title = "x".repeat(121)),
        ("body", |it| it.body = Some("\0".into())),
        ("to", |it| it.to = vec!["me".into(); 21]),
        ("priority", |it| it.priority = 99),
        ("expires_in", |it| it.expires_in = Some(0)),
        ("metadata", |it| it.metadata = Some(r#"{"a":1}"#.into())),
        ("blocks[0].kind", |it| it.blocks = Some(pb::BlockList { items: vec![pb::Block::default()] })),
        ("links[0].url", |it| it.links = Some(pb::LinkList { items: vec![pb::Link::default()] })),
        ("voice.speed", |it| it.voice = Some(pb::Voice { speed: Some(f64::NAN), ..Default::default() })),
        ("correlation.others", |it| {
            it.correlation.get_or_insert_default().others = r#"{"run_id":"r"}"#.into()
        }),
        ("action.args", |it| it.action.as_mut().unwrap().args = Some("[]".into())),
        ("action.args", |it| it.action.as_mut().unwrap().args = Some(r#"{"n":1,"n":2}"#.into())),
        ("action.args", |it| it.action.as_mut().unwrap().args = Some(r#"{"n":9007199254740993}"#.into())),
        ("ask.type", |it| ask(it).r#type = 0),
        ("ask.options[0].id", |it| ask(it).options = vec![pb::Choice::default(); 2]),
        ("ask.multiple", |it| ask(it).multiple = Some(true)),
        ("ask.schema.properties", |it| fields(it).extend_from_within(..)),
        ("ask.schema.properties", |it| fields(it).clear()),
        ("ask.schema.properties.n.minimum", |it| fields(it)[0].minimum = Some("few".into())),
    ];
    assert!(Draft::from_request(Some(valid.clone())).is_ok());
    assert_eq!(Draft::from_request(None).unwrap_err().param, "draft");
    for (param, change) in cases {
        let mut draft = valid.clone();
        change(&mut draft);
        assert_eq!(Draft::from_request(Some(draft)).unwrap_err().param, param);
    }
}

/// No number can hold `1e999`, so making a tree of this would give another error.
#[test]
fn json_in_a_grpc_request_is_refused_before_it_becomes_a_tree() {
    let tree = format!(r#"{{"a":[1e999{}]}}"#, ",0".repeat(20_000));
    let problem = |draft: pb::Draft| Draft::from_request(Some(draft)).unwrap_err().problem;
    let plain: pb::Draft = Draft::parse(br#"{"title": "t"}"#).unwrap().to_proto();
    let correlation = Some(pb::Correlation { others: tree.clone(), ..Default::default() });
    assert!(problem(pb::Draft { correlation, ..plain.clone() }).contains("at most 8192 bytes"));
    assert!(problem(pb::Draft { extensions: Some(tree.clone()), ..plain }).contains("at most 8192 bytes"));
    assert!(FieldValue::from_proto(tree).unwrap_err().problem.contains("must not be an object"));
}
