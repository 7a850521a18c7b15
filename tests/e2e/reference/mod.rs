//! `/openapi.json`: that it is whole, that it tells the truth about tokens, and that its examples work.

mod examples;
mod tokens;

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Member, Stack};

struct Document(Value);

struct Operation<'a> {
    id: &'a str,
    method: Method,
    path: &'a str,
    json: &'a Value,
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Document {
    async fn of(stack: &Stack) -> Self {
        Self(Member::anonymous(stack.url()).get("/openapi.json").await.expect(200))
    }

    fn operations(&self) -> impl Iterator<Item = Operation<'_>> {
        self.0["paths"].as_object().unwrap().iter().flat_map(|(path, item)| {
            item.as_object().unwrap().iter().map(move |(method, json)| Operation {
                id: text(&json["operationId"]),
                method: method.to_uppercase().parse().unwrap(),
                path,
                json,
            })
        })
    }

    /// Those of the versions' aliases have no id, and are left out.
    fn examples(&self) -> impl Iterator<Item = &Value> {
        let all = self.operations().flat_map(|operation| items(&operation.json["x-codeSamples"]));
        all.filter(|example| example["id"].is_string())
    }

    fn example(&self, id: &str) -> &Value {
        self.examples()
            .find(|example| example["id"] == id)
            .unwrap_or_else(|| panic!("no example is named {id}"))
    }

    /// Adds the examples that have to run before this one, and then itself, unless they are there.
    fn plan<'a>(&'a self, id: &str, steps: &mut Vec<&'a Value>) {
        let example = self.example(id);
        if !steps.contains(&example) {
            items(&example["after"]).for_each(|earlier| self.plan(text(earlier), steps));
            steps.push(example);
        }
    }
}

impl Operation<'_> {
    fn body(&self) -> &Value {
        &self.json["requestBody"]["content"]["application/json"]
    }

    fn example_bodies(&self) -> impl Iterator<Item = &Value> {
        self.body()["examples"].as_object().into_iter().flatten().map(|(_, example)| &example["value"])
    }
}

/// An example's body, with `demo` for each shell variable: it is an assistant's name, and base64 too.
fn filled(body: &Value) -> Value {
    let variable = regex::Regex::new(r"\$[A-Z][A-Z0-9_]*").unwrap();
    serde_json::from_str(&variable.replace_all(&body.to_string(), "demo")).unwrap()
}

fn references(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(references).collect(),
        Value::Object(fields) => {
            // Generators would drop the properties.
            assert!(!(fields.contains_key("$ref") && fields.contains_key("properties")), "{value}");
            fields.values().flat_map(references).chain(value["$ref"].as_str()).collect()
        }
        _ => Vec::new(),
    }
}

/// The ids under which `gateway/src/openapi/text/operations` has something.
fn written_ids() -> BTreeSet<String> {
    let files = concat!(env!("CARGO_MANIFEST_DIR"), "/../../gateway/src/openapi/text/operations/*.toml");
    let tables = glob::glob(files).unwrap().map(|file| std::fs::read_to_string(file.unwrap()).unwrap());
    tables.flat_map(|table| table.parse::<toml::Table>().unwrap().into_iter().map(|(id, _)| id)).collect()
}

#[tokio::test]
async fn every_operation_has_a_description_its_tokens_and_an_example_that_fits() {
    let document = Document::of(&Stack::start().await).await;
    for reference in references(&document.0) {
        assert!(document.0.pointer(&reference[1..]).is_some(), "{reference}");
    }
    let originals = || document.operations().filter(|operation| operation.json["x-aliasOf"].is_null());
    let (served, written) = (originals().map(|it| it.id.to_owned()).collect(), written_ids());
    let unmatched: Vec<_> = written.symmetric_difference(&served).collect();
    assert!(unmatched.is_empty(), "in only one of the routes and gateway/src/openapi/text: {unmatched:?}");

    for operation @ Operation { id, json, .. } in document.operations() {
        assert!(text(&json["description"]).ends_with('.'), "{id} needs a description");
        assert!(json["security"].is_array() && json["x-codeSamples"][0].is_object(), "{id}");
        for parameter in items(&json["parameters"]).filter(|parameter| parameter["in"] == "path") {
            assert!(parameter["description"].is_string(), "{id}: {parameter}");
        }
        let needs_json = json["requestBody"]["required"] == true;
        assert!(!needs_json || operation.example_bodies().count() > 0, "{id} needs a body");
    }
    for operation in originals().filter(|operation| operation.example_bodies().count() > 0) {
        let schema = json!({"allOf": [operation.body()["schema"]], "components": document.0["components"]});
        let validator = jsonschema::validator_for(&schema).unwrap();
        for body in operation.example_bodies().map(filled) {
            validator.validate(&body).unwrap_or_else(|fault| panic!("{}: {fault}", operation.id));
        }
    }

    let variable = regex::Regex::new(r"\$([A-Z][A-Z0-9_]*)").unwrap();
    let assert_set = |steps: &[&Value]| {
        let mut set: Vec<_> = items(&document.0["x-variables"]).map(|given| text(&given["name"])).collect();
        for step in steps {
            let (request, _) =
                text(&step["source"]).rsplit_once("\necho ").unwrap_or((text(&step["source"]), ""));
            for (_, [name]) in variable.captures_iter(request).map(|found| found.extract()) {
                assert!(name == "RESULT" || set.contains(&name), "nothing sets ${name} for {}", step["id"]);
            }
            set.extend(items(&step["sets"]).map(text));
        }
    };
    for example in document.examples() {
        let (id, mut steps) = (text(&example["id"]), Vec::new());
        assert_eq!(document.example(id), example, "two examples have one id");
        document.plan(id, &mut steps);
        assert_set(&steps);
    }
    for walkthrough in items(&document.0["x-walkthroughs"]) {
        let steps = items(&walkthrough["steps"]).map(|step| document.example(text(&step["example"])));
        assert_set(&steps.collect::<Vec<_>>());
    }
}
