//! gRPC between the services: serving, calling, who is calling, and errors.

mod caller;
mod guard;
mod peer;
mod principal;
mod replica;
mod replicas;
mod revocable;
mod revocations;
mod server;
mod status;

pub use caller::{Admitted, Caller, Client, Credentials};
pub use peer::Peer;
pub use principal::{Principal, Scope};
pub use revocations::{Credential, Denial, Revocation, Revocations, Target};
pub use server::Server;
pub use status::{Details, about, conceal, invalid, is_transient, status, used_up};

/// The largest message between services. It holds the largest reply, or a page of history that ends with one.
pub const MAX_MESSAGE_BYTES: usize = 64 << 20;
