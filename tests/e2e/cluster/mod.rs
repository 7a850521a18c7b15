//! What lies between processes: spreading calls over replicas, shared secrets, and TLS.

mod replicas;
mod stateless;
mod tls;
