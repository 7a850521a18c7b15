//! The `ask_agents` table.

use liaison_asks_api::{AgentId, Appearance, ProjectId};
use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
};

use crate::{
    directory::{Agent, Visibility},
    paging::Window,
    tenant::Tenant,
};

fn read(row: Row) -> Result<Agent> {
    Ok(Agent {
        id: row.get("id")?,
        project: row.get("project_id")?,
        name: row.get("name")?,
        slug: row.get("key")?,
        appearance: super::appearance(&row)?,
        created_at: row.get("created_at")?,
    })
}

pub async fn find(conn: &mut Conn, tenant: &Tenant, id: AgentId) -> Result<Option<Agent>> {
    let sql = "SELECT id, project_id, name, key, appearance, created_at FROM ask_agents WHERE id = $1 AND space = $2
               AND EXISTS (SELECT 1 FROM ask_projects p WHERE p.id = project_id AND p.deleted_at IS NULL)";
    conn.optional(sql, args![id, tenant.name()]).await?.map(read).transpose()
}

pub async fn with_slug(conn: &mut Conn, project: ProjectId, slug: &str) -> Result<Option<Agent>> {
    let sql = "SELECT id, project_id, name, key, appearance, created_at FROM ask_agents WHERE project_id = $1 AND key = $2";
    conn.optional(sql, args![project, slug]).await?.map(read).transpose()
}

pub struct AgentCounts {
    pub agents: i64,
    pub names: i64,
    /// Whether any project has an agent of the name asked about.
    pub has_name: bool,
}

pub async fn counts(conn: &mut Conn, tenant: &Tenant, slug: &str) -> Result<AgentCounts> {
    let sql =
        "SELECT COUNT(*) AS agents, COUNT(DISTINCT key) AS names, COUNT(*) FILTER (WHERE key = $2) AS same
               FROM ask_agents WHERE space = $1
               AND project_id NOT IN (SELECT id FROM ask_projects WHERE space = $1 AND deleted_at IS NOT NULL)";
    let row = conn.one(sql, args![tenant.name(), slug]).await?;
    Ok(AgentCounts {
        agents: row.get("agents")?,
        names: row.get("names")?,
        has_name: row.get::<i64>("same")? > 0,
    })
}

pub async fn insert(tx: &mut Tx, tenant: &Tenant, agent: &Agent) -> Result<()> {
    let sql = "INSERT INTO ask_agents (id, space, project_id, name, key, created_at) VALUES ($1, $2, $3, $4, $5, $6)";
    tx.execute(sql, args![agent.id, tenant.name(), agent.project, &agent.name, &agent.slug, agent.created_at])
        .await
        .map(drop)
}

pub async fn list(conn: &mut Conn, visibility: &Visibility<'_>, window: &Window) -> Result<Vec<Agent>> {
    let sql = super::paged!(
        "SELECT a.id, a.project_id, a.name, a.key, a.appearance, a.created_at FROM ask_agents a CROSS JOIN ask_projects p
         WHERE a.space = $4 AND p.id = a.project_id AND p.deleted_at IS NULL
         AND ($5 IS NULL OR a.project_id = $5) AND ($6 IS NULL OR a.key = $6)
         AND ($7 IS NULL OR EXISTS (SELECT 1 FROM ask_contacts c
                                    WHERE c.project_id = a.project_id AND c.recipient_id = $7 AND c.agent_key = a.key))",
        "a"
    );
    let Visibility { tenant, project, agent, recipient } = visibility;
    let args =
        args![window.time, &window.id, window.rows(), tenant.name(), *project, agent.as_ref(), *recipient];
    conn.all(sql[usize::from(window.oldest_first)], args).await?.into_iter().map(read).collect()
}

pub async fn set_appearance(tx: &mut Tx, id: AgentId, appearance: &Appearance) -> Result<()> {
    let sql = "UPDATE ask_agents SET appearance = $2 WHERE id = $1";
    tx.execute(sql, args![id, &super::json(appearance)]).await.map(drop)
}
