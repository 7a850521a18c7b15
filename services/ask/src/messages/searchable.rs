//! The text by which a message is found: what its recipients are shown, with the most telling first.
//!
//! A sensitive message is found by its title alone, so that the rest of it is stored in one place.

use liaison_asks_api::{Block, Draft, Field};
use serde_json::Value;

use super::Message;

pub fn content(message: &Message) -> String {
    let Some(draft) = message.content.as_deref() else { return String::new() };
    let mut lines = Lines::default();
    lines.push(&draft.title);
    if is_sensitive(draft) {
        return lines.0;
    }
    lines.extend([draft.source.as_deref(), draft.body.as_deref(), draft.message.as_deref()]);
    draft.fields.iter().for_each(|fields| lines.push_fields(fields));
    if let Some(action) = &draft.action {
        lines.extend([Some(&*action.name), action.description.as_deref()]);
        action.args.iter().for_each(|args| lines.push_json(&args.value()));
    }
    for option in draft.ask.iter().flat_map(|ask| &ask.options).flat_map(|options| options.iter()) {
        lines.extend([Some(&*option.label), option.description.as_deref()]);
    }
    for link in draft.links.iter().flat_map(|links| links.iter()) {
        lines.extend([Some(&*link.label), Some(&*link.url)]);
    }
    lines.extend(message.attachments.iter().map(|attachment| attachment.caption.as_deref()));
    for block in draft.blocks.iter().flat_map(|blocks| blocks.iter()) {
        match block {
            Block::Code { text, .. } => lines.push(text),
            Block::Diff { path, text } => lines.extend([path.as_deref(), Some(&**text)]),
            Block::Fields { fields } => lines.push_fields(fields),
            Block::Quote { text } => lines.push(text),
        }
    }
    lines.0
}

/// What the person who answered wrote.
pub fn answer(message: &Message) -> String {
    let mut lines = Lines::default();
    if message.content.as_deref().is_some_and(|draft| !is_sensitive(draft))
        && let Some(answer) = message.resolution().and_then(|resolution| resolution.answer.as_ref())
    {
        lines.extend([answer.text.as_deref(), answer.comment.as_deref()]);
        answer.values.iter().for_each(|values| lines.push_json(&values.value()));
    }
    lines.0
}

fn is_sensitive(draft: &Draft) -> bool {
    draft.sensitive == Some(true)
}

#[derive(Default)]
struct Lines(String);

impl Lines {
    fn push(&mut self, line: &str) {
        self.0.extend([line, "\n"]);
    }

    fn extend<'a>(&mut self, lines: impl IntoIterator<Item = Option<&'a str>>) {
        lines.into_iter().flatten().for_each(|line| self.push(line));
    }

    fn push_fields(&mut self, fields: &[Field]) {
        self.extend(fields.iter().flat_map(|field| [Some(&*field.label), Some(&*field.value)]));
    }

    /// Its keys, texts and numbers, with no escapes.
    fn push_json(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.push(text),
            Value::Number(number) => self.push(&number.to_string()),
            Value::Array(items) => items.iter().for_each(|item| self.push_json(item)),
            Value::Object(entries) => {
                for (key, value) in entries {
                    self.push(key);
                    self.push_json(value);
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
    }
}
