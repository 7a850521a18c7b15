//! PostgreSQL: a pool of connections, of which none is reused unless it has answered all that it was sent.

mod connection;
mod settings;
mod tls;

use std::{sync::Arc, time::Duration};

pub use connection::Connection;
use parking_lot::Mutex;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

use self::settings::Settings;
use super::{ACQUIRE_TIMEOUT, Error, Result, with_timeout};

/// How long a connection that was left in a transaction or a query has to come out of it.
const RESET_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(super) struct Database(Arc<Pool>);

struct Pool {
    settings: Settings,
    places: Arc<Semaphore>,
    /// The last to be returned is the next to be used, so a quiet process keeps few of them warm.
    idle: Mutex<Vec<Connection>>,
}

/// A connection from the pool. Dropping it rolls back whatever it has not committed.
pub(super) struct Pooled {
    held: Option<(Connection, OwnedSemaphorePermit)>,
    pool: Arc<Pool>,
}

impl Database {
    pub async fn open(url: &str, connections: u32) -> Result<Self> {
        let settings = Settings::read(url, |name| std::env::var(name).ok())?;
        let first = with_timeout(Connection::open(&settings)).await?;
        let places = Semaphore::new(connections as usize).into();
        Ok(Self(Pool { settings, places, idle: vec![first].into() }.into()))
    }

    pub async fn connection(&self) -> Result<Pooled> {
        let pool = &self.0;
        let acquire = async {
            let place = pool.places.clone().acquire_owned().await.map_err(|_| Error::closing())?;
            let conn = match pool.take_idle() {
                Some(conn) => conn,
                None => Box::pin(Connection::open(&pool.settings)).await?,
            };
            Ok(Pooled { held: Some((conn, place)), pool: pool.clone() })
        };
        timeout(ACQUIRE_TIMEOUT, acquire).await.map_err(|_| Error::no_connection())?
    }

    pub async fn close(&self) {
        self.0.places.close();
        let idle = std::mem::take(&mut *self.0.idle.lock());
        for conn in idle {
            conn.close().await;
        }
    }
}

impl Pool {
    fn take_idle(&self) -> Option<Connection> {
        std::iter::from_fn(|| self.idle.lock().pop()).find_map(|mut conn| conn.is_open().then_some(conn))
    }

    async fn reset(self: Arc<Self>, mut conn: Connection, _place: OwnedSemaphorePermit) {
        match timeout(RESET_TIMEOUT, conn.roll_back()).await {
            Ok(Ok(())) => self.idle.lock().push(conn),
            Ok(Err(_)) => {}
            // The server may have gone without a word, and then each idle connection would cost a request.
            Err(_) => self.idle.lock().clear(),
        }
    }
}

impl Pooled {
    pub fn conn(&mut self) -> &mut Connection {
        &mut self.held.as_mut().expect("it holds its connection until it is dropped").0
    }
}

impl Drop for Pooled {
    fn drop(&mut self) {
        let Some((mut conn, place)) = self.held.take() else { return };
        if conn.abandon_unsent() {
            self.pool.idle.lock().push(conn);
        } else if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(self.pool.clone().reset(conn, place));
        }
    }
}
