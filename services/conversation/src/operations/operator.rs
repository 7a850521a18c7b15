//! What an operator does with operations, beside any running server.

use liaison_platform::{
    Id,
    db::{self, Db},
    grpc::Client,
};
use liaison_proto::conversation::{self as pb, OperationResult};
use tonic::Status as Refusal;

pub use super::Status;
use super::{Operation, running};
use crate::{error::Error, limits, store};

const PAGE: i64 = 200;

pub struct Listed {
    pub assistant: String,
    pub status: Status,
    /// What the operator who resolved it wrote.
    pub note: Option<String>,
    pub operation: pb::Operation,
}

impl From<Operation> for Listed {
    fn from(it: Operation) -> Self {
        Self {
            assistant: it.record.kind.clone(),
            status: it.status,
            note: it.record.note.clone(),
            operation: it.into(),
        }
    }
}

/// The operations that have not ended or are reconciling, or those of them with one status. Oldest first.
pub async fn list(db: &Db, status: Option<Status>) -> Result<Vec<Listed>, Refusal> {
    let (mut listed, mut after) = (Vec::new(), None);
    loop {
        let page =
            db.read(async |conn| store::operations::open_anywhere(conn, status, after, PAGE).await).await;
        let page = page.map_err(Error::from)?;
        let Some(last) = page.last() else { return Ok(listed) };
        after = Some(last.id);
        listed.extend(page.into_iter().map(Listed::from));
    }
}

/// The next operations after `after`, whatever their status. Oldest first, and none once there are no more.
pub async fn audit(db: &Db, after: Option<Id>, with_content: bool) -> db::Result<Vec<Listed>> {
    // Arguments and a result can come to several megabytes.
    let limit = if with_content { PAGE / 10 } else { PAGE };
    let page =
        db.read(async |conn| store::operations::everywhere(conn, after, with_content, limit).await).await?;
    Ok(page.into_iter().map(Listed::from).collect())
}

/// What an operator writes beside an outcome.
pub struct Note {
    pub text: String,
    /// Whether the conversation gets it, as well as the audit.
    pub is_shared: bool,
}

/// Records what the operator found out about an operation that is reconciling.
pub async fn resolve(db: &Db, id: Id, status: Status, note: &Note) -> Result<(), Refusal> {
    if note.text.chars().count() > limits::NOTE {
        return Err(
            Error::invalid("note", format_args!("must have at most {} characters", limits::NOTE)).into()
        );
    }
    let text = if note.is_shared { &note.text } else { "An operator checked the outcome." };
    let result = OperationResult { text: text.into(), ..Default::default() };
    running::finish(db, &Client::Service, id, Some(&note.text), status, &result).await?;
    Ok(())
}
