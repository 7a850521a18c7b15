//! The `files` table.

use liaison_platform::{
    args,
    db::{Arg, Conn, Result, Row, Tx},
};
use liaison_types::{Id, Time};

use super::orphans;
use crate::file::{Content, Declared, File, Owner};

/// Puts the columns that `read` needs between two parts of a query.
macro_rules! with_columns {
    ($before:literal, $after:literal) => {
        concat!(
            $before,
            " id, content_type, created_at, object, size, filename, declared_size, sha256, width, height ",
            $after
        )
    };
}

fn read(row: Row) -> Result<File> {
    let content = row.get_optional("object")?.zip(row.get_optional::<i64>("size")?);
    let pixels = row.get_optional("width")?.zip(row.get_optional("height")?);
    let declared = match row.get_optional::<i64>("declared_size")? {
        Some(size) => Some(Declared { size: size as u64, sha256: row.get("sha256")? }),
        None => None,
    };
    Ok(File {
        id: row.get("id")?,
        content_type: row.get("content_type")?,
        filename: row.get_optional("filename")?,
        created_at: row.get("created_at")?,
        content: content.map(|(object, size)| Content { object, size: size as u64, pixels }),
        declared,
    })
}

pub async fn insert(tx: &mut Tx, owner: &Owner, file: &File) -> Result<()> {
    let sql = "INSERT INTO files (id, org, owner, kind, content_type, created_at, used_at, filename)
               VALUES ($1, $2, $3, $4, $5, $6, $6, $7)";
    let Owner { org, principal, kind } = owner;
    tx.execute(
        sql,
        args![file.id, org, principal, kind, &file.content_type, file.created_at, file.filename.as_ref()],
    )
    .await
    .map(drop)
}

pub async fn insert_held(tx: &mut Tx, file: &File, declared: &Declared) -> Result<()> {
    let sql = "INSERT INTO files (id, content_type, created_at, used_at, filename, declared_size, sha256)
               VALUES ($1, $2, $3, $3, $4, $5, $6)";
    let (Declared { size, sha256 }, filename) = (declared, file.filename.as_ref());
    tx.execute(sql, args![file.id, &file.content_type, file.created_at, filename, *size as i64, sha256])
        .await
        .map(drop)
}

/// How many files the principal has, of every kind.
pub async fn count(conn: &mut Conn, org: &str, principal: &str) -> Result<i64> {
    let sql = "SELECT COUNT(*) AS files FROM files WHERE org = $1 AND owner = $2";
    conn.one(sql, args![org, principal]).await?.get("files")
}

pub async fn find(conn: &mut Conn, owner: &Owner, id: Id) -> Result<Option<File>> {
    let sql = with_columns!(
        "SELECT",
        "FROM files
               WHERE id = $1 AND org = $2 AND owner = $3 AND kind = $4"
    );
    conn.optional(sql, args![id, &owner.org, &owner.principal, &owner.kind]).await?.map(read).transpose()
}

/// Whether the file is the principal's, of any kind.
pub async fn is_owned_by(conn: &mut Conn, org: &str, principal: &str, id: Id) -> Result<bool> {
    let sql = "SELECT 1 FROM files WHERE id = $1 AND org = $2 AND owner = $3";
    Ok(conn.optional(sql, args![id, org, principal]).await?.is_some())
}

pub async fn find_any_owner(conn: &mut Conn, id: Id) -> Result<Option<File>> {
    let sql = with_columns!("SELECT", "FROM files WHERE id = $1");
    conn.optional(sql, args![id]).await?.map(read).transpose()
}

pub async fn list(conn: &mut Conn, owner: &Owner, before: Option<Time>, limit: i64) -> Result<Vec<File>> {
    let sql = with_columns!(
        "SELECT",
        "FROM files
               WHERE org = $1 AND owner = $2 AND kind = $3 AND created_at < $4
               ORDER BY created_at DESC LIMIT $5"
    );
    let before = before.unwrap_or(Time::from_unix_seconds(i64::MAX));
    let rows = conn.all(sql, args![&owner.org, &owner.principal, &owner.kind, before, limit]).await?;
    rows.into_iter().map(read).collect()
}

/// Files of any owner, in the order of their ids.
pub async fn after(conn: &mut Conn, last: Option<Id>, limit: i64) -> Result<Vec<File>> {
    let sql = with_columns!("SELECT", "FROM files WHERE id > $1 ORDER BY id LIMIT $2");
    conn.all(sql, args![last.unwrap_or(Id::from_bytes([0; 16])), limit])
        .await?
        .into_iter()
        .map(read)
        .collect()
}

/// Those of `ids` that exist.
pub async fn find_many(conn: &mut Conn, ids: &[Id]) -> Result<Vec<File>> {
    const PER_QUERY: usize = 20;
    let sql = with_columns!(
        "SELECT",
        "FROM files WHERE id IN
         ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20)"
    );
    let mut rows = Vec::new();
    for ids in ids.chunks(PER_QUERY) {
        let padded: [Arg; PER_QUERY] = std::array::from_fn(|n| ids.get(n).copied().into());
        rows.extend(conn.all(sql, &padded).await?);
    }
    rows.into_iter().map(read).collect()
}

/// False if the file is no longer pending.
pub async fn activate(tx: &mut Tx, id: Id, content_type: &str, content: &Content) -> Result<bool> {
    let sql =
        "UPDATE files SET object = $2, size = $3, used_at = $4, width = $5, height = $6, content_type = $7
               WHERE id = $1 AND object IS NULL";
    let (now, (width, height)) = (tx.now(), content.pixels.unzip());
    Ok(tx
        .execute(sql, args![id, &content.object, content.size as i64, now, width, height, content_type])
        .await?
        > 0)
}

/// Records a use. False if the file is not active.
pub async fn touch(tx: &mut Tx, id: Id) -> Result<bool> {
    let sql = "UPDATE files SET used_at = $2 WHERE id = $1 AND object IS NOT NULL";
    let now = tx.now();
    Ok(tx.execute(sql, args![id, now]).await? > 0)
}

pub async fn delete(tx: &mut Tx, owner: &Owner, id: Id) -> Result<Option<File>> {
    let sql = with_columns!(
        "DELETE FROM files WHERE id = $1 AND org = $2 AND owner = $3 AND kind = $4
               RETURNING",
        ""
    );
    Ok(remove(tx, sql, args![id, &owner.org, &owner.principal, &owner.kind]).await?.pop())
}

pub async fn delete_held(tx: &mut Tx, id: Id) -> Result<Option<File>> {
    let sql = with_columns!("DELETE FROM files WHERE id = $1 AND owner IS NULL RETURNING", "");
    Ok(remove(tx, sql, args![id]).await?.pop())
}

pub async fn delete_any_owner(tx: &mut Tx, id: Id) -> Result<()> {
    remove(tx, with_columns!("DELETE FROM files WHERE id = $1 RETURNING", ""), args![id]).await.map(drop)
}

/// Deletes up to `limit` of a principal's files, of any kind, and returns how many.
pub async fn delete_owned_by(tx: &mut Tx, org: &str, principal: &str, limit: i64) -> Result<i64> {
    let sql = with_columns!(
        "DELETE FROM files WHERE id IN (SELECT id FROM files WHERE org = $1 AND owner = $2 LIMIT $3) RETURNING",
        ""
    );
    Ok(remove(tx, sql, args![org, principal, limit]).await?.len() as i64)
}

/// Deletes up to `limit` files that have been pending since `since`, and returns how many.
pub async fn delete_abandoned(tx: &mut Tx, since: Time, limit: i64) -> Result<i64> {
    // The condition is repeated because PostgreSQL tests only the outer one again after waiting for a lock.
    let sql = with_columns!(
        "DELETE FROM files WHERE object IS NULL
         AND id IN (SELECT id FROM files WHERE object IS NULL AND used_at <= $1 LIMIT $2) RETURNING",
        ""
    );
    Ok(remove(tx, sql, args![since, limit]).await?.len() as i64)
}

/// Members' active files that have had no use since `since`.
pub async fn unused(conn: &mut Conn, since: Time, limit: i64) -> Result<Vec<Id>> {
    let sql =
        "SELECT id FROM files WHERE object IS NOT NULL AND owner IS NOT NULL AND used_at <= $1 LIMIT $2";
    conn.all(sql, args![since, limit]).await?.iter().map(|row| row.get("id")).collect()
}

pub async fn delete_if_unused(tx: &mut Tx, id: Id, since: Time) -> Result<()> {
    let sql = with_columns!(
        "DELETE FROM files WHERE id = $1 AND object IS NOT NULL AND owner IS NOT NULL AND used_at <= $2 RETURNING",
        ""
    );
    remove(tx, sql, args![id, since]).await.map(drop)
}

async fn remove(tx: &mut Tx, sql: &'static str, args: &[Arg<'_>]) -> Result<Vec<File>> {
    let files = tx.all(sql, args).await?.into_iter().map(read).collect::<Result<Vec<_>>>()?;
    for file in &files {
        orphans::release(tx, &file.key(), file.id).await?;
    }
    Ok(files)
}
