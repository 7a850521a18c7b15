//! The text of a PDF, page by page.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pdf_extract::{Document, PlainTextOutput, output_doc_page};

use crate::{MAX_BYTES, Unreadable};

pub fn text(bytes: &[u8]) -> Result<String, Unreadable> {
    // One that only restricts printing or copying has an empty password, and is decrypted as it is loaded.
    let document = Document::load_mem(bytes).map_err(|_| Unreadable::Damaged)?;
    if document.is_encrypted() {
        return Err(Unreadable::Encrypted);
    }
    let pages = document.get_pages();
    let (mut text, mut has_text, mut has_failed) = (String::new(), false, false);
    for &number in pages.keys() {
        let page = page(&document, number);
        let content = match page.as_deref().map(str::trim) {
            None => "[This page could not be read.]",
            Some("") => "[This page has no text. It may be a scan.]",
            Some(content) => {
                has_text = true;
                content
            }
        };
        has_failed |= page.is_none();
        text += &format!("[Page {number}]\n{content}\n\n");
        if text.len() > MAX_BYTES {
            break;
        }
    }
    match (has_text, has_failed) {
        (true, _) => Ok(text),
        _ if pages.is_empty() => Err(Unreadable::Damaged),
        (_, true) => Err(Unreadable::TooComplex),
        (_, false) => Err(Unreadable::NoText),
    }
}

/// The library panics at fonts that it does not know, which should cost only their pages.
fn page(document: &Document, number: u32) -> Option<String> {
    let mut text = String::new();
    let read = || output_doc_page(document, &mut PlainTextOutput::new(&mut text), number);
    catch_unwind(AssertUnwindSafe(read)).ok()?.ok()?;
    Some(text)
}
