//! Digests: the SHA-256, in hex, of chosen fields in the canonical JSON of RFC 8785.

use liaison_types::hash;
use serde_json::{Map, Value, json};

use crate::{Action, Answer, Draft};

const SHOWN: [&str; 8] = ["title", "body", "message", "fields", "blocks", "links", "action", "ask"];
const ANSWERED: [&str; 5] = ["option", "options", "text", "values", "edited_args"];

/// The digest of what a person is shown. `attachments` are the files' own hashes.
pub fn of_draft<'a>(draft: &Draft, attachments: impl IntoIterator<Item = &'a str>) -> String {
    of_shown(&json!(draft), attachments.into_iter().map(Value::from).collect())
}

/// The same, from a Message as the API returns it.
pub fn of_message(message: &Value) -> String {
    let attachments = message["attachments"].as_array().into_iter().flatten();
    of_shown(message, attachments.map(|media| media["sha256"].clone()).collect())
}

fn of_shown(message: &Value, attachments: Vec<Value>) -> String {
    let mut shown = pick(message, &SHOWN);
    shown.insert("attachments".into(), attachments.into());
    shown.retain(|_, value| *value != json!([]));
    if let Some(Value::Object(ask)) = shown.get_mut("ask") {
        ask.remove("quiz");
    }
    of(&shown.into())
}

pub fn of_answer(answer: &Answer) -> String {
    of_resolution(&json!(answer))
}

/// The same, from a Resolution as the API returns it.
pub fn of_resolution(resolution: &Value) -> String {
    of(&pick(resolution, &ANSWERED).into())
}

/// What a grant is bound to.
pub fn of_action(action: &Action) -> String {
    of(&json!({"name": action.name, "args": action.args.as_ref().map_or(json!({}), |args| args.value())}))
}

fn pick(object: &Value, keys: &[&str]) -> Map<String, Value> {
    keys.iter()
        .filter(|key| !object[key].is_null())
        .map(|key| (key.to_string(), object[key].clone()))
        .collect()
}

fn of(value: &Value) -> String {
    hash::sha256(&serde_json_canonicalizer::to_vec(value).expect("every JSON value has a canonical form"))
}
