//! The text of a file, for a model that cannot be given the file itself.
//!
//! A PDF or Word file can make its parser take any time and memory, or panic. So call [`Document::text`] only in a
//! process that has limits and nothing else to do.

mod pdf;
mod word;

use serde::{Deserialize, Serialize};

/// A document's text ends once it passes this size.
pub const MAX_BYTES: usize = 4 << 20;
const CUT_OFF: &str = "\n[The rest of the file is too long to be read.]";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Document {
    Pdf,
    Word,
}

/// Why a file gave no text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unreadable {
    Damaged,
    Encrypted,
    /// It may be a scan.
    NoText,
    /// Its parser ran into a limit, or gave up.
    TooComplex,
    NotUnicode,
}

impl Unreadable {
    /// Goes on from the file's name.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Damaged => "is damaged, and could not be read",
            Self::Encrypted => "is encrypted with a password, and could not be read",
            Self::NoText => "has no text that could be read; it may be scanned",
            Self::TooComplex => "is too complex to be read",
            Self::NotUnicode => "could not be read, because its text is not saved as UTF-8",
        }
    }
}

impl Document {
    pub fn of(media_type: &str) -> Option<Self> {
        match media_type {
            "application/pdf" => Some(Self::Pdf),
            "application/vnd.openxmlformats-officedocument.wordprocessingml.document" => Some(Self::Word),
            _ => None,
        }
    }

    pub fn text(self, bytes: &[u8]) -> Result<String, Unreadable> {
        let mut text = match self {
            Self::Pdf => pdf::text(bytes),
            Self::Word => word::text(bytes),
        }?;
        if text.len() > MAX_BYTES {
            text.replace_range(text.floor_char_boundary(MAX_BYTES).., CUT_OFF);
        }
        if text.trim().is_empty() { Err(Unreadable::NoText) } else { Ok(text.trim().into()) }
    }
}

/// UTF-8, or UTF-16 with its byte order mark.
pub fn plain_text(bytes: &[u8]) -> Result<String, Unreadable> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.replace("\r\n", "\n")),
        _ => Err(Unreadable::NotUnicode),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_the_same_however_windows_saved_it_or_there_is_a_reason() {
        let text = "\u{feff}Name;Rent\r\nMüller;1.250,00\r\n";
        let utf16 = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
        for bytes in [text.as_bytes(), &utf16] {
            assert_eq!(plain_text(bytes).unwrap(), "Name;Rent\nMüller;1.250,00\n");
        }
        assert_eq!(plain_text(b"M\xfcller"), Err(Unreadable::NotUnicode));
    }
}
