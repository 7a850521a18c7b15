//! A file, and whose it is.

use liaison_auth::Caller;
use liaison_types::{Id, Time};

use crate::{media::Headers, storage};

/// Whose files a call is about.
#[derive(Debug, PartialEq, Eq)]
pub struct Owner {
    pub org: String,
    /// Starts with the sort of principal, so that no member can pass for another sort.
    pub principal: String,
    /// The assistant for which the files were uploaded. To any other they do not exist.
    pub kind: String,
}

impl Owner {
    pub fn member(caller: Caller, kind: String) -> Self {
        Self { org: caller.org, principal: Self::principal_of(&caller.member), kind }
    }

    pub fn principal_of(member: &str) -> String {
        format!("member:{member}")
    }
}

#[derive(Debug)]
pub struct File {
    pub id: Id,
    /// As it was declared, until its bytes have been checked.
    pub content_type: String,
    pub filename: Option<String>,
    pub created_at: Time,
    /// A file is pending until it has this, and active from then on.
    pub content: Option<Content>,
    /// Only a file that another service holds has this.
    pub declared: Option<Declared>,
}

impl File {
    pub fn is_held(&self) -> bool {
        self.declared.is_some()
    }

    /// Where its bytes are, or will be uploaded.
    pub fn key(&self) -> String {
        self.content.as_ref().map_or_else(|| storage::upload_key(self.id), |content| content.object.clone())
    }

    pub fn headers(&self) -> Headers {
        Headers::new(&self.content_type, self.filename.as_deref())
    }
}

/// What an uploader said of the bytes before sending them.
#[derive(Debug)]
pub struct Declared {
    pub size: u64,
    /// In lower-case hex.
    pub sha256: String,
}

/// Bytes that were checked, and that never change.
#[derive(Debug)]
pub struct Content {
    pub object: String,
    pub size: u64,
    /// The width and height of a held image.
    pub pixels: Option<(i64, i64)>,
}
