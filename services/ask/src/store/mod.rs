//! The SQL, one module for each table. A `space` column holds a tenant's name, and a `key` column a slug.

pub mod agents;
pub mod audit;
pub mod contacts;
pub mod deliveries;
pub mod devices;
pub mod ended_access;
pub mod grants;
pub mod holds;
pub mod listing;
pub mod loading;
pub mod media;
mod message_row;
pub mod messages;
pub mod passkeys;
pub mod projects;
pub mod purging;
pub mod recipients;
mod records;
pub mod restore;
pub mod scanning;
pub mod search;
pub mod sessions;
pub mod subscriptions;
pub mod tenants;
pub mod topics;
pub mod webhooks;

use liaison_asks_api::Appearance;
use liaison_platform::db::{Result, Row};

use crate::{
    directory::{Origin, names::project_display_name},
    tenant::Tenant,
};

pub fn json(value: &impl serde::Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("its keys are all strings")
}

fn record<T: prost::Message + Default>(row: &Row) -> Result<T> {
    records::required("record", row.message("record")?)
}

fn appearance(row: &Row) -> Result<Appearance> {
    appearance_in(row, "appearance")
}

fn appearance_in(row: &Row, column: &str) -> Result<Appearance> {
    Ok(or_no_appearance(row.decode(column, |json| serde_json::from_slice(&json).ok())?))
}

/// An appearance that was never set is not stored.
fn or_no_appearance(stored: Option<Appearance>) -> Appearance {
    stored.unwrap_or(Appearance { accent: None, sound: None, icon: None })
}

fn project_name(row: &Row) -> Result<String> {
    Ok(project_display_name(&row.get::<String>("project_key")?, row.get("project_name")?))
}

fn origin(row: &Row) -> Result<Origin> {
    Ok(Origin {
        tenant: row.parse("space", Tenant::from_name)?,
        project: row.get("project_id")?,
        project_name: project_name(row)?,
        agent: row.get_optional("agent_id")?,
        agent_slug: row.get("agent_key")?,
    })
}

/// A query for one page of the table named `$of`: newest first, and oldest first. `$1` to `$3` are its `Window`.
macro_rules! paged {
    ($query:literal, $of:literal) => {
        [$crate::store::paged!($query, $of, "<", " DESC"), $crate::store::paged!($query, $of, ">", "")]
    };
    ($query:literal, $of:literal, $beyond:literal, $order:literal) => {
        concat!(
            $query,
            " AND (",
            $of,
            ".created_at, ",
            $of,
            ".id) ",
            $beyond,
            " ($1, $2)",
            " ORDER BY ",
            $of,
            ".created_at",
            $order,
            ", ",
            $of,
            ".id",
            $order,
            " LIMIT $3"
        )
    };
}
use paged;
