//! Prepares every SQL statement in the sources, on both databases, against the migrated schema.

mod macros;
mod sources;

use liaison_platform::{
    bus::Bus,
    db::{Db, Location, Schema},
};
use tokio_postgres::Client;

use self::sources::{Statement, statements};
use crate::harness::Postgres;

const SCHEMAS: &[Schema] = &[
    liaison_platform::SCHEMA,
    liaison_identity::SCHEMA,
    liaison_conversation::SCHEMA,
    liaison_streaming::SCHEMA,
    liaison_artifact::SCHEMA,
    liaison_files::SCHEMA,
    liaison_ask::SCHEMA,
];
/// The types that `args!` can bind.
const PARAMETER_TYPES: [&str; 4] = ["text", "bigint", "boolean", "bytea"];

#[derive(PartialEq)]
enum Dialect {
    Sqlite,
    Postgres,
}

/// Only platform's own database code may be written for one of the two.
fn only_for(Statement { file, sql }: &Statement) -> Option<Dialect> {
    let file = file.strip_prefix("crates/platform/src/db/")?;
    match file {
        "copy.rs" | "schema.rs" if sql.contains("pg_") => Some(Dialect::Postgres),
        "copy.rs" | "schema.rs" => Some(Dialect::Sqlite),
        _ if file.contains("sqlite") => Some(Dialect::Sqlite),
        _ if file.contains("postgres") => Some(Dialect::Postgres),
        _ => None,
    }
}

async fn assert_all_prepare(dialect: Dialect, mut prepare: impl AsyncFnMut(&str) -> Result<(), String>) {
    assert!(prepare("SELECT no_such_column FROM jobs WHERE $1 IS NULL").await.is_err());
    let (mut failures, mut prepared) = (Vec::new(), 0);
    for statement in statements().iter().filter(|it| only_for(it).is_none_or(|only| only == dialect)) {
        match prepare(&statement.sql).await {
            Ok(()) => prepared += 1,
            Err(error) => failures.push(format!("{}: {error}\n{}", statement.file, statement.sql)),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    assert!(prepared > 200, "only {prepared} statements were found");
    println!("prepared {prepared} statements");
}

#[tokio::test]
async fn every_statement_prepares_on_sqlite() {
    let folder = tempfile::tempdir().unwrap();
    let db =
        Db::open(&Location::Sqlite(folder.path().join("liaison.db")), SCHEMAS, Bus::local()).await.unwrap();
    assert_all_prepare(Dialect::Sqlite, async |sql| {
        // EXPLAIN compiles a statement without running it.
        let sql = format!("EXPLAIN {sql}").leak();
        let explained = db.dry_run(async |tx| tx.all(sql, &[]).await).await;
        explained.map(drop).map_err(|error| error.to_string())
    })
    .await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn every_statement_prepares_on_postgres() {
    let postgres = Postgres::start().await;
    let url = &postgres.url;
    Db::open(&Location::postgres(url), SCHEMAS, Bus::local()).await.unwrap().close().await;
    let conn = postgres.client().await;
    assert_all_prepare(Dialect::Postgres, async |sql| prepare_on_postgres(&conn, sql).await).await;
}

/// At run time a parameter has the type of its argument. Here PostgreSQL infers it, and where it cannot, as in
/// `$1 IS NULL`, each type is tried.
async fn prepare_on_postgres(conn: &Client, sql: &str) -> Result<(), String> {
    let parameters = sql.split('$').skip(1).map(leading_number).max().unwrap_or(0);
    let (mut candidates, mut last_error) = (vec![vec!["unknown"; parameters]], String::new());
    while let Some(types) = candidates.pop() {
        let declared = if types.is_empty() { String::new() } else { format!("({})", types.join(", ")) };
        let prepare = format!("PREPARE checked {declared} AS {sql}; DEALLOCATE checked");
        let Err(error) = conn.batch_execute(&prepare).await else { return Ok(()) };
        last_error = error.as_db_error().unwrap().message().into();
        let untyped = last_error.split_once("parameter $").map(|(_, rest)| leading_number(rest) - 1);
        if let Some(index) = untyped.filter(|index| types[*index] == "unknown") {
            candidates.extend(PARAMETER_TYPES.map(|name| {
                let mut types = types.clone();
                types[index] = name;
                types
            }));
        }
    }
    Err(last_error)
}

fn leading_number(text: &str) -> usize {
    text.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap()
}
