//! Flat forms, as MCP elicitation has them. A form is a JSON Schema, and its values are checked as one.

use std::collections::HashSet;

use liaison_schema::{Refusal, Schema};
use liaison_types::bounded::{Entries, List, Text, Within};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value, json, value::RawValue};
use serde_with::skip_serializing_none;

use crate::{Fault, answer::Values, without_position};

const MAX_TEXT: i64 = 4000;
const MAX_NAME: usize = 100;

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "FormSchema")]
pub struct Form {
    pub(crate) r#type: FormType,
    pub(crate) properties: Entries<FormField, 10>,
    pub(crate) required: Option<List<String, 0, 10>>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct FormField {
    pub(crate) r#type: FieldType,
    pub(crate) title: Option<Text<60>>,
    pub(crate) description: Option<Text<200>>,
    pub(crate) format: Option<Format>,
    pub(crate) r#enum: Option<List<Text<100>, 1, 50>>,
    /// A label for each value of `enum`.
    pub(crate) enum_names: Option<List<Text<100>, 0, 50>>,
    /// For an `array`: the values to pick from.
    pub(crate) items: Option<FormItems>,
    pub(crate) min_length: Option<Within<0>>,
    pub(crate) max_length: Option<Within<1, MAX_TEXT>>,
    pub(crate) minimum: Option<Number>,
    pub(crate) maximum: Option<Number>,
    pub(crate) min_items: Option<Within<0>>,
    pub(crate) max_items: Option<Within<1, 50>>,
    #[schemars(with = "Option<Value>")]
    pub(crate) default: Option<FieldValue>,
}

/// What a field can hold. Anything else is refused while it is still text, since a tree takes many times the room.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Box<RawValue>")]
pub struct FieldValue(pub(crate) Value);

impl TryFrom<Box<RawValue>> for FieldValue {
    type Error = String;

    fn try_from(raw: Box<RawValue>) -> Result<Self, String> {
        let value = match raw.get().as_bytes() {
            [b'{', ..] => return Err("must not be an object".into()),
            [b'[', ..] => {
                serde_json::from_str::<List<Text<100>, 0, 50>>(raw.get()).map(|picked| json!(picked))
            }
            _ => serde_json::from_str(raw.get()),
        };
        value.map(Self).map_err(|error| without_position(&error))
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FormItems {
    pub(crate) r#type: ItemType,
    pub(crate) r#enum: List<Text<100>, 1, 50>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum FormType {
    Object,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum ItemType {
    String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum FieldType {
    String,
    Number,
    Integer,
    Boolean,
    Array,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
pub enum Format {
    Email,
    Uri,
    Date,
    DateTime,
}

impl Form {
    pub(crate) fn check(&self) -> Result<(), Fault> {
        Fault::unless(!self.properties.is_empty(), "properties", "must have at least one field")?;
        for (name, field) in self.properties.iter() {
            liaison_types::text::check(name, MAX_NAME)
                .map_err(|problem| Fault::new("properties", format_args!("each name {problem}")))?;
            field.check().map_err(|fault| fault.inside(&format!("properties.{name}")))?;
        }
        let required = self.required.as_deref().unwrap_or_default();
        Fault::unless(is_distinct(required), "required", "names a field twice")?;
        let unknown = required.iter().find(|name| !self.properties.contains_key(*name));
        unknown.map_or(Ok(()), |name| {
            Err(Fault::new("required", format_args!("names {name}, which is not a field")))
        })
    }

    pub(crate) fn check_values(&self, values: &Values) -> Result<(), Fault> {
        let values: Entries<&RawValue, { usize::MAX }> = serde_json::from_str(values.text())
            .map_err(|error| Fault::new("values", without_position(&error)))?;
        let at = |name| format!("values.{name}");
        for (name, value) in values.iter() {
            let field = self
                .properties
                .get(name)
                .ok_or_else(|| Fault::new(at(name), "is not a field of the form"))?;
            let value =
                FieldValue::try_from((*value).to_owned()).map_err(|problem| Fault::new(at(name), problem))?;
            field.check_value(&value.0).map_err(|fault| fault.inside(&at(name)))?;
        }
        let missing =
            self.required.iter().flat_map(|names| names.iter()).find(|name| !values.contains_key(*name));
        missing.map_or(Ok(()), |name| Err(Fault::new(at(name), "is required")))
    }
}

impl FormField {
    /// Refuses a field that no value fits.
    fn check(&self) -> Result<(), Fault> {
        let is_array = self.r#type == FieldType::Array;
        Fault::unless(
            self.items.is_some() == is_array,
            "items",
            "is required in an array, and allowed nowhere else",
        )?;
        let is_string = self.r#type == FieldType::String;
        Fault::unless(self.r#enum.is_none() || is_string, "enum", "is only for a string")?;
        let choices = self.r#enum.as_ref().or(self.items.as_ref().map(|items| &items.r#enum));
        let choices = choices.map_or(&[][..], |choices| choices);
        Fault::unless(
            is_distinct(choices),
            if is_array { "items.enum" } else { "enum" },
            "has a value twice",
        )?;
        let labelled = self.enum_names.as_ref().is_none_or(|names| names.len() == choices.len());
        Fault::unless(labelled, "enumNames", "must have one name for each value")?;

        let longest = self.max_length.map_or(MAX_TEXT, |max| max.0);
        Fault::unless(
            self.min_length.is_none_or(|min| min.0 <= longest),
            "minLength",
            "is more than the longest text",
        )?;
        let most = self.max_items.map_or(i64::MAX, |max| max.0).min(choices.len() as i64);
        Fault::unless(
            self.min_items.is_none_or(|min| min.0 <= most),
            "minItems",
            "is more than can be picked",
        )?;
        let range = self.minimum.as_ref().zip(self.maximum.as_ref());
        Fault::unless(
            range.is_none_or(|(min, max)| min.as_f64() <= max.as_f64()),
            "minimum",
            "is more than maximum",
        )?;
        self.default
            .iter()
            .try_for_each(|value| self.check_value(&value.0).map_err(|fault| fault.inside("default")))
    }

    fn check_value(&self, value: &Value) -> Result<(), Fault> {
        let schema = json!({"allOf": [self, {"maxLength": MAX_TEXT, "uniqueItems": true}]});
        let schema = Schema::compile_with_formats(&schema).map_err(|problem| Fault::new("", problem))?;
        schema.check(value).map_err(|refusal| match refusal {
            Refusal::Misfit { problem, .. } => Fault::new("", problem),
            Refusal::TooCostly => Fault::new("", "takes too much work to check"),
        })
    }
}

fn is_distinct<T: Eq + std::hash::Hash>(items: &[T]) -> bool {
    items.iter().collect::<HashSet<_>>().len() == items.len()
}
