//! Who is calling: tokens, API keys, principals and revocations on gRPC calls.

mod api_keys;
mod caller;
mod credentials;
mod guard;
mod principal;
mod revocable;
mod revocations;
mod scope;

pub use api_keys::{KeyResolver, ResolvedKey};
pub use caller::Caller;
pub use credentials::{Admitted, Client, Credentials};
pub use guard::Guard;
pub use principal::Principal;
pub use revocations::{Credential, Denial, Revocation, Revocations, Target};
pub use scope::Scope;
