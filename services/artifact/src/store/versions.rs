//! The `artifact_versions` and `artifact_payloads` tables.

use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
};
use liaison_proto::artifact::{HistoryEntry, Origin, TurnOutcome, Version};
use liaison_types::{Id, Time};

use crate::artifact::Artifact;

/// The newest versions whose ordinal is below `before`.
#[derive(Clone, Copy)]
pub struct Window {
    pub before: i64,
    pub limit: i64,
    pub only_milestones: bool,
}

macro_rules! in_window {
    ($condition:literal) => {
        concat!(
            "SELECT v.milestone, v.turn_outcome, (SELECT head_ordinal FROM artifacts WHERE id = $2) AS head, ",
            version_columns!(),
            " FROM artifact_versions v WHERE v.conversation_id = $1 AND v.artifact_id = $2 AND v.ordinal < $3 ",
            $condition,
            " ORDER BY v.ordinal DESC LIMIT $4"
        )
    };
}

pub(super) fn read(row: &Row) -> Result<Version> {
    Ok(Version {
        id: row.get("id")?,
        ordinal: row.get("ordinal")?,
        parent_id: row.get_optional("parent_id")?,
        origin: row.parse("origin", Origin::from_str_name)?.into(),
        author: row.get("author")?,
        caused_by: row.get_optional("caused_by")?,
        turn_final: row.get_optional("turn_final")?,
        name_hint: row.get_optional("name_hint")?,
        restored_from_id: row.get_optional("restored_from_id")?,
        create_time: Some(row.get::<Time>("created_at")?.into()),
    })
}

fn read_outcome(row: &Row) -> Result<TurnOutcome> {
    let name = row.get_optional::<String>("turn_outcome")?;
    Ok(name.and_then(|name| TurnOutcome::from_str_name(&name)).unwrap_or_default())
}

pub async fn page(
    conn: &mut Conn,
    conversation: Id,
    artifact: Id,
    window: Window,
) -> Result<Vec<HistoryEntry>> {
    let sql = if window.only_milestones { in_window!("AND v.milestone") } else { in_window!("") };
    let entry = |row: &Row| {
        let version = read(row)?;
        Ok(HistoryEntry {
            head: row.get_optional("head")? == Some(version.ordinal),
            milestone: row.get("milestone")?,
            turn_outcome: read_outcome(row)?.into(),
            version: Some(version),
        })
    };
    conn.all(sql, args![conversation, artifact, window.before, window.limit])
        .await?
        .iter()
        .map(entry)
        .collect()
}

/// Stores a new head, which is always a milestone.
pub async fn insert(
    tx: &mut Tx,
    conversation: Id,
    head: &Artifact,
    outcome: Option<TurnOutcome>,
) -> Result<()> {
    let sql =
        "INSERT INTO artifact_versions (id, conversation_id, artifact_id, ordinal, parent_id, origin, author,
                                              caused_by, turn_final, name_hint, restored_from_id, created_at,
                                              turn_outcome, milestone)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, TRUE)";
    let version = &head.version;
    let args = args![
        &version.id,
        conversation,
        head.id,
        version.ordinal,
        version.parent_id.as_ref(),
        version.origin().as_str_name(),
        &version.author,
        version.caused_by.as_ref(),
        version.turn_final,
        version.name_hint.as_ref(),
        version.restored_from_id.as_ref(),
        version.create_time.map(Time::from),
        outcome.map(|outcome| outcome.as_str_name()),
    ];
    tx.execute(sql, args).await?;
    let sql = "INSERT INTO artifact_payloads (version_id, payload) VALUES ($1, $2)";
    tx.execute(sql, args![&version.id, head.payload.as_bytes()]).await.map(drop)
}

/// The id of the last version that a turn wrote in an artifact, and the turn's outcome there.
pub async fn last_of_turn(
    conn: &mut Conn,
    conversation: Id,
    artifact: Id,
    input: Id,
) -> Result<Option<(String, TurnOutcome)>> {
    let sql = "SELECT id, turn_outcome FROM artifact_versions
               WHERE conversation_id = $1 AND caused_by = $2 AND artifact_id = $3 AND turn_outcome IS NOT NULL";
    let row = conn.optional(sql, args![conversation, input, artifact]).await?;
    row.map(|row| Ok((row.get("id")?, read_outcome(&row)?))).transpose()
}

/// Takes a version out of the milestones. With `replaced_at` it is a draft, which a sweep may delete.
pub async fn demote(tx: &mut Tx, version: &str, replaced_at: Option<Time>) -> Result<()> {
    let sql =
        "UPDATE artifact_versions SET milestone = FALSE, turn_outcome = NULL, replaced_at = $2 WHERE id = $1";
    tx.execute(sql, args![version, replaced_at]).await.map(drop)
}

pub async fn settle(tx: &mut Tx, conversation: Id, input: Id) -> Result<()> {
    let sql = "UPDATE artifact_versions SET turn_final = TRUE, turn_outcome = $3
               WHERE conversation_id = $1 AND caused_by = $2 AND turn_outcome IS NOT NULL";
    tx.execute(sql, args![conversation, input, TurnOutcome::Settled.as_str_name()]).await.map(drop)
}

/// Deletes up to `$2` of the versions that a clause selects. The page ends once their payloads pass `$3` bytes.
macro_rules! delete_page {
    ($clause:literal) => {
        concat!(
            "DELETE FROM artifact_versions WHERE id IN (
               SELECT id FROM (
                 SELECT id, SUM(bytes) OVER (ORDER BY id) - bytes AS earlier FROM (
                   SELECT id, COALESCE((SELECT LENGTH(payload) FROM artifact_payloads WHERE version_id = v.id), 0) AS bytes
                   FROM artifact_versions v WHERE ",
            $clause,
            " LIMIT $2) AS page) AS sized WHERE earlier < CAST($3 AS BIGINT))"
        )
    };
}

pub async fn delete_drafts(tx: &mut Tx, replaced_before: Time, limit: i64, bytes: i64) -> Result<u64> {
    let sql = delete_page!("replaced_at < $1 ORDER BY replaced_at");
    tx.execute(sql, args![replaced_before, limit, bytes]).await
}

pub async fn any(conn: &mut Conn, conversation: Id) -> Result<bool> {
    let sql = "SELECT id FROM artifact_versions WHERE conversation_id = $1 LIMIT 1";
    Ok(conn.optional(sql, args![conversation]).await?.is_some())
}

pub async fn delete_batch(tx: &mut Tx, conversation: Id, limit: i64, bytes: i64) -> Result<()> {
    tx.execute(delete_page!("conversation_id = $1"), args![conversation, limit, bytes]).await.map(drop)
}
