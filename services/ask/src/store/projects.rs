//! The `ask_projects` table, and the names in `ask_project_keys`.

use liaison_asks_api::{Appearance, ProjectId};
use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
};

use crate::{
    directory::{
        Project, Visibility,
        names::{project_display_name, slug_of},
        projects::ProjectWithAliases,
    },
    paging::Window,
    tenant::Tenant,
};

fn read(row: Row) -> Result<Project> {
    let slug: String = row.get("key")?;
    Ok(Project {
        id: row.get("id")?,
        name: project_display_name(&slug, row.get("name")?),
        slug,
        appearance: super::appearance(&row)?,
        created_at: row.get("created_at")?,
    })
}

/// By its id, its slug or an alias, however that is spelt.
pub async fn named(conn: &mut Conn, tenant: &Tenant, name: &str) -> Result<Option<Project>> {
    let sql = "SELECT p.id, p.name, p.key, p.appearance, p.created_at
               FROM ask_project_keys k JOIN ask_projects p ON p.id = k.project_id WHERE k.space = $1 AND k.key = $2";
    conn.optional(sql, args![tenant.name(), &slug_of(name)]).await?.map(read).transpose()
}

/// The project is not deleted before this transaction ends, so nothing is added to a deleted one. It comes with its
/// org's appearance.
pub async fn lock_shared(tx: &mut Tx, tenant: &Tenant, slug: &str) -> Result<Option<(Project, Appearance)>> {
    let sql = "SELECT p.id, p.name, p.key, p.appearance, p.created_at,
                      (SELECT s.appearance FROM ask_spaces s WHERE s.space = $1) AS org_appearance
               FROM ask_project_keys k JOIN ask_projects p ON p.id = k.project_id
               WHERE k.space = $1 AND k.key = $2 AND p.deleted_at IS NULL FOR KEY SHARE OF p";
    let Some(row) = tx.optional(sql, args![tenant.name(), slug]).await? else { return Ok(None) };
    let org = super::appearance_in(&row, "org_appearance")?;
    Ok(Some((read(row)?, org)))
}

/// False if it is deleted.
pub async fn lock(tx: &mut Tx, id: ProjectId) -> Result<bool> {
    let sql = "SELECT id FROM ask_projects WHERE id = $1 AND deleted_at IS NULL FOR UPDATE";
    Ok(tx.optional(sql, args![id]).await?.is_some())
}

pub async fn list(
    conn: &mut Conn,
    visibility: &Visibility<'_>,
    window: &Window,
) -> Result<Vec<ProjectWithAliases>> {
    let sql = super::paged!(
        "SELECT p.id, p.name, p.key, p.appearance, p.created_at,
                (SELECT string_agg(k.key, ' ') FROM ask_project_keys k WHERE k.project_id = p.id) AS names
         FROM ask_projects p WHERE p.space = $4 AND p.deleted_at IS NULL AND ($5 IS NULL OR p.id = $5)
         AND ($6 IS NULL OR EXISTS (SELECT 1 FROM ask_agents a WHERE a.project_id = p.id AND a.key = $6))
         AND ($7 IS NULL OR EXISTS (SELECT 1 FROM ask_contacts c WHERE c.project_id = p.id AND c.recipient_id = $7))",
        "p"
    );
    let Visibility { tenant, project, agent, recipient } = visibility;
    let args =
        args![window.time, &window.id, window.rows(), tenant.name(), *project, agent.as_ref(), *recipient];
    let with_aliases = |row: Row| {
        let (names, project) = (row.get::<String>("names")?, read(row)?);
        let id = slug_of(&project.id.to_string());
        let mut aliases: Vec<_> =
            names.split(' ').filter(|slug| *slug != id && *slug != project.slug).map(String::from).collect();
        aliases.sort();
        Ok(ProjectWithAliases { project, aliases })
    };
    conn.all(sql[usize::from(window.oldest_first)], args).await?.into_iter().map(with_aliases).collect()
}

pub async fn count(conn: &mut Conn, tenant: &Tenant) -> Result<i64> {
    let sql = "SELECT COUNT(*) AS projects FROM ask_projects WHERE space = $1 AND deleted_at IS NULL";
    conn.one(sql, args![tenant.name()]).await?.get("projects")
}

pub async fn insert(tx: &mut Tx, tenant: &Tenant, project: &Project) -> Result<()> {
    let Project { id, name, slug, created_at, .. } = project;
    let sql = "INSERT INTO ask_projects (id, space, name, key, created_at) VALUES ($1, $2, $3, $4, $5)";
    tx.execute(sql, args![*id, tenant.name(), name, slug, *created_at]).await?;
    let sql = "INSERT INTO ask_project_keys (space, project_id, key) VALUES ($1, $2, $3), ($1, $2, $4)";
    tx.execute(sql, args![tenant.name(), *id, slug, &slug_of(&id.to_string())]).await.map(drop)
}

/// Changes what is given.
pub async fn update(
    tx: &mut Tx,
    id: ProjectId,
    name: Option<&str>,
    appearance: Option<&Appearance>,
) -> Result<()> {
    let sql = "UPDATE ask_projects SET name = COALESCE($2, name), appearance = COALESCE($3, appearance) WHERE id = $1";
    tx.execute(sql, args![id, name, appearance.map(super::json).as_ref()]).await.map(drop)
}

pub async fn clear_aliases(tx: &mut Tx, project: &Project) -> Result<()> {
    let sql = "DELETE FROM ask_project_keys WHERE project_id = $1 AND key NOT IN ($2, $3)";
    tx.execute(sql, args![project.id, &project.slug, &slug_of(&project.id.to_string())]).await.map(drop)
}

/// The caller holds the tenant's lock.
pub async fn add_alias(tx: &mut Tx, tenant: &Tenant, id: ProjectId, slug: &str) -> Result<()> {
    let sql = "INSERT INTO ask_project_keys (space, project_id, key) VALUES ($1, $2, $3)";
    tx.execute(sql, args![tenant.name(), id, slug]).await.map(drop)
}

/// Hides the project, and frees its names. The caller holds its lock.
pub async fn mark_deleted(tx: &mut Tx, id: ProjectId) -> Result<()> {
    let now = tx.now();
    tx.execute("UPDATE ask_projects SET deleted_at = $2 WHERE id = $1", args![id, now]).await?;
    tx.execute("DELETE FROM ask_project_keys WHERE project_id = $1", args![id]).await.map(drop)
}
