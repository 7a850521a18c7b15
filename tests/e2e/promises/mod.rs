//! What a release promised: its HTTP API, and that what it stored opens again. See docs/releasing.md.

mod stored;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::harness::{Member, Stack};

const SNAPSHOT: &str = "tests/e2e/promises/openapi.json";

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn is_recording() -> bool {
    std::env::var_os("RECORD_RELEASE").is_some()
}

fn load(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn save(path: &Path, value: &Value) {
    std::fs::write(path, format!("{value:#}\n")).unwrap();
}

/// Removes the strings under these keys, at any depth.
fn without(mut value: Value, keys: &[&str]) -> Value {
    match &mut value {
        Value::Object(fields) => {
            fields.retain(|key, field| !(field.is_string() && keys.contains(&key.as_str())));
            fields.values_mut().for_each(|field| *field = without(field.take(), keys));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| *item = without(item.take(), keys)),
        _ => {}
    }
    value
}

/// Writes an `allOf` of one reference as that reference, which means the same.
fn with_plain_references(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            if let Some([only]) = fields.get("allOf").and_then(Value::as_array).map(Vec::as_slice)
                && let Some(reference) = only.get("$ref").cloned()
            {
                fields.remove("allOf");
                fields.insert("$ref".into(), reference);
            }
            fields.values_mut().for_each(with_plain_references);
        }
        Value::Array(items) => items.iter_mut().for_each(with_plain_references),
        _ => {}
    }
}

/// The first place at which `now` lacks or changes something of `then`. It may add to it, but for what is required.
fn first_break(then: &Value, now: &Value) -> Option<String> {
    match (then, now) {
        (Value::Object(_), Value::Object(_))
            if now["required"].is_array() && then["required"] != now["required"] =>
        {
            Some(format!("/required was {}, and is {}", then["required"], now["required"]))
        }
        (Value::Object(fields), Value::Object(_)) => {
            fields.iter().find_map(|(key, field)| Some(format!("/{key}{}", first_break(field, &now[key])?)))
        }
        (Value::Array(then), Value::Array(now)) => {
            let mut rest = now.iter();
            let lost = then.iter().position(|item| !rest.any(|it| first_break(item, it).is_none()))?;
            let difference = first_break(&then[lost], now.get(lost).unwrap_or(&Value::Null));
            Some(format!("/{lost}{}", difference.unwrap_or(" has moved".into())))
        }
        _ => (then != now).then(|| format!(" was {then}, and is {now}")),
    }
}

/// The same for two documents. A schema that no request holds may require more, since that only promises more.
fn first_break_in_api(then: &Value, mut now: Value) -> Option<String> {
    let operations =
        now["paths"].as_object().unwrap().values().flat_map(|item| item.as_object().unwrap().values());
    let mut requests =
        String::from_iter(operations.map(|it| format!("{}{}", it["requestBody"], it["parameters"])));
    let mut schemas = Vec::from_iter(now["components"]["schemas"].as_object_mut().unwrap());
    while let Some(at) = schemas.iter().position(|(name, _)| requests.contains(&format!("/schemas/{name}\"")))
    {
        requests += &schemas.swap_remove(at).1.to_string();
    }
    let mut then = then.clone();
    for (name, schema) in schemas {
        let_required_grow(schema);
        then["components"]["schemas"].get_mut(name).into_iter().for_each(let_required_grow);
    }
    first_break(&then, &now)
}

/// Renames `required` at any depth, so that it is compared like any other list.
fn let_required_grow(schema: &mut Value) {
    match schema {
        Value::Object(fields) => {
            if let Some(names) = fields.remove("required") {
                fields.insert("always".into(), names);
            }
            fields.values_mut().for_each(let_required_grow);
        }
        Value::Array(items) => items.iter_mut().for_each(let_required_grow),
        _ => {}
    }
}

/// Drops an operation's examples. Each kind of token is sent as a bearer token, so they count as one scheme.
fn as_promised(operation: &mut Value) {
    if let Some(Value::Object(json)) = operation.pointer_mut("/requestBody/content/application~1json") {
        json.remove("examples");
    }
    let fields = operation.as_object_mut().unwrap();
    fields.retain(|key, _| !key.starts_with("x-"));
    if fields.remove("security").is_some_and(|kinds| kinds != json!([])) {
        fields.insert("security".into(), json!([{"bearer": []}]));
    }
}

async fn openapi() -> Value {
    let stack = Stack::start().await;
    let mut document = Member::anonymous(stack.url()).get("/openapi.json").await.expect(200);
    with_plain_references(&mut document);
    for item in document["paths"].as_object_mut().unwrap().values_mut() {
        item.as_object_mut().unwrap().values_mut().for_each(as_promised);
    }
    document["components"]["securitySchemes"] = json!({"bearer": {"type": "http", "scheme": "bearer"}});
    without(
        json!({"paths": document["paths"], "components": document["components"]}),
        &["description", "summary"],
    )
}

#[tokio::test]
async fn the_http_api_keeps_all_that_was_released() {
    assert_eq!(first_break_in_api(&load(&in_repository(SNAPSHOT)), openapi().await), None);
}

#[tokio::test]
async fn records_an_api_in_which_a_removal_or_a_new_demand_would_show() {
    let released = openapi().await;
    let changed = |pointer: &str, change: fn(&mut Value)| {
        let mut now = released.clone();
        change(now.pointer_mut(pointer).unwrap());
        first_break_in_api(&released, now)
    };
    let draft = "/components/schemas/MessageCreate";
    assert_eq!(changed(draft, |it| it["properties"]["mood"] = json!({"type": "string"})), None);
    assert!(changed(draft, |it| it["properties"]["title"] = Value::Null).is_some());
    assert!(changed(draft, |it| it["required"] = json!(["title", "body"])).is_some());
    let given = "/components/schemas/Message/required";
    assert_eq!(changed(given, |it| it.as_array_mut().unwrap().push(json!("mood"))), None);
    assert!(changed(given, |it| *it = json!(["id"])).is_some());
    assert!(changed("/paths/~1v2~1messages/get/parameters", |it| *it = json!([])).is_some());
    if is_recording() {
        save(&in_repository(SNAPSHOT), &released);
    }
}
