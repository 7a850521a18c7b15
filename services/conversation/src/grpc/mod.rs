//! The gRPC edge. Requests are checked here, and turned into types that cannot be wrong.

mod conversations;
mod operations;
mod status;
mod threads;
mod worker;

use std::ops::RangeInclusive;

use liaison_platform::grpc::{MAX_MESSAGE_BYTES, Server};
use liaison_proto::{
    conversation::{
        conversation_service_server::ConversationServiceServer, thread_service_server::ThreadServiceServer,
    },
    worker::worker_service_server::WorkerServiceServer,
};
use liaison_types::text;

use crate::{
    Conversations,
    error::{Error, Result},
    store::jobs::{ASK_SYNCS, TURNS},
};

type Reply<T> = Result<tonic::Response<T>, tonic::Status>;

impl Conversations {
    pub fn register(&self, server: &mut Server) {
        server.add(ConversationServiceServer::new(self.clone()));
        server.add(ThreadServiceServer::new(self.clone()));
        server.add(WorkerServiceServer::new(self.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES));
        server.measure(&self.db, |db| TURNS.measure(db));
        server.measure(&self.db, |db| ASK_SYNCS.measure(db));
    }

    /// The configured kind that a request names.
    fn kind<'a>(&'a self, kind: &'a str) -> Result<&'a str> {
        self.config.kind(name("kind", kind)?)
    }
}

fn name<'a>(field: &'static str, value: &'a str) -> Result<&'a str> {
    text::check_name(value).map_err(|problem| Error::invalid(field, problem))?;
    Ok(value)
}

fn free_text<'a>(field: &'static str, value: &'a str, max: usize) -> Result<&'a str> {
    text::check(value, max).map_err(|problem| Error::invalid(field, problem))?;
    Ok(value)
}

fn within(field: &'static str, value: i64, range: RangeInclusive<i64>) -> Result<i64> {
    if range.contains(&value) {
        return Ok(value);
    }
    Err(Error::invalid(field, format_args!("must be between {} and {}", range.start(), range.end())))
}

fn at_most(field: &'static str, size: usize, limit: usize, unit: &str) -> Result<()> {
    if size <= limit {
        Ok(())
    } else {
        Err(Error::invalid(field, format_args!("must have at most {limit} {unit}")))
    }
}
