//! The gRPC services. Each handler checks the actor's scope, parses the request, and calls one command.

mod consents;
mod delivery;
mod directory;
mod events;
mod grants;
mod media;
mod messages;
mod parse;
mod passkeys;
mod sessions;

use std::sync::{Arc, LazyLock};

use liaison_auth::Principal;
use liaison_platform::{
    grpc::Server,
    metrics::{self, NO_LABELS},
};
use liaison_proto::ask::{
    consent_service_server::ConsentServiceServer, delivery_service_server::DeliveryServiceServer,
    directory_service_server::DirectoryServiceServer, event_service_server::EventServiceServer,
    grant_service_server::GrantServiceServer, media_service_server::MediaServiceServer,
    message_service_server::MessageServiceServer, passkey_service_server::PasskeyServiceServer,
    session_service_server::SessionServiceServer,
};
use tonic::{Request, Response, Status};

use crate::{auth::Actor, context::Context, delivery::DELIVERIES, store};

static PENDING_ASKS: LazyLock<metrics::Gauges<0>> =
    LazyLock::new(|| metrics::gauges("pending_asks", "Asks that wait for an answer"));

type Reply<T> = Result<Response<T>, Status>;

#[derive(Clone)]
struct Api {
    cx: Arc<Context>,
}

impl Api {
    async fn authenticate<T>(&self, request: Request<T>) -> Result<(Actor, T), Status> {
        let (principal, request) = Principal::split(request)?;
        Ok((Actor::resolve(&self.cx, principal).await?, request))
    }
}

pub fn register(cx: &Arc<Context>, server: &mut Server) {
    let api = Api { cx: cx.clone() };
    server.add(ConsentServiceServer::new(api.clone()));
    server.add(DeliveryServiceServer::new(api.clone()));
    server.add(DirectoryServiceServer::new(api.clone()));
    server.add(EventServiceServer::new(api.clone()));
    server.add(GrantServiceServer::new(api.clone()));
    server.add(MediaServiceServer::new(api.clone()));
    server.add(MessageServiceServer::new(api.clone()));
    server.add(PasskeyServiceServer::new(api.clone()));
    server.add(SessionServiceServer::new(api));
    server.measure(&cx.db, |db| DELIVERIES.measure(db));
    server.measure(&cx.db, async |db| {
        let pending = db.read(store::messages::count_pending).await?;
        PENDING_ASKS.get_or_create(NO_LABELS).set(pending);
        Ok(())
    });
}
