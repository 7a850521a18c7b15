//! Reads the data of server-sent events.

use std::mem;

use bytes::{Buf, Bytes};

use super::ModelError;

const BOM: &[u8] = "\u{feff}".as_bytes();

pub struct Events {
    /// `None` once its body has ended.
    response: Option<reqwest::Response>,
    parser: Parser,
}

impl Events {
    /// An event of more than `max_bytes` is an error.
    pub fn new(response: reqwest::Response, max_bytes: usize) -> Self {
        Self { response: Some(response), parser: Parser { max_bytes, ..Parser::default() } }
    }

    /// The data of the next event. Dropping the future loses nothing.
    pub async fn next(&mut self) -> Result<String, ModelError> {
        loop {
            if let Some(data) = self.parser.next()? {
                return Ok(data);
            }
            match self.response.as_mut().ok_or(ModelError::Disconnected)?.chunk().await {
                Ok(Some(chunk)) => self.parser.unread = chunk,
                // Some servers close without the blank line that would deliver their last event.
                Ok(None) => (self.response, self.parser.unread) = (None, Bytes::from_static(b"\n\n\n")),
                Err(error) if error.is_timeout() => return Err(ModelError::TimedOut),
                Err(_) => return Err(ModelError::Disconnected),
            }
        }
    }
}

/// Reads each byte once, and holds no buffer between events.
#[derive(Default)]
struct Parser {
    max_bytes: usize,
    unread: Bytes,
    /// The start of a line that goes on in the next chunk.
    line: Vec<u8>,
    /// The event's `data` lines so far, each with a line feed after it.
    data: Vec<u8>,
    after_cr: bool,
    after_first_line: bool,
}

impl Parser {
    /// `None` once `unread` is used up.
    fn next(&mut self) -> Result<Option<String>, ModelError> {
        while let Some(&first) = self.unread.first() {
            if mem::take(&mut self.after_cr) && first == b'\n' {
                self.unread.advance(1);
                continue;
            }
            let end = self.unread.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            if self.data.len() + self.line.len() + end.unwrap_or(self.unread.len()) > self.max_bytes {
                return Err(ModelError::Malformed);
            }
            let Some(end) = end else {
                self.line.extend_from_slice(&self.unread);
                break;
            };
            let mut joined = mem::take(&mut self.line);
            let mut line = &self.unread[..end];
            if !joined.is_empty() {
                joined.extend_from_slice(line);
                line = &joined;
            }
            if !mem::replace(&mut self.after_first_line, true) {
                line = line.strip_prefix(BOM).unwrap_or(line);
            }
            if let Some(value) = line.strip_prefix(b"data:").or((line == b"data").then_some(&[])) {
                self.data.reserve(value.len() + 1);
                self.data.extend_from_slice(value.strip_prefix(b" ").unwrap_or(value));
                self.data.push(b'\n');
            }
            let is_blank = line.is_empty();
            self.after_cr = self.unread[end] == b'\r';
            self.unread.advance(end + 1);
            if is_blank && self.data.pop().is_some() {
                return String::from_utf8(mem::take(&mut self.data))
                    .map(Some)
                    .map_err(|_| ModelError::Malformed);
            }
        }
        // The HTTP client can use its buffer again only when no chunk points into it.
        self.unread = Bytes::new();
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(stream: &str, chunk_bytes: usize, max_bytes: usize) -> Result<Vec<String>, ModelError> {
        let (mut parser, mut events) = (Parser { max_bytes, ..Parser::default() }, Vec::new());
        for chunk in stream.as_bytes().chunks(chunk_bytes) {
            parser.unread = Bytes::copy_from_slice(chunk);
            while let Some(data) = parser.next()? {
                events.push(data);
            }
        }
        Ok(events)
    }

    #[test]
    fn events_and_their_limit_do_not_depend_on_how_the_stream_is_cut() {
        let stream =
            "\u{feff}data: é\r\n\r\n: ping\n\nevent: a\ndata:1\rdata\rdata:  2\r\rdatabase: 3\n\ndata: cut";
        for size in 1..=stream.len() {
            assert_eq!(parse(stream, size, 16).unwrap(), ["é", "1\n\n 2"], "in chunks of {size}");
            assert!(parse(&"data: 1\n".repeat(9), size, 16).is_err(), "in chunks of {size}");
            assert!(parse(&"x".repeat(17), size, 16).is_err(), "in chunks of {size}");
        }
    }
}
