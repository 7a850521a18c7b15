//! The `table` block.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Kind;
use crate::{Block, Capabilities, Inline, Version, nodes, render};

/// A grid with one header row. Sent to clients that declare `table:1`; others get its Markdown as `plain_text`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "TableBlock")]
pub struct Table {
    #[serde(default)]
    pub version: Version,
    /// One entry for each column; `null` leaves the choice to the client.
    pub align: Vec<Option<Alignment>>,
    /// One cell for each column. A cell is a list of inline nodes.
    pub header: Vec<Cell>,
    /// The body, top to bottom. Each row has as many cells as the header.
    pub rows: Vec<Vec<Cell>>,
}

pub type Cell = Vec<Inline>;

/// Where a column's text sits in its cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Alignment {
    Left,
    Center,
    Right,
}

impl Kind for Table {
    fn to_markdown(&self) -> String {
        let rule = (0..self.header.len()).map(|column| match self.align.get(column).copied().flatten() {
            None => "---",
            Some(Alignment::Left) => ":---",
            Some(Alignment::Center) => ":---:",
            Some(Alignment::Right) => "---:",
        });
        let mut lines = vec![row(&self.header), format!("| {} |", rule.collect::<Vec<_>>().join(" | "))];
        lines.extend(self.rows.iter().map(|cells| row(cells)));
        lines.join("\n")
    }

    fn downgrade_nested(self, caps: Capabilities) -> Block {
        nodes::downgrade(self.into(), caps)
    }
}

fn row(cells: &[Cell]) -> String {
    format!("| {} |", cells.iter().map(|cell| render::cell(cell)).collect::<Vec<_>>().join(" | "))
}
