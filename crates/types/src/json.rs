//! The size of a JSON text as a tree, in which a value takes far more memory than the bytes that make it.

/// The most keys and values in a tool call's arguments, and in its result's data.
pub const MAX_TOOL_NODES: usize = 100_000;

/// The keys and values inside a text, with an empty list or object counted twice. `None` if they pass `max`.
///
/// It allocates nothing. A text that is not JSON is counted rightly for as far as a parser would read it.
pub fn count_nodes(json: &[u8], max: usize) -> Option<usize> {
    let (mut nodes, mut in_string, mut bytes) = (0, false, json.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => _ = bytes.next(),
            b'{' | b'[' | b',' | b':' if !in_string => {
                nodes += 1;
                if nodes > max {
                    return None;
                }
            }
            _ => {}
        }
    }
    Some(nodes)
}

pub fn fits_a_tool_call(json: &str) -> bool {
    json.len() <= MAX_TOOL_NODES || count_nodes(json.as_bytes(), MAX_TOOL_NODES).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_and_values_count_and_what_is_in_a_string_does_not() {
        let json = br#"{"a": [1, "[{,:\",", "\\"], "b": {"c": null}}"#;
        assert_eq!((count_nodes(json, 9), count_nodes(json, 8)), (Some(9), None));
    }
}
