//! The gRPC services, which parse requests and check scopes.

mod consents;
mod delivery;
mod directory;
mod events;
mod grants;
mod media;
mod messages;
mod passkeys;
mod sessions;

use std::str::FromStr;

use liaison_platform::grpc::{Principal, Server};
use liaison_platform::metrics::{METRICS, ONLY};
use liaison_proto::ask::{
    consent_service_server::ConsentServiceServer, delivery_service_server::DeliveryServiceServer,
    directory_service_server::DirectoryServiceServer, event_service_server::EventServiceServer,
    grant_service_server::GrantServiceServer, media_service_server::MediaServiceServer,
    message_service_server::MessageServiceServer, passkey_service_server::PasskeyServiceServer,
    session_service_server::SessionServiceServer,
};
use tonic::{Request, Response, Status};

use crate::{Asks, actor::Actor, error::Error};

type Reply<T> = Result<Response<T>, Status>;

impl Asks {
    pub fn register(&self, server: &mut Server) {
        server.add(ConsentServiceServer::new(self.clone()));
        server.add(DeliveryServiceServer::new(self.clone()));
        server.add(DirectoryServiceServer::new(self.clone()));
        server.add(EventServiceServer::new(self.clone()));
        server.add(GrantServiceServer::new(self.clone()));
        server.add(MediaServiceServer::new(self.clone()));
        server.add(MessageServiceServer::new(self.clone()));
        server.add(PasskeyServiceServer::new(self.clone()));
        server.add(SessionServiceServer::new(self.clone()));
        server.measure(&self.db, |db| crate::delivery::DELIVERIES.measure(db));
        server.measure(&self.db, async |db| {
            let pending = db.read(crate::store::messages::count_pending).await?;
            METRICS.pending_asks.get_or_create(ONLY).set(pending);
            Ok(())
        });
    }

    async fn split<T>(&self, request: Request<T>) -> Result<(Actor, T), Status> {
        let (principal, request) = Principal::split(request)?;
        Ok((self.actor(principal).await?, request))
    }
}

/// A malformed id names nothing, like any other that is unknown.
fn id<T: FromStr>(what: &'static str, text: &str) -> Result<T, Error> {
    text.parse().map_err(|_| Error::NotFound(what))
}
