//! The schemas of tools, in the plain form that the most clients and models can use: no references, no Rust-specific formats.

use rmcp::model::JsonObject;
use schemars::{
    JsonSchema, Schema,
    generate::SchemaSettings,
    transform::{RecursiveTransform, Transform},
};
use serde_json::Value;

/// An optional field is to be left out, so its schema does not offer null.
pub fn input<T: JsonSchema>() -> JsonObject {
    let mut schema = generate::<T>(SchemaSettings::draft2020_12().for_deserialize());
    RecursiveTransform(without_null).transform(&mut schema);
    object(schema)
}

pub fn output<T: JsonSchema>() -> JsonObject {
    object(generate::<T>(SchemaSettings::draft2020_12().for_serialize()))
}

/// One flat object with the fields of both.
pub fn joined<A: JsonSchema, B: JsonSchema>() -> JsonObject {
    let (mut first, mut all) = (input::<A>(), input::<B>());
    if let (Some(Value::Object(more)), Some(Value::Object(fields))) =
        (first.remove("properties"), all.get_mut("properties"))
    {
        fields.extend(more);
    }
    let required = [first.remove("required"), all.remove("required")].into_iter().flatten();
    all.insert("required".into(), required.filter_map(|names| names.as_array().cloned()).flatten().collect());
    all
}

fn generate<T: JsonSchema>(settings: SchemaSettings) -> Schema {
    let settings = settings.with(|it| (it.inline_subschemas, it.meta_schema) = (true, None));
    settings.with_transform(RecursiveTransform(plain)).into_generator().into_root_schema_for::<T>()
}

fn object(schema: Schema) -> JsonObject {
    let mut object = schema.as_object().cloned().unwrap_or_default();
    // These describe the Rust type. The tool has its own name and description.
    object.retain(|key, _| key != "title" && key != "description");
    object
}

fn plain(schema: &mut Schema) {
    if schema.get("format").is_some_and(|format| format != "date-time" && format != "uri") {
        schema.remove("format");
    }
    // It stands for no limit, and JavaScript cannot represent it.
    if schema.get("maximum").is_some_and(|most| *most == i64::MAX) {
        schema.remove("maximum");
    }
    // Clients of the 2025 revisions take only an object as the schema of a property.
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.values_mut().filter(|it| **it == true).for_each(|it| *it = JsonObject::new().into());
    }
}

fn without_null(schema: &mut Schema) {
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
    }
    if let Some(types) = schema.get_mut("type")
        && let Some([only, null]) = types.as_array().map(Vec::as_slice)
        && null == "null"
    {
        *types = only.clone();
    }
}
