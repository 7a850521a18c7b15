//! Reads a JSON Lines file of listings, and says what is wrong with each line that is not one.

use std::{
    collections::HashMap,
    fmt,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use jiff::Timestamp;

use crate::Listing;

const MAX_FILE_BYTES: u64 = 1 << 30;
const MAX_LINE_BYTES: usize = 64 << 10;
const MAX_LISTINGS: usize = 1_000_000;
/// A file with more bad lines than this is not a catalogue, or has one mistake throughout.
const MAX_BAD_LINES: usize = 1_000;

#[derive(Debug, thiserror::Error)]
pub enum CatalogueError {
    #[error("cannot read the catalogue {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    /// Most likely what a failed export left.
    #[error("the catalogue {} holds no listings", path.display())]
    Empty { path: PathBuf },
    #[error("the catalogue {} has bad lines:{lines}", path.display())]
    Invalid { path: PathBuf, lines: BadLines },
}

/// The number of each, counted from 1, and its cause.
#[derive(Debug)]
pub struct BadLines(Vec<(usize, String)>);

impl fmt::Display for BadLines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(number, cause)| write!(f, "\n  line {number}: {cause}"))?;
        if self.0.len() == MAX_BAD_LINES {
            write!(f, "\n  reading stopped after {MAX_BAD_LINES} bad lines")?;
        }
        Ok(())
    }
}

pub fn read(path: &Path) -> Result<Vec<Listing>, CatalogueError> {
    let (bytes, modified_at) =
        contents(path).map_err(|cause| CatalogueError::Unreadable { path: path.into(), cause })?;
    match parse(&bytes, modified_at) {
        Ok(listings) if listings.is_empty() => Err(CatalogueError::Empty { path: path.into() }),
        Ok(listings) => Ok(listings),
        Err(lines) => Err(CatalogueError::Invalid { path: path.into(), lines }),
    }
}

fn contents(path: &Path) -> io::Result<(Vec<u8>, Timestamp)> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let mut bytes = Vec::new();
    // A pipe has no length, so the reading is bounded too.
    if metadata.len() > MAX_FILE_BYTES
        || file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES
    {
        return Err(io::Error::other(format!("it is larger than {} GiB", MAX_FILE_BYTES >> 30)));
    }
    if matches!(bytes[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [_, 0, ..] | [0, _, ..]) {
        return Err(io::Error::other("it is not UTF-8 text; if it is UTF-16, save it as UTF-8"));
    }
    Ok((bytes, metadata.modified()?.try_into().map_err(io::Error::other)?))
}

/// `modified_at` is the date of every listing that gives none.
pub fn parse(bytes: &[u8], modified_at: Timestamp) -> Result<Vec<Listing>, BadLines> {
    let (mut listings, mut bad, mut first_lines) = (Vec::new(), Vec::new(), HashMap::new());
    for (number, line) in (1..).zip(bytes.split(|&byte| byte == b'\n')) {
        match listing(line) {
            Ok(None) => {}
            Ok(Some(_)) if listings.len() == MAX_LISTINGS => {
                bad.push((number, format!("a catalogue holds at most {MAX_LISTINGS} listings")));
                break;
            }
            Ok(Some(mut listing)) => match *first_lines.entry(listing.id.clone()).or_insert(number) {
                first if first < number => {
                    bad.push((number, format!("the id {:?} is already on line {first}", listing.id)))
                }
                _ => {
                    listing.updated_at.get_or_insert_with(|| format!("{modified_at:.0}"));
                    listings.push(listing);
                }
            },
            Err(cause) => bad.push((number, cause)),
        }
        if bad.len() == MAX_BAD_LINES {
            break;
        }
    }
    if bad.is_empty() { Ok(listings) } else { Err(BadLines(bad)) }
}

/// `None` for a blank line.
fn listing(line: &[u8]) -> Result<Option<Listing>, String> {
    if line.len() > MAX_LINE_BYTES {
        return Err(format!("it is longer than {} KiB", MAX_LINE_BYTES >> 10));
    }
    let line = str::from_utf8(line).map_err(|_| "it is not UTF-8 text")?;
    // Files that were joined have a byte order mark at the start of each.
    let line = line.trim_start_matches('\u{FEFF}').trim_end();
    if line.is_empty() {
        return Ok(None);
    }
    if !line.trim_start().starts_with('{') {
        return Err("each line must be one whole JSON object".into());
    }
    let mut json = serde_json::Deserializer::from_str(line);
    let listing: Listing = serde_path_to_error::deserialize(&mut json).map_err(|error| {
        let cause = describe(error.inner());
        let names_key = error.inner().is_data() && error.path().iter().len() > 0;
        if names_key { format!("{}: {cause}", error.path()) } else { cause }
    })?;
    json.end().map_err(|error| describe(&error))?;
    listing.check()?;
    Ok(Some(listing))
}

/// Without serde_json's line number, which is always 1.
fn describe(error: &serde_json::Error) -> String {
    let text = error.to_string();
    let cause = text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause);
    if error.is_data() {
        cause.to_owned()
    } else {
        format!("invalid JSON at column {}: {cause}", error.column())
    }
}
