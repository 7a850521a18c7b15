//! Payloads: JSON objects that keep their keys' order and their numbers' digits.

use serde::de::IgnoredAny;

use crate::{
    error::{Error, Result},
    limits::{PAYLOAD_BYTES, PAYLOAD_DEPTH},
};

/// Checks a payload, and drops the white space between its tokens, so that it fits on one line.
pub fn compact(json: &str) -> Result<String> {
    let refuse = |problem: &str| Err(Error::invalid("payload", problem));
    let mut rest = json;
    // This checks the grammar without recursion, and without reading any number or string.
    if let Err(cause) = serde_json::from_str::<IgnoredAny>(rest) {
        return refuse(&format!("is not JSON: {cause}"));
    }
    if !rest.trim_start().starts_with('{') {
        return refuse("must be a JSON object");
    }
    let (mut compact, mut depth) = (String::with_capacity(rest.len().min(PAYLOAD_BYTES)), 0);
    while let Some(first) = rest.chars().next() {
        let token;
        (token, rest) = rest.split_at(if first == '"' { string_length(rest) } else { first.len_utf8() });
        match first {
            ' ' | '\t' | '\n' | '\r' => continue,
            '{' | '[' => depth += 1,
            '}' | ']' => depth -= 1,
            // Strict parsers refuse these, so one would make the whole list unreadable to them.
            '"' if token.contains("\\u") && serde_json::from_str::<String>(token).is_err() => {
                return refuse("must not contain half of a surrogate pair");
            }
            _ => {}
        }
        if depth > PAYLOAD_DEPTH {
            return refuse(&format!("must not be nested more than {PAYLOAD_DEPTH} levels deep"));
        }
        if compact.len() + token.len() > PAYLOAD_BYTES {
            return refuse(&format!("must be at most {PAYLOAD_BYTES} bytes"));
        }
        compact.push_str(token);
    }
    Ok(compact)
}

/// The length of the string that `json` starts with, both quotes included.
fn string_length(json: &str) -> usize {
    let mut escaped = true;
    let closes = |byte| {
        let closes = !escaped && byte == b'"';
        escaped = !escaped && byte == b'\\';
        closes
    };
    json.bytes().position(closes).map_or(json.len(), |quote| quote + 1)
}
