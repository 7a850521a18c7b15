//! Reads values as exports write them: numbers as text, text as numbers, and `null` or `""` for nothing.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, de::Error};
use serde_json::Value;
use url::Url;

pub fn text<'de, D: Deserializer<'de>>(json: D) -> Result<Option<String>, D::Error> {
    match Value::deserialize(json)? {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty())),
        // A column with gaps comes out of a data frame as floats, and `1001.0` means `1001`.
        Value::Number(number) => Ok(Some(number.to_string().trim_end_matches(".0").to_owned())),
        _ => Err(Error::custom("must be text or a number")),
    }
}

pub fn required<'de, D: Deserializer<'de>>(json: D) -> Result<String, D::Error> {
    text(json)?.ok_or_else(|| Error::custom("must not be empty"))
}

pub fn number<'de, D: Deserializer<'de>>(json: D) -> Result<Option<f64>, D::Error> {
    parsed(json, "a number such as 12.5", |text| text.parse().ok().filter(|number: &f64| number.is_finite()))
}

pub fn count<'de, D: Deserializer<'de>>(json: D) -> Result<Option<u32>, D::Error> {
    parsed(json, "a whole number of 0 or more", |text| text.parse().ok())
}

pub fn url<'de, D: Deserializer<'de>>(json: D) -> Result<Option<String>, D::Error> {
    parsed(json, "an http or https URL without credentials", |text| {
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        (url.username().is_empty() && url.password().is_none()).then(|| url.into())
    })
}

fn parsed<'de, D: Deserializer<'de>, T>(
    json: D,
    expected: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>, D::Error> {
    let Some(text) = text(json)? else { return Ok(None) };
    // The message goes to a log, so it leaves out the value, which may be a URL with a password.
    parse(&text).map(Some).ok_or_else(|| Error::custom(format!("must be {expected}")))
}

pub fn attributes<'de, D: Deserializer<'de>>(json: D) -> Result<BTreeMap<String, Value>, D::Error> {
    let mut all = Option::<BTreeMap<String, Value>>::deserialize(json)?.unwrap_or_default();
    all.retain(|_, value| !value.is_null() && value != "");
    match all.iter().find(|(_, value)| value.is_array() || value.is_object()) {
        Some((name, _)) => Err(Error::custom(format!("{name:?} must be text, a number, true or false"))),
        None => Ok(all),
    }
}
