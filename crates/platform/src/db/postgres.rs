//! PostgreSQL: a pool, and ordinary transactions.

use std::time::Duration;

use sqlx::{
    ConnectOptions, Connection, PgPool,
    postgres::{PgConnectOptions, PgPoolOptions},
};

use super::{ACQUIRE_TIMEOUT, Conn, Result, STATEMENT_CACHE, Schema, conn::Handle, with_timeout};

/// A connection that has been idle this long is tested before use; a busy one saves the round trip.
const TEST_AFTER: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub(super) struct Database(PgPool);

impl Database {
    pub async fn open(url: &str, connections: u32, schemas: &[Schema]) -> Result<Self> {
        let options = url
            .parse::<PgConnectOptions>()?
            .statement_cache_capacity(STATEMENT_CACHE)
            .disable_statement_logging();
        // Outside the pool, so that a wrong address is reported as that, and not as a timeout.
        let mut conn = with_timeout(async { Ok::<_, super::Error>(options.connect().await?) }).await?;
        for schema in schemas {
            schema.migrator().run_direct(None, &mut conn, false).await?;
        }
        conn.close().await?;

        let pool = PgPoolOptions::new()
            .max_connections(connections)
            .acquire_timeout(ACQUIRE_TIMEOUT)
            .test_before_acquire(false)
            .before_acquire(|conn, state| {
                Box::pin(async move { Ok(state.idle_for < TEST_AFTER || conn.ping().await.is_ok()) })
            })
            .after_connect(|conn, _| {
                // A process that freezes inside a transaction must not keep its row locks.
                let limit = sqlx::query("SET idle_in_transaction_session_timeout = '5s'");
                Box::pin(async move { limit.execute(conn).await.map(drop) })
            });
        Ok(Self(pool.connect_lazy_with(options)))
    }

    pub async fn reader(&self) -> Result<Conn> {
        Ok(Handle::PostgresReader(self.0.acquire().await?).into())
    }

    pub async fn snapshot(&self) -> Result<Conn> {
        let transaction = self.0.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;
        Ok(Handle::PostgresTransaction(transaction).into())
    }

    pub async fn writer(&self) -> Result<Conn> {
        Ok(Handle::PostgresTransaction(self.0.begin().await?).into())
    }

    pub async fn close(&self) {
        self.0.close().await;
    }
}
