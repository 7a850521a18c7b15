//! Rewrites the model's copy of a tool's schema into one that providers take. Calls are checked against the original.

use serde_json::{Map, Value, json};

const COMBINATIONS: [&str; 3] = ["allOf", "anyOf", "oneOf"];
/// What providers refuse at the top, besides those.
const NOT_AT_TOP: [&str; 9] = ["$schema", "$id", "$ref", "enum", "const", "not", "if", "then", "else"];
/// How many of the schemas that the top is made of are merged.
const MAX_PARTS: usize = 200;

pub fn soften(original: Value) -> Value {
    let mut top = original.as_object().cloned().unwrap_or_default();
    let (properties, required) = merge_parts(&original);
    top.retain(|key, _| {
        key != "required" && !COMBINATIONS.contains(&key.as_str()) && !NOT_AT_TOP.contains(&key.as_str())
    });
    if !required.is_empty() {
        top.insert("required".into(), required.into());
    }
    top.extend([("type".into(), "object".into()), ("properties".into(), properties.into())]);
    let mut schema = Value::from(top);
    complete(&mut schema);
    schema
}

/// The properties of the schema and of all that it combines, and those of them that every value needs.
fn merge_parts(root: &Value) -> (Map<String, Value>, Vec<Value>) {
    let (mut properties, mut required, mut parts) = (Map::new(), Vec::new(), vec![(root, true)]);
    for at in 0..MAX_PARTS {
        let Some(&(part, always_holds)) = parts.get(at) else { break };
        for (name, schema) in part["properties"].as_object().into_iter().flatten() {
            let known = properties.entry(name).or_insert_with(|| schema.clone());
            let differs = known != schema;
            // Alternatives often differ in one property, which tells them apart.
            match known.get_mut("anyOf").and_then(Value::as_array_mut) {
                _ if always_holds => {}
                Some(others) if others.contains(schema) => {}
                Some(others) if schema.get("anyOf").is_none() => others.push(schema.clone()),
                _ if differs => *known = json!({"anyOf": [known, schema]}),
                _ => {}
            }
        }
        required.extend(part["required"].as_array().into_iter().flatten().filter(|_| always_holds).cloned());
        let target = part["$ref"].as_str().and_then(|it| root.pointer(it.strip_prefix('#')?));
        parts.extend(target.map(|target| (target, always_holds)));
        for key in COMBINATIONS {
            parts.extend(
                part[key]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .map(|inner| (inner, always_holds && key == "allOf")),
            );
        }
    }
    let mut seen = std::collections::HashSet::new();
    required.retain(|name| {
        name.as_str().is_some_and(|name| properties.contains_key(name) && seen.insert(name.to_owned()))
    });
    (properties, required)
}

/// Gives every object its `properties` and every list its `items`, and makes an object of `true` and `false`.
fn complete(schema: &mut Value) {
    if schema.is_boolean() {
        *schema = json!({});
    }
    let Some(fields) = schema.as_object_mut() else { return };
    let types = fields.get("type").cloned().unwrap_or_default();
    let is =
        |name: &str| types == name || types.as_array().is_some_and(|types| types.iter().any(|it| it == name));
    if is("object") {
        fields.entry("properties").or_insert(json!({}));
    }
    if is("array") {
        fields.entry("items").or_insert(json!({}));
    }
    for (key, value) in fields {
        match (key.as_str(), value) {
            ("properties" | "$defs" | "definitions" | "patternProperties", Value::Object(named)) => {
                named.values_mut().for_each(complete)
            }
            ("allOf" | "anyOf" | "oneOf" | "prefixItems", Value::Array(listed)) => {
                listed.iter_mut().for_each(complete)
            }
            ("items", items) => {
                // The older way to write a tuple.
                if items.is_array() {
                    *items = if items.get(0).is_some() { json!({"anyOf": items}) } else { json!({}) };
                }
                complete(items);
            }
            ("additionalProperties", inner @ Value::Object(_)) => complete(inner),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn objects_get_properties_and_lists_get_items_at_any_depth() {
        assert_eq!(
            soften(json!({"type": "object", "$schema": "x"})),
            json!({"type": "object", "properties": {}})
        );
        let rows = json!({"anyOf": [{"type": ["array", "null"]}, {"type": "array", "items": [true]}]});
        let softened = json!({"anyOf": [{"type": ["array", "null"], "items": {}}, {"type": "array", "items": {"anyOf": [{}]}}]});
        assert_eq!(soften(json!({"properties": {"rows": rows}}))["properties"]["rows"], softened);
    }

    #[test]
    fn what_the_top_combines_is_merged_and_only_what_all_need_is_required() {
        let by = |kind: &str| json!({"properties": {"kind": {"const": kind}, kind: {}}, "required": ["kind", kind]});
        let base =
            json!({"properties": {"org": {}}, "required": ["org", "absent"], "allOf": [{"$ref": "#"}]});
        let schema =
            soften(json!({"$ref": "#/$defs/base", "$defs": {"base": base}, "oneOf": [by("id"), by("name")]}));
        let kind = json!({"anyOf": [{"const": "id"}, {"const": "name"}]});
        assert_eq!(schema["properties"], json!({"org": {}, "id": {}, "name": {}, "kind": kind}));
        assert_eq!(
            (&schema["required"], schema.get("oneOf"), schema.get("$ref")),
            (&json!(["org"]), None, None)
        );
    }
}
