//! Carries the bus through Redis pub/sub, on one RESP3 connection, in pipelined batches.

use std::{collections::HashSet, convert::Infallible, sync::Arc, time::Duration};

use parking_lot::Mutex;
use prost::Message;
use redis::{
    AsyncConnectionConfig, Client, IntoConnectionInfo, ProtocolVersion, PushInfo, PushKind, RedisError,
    Value, aio::MultiplexedConnection,
};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, mpsc, oneshot};

use super::{MAX_BYTES, Notice, Payload, Publication, Topics};
use crate::metrics::{METRICS, NO_LABELS};

/// Publications that may wait for Redis. More are dropped, and their listeners find out from the log.
const QUEUE: usize = 8192;
const QUEUE_BYTES: usize = 32 << 20;
const BATCH: usize = 1024;
const TIMEOUT: Duration = Duration::from_secs(2);
const RECONNECT_PAUSE: Duration = Duration::from_millis(250);
/// How often a quiet connection is tested, to detect one that was dropped silently.
const PING_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct InvalidUrl(#[from] RedisError);

type Queued = (Publication, OwnedSemaphorePermit);

pub(super) struct Relay {
    /// Pub/sub ignores the database number, so it is in here, to keep deployments that share a Redis apart.
    prefix: String,
    topics: Arc<Topics>,
    outbox: mpsc::Sender<Queued>,
    /// The bytes that the outbox has room for.
    room: Arc<Semaphore>,
    /// Topics whose subscription in Redis may differ from what this process wants.
    unsynced: Mutex<HashSet<String>>,
    /// Each is dropped when the next batch of commands has been answered.
    flushes: Mutex<Vec<oneshot::Sender<()>>>,
    wake_pump: Notify,
}

impl Relay {
    pub fn start(url: &str, topics: Arc<Topics>) -> Result<Arc<Self>, InvalidUrl> {
        let info = url.into_connection_info()?;
        let settings = info.redis_settings().clone().set_protocol(ProtocolVersion::RESP3);
        let prefix = format!("liaison:{}:", settings.db());
        let client = Client::open(info.set_redis_settings(settings))?;
        let (outbox, queued) = mpsc::channel(QUEUE);
        let (unsynced, flushes, wake_pump) = Default::default();
        let room = Semaphore::new(QUEUE_BYTES).into();
        let relay = Arc::new(Self { prefix, topics, outbox, room, unsynced, flushes, wake_pump });
        tokio::spawn(relay.clone().run(client, queued));
        Ok(relay)
    }

    pub fn publish(&self, mut publication: Publication) {
        let mut bytes = publication.payload.encoded_len();
        // Redis disconnects a subscriber whose output buffer grows large, which every stream would feel.
        if bytes > MAX_BYTES {
            (publication, bytes) = (Publication::wake(publication.topic), 0);
        }
        if let Ok(room) = self.room.clone().try_acquire_many_owned(bytes as u32) {
            let _dropped_if_full = self.outbox.try_send((publication, room));
        }
    }

    pub fn interest_changed(&self, topic: &str) {
        self.unsynced.lock().insert(topic.to_owned());
        self.wake_pump.notify_one();
    }

    pub async fn flush(&self) {
        let (flush, flushed) = oneshot::channel();
        self.flushes.lock().push(flush);
        self.wake_pump.notify_one();
        let _ = tokio::time::timeout(RECONNECT_PAUSE, flushed).await;
    }

    async fn run(self: Arc<Self>, client: Client, mut queued: mpsc::Receiver<Queued>) {
        let mut reported = false;
        loop {
            let Err(error) = async {
                let conn = self.connect(&client).await?;
                tracing::info!("connected to Redis");
                METRICS.redis_up.get_or_create(NO_LABELS).set(1);
                reported = false;
                self.pump(conn, &mut queued).await
            }
            .await;
            METRICS.redis_up.get_or_create(NO_LABELS).set(0);
            if !std::mem::replace(&mut reported, true) {
                tracing::warn!(%error, "Redis is out of reach; events arrive by polling until it is back");
            }
            tokio::time::sleep(RECONNECT_PAUSE).await;
            self.unsynced.lock().clear();
            self.flushes.lock().clear();
            while queued.try_recv().is_ok() {}
        }
    }

    async fn connect(self: &Arc<Self>, client: &Client) -> Result<MultiplexedConnection, RedisError> {
        let relay = self.clone();
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(TIMEOUT))
            .set_response_timeout(Some(TIMEOUT))
            .set_push_sender(move |push| {
                relay.receive(push);
                Ok::<_, Infallible>(())
            });
        let conn = client.get_multiplexed_async_connection_with_config(&config).await?;
        let wanted = self.topics.all();
        self.unsynced.lock().extend(wanted);
        self.wake_pump.notify_one();
        Ok(conn)
    }

    fn receive(&self, push: PushInfo) {
        match (push.kind, push.data.as_slice()) {
            (PushKind::Message, [Value::BulkString(channel), Value::BulkString(payload)]) => {
                if let Some(topic) = str::from_utf8(channel).ok().and_then(|c| c.strip_prefix(&self.prefix)) {
                    let notice = || Payload::decode(payload.as_slice()).map_or(Notice::Wake, Notice::from);
                    self.topics.notify(topic, notice);
                }
            }
            // The next command fails, which starts the reconnection.
            (PushKind::Disconnection, _) => self.wake_pump.notify_one(),
            _ => {}
        }
    }

    async fn pump(
        &self,
        mut conn: MultiplexedConnection,
        queued: &mut mpsc::Receiver<Queued>,
    ) -> Result<Infallible, RedisError> {
        let mut batch = Vec::new();
        loop {
            tokio::select! {
                _ = queued.recv_many(&mut batch, BATCH) => {}
                () = self.wake_pump.notified() => {}
                () = tokio::time::sleep(PING_INTERVAL) => {}
            }
            let mut commands = redis::pipe();
            let mut subscribed = Vec::new();
            let _flushes = std::mem::take(&mut *self.flushes.lock());
            let unsynced = std::mem::take(&mut *self.unsynced.lock());
            for topic in unsynced {
                let wanted = self.topics.has(&topic);
                commands.cmd(if wanted { "SUBSCRIBE" } else { "UNSUBSCRIBE" }).arg(self.channel(&topic));
                subscribed.extend(wanted.then_some(topic));
            }
            for (Publication { topic, payload }, _room) in batch.drain(..) {
                commands.cmd("PUBLISH").arg(self.channel(&topic)).arg(payload.encode_to_vec());
            }
            if commands.is_empty() {
                commands.cmd("PING");
            }
            commands.exec_async(&mut conn).await?;
            // Listeners did not wait for Redis, so they may have missed what was published until now.
            for topic in subscribed {
                self.topics.notify(&topic, || Notice::Wake);
            }
        }
    }

    fn channel(&self, topic: &str) -> String {
        format!("{}{topic}", self.prefix)
    }
}
