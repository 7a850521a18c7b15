//! The operations as routes under `/api/v2`.

use std::marker::PhantomData;

use axum::{
    Json,
    extract::{FromRequest, FromRequestParts, Request},
    http::{Method, request::Parts},
};
use liaison_asks_api::Fault;
use liaison_threads_api::Handle;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::{
    Caller, Fields, ThreadProblem,
    listing::{self, Archived, Filters, Threads},
    reading::{self, Events, ReadOptions, Thread},
    search::{self, Search, SearchResults},
    sending::{self, Accepted, SendMessage, StartThread, Via},
};
use crate::{
    input::{self, BodyLimit},
    openapi::{Api, Created, Describe, Operation},
};

const SEARCH: &str = "/api/v2/search";
const THREADS: &str = "/api/v2/act/threads";
/// Room for the largest arguments, sent as a string of JSON.
const LIMIT: BodyLimit = BodyLimit { bytes: 3 << 20, nodes: Some(50_000) };

pub fn owns(path: &str) -> bool {
    path == SEARCH || path.starts_with("/api/v2/act/")
}

pub fn routes(api: &mut Api) {
    api.group("Threads", "Another agent talks to an assistant in typed events.");
    let one = |rest| format!("{THREADS}/{{thread}}{rest}");
    api.add(Method::POST, SEARCH, "search", "Find assistants and their capabilities", find);
    api.add(Method::POST, THREADS, "startThread", "Start a thread with an assistant", start);
    api.add(Method::GET, THREADS, "listThreads", "List your threads, newest first", list);
    api.add(Method::GET, &one(""), "getThread", "Read a thread, or wait for its next event", get);
    api.add(Method::GET, &one("/events"), "listThreadEvents", "Read a thread's typed events", events);
    api.add(Method::POST, &one("/messages"), "sendToThread", "Add one typed event to a thread", send);
    api.add(Method::POST, &one("/archive"), "archiveThread", "Put a thread away", archive);
}

async fn find(caller: Caller, Body(body, _): Body<Search>) -> Result<Json<SearchResults>, ThreadProblem> {
    search::search(&caller, body.rest().await?).await.map(Json)
}

async fn start(caller: Caller, Body(body, _): Body<StartThread>) -> Result<Created<Accepted>, ThreadProblem> {
    sending::start(&caller, Via::Rest, body.rest().await?).await.map(Created)
}

async fn list(caller: Caller, Query(filters): Query<Filters>) -> Result<Json<Threads>, ThreadProblem> {
    listing::list(&caller, filters).await.map(Json)
}

async fn get(caller: Caller, Query(options): Query<ReadOptions>) -> Result<Json<Thread>, ThreadProblem> {
    reading::get(&caller, &caller.param("thread"), options).await.map(Json)
}

async fn events(caller: Caller, Query(options): Query<ReadOptions>) -> Result<Json<Events>, ThreadProblem> {
    reading::events(&caller, &caller.param("thread"), options).await.map(Json)
}

/// The body may name the thread again, as the tool's input does.
async fn send(caller: Caller, Body(mut body, _): Body<SendMessage>) -> Result<Json<Accepted>, ThreadProblem> {
    let thread = caller.param("thread");
    let agrees = body.take::<Handle>("thread")?.is_none_or(|named| *named == thread);
    Fault::unless(agrees, "thread", "differs from the one in the path")?;
    sending::send(&caller, Via::Rest, &thread, body.rest().await?).await.map(Json)
}

async fn archive(caller: Caller) -> Result<Json<Archived>, ThreadProblem> {
    listing::archive(&caller, &caller.param("thread")).await.map(Json)
}

/// A JSON object that is described as a `T`.
struct Body<T>(Fields, PhantomData<T>);

impl<T, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = ThreadProblem;

    async fn from_request(request: Request, _: &S) -> Result<Self, ThreadProblem> {
        let json = input::json_body(request, LIMIT).await;
        let json = json.map_err(|(status, message)| ThreadProblem::of_status(status, message))?;
        Ok(Self(Fields::of(json).await?, PhantomData))
    }
}

impl<T: JsonSchema> Describe for Body<T> {
    fn describe(operation: &mut Operation) {
        operation.body::<T>();
    }
}

struct Query<T>(T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = ThreadProblem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ThreadProblem> {
        Ok(Self(input::query(parts).map_err(|error| Fault::at_path(error.path(), error.inner()))?))
    }
}

impl<T: JsonSchema> Describe for Query<T> {
    fn describe(operation: &mut Operation) {
        operation.query::<T>();
    }
}
