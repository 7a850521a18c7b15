//! Removing what a deleted project leaves in each table, up to `limit` rows at a time.

use liaison_asks_api::{MessageId, ProjectId};
use liaison_platform::{
    args,
    db::{Conn, Result, Tx},
};

use super::audit::{self, AuditRow};
use crate::tenant::Tenant;

/// `None` once nothing is left of the project.
pub async fn lock(tx: &mut Tx, project: ProjectId) -> Result<Option<Tenant>> {
    let sql = "SELECT space FROM ask_projects WHERE id = $1 AND deleted_at IS NOT NULL FOR UPDATE";
    tx.optional(sql, args![project]).await?.map(|row| row.parse("space", Tenant::from_name)).transpose()
}

/// The newest of the asks that may have waiters.
pub async fn pending(
    conn: &mut Conn,
    tenant: &Tenant,
    project: ProjectId,
    limit: i64,
) -> Result<Vec<MessageId>> {
    // The concatenation keeps the planner off the project's index, which has every message that it ever had.
    let sql = "SELECT id FROM ask_messages WHERE space = $1 AND status = 'pending' AND project_id || '' = $2
               ORDER BY created_at DESC LIMIT $3";
    conn.all(sql, args![tenant.name(), project, limit]).await?.iter().map(|row| row.get("id")).collect()
}

/// Returns them without their content.
pub async fn messages(tx: &mut Tx, project: ProjectId, limit: i64) -> Result<Vec<AuditRow>> {
    let sql = "DELETE FROM ask_messages WHERE id IN (SELECT id FROM ask_messages WHERE project_id = $1 LIMIT $2)
               RETURNING id, space, (SELECT p.name FROM ask_projects p WHERE p.id = $1) AS project_name,
                         '' AS project_key, kind, status, created_at, settled_at, record, CAST(NULL AS BYTEA) AS content";
    tx.all(sql, args![project, limit]).await?.into_iter().map(audit::read).collect()
}

/// With their grants. False if there were none.
pub async fn sessions(tx: &mut Tx, project: ProjectId, limit: i64) -> Result<bool> {
    let sql =
        "DELETE FROM ask_sessions WHERE id IN (SELECT id FROM ask_sessions WHERE project_id = $1 LIMIT $2)
               RETURNING id";
    let rows = tx.all(sql, args![project, limit]).await?;
    for row in &rows {
        super::grants::delete_in(tx, row.get("id")?).await?;
    }
    Ok(!rows.is_empty())
}

/// False if there were none.
pub async fn contacts(tx: &mut Tx, project: ProjectId, limit: i64) -> Result<bool> {
    let sql = "DELETE FROM ask_contacts WHERE project_id = $1 AND (recipient_id, agent_key) IN
               (SELECT recipient_id, agent_key FROM ask_contacts WHERE project_id = $1 LIMIT $2)";
    Ok(tx.execute(sql, args![project, limit]).await? > 0)
}

/// False if there were none.
pub async fn agents(tx: &mut Tx, project: ProjectId, limit: i64) -> Result<bool> {
    let sql = "DELETE FROM ask_agents WHERE id IN (SELECT id FROM ask_agents WHERE project_id = $1 LIMIT $2)";
    Ok(tx.execute(sql, args![project, limit]).await? > 0)
}

pub async fn project(tx: &mut Tx, project: ProjectId) -> Result<()> {
    tx.execute("DELETE FROM ask_projects WHERE id = $1", args![project]).await.map(drop)
}
