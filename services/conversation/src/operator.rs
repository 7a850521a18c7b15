//! What an operator does with operations, beside any running server.

use liaison_auth::Client;
use liaison_platform::db::Db;
use liaison_proto::conversation::{self as pb, OperationResult};
use liaison_types::Id;

pub use crate::domain::operation::Status;
use crate::{
    commands,
    domain::operation::{Outcome, Report},
    error::{Error, Result},
    limits,
    store::{self, records::OperationRow},
    view,
};

const PAGE: i64 = 200;

pub struct Listed {
    pub assistant: String,
    pub status: Status,
    /// What the operator who resolved it wrote.
    pub note: Option<String>,
    pub operation: pb::Operation,
}

fn listed(row: OperationRow) -> Result<Listed> {
    let (assistant, status, note) = (row.record.kind.clone(), row.status, row.record.note.clone());
    Ok(Listed { assistant, status, note, operation: view::operation(row)? })
}

/// The operations that have not ended or are reconciling, or those of them with one status. Oldest first.
pub async fn list(db: &Db, status: Option<Status>) -> Result<Vec<Listed>, tonic::Status> {
    let (mut all, mut after) = (Vec::new(), None);
    loop {
        let page = db.read(async |conn| store::operations::open_anywhere(conn, status, after, PAGE).await);
        let page = page.await.map_err(Error::from)?;
        let Some(last) = page.last() else { return Ok(all) };
        after = Some(last.id);
        all.extend(page.into_iter().map(listed).collect::<Result<Vec<_>>>()?);
    }
}

/// The next operations after `after`, whatever their status. Oldest first, and none once there are no more.
pub async fn audit(db: &Db, after: Option<Id>, with_content: bool) -> Result<Vec<Listed>> {
    // Arguments and a result can come to several megabytes.
    let limit = if with_content { PAGE / 10 } else { PAGE };
    let page = db.read(async |conn| store::operations::everywhere(conn, after, with_content, limit).await);
    page.await?.into_iter().map(listed).collect()
}

/// What an operator writes beside an outcome.
pub struct Note {
    pub text: String,
    /// Whether the conversation gets it, as well as the audit.
    pub is_shared: bool,
}

/// Records what the operator found out about an operation that is reconciling.
pub async fn resolve(db: &Db, id: Id, status: Status, note: &Note) -> Result<(), tonic::Status> {
    if note.text.chars().count() > limits::NOTE {
        return Err(
            Error::invalid("note", format_args!("must have at most {} characters", limits::NOTE)).into()
        );
    }
    let outcome = match status {
        Status::Succeeded => Outcome::Succeeded,
        Status::Failed => Outcome::Failed,
        Status::Cancelled => Outcome::Cancelled,
        _ => return Err(Error::invalid("status", "must be succeeded, failed or cancelled").into()),
    };
    let text = if note.is_shared { &note.text } else { "An operator checked the outcome." };
    let result = OperationResult { text: text.into(), ..Default::default() };
    let report = Report::Operator { outcome, result, note: note.text.clone() };
    commands::finish::finish(db, &Client::Service, id, &report).await?;
    Ok(())
}
