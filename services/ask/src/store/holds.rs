//! The `ask_holds` table.

use liaison_asks_api::{MediaId, ProjectId};
use liaison_platform::{
    args,
    db::{Result, Tx},
};

/// False if the file is gone. The lock lets others take holds, and makes whoever would delete the file wait.
pub async fn take(tx: &mut Tx, holder: &str, project: Option<ProjectId>, media: MediaId) -> Result<bool> {
    let sql = "SELECT used FROM ask_media WHERE id = $1 FOR KEY SHARE";
    let Some(row) = tx.optional(sql, args![media]).await? else { return Ok(false) };
    if !row.get::<bool>("used")? {
        tx.execute("UPDATE ask_media SET used = TRUE WHERE id = $1", args![media]).await?;
    }
    let sql =
        "INSERT INTO ask_holds (holder, media_id, project_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
    tx.execute(sql, args![holder, media, project]).await.map(|_| true)
}

/// Returns the files that were released.
pub async fn release(tx: &mut Tx, holder: &str, except: Option<MediaId>) -> Result<Vec<MediaId>> {
    let sql = "DELETE FROM ask_holds WHERE holder = $1 AND ($2 IS NULL OR media_id <> $2) RETURNING media_id";
    tx.all(sql, args![holder, except]).await?.iter().map(|row| row.get("media_id")).collect()
}

/// The same, for up to `limit` of its holds.
pub async fn release_some(tx: &mut Tx, holder: &str, limit: i64) -> Result<Vec<MediaId>> {
    let sql = "DELETE FROM ask_holds WHERE holder = $1 AND media_id IN
               (SELECT media_id FROM ask_holds WHERE holder = $1 LIMIT $2) RETURNING media_id";
    tx.all(sql, args![holder, limit]).await?.iter().map(|row| row.get("media_id")).collect()
}

/// The same, for up to `limit` of the holds of whatever is in a project.
pub async fn release_in(tx: &mut Tx, project: ProjectId, limit: i64) -> Result<Vec<MediaId>> {
    let sql = "DELETE FROM ask_holds WHERE (holder, media_id) IN
               (SELECT holder, media_id FROM ask_holds WHERE project_id = $1 LIMIT $2) RETURNING media_id";
    tx.all(sql, args![project, limit]).await?.iter().map(|row| row.get("media_id")).collect()
}
