//! Copying a whole SQLite database: to another file, or into PostgreSQL. Neither has a time limit.

use std::path::Path;

use futures_util::TryStreamExt;
use sqlx::{
    AssertSqlSafe, ConnectOptions, Connection, PgConnection, Row as _, SqliteConnection,
    sqlite::{SqliteConnectOptions, SqliteRow},
};

use super::{Conn, Db, Error, Result, Tx, conn::Driver, identity::Identity, sqlite::create_private};

/// Limits on one INSERT. The row limit keeps it within PostgreSQL's 65,535 parameters.
const BATCH_ROWS: usize = 500;
const BATCH_BYTES: usize = 4 << 20;

/// Writes the database as it is at one moment to a new file. Its writers go on meanwhile.
pub async fn snapshot(database: &Path, into: &Path) -> Result<()> {
    let name = into.to_str().ok_or_else(|| Error::Internal("SQLite needs a path in UTF-8".into()))?;
    create_private(into)?;
    let mut conn = reader(database).await?;
    sqlx::query("VACUUM INTO $1").bind(name).execute(&mut conn).await?;
    Ok(conn.close().await?)
}

/// The first table of a PostgreSQL database that has a row, if any has.
pub async fn table_in_use(db: &Db) -> Result<Option<String>> {
    let mut tx = db.begin().await?;
    first_in_use(postgres(&mut tx)?).await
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
    let mut source = reader(database).await?;
    let tables = tables(&mut source).await?;
    let mut tx = target.begin().await?;
    let conn = postgres(&mut tx)?;
    let names = tables.iter().map(|table| quoted(&table.name)).collect::<Vec<_>>().join(", ");
    // A server that was started on the target too early must not write between these rows.
    let prepare =
        format!("SET LOCAL idle_in_transaction_session_timeout = 0; LOCK TABLE {names} IN EXCLUSIVE MODE");
    sqlx::raw_sql(AssertSqlSafe(prepare)).execute(&mut *conn).await?;
    if let Some(table) = first_in_use(conn).await? {
        return Err(Error::Internal(format!("something has written to the target's table {table}")));
    }

    let mut counts = Vec::new();
    for table in tables {
        let name = &table.name;
        let copied = table.copy(&mut source, conn, &mut progress).await;
        copied.map_err(|error| Error::Internal(format!("cannot copy the table {name}: {error}")))?;
        let count = || AssertSqlSafe(format!("SELECT COUNT(*) FROM {}", quoted(name)));
        let expected: i64 = sqlx::query_scalar(count()).fetch_one(&mut source).await?;
        let found: i64 = sqlx::query_scalar(count()).fetch_one(&mut *conn).await?;
        if found != expected {
            return Err(Error::Internal(format!(
                "the table {name} has {expected} rows, and its copy {found}"
            )));
        }
        counts.push((table.name, found));
    }
    // Without statistics, the first queries would be planned for empty tables.
    sqlx::raw_sql(AssertSqlSafe(format!("ANALYZE {names}"))).execute(conn).await?;
    identity.record(&mut tx).await?;
    source.close().await?;
    Ok(Uncommitted(tx, counts))
}

async fn reader(database: &Path) -> Result<SqliteConnection> {
    let options = SqliteConnectOptions::new().filename(database).read_only(true);
    Ok(options.disable_statement_logging().connect().await?)
}

fn postgres(conn: &mut Conn) -> Result<&mut PgConnection> {
    match conn.driver() {
        Driver::Postgres(conn) => Ok(conn),
        Driver::Sqlite(_) => Err(Error::Internal("the target is not PostgreSQL".into())),
    }
}

/// Migration tables are not copied: each database keeps its own.
fn is_data(table: &str) -> bool {
    !table.ends_with("_migrations")
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

async fn first_in_use(conn: &mut PgConnection) -> Result<Option<String>> {
    let sql = "SELECT tablename::TEXT FROM pg_tables WHERE schemaname = current_schema() ORDER BY tablename";
    let names: Vec<String> = sqlx::query_scalar(sql).fetch_all(&mut *conn).await?;
    for name in names.into_iter().filter(|name| is_data(name)) {
        let any = AssertSqlSafe(format!("SELECT 1 FROM {} LIMIT 1", quoted(&name)));
        if sqlx::query(any).fetch_optional(&mut *conn).await?.is_some() {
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
async fn tables(conn: &mut SqliteConnection) -> Result<Vec<Table>> {
    let sql =
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY name";
    let names: Vec<String> = sqlx::query_scalar(sql).fetch_all(&mut *conn).await?;
    let mut waiting = Vec::new();
    for name in names.into_iter().filter(|name| is_data(name)) {
        let sql = "SELECT name, type FROM pragma_table_info($1) ORDER BY cid";
        let columns = sqlx::query_as(sql).bind(&name).fetch_all(&mut *conn).await?;
        let sql = r#"SELECT "table" FROM pragma_foreign_key_list($1) WHERE "table" <> $1"#;
        let parents = sqlx::query_scalar(sql).bind(&name).fetch_all(&mut *conn).await?;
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
        source: &mut SqliteConnection,
        target: &mut PgConnection,
        progress: &mut impl FnMut(u64),
    ) -> Result<()> {
        let select = format!("SELECT {} FROM {}", self.column_list(), quoted(&self.name));
        let mut rows = sqlx::query(AssertSqlSafe(select)).fetch(source);
        loop {
            let (mut cells, mut count, mut bytes) = (Vec::new(), 0, 0);
            while count < BATCH_ROWS
                && bytes < BATCH_BYTES
                && let Some(row) = rows.try_next().await?
            {
                for (index, (_, declared)) in self.columns.iter().enumerate() {
                    bytes += cells.push_mut(Cell::read(&row, index, declared)?).size();
                }
                count += 1;
            }
            if count == 0 {
                return Ok(());
            }
            self.insert(target, count, cells).await?;
            progress(count as u64);
        }
    }

    async fn insert(&self, target: &mut PgConnection, rows: usize, cells: Vec<Cell>) -> Result<()> {
        let (columns, values) = (self.column_list(), super::conn::placeholders(rows, self.columns.len()));
        let sql = AssertSqlSafe(format!("INSERT INTO {} ({columns}) VALUES {values}", quoted(&self.name)));
        let query = cells.into_iter().fold(sqlx::query(sql).persistent(false), |query, cell| match cell {
            Cell::Int(value) => query.bind(value),
            Cell::Bool(value) => query.bind(value),
            Cell::Text(value) => query.bind(value),
            Cell::Bytes(value) => query.bind(value),
        });
        query.execute(target).await?;
        Ok(())
    }

    fn column_list(&self) -> String {
        self.columns.iter().map(|(name, _)| quoted(name)).collect::<Vec<_>>().join(", ")
    }
}

enum Cell {
    Int(Option<i64>),
    Bool(Option<bool>),
    Text(Option<String>),
    Bytes(Option<Vec<u8>>),
}

impl Cell {
    fn read(row: &SqliteRow, index: usize, declared: &str) -> Result<Self> {
        Ok(match declared {
            "BIGINT" => Self::Int(row.try_get(index)?),
            "BOOLEAN" => Self::Bool(row.try_get(index)?),
            "TEXT" => Self::Text(row.try_get(index)?),
            "BYTEA" => Self::Bytes(row.try_get(index)?),
            other => return Err(Error::Internal(format!("a column has the unknown type {other}"))),
        })
    }

    fn size(&self) -> usize {
        match self {
            Self::Text(Some(text)) => text.len(),
            Self::Bytes(Some(bytes)) => bytes.len(),
            _ => size_of::<i64>(),
        }
    }
}
