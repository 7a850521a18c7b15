//! JSON for the `data` of a server-sent event.

/// JSON on one line. Unicode's line separators are escaped too, since some SSE parsers split on them.
pub fn one_line(value: &impl serde::Serialize) -> serde_json::Result<String> {
    let mut line = serde_json::to_string(value)?;
    for (raw, escaped) in [("\u{85}", "\\u0085"), ("\u{2028}", "\\u2028"), ("\u{2029}", "\\u2029")] {
        if line.contains(raw) {
            line = line.replace(raw, escaped);
        }
    }
    Ok(line)
}
