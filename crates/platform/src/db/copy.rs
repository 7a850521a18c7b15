//! Copying a whole SQLite database: to another file, or into PostgreSQL. Neither has a time limit.

use std::path::Path;

use rusqlite::{Connection, OpenFlags, Params, types::FromSql};

use super::{Arg, Conn, Db, Error, Result, Tx, identity::Identity, sqlite::create_private};

/// Limits on what one round trip carries.
const BATCH_ROWS: usize = 512;
const BATCH_BYTES: usize = 4 << 20;

/// Writes the database as it is at one moment to a new file. Its writers go on meanwhile.
pub async fn snapshot(database: &Path, into: &Path) -> Result<()> {
    let name =
        into.to_str().ok_or_else(|| Error::Internal("SQLite needs a path in UTF-8".into()))?.to_owned();
    create_private(into)?;
    let conn = reader(database)?;
    crate::cpu::run(move || conn.execute("VACUUM INTO $1", [name])).await?;
    Ok(())
}

/// The first table of a PostgreSQL database that has a row, if any has.
pub async fn table_in_use(db: &Db) -> Result<Option<String>> {
    first_in_use(&mut *db.begin().await?).await
}

/// A whole copy that nobody can see yet. Dropping it leaves the target empty.
pub struct Uncommitted(Tx, Vec<(String, i64)>);

impl Uncommitted {
    /// Returns how many rows each table has.
    pub async fn commit(self, target: &Db) -> Result<Vec<(String, i64)>> {
        self.0.into_conn().commit(Vec::new(), &target.bus).await.map(|()| self.1)
    }
}

/// Copies every table into an empty PostgreSQL database with the same schema, in one transaction, and makes that
/// the original. It fails unless each table has as many rows on both sides.
pub async fn into_postgres(
    database: &Path,
    target: &Db,
    mut progress: impl FnMut(u64),
) -> Result<Uncommitted> {
    let identity = Identity::of(target).await?;
    let source = reader(database)?;
    let tables = tables(&source)?;
    let mut tx = target.begin().await?;
    let names = tables.iter().map(|table| quoted(&table.name)).collect::<Vec<_>>().join(", ");
    tx.lift_time_limits().await?;
    // A server that was started on the target too early must not write between these rows.
    tx.script(&format!("LOCK TABLE {names} IN EXCLUSIVE MODE")).await?;
    if let Some(table) = first_in_use(&mut tx).await? {
        return Err(Error::Internal(format!("something has written to the target's table {table}")));
    }

    let mut counts = Vec::new();
    for table in tables {
        let name = &table.name;
        let copied = table.copy(&source, &mut tx, &mut progress).await;
        copied.map_err(|error| Error::Internal(format!("cannot copy the table {name}: {error}")))?;
        let count = format!("SELECT COUNT(*) AS total FROM {}", quoted(name));
        let expected: i64 = source.query_row(&count, [], |row| row.get(0))?;
        let found: i64 = tx.run_one(&count, &[]).await?.rows[0].get("total")?;
        if found != expected {
            return Err(Error::Internal(format!(
                "the table {name} has {expected} rows, and its copy {found}"
            )));
        }
        counts.push((table.name, found));
    }
    // Without statistics, the first queries would be planned for empty tables.
    tx.script(&format!("ANALYZE {names}")).await?;
    identity.record(&mut tx).await?;
    Ok(Uncommitted(tx, counts))
}

fn reader(database: &Path) -> Result<Connection> {
    Ok(Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_ONLY)?)
}

/// The first column of every row.
fn column<T: FromSql>(conn: &Connection, sql: &str, params: impl Params) -> rusqlite::Result<Vec<T>> {
    conn.prepare(sql)?.query_map(params, |row| row.get(0))?.collect()
}

/// Each database keeps its own record of migrations, and builds its own search index from the entries.
fn is_data(table: &str) -> bool {
    !table.ends_with("_migrations") && !table.starts_with("search_index")
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

async fn first_in_use(conn: &mut Conn) -> Result<Option<String>> {
    let sql = "SELECT tablename::TEXT FROM pg_tables WHERE schemaname = current_schema() ORDER BY tablename";
    for table in conn.all(sql, &[]).await? {
        let name: String = table.get("tablename")?;
        let any = format!("SELECT 1 FROM {} LIMIT 1", quoted(&name));
        if is_data(&name) && !conn.run_one(&any, &[]).await?.rows.is_empty() {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

struct Table {
    name: String,
    /// Each one's name and declared type.
    columns: Vec<(String, String)>,
    /// The other tables that its foreign keys name.
    parents: Vec<String>,
}

/// All data tables, sorted so that each follows those that its foreign keys name.
fn tables(conn: &Connection) -> Result<Vec<Table>> {
    let sql =
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY name";
    let names: Vec<String> = column(conn, sql, [])?;
    let mut waiting = Vec::new();
    for name in names.into_iter().filter(|name| is_data(name)) {
        // An INTEGER column names SQLite's own row id. Numbers that both databases have are BIGINT.
        let sql = "SELECT name, type FROM pragma_table_info($1) WHERE type <> 'INTEGER' ORDER BY cid";
        let columns =
            conn.prepare(sql)?.query_map([&name], |row| row.try_into())?.collect::<Result<_, _>>()?;
        let sql = r#"SELECT "table" FROM pragma_foreign_key_list($1) WHERE "table" <> $1"#;
        let parents = column(conn, sql, [&name])?;
        waiting.push(Table { name, columns, parents });
    }
    let mut ordered: Vec<Table> = Vec::new();
    while !waiting.is_empty() {
        let is_placed = |parent: &String| ordered.iter().any(|table| table.name == *parent);
        let next = waiting.iter().position(|table| table.parents.iter().all(is_placed));
        ordered
            .push(waiting.remove(next.ok_or_else(|| Error::Internal("foreign keys form a cycle".into()))?));
    }
    Ok(ordered)
}

impl Table {
    async fn copy(
        &self,
        source: &Connection,
        target: &mut Conn,
        progress: &mut impl FnMut(u64),
    ) -> Result<()> {
        let table = quoted(&self.name);
        let columns = self.columns.iter().map(|(name, _)| quoted(name)).collect::<Vec<_>>().join(", ");
        let mut select = source.prepare(&format!("SELECT {columns} FROM {table}"))?;
        let mut rows = select.query([])?;
        loop {
            let (mut cells, mut count, mut bytes) = (Vec::new(), 0, 0);
            while count < BATCH_ROWS
                && bytes < BATCH_BYTES
                && let Some(row) = rows.next()?
            {
                for (index, (_, declared)) in self.columns.iter().enumerate() {
                    bytes += size(cells.push_mut(cell(row, index, declared)?));
                }
                count += 1;
            }
            if count == 0 {
                return Ok(());
            }
            target.insert_cells(&format!("{table} ({columns})"), self.columns.len(), &cells).await?;
            target.run(&[]).await?;
            progress(count as u64);
        }
    }
}

fn cell(row: &rusqlite::Row, index: usize, declared: &str) -> Result<Arg<'static>> {
    Ok(match declared {
        "BIGINT" => Arg::Int(row.get(index)?),
        "BOOLEAN" => Arg::Bool(row.get(index)?),
        "TEXT" => Arg::Text(row.get::<_, Option<String>>(index)?.map(Into::into)),
        "BYTEA" => Arg::Bytes(row.get::<_, Option<Vec<u8>>>(index)?.map(Into::into)),
        other => return Err(Error::Internal(format!("a column has the unknown type {other}"))),
    })
}

fn size(cell: &Arg<'_>) -> usize {
    match cell {
        Arg::Text(Some(text)) => text.len(),
        Arg::Bytes(Some(bytes)) => bytes.len(),
        _ => size_of::<i64>(),
    }
}
