//! Spreads calls over the replicas of a service, and follows them as they come and go.

use std::{
    net::SocketAddr,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use futures_util::future::join_all;
use http::{Request, Response, Uri};
use tokio::{
    net::lookup_host,
    sync::watch,
    time::{sleep, timeout},
};
use tonic::body::Body;

use super::replica::{self, Replica};
use crate::net::Tls;

/// How often names are resolved, and replicas asked whether they are ready.
const INTERVAL: Duration = Duration::from_secs(1);
/// A resolver that hangs must not hold up the checks of the replicas that are known.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(3);

type Members = Arc<[Arc<Replica>]>;

pub(super) struct Replicas {
    urls: Vec<Uri>,
    tls: Option<Tls>,
    /// Started by the first call, since a process is often told of peers that it never calls.
    members: OnceLock<watch::Receiver<Option<Members>>>,
    calls: AtomicUsize,
}

impl Replicas {
    pub fn new(urls: Vec<Uri>, tls: Option<Tls>) -> Self {
        Self { urls, tls, members: OnceLock::new(), calls: AtomicUsize::new(0) }
    }

    /// Round-robins over the ready replicas. A request that could not be sent goes to the next, and last to those
    /// that were not ready. One that may have arrived is never sent again.
    pub async fn send(&self, mut request: Request<Body>) -> Option<Response<Body>> {
        let replicas = self.members().await?;
        let (mut ready, others): (Vec<_>, Vec<_>) = replicas.iter().partition(|replica| replica.is_ready());
        let first = self.calls.fetch_add(1, Relaxed) % ready.len().max(1);
        ready.rotate_left(first);
        for replica in ready.into_iter().chain(others) {
            match replica.send(request).await {
                Ok(response) => return Some(response),
                Err(failure) => request = *failure.unsent?,
            }
        }
        None
    }

    async fn members(&self) -> Option<Members> {
        let members = self.members.get_or_init(|| {
            let (sender, receiver) = watch::channel(None);
            tokio::spawn(discover(self.urls.clone(), self.tls.clone(), sender));
            receiver
        });
        members.clone().wait_for(Option::is_some).await.ok()?.clone()
    }
}

async fn discover(urls: Vec<Uri>, tls: Option<Tls>, members: watch::Sender<Option<Members>>) {
    let mut replicas = Members::default();
    while !members.is_closed() {
        let is_first = members.borrow().is_none();
        let resolved = join_all(urls.iter().map(async |url| {
            let known = replicas.iter().filter(|replica| replica.url == *url).cloned();
            match addresses(url).await {
                Ok(addresses) => Vec::from_iter(addresses.map(|address| {
                    let known = known.clone().find(|replica| replica.address == address);
                    known.unwrap_or_else(|| Replica::new(url.clone(), address, tls.clone()))
                })),
                // An outage of DNS does not take away replicas that work.
                Err(error) => {
                    if is_first {
                        tracing::warn!(peer = %url, %error, "a peer's name does not resolve; still trying");
                    }
                    known.collect()
                }
            }
        }))
        .await;
        let mut resolved: Vec<_> = resolved.into_iter().flatten().collect();
        // DNS shuffles its answers.
        resolved.sort_by_key(|replica| replica.address);
        replicas = resolved.into();
        members.send_replace(Some(replicas.clone()));
        if replicas.len() > 1 {
            join_all(replicas.iter().cloned().map(Replica::check)).await;
        }
        sleep(INTERVAL).await;
    }
}

async fn addresses(url: &Uri) -> std::io::Result<impl Iterator<Item = SocketAddr>> {
    let usual_port = if url.scheme_str() == Some("https") { 443 } else { 80 };
    timeout(LOOKUP_TIMEOUT, lookup_host((replica::host(url), url.port_u16().unwrap_or(usual_port)))).await?
}
