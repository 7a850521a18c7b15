//! The serving side: this process's services behind the guard, with health, reflection and metrics beside them.

use std::{
    convert::Infallible,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::{
    Router,
    extract::Request,
    middleware,
    response::{IntoResponse, Response},
    routing::get,
};
use futures_util::future::{BoxFuture, join_all};
use http::header::CONTENT_TYPE;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tonic::{Code, Status, server::NamedService};
use tonic_health::{ServingStatus, server::HealthReporter};
use tower::{BoxError, Service};
use tower_http::catch_panic::CatchPanicLayer;

use super::{
    Auth, Peer,
    observe::{authenticate, observe},
    status,
};
use crate::{
    db::{self, Db},
    metrics::{self, METRICS, NO_LABELS},
    net::{Port, Tls},
};

const HEALTH_INTERVAL: Duration = Duration::from_secs(1);
/// A name for health checks that is SERVING for as long as the process answers at all.
const LIVENESS: &str = "liveness";

type Measurement = Arc<dyn Fn() -> BoxFuture<'static, db::Result<()>> + Send + Sync>;

#[derive(Clone)]
pub struct Server {
    /// The services that need a token.
    guarded: Router,
    /// Health, and later reflection.
    open: Router,
    names: Vec<&'static str>,
    health: HealthReporter,
    measurements: Vec<Measurement>,
    auth: Arc<dyn Auth>,
}

impl Server {
    pub fn new(auth: Arc<dyn Auth>) -> Self {
        let (health, service) = tonic_health::server::health_reporter();
        let (mut open, mut names) = Default::default();
        mount(&mut open, &mut names, service);
        Self { guarded: Router::new(), open, names, health, measurements: Vec::new(), auth }
    }

    pub fn add<S>(&mut self, service: S)
    where
        S: Service<Request, Error = Infallible, Response: IntoResponse, Future: Send>,
        S: NamedService + Clone + Send + Sync + 'static,
    {
        mount(&mut self.guarded, &mut self.names, service);
    }

    /// Has `update` set gauges from the database whenever the metrics are read, and at no other time.
    pub fn measure<F>(&mut self, db: &Db, update: impl Fn(Db) -> F + Send + Sync + 'static)
    where
        F: Future<Output = db::Result<()>> + Send + 'static,
    {
        let db = db.clone();
        self.measurements.push(Arc::new(move || Box::pin(update(db.clone()))));
    }

    /// Reaches the services that were added so far, without leaving the process.
    pub fn peer(&self) -> Peer {
        Peer::local(self.routes(), self.auth.clone())
    }

    /// Keeps the health status in step with the database. From `draining` on it is NOT_SERVING.
    pub async fn report_health(self, db: Db, draining: CancellationToken) {
        let was_up = AtomicBool::new(true);
        let is_up = || async {
            let outcome = db.check_health().await;
            match (&outcome, was_up.swap(outcome.is_ok(), Relaxed)) {
                (Err(error), true) => tracing::warn!(%error, "not ready"),
                (Ok(()), false) => tracing::info!("the database is back"),
                _ => {}
            }
            METRICS.database_up.get_or_create(NO_LABELS).set(outcome.is_ok().into());
            outcome.is_ok()
        };
        self.report_readiness(is_up, draining).await;
    }

    /// Keeps the health status in step with `is_ready`. From `draining` on it is NOT_SERVING.
    pub async fn report_readiness<F>(self, is_ready: impl Fn() -> F, draining: CancellationToken)
    where
        F: Future<Output = bool>,
    {
        self.health.set_service_status(LIVENESS, ServingStatus::Serving).await;
        let watch = async {
            let mut reported = None;
            loop {
                let status =
                    if is_ready().await { ServingStatus::Serving } else { ServingStatus::NotServing };
                if reported.replace(status) != Some(status) {
                    self.set_health(status).await;
                }
                tokio::time::sleep(HEALTH_INTERVAL).await;
            }
        };
        draining.run_until_cancelled(watch).await;
        self.set_health(ServingStatus::NotServing).await;
    }

    async fn set_health(&self, status: ServingStatus) {
        for name in self.names.iter().chain(&[""]) {
            self.health.set_service_status(name, status).await;
        }
    }

    /// Serves until `stop`, then lets the calls under way finish. `descriptors` is the encoded
    /// `FileDescriptorSet` of the services, for reflection.
    pub async fn serve(
        mut self,
        listener: TcpListener,
        descriptors: &'static [u8],
        tls: Option<Tls>,
        stop: CancellationToken,
    ) -> Result<(), BoxError> {
        let names = self.names.clone();
        let reflection = || {
            let builder = tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(descriptors)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
                .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET);
            names.iter().fold(builder, |builder, name| builder.with_service_name(*name))
        };
        mount(&mut self.open, &mut self.names, reflection().build_v1()?);
        mount(&mut self.open, &mut self.names, reflection().build_v1alpha()?);
        Port::new(self.with_metrics(self.routes()), stop).for_services(tls).serve(listener).await;
        Ok(())
    }

    /// Serves health and metrics alone, in plain text, for those who hold no certificate.
    pub async fn serve_probes(self, listener: TcpListener, stop: CancellationToken) {
        Port::new(self.with_metrics(self.open.clone()), stop).serve(listener).await;
    }

    fn with_metrics(&self, routes: Router) -> Router {
        let measurements = self.measurements.clone();
        let page = async move || {
            // While the database is away the gauges keep their values, and `database_up` says why.
            join_all(measurements.iter().map(|update| update())).await;
            ([(CONTENT_TYPE, metrics::CONTENT_TYPE)], metrics::page())
        };
        routes.route("/metrics", get(page))
    }

    fn routes(&self) -> Router {
        let unknown =
            async || refuse(status(Code::Unimplemented, "not_served", "This process has no such service."));
        let guarded = self
            .guarded
            .clone()
            .fallback(unknown)
            .layer(CatchPanicLayer::custom(|_| refuse(status(Code::Internal, "internal", "Internal error."))))
            .layer(middleware::from_fn(observe))
            .layer(middleware::from_fn_with_state(self.auth.clone(), authenticate));
        self.open.clone().merge(guarded)
    }
}

fn mount<S>(routes: &mut Router, names: &mut Vec<&'static str>, service: S)
where
    S: Service<Request, Error = Infallible, Response: IntoResponse, Future: Send>,
    S: NamedService + Clone + Send + Sync + 'static,
{
    *routes = std::mem::take(routes).route_service(&format!("/{}/{{method}}", S::NAME), service);
    names.push(S::NAME);
}

fn refuse(status: Status) -> Response {
    status.into_http()
}
