//! The lines of standard input, which are messages, or answers while an ask is open.

use anyhow::{Context, Result};
use tokio::io::{AsyncBufReadExt, BufReader, Lines, Stdin, stdin};

pub struct Keyboard {
    lines: Option<Lines<BufReader<Stdin>>>,
    put_back: Option<String>,
}

impl Keyboard {
    pub fn new() -> Self {
        Self { lines: Some(BufReader::new(stdin()).lines()), put_back: None }
    }

    /// For a script, whose input is not the chat's to read.
    pub fn absent() -> Self {
        Self { lines: None, put_back: None }
    }

    /// `None` at the end of the input. Dropping the call loses nothing.
    pub async fn line(&mut self) -> Result<Option<String>> {
        match (self.put_back.take(), &mut self.lines) {
            (None, Some(lines)) => lines.next_line().await.context("cannot read the input"),
            (line, _) => Ok(line),
        }
    }

    pub fn put_back(&mut self, line: String) {
        self.put_back = Some(line);
    }

    /// Whether the next line could be an answer.
    pub fn is_free(&self) -> bool {
        self.lines.is_some() && self.put_back.is_none()
    }
}
