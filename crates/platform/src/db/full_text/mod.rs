//! Each database's own full-text index over `search_entries`: FTS5, or GIN over a `tsvector`.

mod postgres;
mod sqlite;

pub(crate) use sqlite::collect_garbage;

use super::{Conn, Result, Row};
use crate::args;

/// The entries of a scope that have a token, and whose terms are `LIKE` a pattern.
pub(crate) struct Lookup<'a> {
    /// Lower-case letters and digits, which neither query language reads as anything else.
    pub token: &'a str,
    pub is_prefix: bool,
    pub scope: i64,
    pub pattern: &'a str,
}

impl Lookup<'_> {
    /// The `subject`, `part` and `created_at` of any `limit` of them.
    pub async fn run(&self, conn: &mut Conn, limit: usize) -> Result<Vec<Row>> {
        let (sql, wildcard) =
            if conn.is_postgres() { (postgres::LOOK_UP, ":*") } else { (sqlite::LOOK_UP, "*") };
        let query = format!("{}{}", self.token, if self.is_prefix { wildcard } else { "" });
        conn.all(sql, args![&query, self.scope, self.pattern, limit as i64]).await
    }
}
