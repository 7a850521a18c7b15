//! Media types: how each is recognised from its bytes, and which a browser may show.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

/// How much of a file's start decides its type.
pub const HEAD_BYTES: u64 = 64 << 10;

/// These hold no script. SVG does, so it is not among them.
pub const SAFE_IMAGES: [&str; 4] = ["image/png", "image/jpeg", "image/webp", "image/gif"];

const WORD: &str = "application/vnd.openxmlformats-officedocument.wordprocessingml.document";
const WORD_PART: &[u8] = b"word/document.xml";
const ANY_TEXT: &str = "text/*";
pub const UNKNOWN: &str = "application/octet-stream";

/// A type that an operator may accept: one for which there is a check.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct MediaType(String);

impl MediaType {
    /// What a model can be given.
    pub fn readable() -> Vec<Self> {
        let documents =
            ["application/pdf", WORD, ANY_TEXT, "application/json", "application/xml", "application/yaml"];
        SAFE_IMAGES.into_iter().chain(documents).map(|name| Self(name.into())).collect()
    }

    fn covers(&self, name: &str) -> bool {
        self.0 == name || (self.0 == ANY_TEXT && name.starts_with("text/") && is_well_formed(name))
    }

    pub fn name(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for MediaType {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let name = essence(&text);
        if !is_well_formed(&name) && name != ANY_TEXT {
            return Err(format!("{text:?} is not a media type such as application/pdf"));
        }
        match Check::of(&name) {
            Check::Signature(signed) if !infer::is_mime_supported(signed) => Err(format!(
                "{name} cannot be recognised from its bytes; application/octet-stream accepts any bytes"
            )),
            _ => Ok(Self(name)),
        }
    }
}

/// The type in lower case, without parameters such as `charset`.
pub fn essence(text: &str) -> String {
    let name = text.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    if name == "image/jpg" { "image/jpeg".into() } else { name }
}

pub fn is_well_formed(name: &str) -> bool {
    let is_token = |part: &str| {
        (1..=127).contains(&part.len())
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-._".contains(&byte))
    };
    name.split_once('/').is_some_and(|(group, subtype)| is_token(group) && is_token(subtype))
}

enum Check<'a> {
    /// The file starts as this type does.
    Signature(&'a str),
    Text,
    Nothing,
}

impl<'a> Check<'a> {
    fn of(name: &'a str) -> Self {
        let is = |prefix| name.starts_with(prefix);
        match name {
            "application/octet-stream" => Self::Nothing,
            "application/json" | "application/x-ndjson" | "application/xml" | "application/yaml" => {
                Self::Text
            }
            _ if is("text/") || name.ends_with("+json") || name.ends_with("+xml") => Self::Text,
            // Office files differ only deep inside their containers.
            _ if is("application/vnd.openxmlformats-") || is("application/vnd.oasis.opendocument.") => {
                Self::Signature("application/zip")
            }
            "application/msword" | "application/vnd.ms-excel" | "application/vnd.ms-powerpoint" => {
                Self::Signature("application/x-ole-storage")
            }
            // What browsers call a type, where `infer` has another name for it.
            "application/x-zip-compressed" => Self::Signature("application/zip"),
            "audio/flac" => Self::Signature("audio/x-flac"),
            "audio/wav" => Self::Signature("audio/x-wav"),
            "audio/webm" => Self::Signature("video/webm"),
            "audio/x-m4a" => Self::Signature("audio/m4a"),
            "image/heic" => Self::Signature("image/heif"),
            _ => Self::Signature(name),
        }
    }
}

/// Whether a file that starts with `head` is of the type `name`.
pub fn matches(name: &str, head: &[u8]) -> bool {
    match Check::of(name) {
        Check::Signature(signed) => infer::is_mime(head, signed),
        // Text comes in any encoding, and only UTF-16, which announces itself, has a use for zero bytes.
        Check::Text => matches!(head, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) || !head.contains(&0),
        Check::Nothing => true,
    }
}

/// The type of a file that starts with `head`, if that is among the `accepted`. What it was `declared` to be counts
/// only as far as the bytes agree, since browsers go by the name's extension.
pub fn identify(declared: &str, head: &[u8], accepted: &[MediaType]) -> Option<String> {
    let signed = guess(head).filter(|name| !name.starts_with("text/"));
    let is_accepted = |name: &&str| accepted.iter().any(|it| it.covers(name)) && matches(name, head);
    // Some signatures are two letters, with which a text can start too.
    let is_text =
        signed != Some("application/pdf") && !head.iter().any(|byte| matches!(byte, 1..=8 | 14..=26));
    let is_text = is_text || matches!(head, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    // Windows says so of a CSV file.
    let as_text = [(declared == "application/vnd.ms-excel").then_some("text/csv"), Some("text/plain")];
    let agreed = Some(declared)
        .filter(|_| declared != UNKNOWN && (signed.is_none() || !matches!(Check::of(declared), Check::Text)));
    let names = [agreed, signed, Some(declared).filter(|_| declared != UNKNOWN)].into_iter();
    let names = names
        .chain(as_text.into_iter().filter(|_| is_text))
        .chain([Some(UNKNOWN).filter(|_| declared == UNKNOWN)]);
    names.flatten().find(is_accepted).map(String::from)
}

pub fn guess(head: &[u8]) -> Option<&'static str> {
    // `infer` knows a Word file only if its parts come in the usual order.
    let has_word_part = || head.windows(WORD_PART.len()).any(|name| name == WORD_PART);
    infer::get(head).map(|found| found.mime_type()).map(|name| match name {
        "application/zip" if has_word_part() => WORD,
        other => other,
    })
}

/// What a download is served with.
pub struct Headers {
    pub content_type: String,
    pub disposition: String,
}

impl Headers {
    pub fn new(name: &str, filename: Option<&str>) -> Self {
        let place = if SAFE_IMAGES.contains(&name) { "inline" } else { "attachment" };
        let disposition = match filename.and_then(parameter) {
            Some(parameter) => format!("{place}; {parameter}"),
            None => place.into(),
        };
        // A page that loads a script ignores its disposition, but not its type.
        let is_script = name.ends_with("script") || name.contains("javascript");
        Self { content_type: if is_script { "application/octet-stream" } else { name }.into(), disposition }
    }
}

/// A filename as RFC 6266 writes it, without its folders and the marks that could disguise its extension.
fn parameter(filename: &str) -> Option<String> {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
    /// S3 keeps 2 KiB of headers with an object.
    const MAX_BYTES: usize = 1024;
    const MAX_EXTENSION_BYTES: usize = 32;
    let reorders = |c| matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let name = filename.rsplit(['/', '\\']).next()?.replace(reorders, "");
    let name = Some(name.trim_matches(['.', ' '])).filter(|name| !name.is_empty())?;
    // curl reads only this form.
    if name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c)) {
        return Some(format!("filename=\"{name}\""));
    }
    let dot = name.rfind('.').filter(|dot| name.len() - dot <= MAX_EXTENSION_BYTES);
    let (stem, extension) = name.split_at(dot.unwrap_or(name.len()));
    // A byte takes three at most.
    let stem = &stem[..stem.floor_char_boundary(MAX_BYTES / 3 - extension.len())];
    Some(format!("filename*=UTF-8''{}", utf8_percent_encode(&format!("{stem}{extension}"), ESCAPED)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_download_keeps_its_name_in_any_script_and_a_long_one_its_extension() {
        let disposition = |kind, name: &str| Headers::new(kind, Some(name)).disposition;
        assert_eq!(disposition("image/png", "a/plan-2.png"), "inline; filename=\"plan-2.png\"");
        assert_eq!(disposition("text/plain", "عق.txt"), "attachment; filename*=UTF-8''%D8%B9%D9%82.txt");
        let long = disposition("application/pdf", &format!("{}.pdf", "契".repeat(251)));
        assert_eq!(long, format!("attachment; filename*=UTF-8''{}.pdf", "%E5%A5%91".repeat(112)));
    }
}
