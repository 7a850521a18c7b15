//! Reads a tag's attributes as models write them, which is seldom valid XML.

use serde_json::Value;

const QUOTES: [char; 2] = ['"', '\''];
const ENTITIES: [(&str, &str); 7] = [
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&quot;", "\""),
    ("&apos;", "'"),
    ("&#39;", "'"),
    ("&#x27;", "'"),
    // Last, so that nothing is decoded twice.
    ("&amp;", "&"),
];

/// The names and undecoded values in `text`, if it is nothing else.
pub fn parse(mut text: &str) -> Option<Vec<(&str, &str)>> {
    let mut attributes = Vec::new();
    while !text.trim_start().is_empty() {
        let (name, rest) = split_name(text)?;
        let (value, rest) = split_value(rest.trim_start(), name.eq_ignore_ascii_case("items"))?;
        attributes.push((name, value));
        text = rest;
    }
    Some(attributes)
}

/// Splits off a name and its `=`.
fn split_name(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start();
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
    let name = Some(&text[..text.len() - rest.len()]).filter(|name| !name.is_empty())?;
    Some((name, rest.trim_start().strip_prefix('=')?))
}

/// A value may hold its own quote unescaped (`'["I don't know"]'`), so it ends only where the tag can go on.
fn split_value(text: &str, is_list: bool) -> Option<(&str, &str)> {
    let can_continue = |rest: &str| rest.trim_start().is_empty() || split_name(rest).is_some();
    match text.chars().next()? {
        quote @ ('"' | '\'') => splits(&text[1..], quote)
            .find(|(value, rest)| can_continue(rest) && (!is_list || value.trim_end().ends_with(']'))),
        '[' => splits(text, ']')
            .find(|(_, rest)| can_continue(rest))
            .map(|(open, rest)| (&text[..=open.len()], rest)),
        _ => Some(text.split_once(char::is_whitespace).unwrap_or((text, ""))),
    }
}

/// What comes before and after each `mark`, which is ASCII.
fn splits(text: &str, mark: char) -> impl Iterator<Item = (&str, &str)> {
    text.match_indices(mark).map(|(at, _)| (&text[..at], &text[at + 1..]))
}

/// The items of a JSON array, or of one with single quotes, stray quotes or a trailing comma.
pub fn list(text: &str) -> Option<Vec<String>> {
    if let Ok(items) = serde_json::from_str::<Vec<Value>>(text) {
        let label = |item| match item {
            Value::String(text) => Some(text),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        };
        return items.into_iter().map(label).collect();
    }
    let mut text = text.strip_prefix('[')?.strip_suffix(']')?.trim();
    let mut items = Vec::new();
    while !text.is_empty() {
        let quote = text.chars().next().filter(|c| QUOTES.contains(c))?;
        let (item, rest) = splits(&text[1..], quote).find_map(|(item, rest)| {
            let rest = if rest.is_empty() { rest } else { rest.trim_start().strip_prefix(',')?.trim_start() };
            (rest.is_empty() || rest.starts_with(QUOTES)).then_some((item, rest))
        })?;
        items.push(item.replace("\\'", "'").replace("\\\"", "\""));
        text = rest;
    }
    Some(items)
}

pub fn decode(value: &str) -> String {
    ENTITIES.iter().fold(value.to_owned(), |value, (entity, plain)| value.replace(entity, plain))
}

pub fn quote(value: &str, quote: char) -> String {
    let special = ENTITIES.iter().rev().filter(|(_, plain)| plain.starts_with(['&', '<', '>', quote]));
    let value = special.fold(value.to_owned(), |value, (entity, plain)| value.replace(plain, entity));
    format!("{quote}{value}{quote}")
}
