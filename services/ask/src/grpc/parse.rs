//! Parsing the fields that many requests have.

use std::{fmt::Display, str::FromStr, time::Duration};

use liaison_asks_api::{Draft, Fault, Response};
use liaison_platform::cpu;
use liaison_proto::{
    ask as pb,
    convert::{self, Convert},
};
use prost::Message as _;

use crate::{
    error::{Error, Result},
    limits,
    paging::{Page, Window},
};

/// A malformed id is not found, like any other that is unknown.
pub fn id<T: FromStr>(what: &'static str, text: &str) -> Result<T> {
    text.parse().map_err(|_| Error::NotFound(what))
}

/// A text with bounds.
pub fn required<T: TryFrom<String, Error: Display>>(param: &str, text: String) -> Result<T> {
    text.try_into().map_err(|problem| Error::invalid(param, problem))
}

pub fn optional<T: TryFrom<String, Error: Display>>(param: &str, text: Option<String>) -> Result<Option<T>> {
    text.map(|text| required(param, text)).transpose()
}

/// An enum or a message. Into an `Option`, an absent field is `None`.
pub fn field<T: Convert<P>, P>(param: &str, proto: P) -> Result<T> {
    convert::field(param, proto).map_err(|error| Fault::from(error).into())
}

pub async fn draft(draft: Option<pb::Draft>) -> Result<Draft> {
    let has_schema = draft.as_ref().is_some_and(Draft::has_schema);
    let size = draft.as_ref().map_or(0, pb::Draft::encoded_len);
    let read = move || Draft::from_request(draft);
    Ok(if has_schema { cpu::run(read).await } else { cpu::offload(size, read).await }?)
}

pub async fn response(response: Option<pb::Response>) -> Result<Response> {
    let size = response.as_ref().map_or(0, pb::Response::encoded_len);
    Ok(cpu::offload(size, move || Response::from_request(response)).await?)
}

pub fn page(page: Option<pb::Page>) -> Result<Page> {
    let pb::Page { limit, after, oldest_first } = page.unwrap_or_default();
    let (limit, most) = (limit.unwrap_or(limits::DEFAULT_PAGE), limits::PAGE);
    Fault::unless((1..=most).contains(&limit), "limit", format_args!("must be from 1 to {most}"))?;
    Ok(Page { limit, after, oldest_first })
}

pub fn window(requested: Option<pb::Page>) -> Result<Window> {
    Window::new(page(requested)?)
}

pub fn wait(seconds: u32) -> Result<Duration> {
    let most = limits::WAIT_SECONDS;
    Fault::unless(seconds <= most, "wait", format_args!("must be at most {most}"))?;
    Ok(Duration::from_secs(seconds.into()))
}
