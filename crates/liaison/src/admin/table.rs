//! How operators' commands print lists.

use console::{Alignment, measure_text_width, pad_str};
use serde_json::Value;

/// Prints `columns` of each object in aligned rows, or with `json` all of them as an array.
pub fn print(objects: &[Value], columns: &[&str], json: bool) {
    if json {
        return println!("{}", Value::from(objects));
    }
    let mut rows = vec![columns.iter().map(|name| name.to_uppercase()).collect::<Vec<_>>()];
    rows.extend(objects.iter().map(|object| columns.iter().map(|name| cell(&object[name])).collect()));
    let width = |column: usize| rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0);
    let widths: Vec<_> = (0..columns.len()).map(width).collect();
    for row in &rows {
        let cells = row.iter().zip(&widths).map(|(cell, width)| pad_str(cell, *width, Alignment::Left, None));
        println!("{}", cells.collect::<Vec<_>>().join("  ").trim_end());
    }
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => "-".into(),
        Value::String(text) => text.replace(char::is_control, " "),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}
