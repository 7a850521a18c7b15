//! The offline profile of JSON Schema: the keywords that an `args_schema` may have, and how large it may be.

use liaison_schema::Schema;
use serde_json::Value;

use crate::Fault;

const MAX_DEPTH: usize = 8;
/// With every `$ref` written out. A few references to references can stand for billions of checks.
const MAX_SUBSCHEMAS: usize = 2000;
/// References that lead from one to the next. They add no depth, but each takes stack to compile.
const MAX_REF_CHAIN: usize = 16;
const DIALECT: &str = "https://json-schema.org/draft/2020-12/schema";

pub fn compile(schema: &Value) -> Result<Schema, Fault> {
    Walk { root: schema, visited: 0, ref_path: Vec::new() }.schema(schema, 1)?;
    Schema::compile(schema).map_err(|error| Fault::new("", format_args!("is not a valid schema: {error}")))
}

/// Takes out the keywords that the profile lacks.
pub fn trim(schema: &mut Value) {
    let Value::Object(keywords) = schema else { return };
    keywords.retain(|keyword, value| {
        match (value_of(keyword), value) {
            (None, _) => return keyword == "$ref",
            (Some(KeywordValue::Schema), schema) => trim(schema),
            (Some(KeywordValue::Schemas), Value::Array(schemas)) => schemas.iter_mut().for_each(trim),
            (Some(KeywordValue::NamedSchemas), Value::Object(schemas)) => schemas.values_mut().for_each(trim),
            _ => {}
        }
        true
    });
}

/// What a keyword's value is.
enum KeywordValue {
    Data,
    Schema,
    Schemas,
    NamedSchemas,
}

fn value_of(keyword: &str) -> Option<KeywordValue> {
    Some(match keyword {
        "type" | "enum" | "const" | "required" | "dependentRequired" | "minProperties" | "maxProperties"
        | "minItems" | "maxItems" | "uniqueItems" | "minContains" | "maxContains" | "minLength"
        | "maxLength" | "pattern" | "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum"
        | "multipleOf" | "title" | "description" | "default" | "examples" | "deprecated" | "readOnly"
        | "writeOnly" | "$comment" => KeywordValue::Data,
        "items"
        | "contains"
        | "additionalProperties"
        | "propertyNames"
        | "not"
        | "if"
        | "then"
        | "else"
        | "unevaluatedItems"
        | "unevaluatedProperties" => KeywordValue::Schema,
        "allOf" | "anyOf" | "oneOf" | "prefixItems" => KeywordValue::Schemas,
        "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions" => {
            KeywordValue::NamedSchemas
        }
        _ => return None,
    })
}

struct Walk<'a> {
    root: &'a Value,
    visited: usize,
    /// The references that lead here.
    ref_path: Vec<&'a str>,
}

impl<'a> Walk<'a> {
    fn schema(&mut self, schema: &'a Value, depth: usize) -> Result<(), Fault> {
        let Value::Object(keywords) = schema else { return Ok(()) };
        self.visited += 1;
        Fault::unless(depth <= MAX_DEPTH, "", format_args!("must be at most {MAX_DEPTH} schemas deep"))?;
        let too_many =
            format_args!("must have at most {MAX_SUBSCHEMAS} schemas once each $ref is written out");
        Fault::unless(self.visited <= MAX_SUBSCHEMAS, "", too_many)?;
        for (keyword, value) in keywords {
            let inner: Vec<_> = match (value_of(keyword), value) {
                (Some(KeywordValue::Schema), _) => vec![value],
                (Some(KeywordValue::Schemas), Value::Array(schemas)) => schemas.iter().collect(),
                (Some(KeywordValue::NamedSchemas), Value::Object(schemas)) => schemas.values().collect(),
                (Some(_), _) => continue,
                (None, Value::String(target)) if keyword == "$ref" => {
                    self.reference(target, depth)?;
                    continue;
                }
                (None, Value::String(url))
                    if keyword == "$schema" && url.trim_end_matches('#') == DIALECT =>
                {
                    continue;
                }
                (None, _) if keyword == "$schema" => {
                    return Err(unsupported(format!("$schema must be {DIALECT}")));
                }
                (None, _) => return Err(unsupported(format!("the keyword {keyword} is not supported"))),
            };
            inner.into_iter().try_for_each(|schema| self.schema(schema, depth + 1))?;
        }
        Ok(())
    }

    fn reference(&mut self, target: &'a str, depth: usize) -> Result<(), Fault> {
        // With a percent sign, the validator would resolve it to another schema than the one checked here.
        let pointer =
            target.strip_prefix('#').filter(|pointer| pointer.starts_with('/') && !pointer.contains('%'));
        let pointer =
            pointer.ok_or_else(|| unsupported("a $ref must start with #/ and have no % in it".into()))?;
        let schema =
            self.root.pointer(pointer).ok_or_else(|| Fault::new("", format_args!("has no {target}")))?;
        let endless = format_args!("must be at most {MAX_DEPTH} schemas deep, and {target} contains itself");
        Fault::unless(!self.ref_path.contains(&target), "", endless)?;
        let too_long = format_args!("must have at most {MAX_REF_CHAIN} references on any one path");
        Fault::unless(self.ref_path.len() < MAX_REF_CHAIN, "", too_long)?;
        self.ref_path.push(target);
        self.schema(schema, depth).map(|()| _ = self.ref_path.pop())
    }
}

fn unsupported(problem: String) -> Fault {
    Fault::new("", problem).with_code("unsupported_schema_keyword")
}
