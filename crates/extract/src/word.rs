//! The text of a Word file: a line for each paragraph, and tabs between the cells of a table's row.

use std::io::{BufRead, BufReader, Cursor};

use quick_xml::{Reader, escape::unescape, events::Event};
use zip::ZipArchive;

use crate::{MAX_BYTES, Unreadable};

pub fn text(bytes: &[u8]) -> Result<String, Unreadable> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| Unreadable::Damaged)?;
    let is_part = |name: &str, kind: &str| {
        let rest = name.strip_prefix("word/").and_then(|it| it.strip_prefix(kind)?.strip_suffix(".xml"));
        rest.is_some_and(|number| number.bytes().all(|byte| byte.is_ascii_digit()))
    };
    let mut text = String::new();
    for kind in ["header", "document", "footnotes", "endnotes", "footer"] {
        let mut has_part = false;
        for index in 0..archive.len() {
            let part = archive.by_index(index).map_err(|_| Unreadable::Damaged)?;
            if part.name().is_ok_and(|name| is_part(&name, kind)) {
                has_part = true;
                read_part(BufReader::new(part), &mut text).ok_or(Unreadable::Damaged)?;
            }
        }
        if kind == "document" && !has_part {
            return Err(Unreadable::Damaged);
        }
    }
    Ok(text)
}

fn read_part(xml: impl BufRead, text: &mut String) -> Option<()> {
    let (mut reader, mut buffer) = (Reader::from_reader(xml), Vec::new());
    let (mut is_in_text, mut cells) = (false, 0_usize);
    while text.len() <= MAX_BYTES {
        buffer.clear();
        match reader.read_event_into(&mut buffer).ok()? {
            Event::Start(tag) => match tag.local_name().as_ref() {
                b"t" => is_in_text = true,
                b"tc" => cells += 1,
                // A second copy of a text box, text that has moved away, and the positions of tab stops.
                b"Fallback" | b"moveFrom" | b"tabs" => {
                    _ = reader.read_to_end_into(tag.name(), &mut Vec::new()).ok()?
                }
                _ => {}
            },
            Event::Empty(tag) => match tag.local_name().as_ref() {
                b"tab" => text.push('\t'),
                b"br" | b"cr" => text.push('\n'),
                b"noBreakHyphen" => text.push('-'),
                b"numId" => text.push_str("- "),
                _ => {}
            },
            Event::End(tag) => match tag.local_name().as_ref() {
                b"t" => is_in_text = false,
                b"p" => text.push(if cells > 0 { ' ' } else { '\n' }),
                b"tc" => {
                    cells = cells.saturating_sub(1);
                    end_with(text, ' ', '\t');
                }
                b"tr" => end_with(text, '\t', '\n'),
                _ => {}
            },
            Event::Text(words) if is_in_text => text.push_str(&words.decode().ok()?),
            Event::GeneralRef(name) if is_in_text => {
                text.push_str(&unescape(&format!("&{};", name.decode().ok()?)).ok()?)
            }
            Event::Eof => break,
            _ => {}
        }
    }
    Some(())
}

fn end_with(text: &mut String, replaced: char, end: char) {
    if text.ends_with(replaced) {
        text.pop();
    }
    text.push(end);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paragraphs_are_lines_cells_are_columns_and_deleted_text_is_left_out() {
        let xml = "<w:body><w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:t>Rent &amp; r&#228;tes</w:t>\
                   <w:delText>old</w:delText></w:p>\
                   <w:tr><w:tc><w:p/></w:tc><w:tc><w:p><w:t>900</w:t></w:p></w:tc></w:tr></w:body>";
        let mut text = String::new();
        read_part(xml.as_bytes(), &mut text).unwrap();
        assert_eq!(text, "Rent & rätes\n\t900\n");
    }
}
