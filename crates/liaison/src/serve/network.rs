//! How this process serves gRPC, and with which credentials it calls each service.

use std::sync::Arc;

use liaison_auth::{Credentials, Guard, Revocations};
use liaison_identity::{ProcessCredentials, Role, SecretError, Secrets};
use liaison_platform::grpc::{Peer, Server};

use super::stateful::Database;
use crate::{
    client::credential,
    config::{Service, Topology},
};

pub struct Network<'a> {
    pub server: Server,
    topology: &'a Topology,
    revocations: Revocations,
    guard: Arc<Guard>,
    /// It differs from `guard` in a process with no database that runs both the gateway and the assistant.
    worker_guard: Arc<Guard>,
}

impl<'a> Network<'a> {
    /// A process with a database signs its own tokens. One without calls with the secret of each of its roles.
    pub fn new(topology: &'a Topology, database: Option<&Database>) -> Result<Self, SecretError> {
        let secrets = Secrets::read(credential)?;
        let [credentials, worker_credentials]: [Arc<dyn Credentials>; 2] = match database {
            Some(Database { tokens, .. }) => {
                let own = Arc::new(ProcessCredentials::new(tokens.clone(), secrets));
                [own.clone(), own]
            }
            None => {
                let main = if topology.runs(Service::Gateway) { Role::Gateway } else { Role::Worker };
                let worker = if topology.runs(Service::Assistant) { Role::Worker } else { main };
                [Arc::new(secrets.credentials(main)?), Arc::new(secrets.credentials(worker)?)]
            }
        };
        let revocations = credentials.revocations().clone();
        let (guard, worker_guard) = (Guard::new(credentials), Guard::new(worker_credentials));
        Ok(Self { server: Server::new(guard.clone()), topology, revocations, guard, worker_guard })
    }

    /// Lets callers act for an API key, which the identity service then checks.
    pub fn accept_api_keys(&self) {
        self.guard.accept_api_keys(self.peer(Service::Identity));
    }

    /// A service of this process must have been added to `server` already.
    pub fn peer(&self, service: Service) -> Peer {
        self.connect(service, &self.guard)
    }

    /// The conversation service, as workers call it.
    pub fn worker_peer(&self) -> Peer {
        self.connect(Service::Conversation, &self.worker_guard)
    }

    pub fn revocations(&self) -> Revocations {
        self.revocations.clone()
    }

    fn connect(&self, service: Service, guard: &Arc<Guard>) -> Peer {
        match self.topology.remote(service) {
            Some(urls) => Peer::remote(urls.clone(), self.topology.tls.clone(), guard.clone()),
            None => self.server.peer(),
        }
    }
}
