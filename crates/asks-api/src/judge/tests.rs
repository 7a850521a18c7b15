use proptest::{option, prelude::*, sample::select, test_runner::RngSeed};
use serde_json::{Map, Value, json};

use super::*;
use crate::{Decision::*, Draft};

/// A question, in a draft that passes every check and has an action whose `n` is at most 10.
fn draft(ask: &Value) -> Draft {
    let action =
        json!({"name": "order", "args": {"n": 1}, "args_schema": {"properties": {"n": {"maximum": 10}}}});
    Draft::parse(json!({"title": "Go?", "action": action, "ask": ask}).to_string().as_bytes()).unwrap()
}

fn judge(ask: &Value, response: &Value) -> Result<Verdict, Fault> {
    let Draft { ask, action, .. } = draft(ask);
    ask.unwrap().judge(&crate::read(response.to_string().as_bytes()).unwrap(), action.as_ref())
}

/// A response, and its decision and whether it goes ahead, or the field that is refused.
type Case<'a> = (Value, Result<(Decision, bool), &'a str>);

#[track_caller]
fn assert_judged(ask: &Value, cases: &[Case]) {
    for (response, expected) in cases {
        let verdict =
            judge(ask, response).map(|it| (it.decision, it.goes_ahead)).map_err(|fault| fault.param);
        assert_eq!(verdict, expected.map_err(String::from), "{response}");
    }
}

fn with(mut ask: Value, field: &str, value: impl Into<Value>) -> Value {
    ask[field] = value.into();
    ask
}

fn confirm() -> Value {
    json!({"type": "confirm"})
}

fn confirm_with_grant() -> Value {
    json!({"type": "confirm", "options": [
        {"id": "a", "label": "Once", "decision": "approve"},
        {"id": "b", "label": "Always", "decision": "approve", "grant": "session"},
        {"id": "c", "label": "No", "decision": "reject"},
    ]})
}

fn picking(kind: &str) -> Value {
    json!({"type": kind, "options": (["a", "b", "c"].map(|id| json!({"id": id, "label": id})))})
}

fn form() -> Value {
    let properties =
        json!({"n": {"type": "integer", "minimum": 1}, "mail": {"type": "string", "format": "email"}});
    json!({"type": "form", "schema": {"type": "object", "properties": properties, "required": ["n"]}})
}

#[test]
fn a_confirm_takes_a_decision_or_an_option() {
    assert_judged(
        &confirm(),
        &[
            (json!({"decision": "approve"}), Ok((Approve, true))),
            (json!({"option": "approve"}), Ok((Approve, true))),
            (json!({"option": "deny"}), Ok((Reject, false))),
            (json!({"decision": "ignore"}), Ok((Ignore, false))),
            (json!({}), Err("decision")),
            (json!({"option": "deny", "decision": "approve"}), Err("decision")),
            (json!({"option": "maybe"}), Err("option")),
            (json!({"options": ["approve"]}), Err("options")),
            (json!({"decision": "edit"}), Err("edited_args")),
            (json!({"edited_args": {"n": 2}}), Err("edited_args")),
            (json!({"decision": "respond"}), Err("text")),
            (json!({"text": "yes"}), Err("text")),
            (json!({"decision": "approve", "comment": "Fine."}), Err("comment")),
            (json!({"decision": "approve", "confidence": 3}), Err("confidence")),
        ],
    );
}

#[test]
fn an_edit_must_fit_the_schema_and_a_reply_approves_nothing() {
    let ask = json!({"type": "confirm", "allow_edit": true, "allow_reply": true, "allow_comment": true});
    assert_judged(
        &ask,
        &[
            (json!({"edited_args": {"n": 10}, "comment": "Fewer."}), Ok((Edit, true))),
            (json!({"edited_args": {"n": 11}}), Err("edited_args.n")),
            (json!({"edited_args": {"n": 2}, "decision": "approve"}), Err("decision")),
            (json!({"edited_args": {"n": 2}, "option": "approve"}), Err("option")),
            (json!({"text": "yes"}), Ok((Respond, false))),
            (json!({"text": "yes", "decision": "approve"}), Err("decision")),
            (json!({"text": " "}), Err("text")),
        ],
    );
}

#[test]
fn only_its_own_option_gives_a_session_grant() {
    let outcome = |response| {
        let verdict = judge(&confirm_with_grant(), &response).unwrap();
        (verdict.answer.option.unwrap().to_string(), verdict.grant)
    };
    assert_eq!(outcome(json!({"decision": "approve"})), ("a".into(), None));
    assert_eq!(outcome(json!({"option": "b"})), ("b".into(), Some(GrantScope::Session)));
}

#[test]
fn a_confirm_whose_options_all_reject_cannot_be_approved() {
    let options = ["a", "b"].map(|id| json!({"id": id, "label": id, "decision": "reject"}));
    assert_judged(
        &with(confirm(), "options", json!(options)),
        &[
            (json!({"decision": "approve"}), Err("decision")),
            (json!({"decision": "reject"}), Ok((Reject, false))),
        ],
    );
}

#[test]
fn a_choice_takes_one_option_and_a_multi_a_bounded_set() {
    assert_judged(
        &picking("choice"),
        &[
            (json!({"option": "a"}), Ok((Respond, true))),
            (json!({"decision": "reject"}), Ok((Reject, false))),
            (json!({"decision": "approve"}), Err("option")),
            (json!({"option": "a", "decision": "approve"}), Err("decision")),
            (json!({"options": ["a"]}), Err("options")),
            (json!({"text": "d"}), Err("text")),
        ],
    );
    assert_judged(
        &with(picking("multi"), "max", 2),
        &[
            (json!({"options": ["b", "a"]}), Ok((Respond, true))),
            (json!({"options": []}), Err("options")),
            (json!({"options": ["a", "a"]}), Err("options")),
            (json!({"options": ["a", "b", "c"]}), Err("options")),
            (json!({"option": "a"}), Err("option")),
        ],
    );
    assert_judged(&with(picking("multi"), "min", 0), &[(json!({"options": []}), Ok((Respond, true)))]);
}

#[test]
fn other_text_counts_as_one_more_pick() {
    let ask = with(with(picking("choice"), "allow_other", true), "multiple", true);
    assert_judged(&ask, &[(json!({"options": ["a", "b", "c"], "text": "d"}), Ok((Respond, true)))]);
    assert_judged(
        &with(ask, "max", 2),
        &[
            (json!({"text": "d"}), Ok((Respond, true))),
            (json!({"options": ["a"], "text": "d"}), Ok((Respond, true))),
            (json!({"options": ["a", "b"], "text": "d"}), Err("options")),
        ],
    );
}

#[test]
fn a_text_and_a_form_are_held_to_their_bounds() {
    assert_judged(
        &json!({"type": "text", "max_length": 3}),
        &[
            (json!({"text": "äöü"}), Ok((Respond, true))),
            (json!({"text": "four"}), Err("text")),
            (json!({}), Err("text")),
        ],
    );
    assert_judged(
        &form(),
        &[
            (json!({"values": {"n": 1, "mail": "ana@example.com"}}), Ok((Respond, true))),
            (json!({"values": {}}), Err("values.n")),
            (json!({"values": {"n": 0}}), Err("values.n")),
            (json!({"values": {"n": 1, "mail": "ana"}}), Err("values.mail")),
            (json!({"values": {"n": 1, "other": 1}}), Err("values.other")),
        ],
    );
}

#[test]
fn a_quiz_takes_any_right_option_or_exactly_the_right_set() {
    let single = with(with(picking("choice"), "quiz", json!({"correct": ["a", "b"]})), "allow_other", true);
    let several = with(single.clone(), "multiple", true);
    for (ask, response, correct) in [
        (&single, json!({"option": "b"}), Some(true)),
        (&single, json!({"option": "c"}), Some(false)),
        (&single, json!({"text": "a"}), Some(false)),
        (&single, json!({"decision": "ignore"}), None),
        (&several, json!({"options": ["b", "a"]}), Some(true)),
        (&several, json!({"options": ["a"]}), Some(false)),
        (&several, json!({"options": ["a", "b"], "text": "d"}), Some(false)),
    ] {
        assert_eq!(judge(ask, &response).unwrap().correct, correct, "{response}");
    }
}

fn any_ask() -> impl Strategy<Value = Value> {
    let asks = vec![
        confirm(),
        confirm_with_grant(),
        with(confirm_with_grant(), "allow_edit", true),
        picking("choice"),
        with(with(picking("choice"), "allow_other", true), "multiple", true),
        picking("multi"),
        json!({"type": "text"}),
        form(),
    ];
    (select(asks), any::<bool>()).prop_map(|(ask, allow_reply)| with(ask, "allow_reply", allow_reply))
}

fn any_response() -> impl Strategy<Value = Value> {
    let field = |name: &'static str, chance, values: Value| {
        let values = select(values.as_array().unwrap().clone());
        option::weighted(chance, values.prop_map(move |value| (name.to_owned(), value)))
    };
    let fields = vec![
        field("decision", 0.5, json!(["approve", "reject", "edit", "respond", "ignore"])),
        field("option", 0.3, json!(["a", "b", "c", "approve", "deny"])),
        field("options", 0.15, json!([[], ["a"], ["a", "b"], ["z"]])),
        field("text", 0.15, json!(["approve", " "])),
        field("values", 0.1, json!([{}, {"n": 1}])),
        field("edited_args", 0.15, json!([{"n": 2}, {"n": 11}])),
    ];
    fields.prop_map(|fields| fields.into_iter().flatten().collect::<Map<_, _>>().into())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_verdict_allows_more_than_the_person_said(ask in any_ask(), response in any_response()) {
        let Ok(verdict) = judge(&ask, &response) else { return Ok(()) };
        let (said, option) = (&response["decision"], response["option"].as_str());
        prop_assert!(said.is_null() || *said == json!(verdict.decision));
        if verdict.decision == Approve {
            prop_assert!(ask["type"] == "confirm" && response["text"].is_null());
            prop_assert!(option.map_or(said == "approve", |id| ["a", "b", "approve"].contains(&id)));
        }
        prop_assert_eq!(verdict.decision == Edit, verdict.answer.edited_args.is_some());
        if verdict.decision == Edit {
            prop_assert!(ask["allow_edit"] == true && response["edited_args"]["n"] == 2);
        }
        prop_assert_eq!(verdict.grant.is_some(), ask["type"] == "confirm" && option == Some("b"));
        prop_assert!(!verdict.goes_ahead || !matches!(verdict.decision, Reject | Ignore));
        if ask["type"] == "confirm" {
            prop_assert_eq!(verdict.goes_ahead, matches!(verdict.decision, Approve | Edit));
        }

        // What is stored means the same when it is judged again.
        let stored = with(json!(verdict.answer), "decision", json!(verdict.decision));
        let again = judge(&ask, &stored).unwrap();
        prop_assert_eq!((again.goes_ahead, again.grant), (verdict.goes_ahead, verdict.grant));
    }
}
