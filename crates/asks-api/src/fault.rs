//! Validation errors that name their field, and the JSON reader that makes them.

use std::fmt::Display;

use serde::de::DeserializeOwned;
use serde_json::error::Category;

/// A fault can quote the document, and travels in gRPC headers, which have room for 16 KiB once it is escaped.
const PARAM_CHARS: usize = 160;
const PROBLEM_CHARS: usize = 500;

#[derive(Debug, Clone, thiserror::Error)]
#[error("{}: {problem}", if param.is_empty() { "The body" } else { param })]
pub struct Fault {
    /// The path of the field, such as `ask.options[1].id`. Empty for the document as a whole.
    pub param: String,
    pub code: &'static str,
    pub problem: String,
}

impl Fault {
    pub fn new(param: impl Into<String>, problem: impl Display) -> Self {
        let (param, problem) =
            (truncate(param.into(), PARAM_CHARS), truncate(problem.to_string(), PROBLEM_CHARS));
        Self { param, code: "invalid_request", problem }
    }

    pub fn with_code(self, code: &'static str) -> Self {
        Self { code, ..self }
    }

    /// The same fault, in a document that is the field `parent` of another.
    pub fn inside(self, parent: &str) -> Self {
        let dot = if self.param.is_empty() || self.param.starts_with('[') { "" } else { "." };
        Self { param: truncate(format!("{parent}{dot}{}", self.param), PARAM_CHARS), ..self }
    }

    pub fn unless(holds: bool, param: &str, problem: impl Display) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::new(param, problem)) }
    }

    /// A value that does not fit its type.
    pub fn at_path(path: &serde_path_to_error::Path, problem: impl Display) -> Self {
        let fault = Self::new(if path.iter().len() == 0 { String::new() } else { path.to_string() }, problem);
        // serde reports a missing field at the object that lacks it.
        match fault.problem.strip_prefix("missing field `").and_then(|rest| rest.strip_suffix('`')) {
            Some(field) if fault.param.is_empty() => Self::new(field, "is required"),
            Some(field) => Self::new(field, "is required").inside(&fault.param),
            None => fault,
        }
    }
}

fn truncate(mut text: String, chars: usize) -> String {
    if let Some((end, _)) = text.char_indices().nth(chars) {
        text.replace_range(end.., "…");
    }
    text
}

/// Reads a JSON object as a `T`.
pub fn read<T: DeserializeOwned>(json: &[u8]) -> Result<T, Fault> {
    let not_json = |problem: &dyn Display| Fault::new("", problem).with_code("invalid_json");
    // Left to itself, serde would also fill a struct from an array.
    if !json.trim_ascii_start().starts_with(b"{") {
        return Err(not_json(&"must be a JSON object"));
    }
    let mut reader = serde_json::Deserializer::from_slice(json);
    let value = serde_path_to_error::deserialize(&mut reader).map_err(|error| match error.inner() {
        cause if cause.classify() == Category::Data => Fault::at_path(error.path(), without_position(cause)),
        cause => not_json(cause),
    })?;
    reader.end().map(|()| value).map_err(|cause| not_json(&cause))
}

/// For a value that was read apart from its document, where a line and a column would mislead.
pub fn without_position(error: &serde_json::Error) -> String {
    let position = format!(" at line {} column {}", error.line(), error.column());
    error.to_string().trim_end_matches(&position).into()
}
