//! Sessions, and the steers that people send into them.

use axum::Json;
use liaison_asks_api::{
    Control, Fault, SessionStatus, Status,
    view::{Message, Progress, Session},
};
use liaison_proto::{ask as pb, convert::Convert};
use liaison_types::{
    bounded::{Filled, Text},
    parse_variant,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Problem,
    client::Client,
    input::{Body, Header, IdempotencyKey, OptionalBody, Query, Wait},
    list::{List, Paging},
};
use crate::{openapi::Created, peer::required};

fn render(session: Option<pb::Session>) -> Result<Session, Problem> {
    Ok(required(session)?.try_into()?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SessionCreate {
    title: Filled<120>,
    project: Option<Text<64>>,
    agent: Option<Text<64>>,
    /// Your own name for the run.
    external_id: Option<Text<255>>,
}

pub async fn create(
    client: Client,
    key: Header<IdempotencyKey>,
    Body(body): Body<SessionCreate>,
) -> Result<Created<Session>, Problem> {
    let request = pb::CreateSessionRequest {
        title: body.title.into(),
        project: body.project.map(String::from),
        agent: body.agent.map(String::from),
        external_id: body.external_id.map(String::from),
        idempotency_key: key.value(),
    };
    render(client.sessions(0).create_session(client.request(request)).await?.into_inner().session)
        .map(Created)
}

pub async fn get(client: Client) -> Result<Json<Session>, Problem> {
    let request = pb::GetSessionRequest { session_id: client.param("session_id") };
    render(client.sessions(0).get_session(client.request(request)).await?.into_inner().session).map(Json)
}

#[derive(Deserialize, JsonSchema)]
pub struct Filters {
    #[schemars(extend("enum" = ["running", "paused", "ended"]))]
    status: Option<String>,
    external_id: Option<Text<255>>,
}

pub async fn list(
    client: Client,
    Query(paging): Query<Paging>,
    Query(filters): Query<Filters>,
) -> Result<Json<List<Session>>, Problem> {
    let external_id = filters.external_id.map(String::from);
    let status = filters.status.as_deref().map(parse_variant::<SessionStatus>).transpose();
    let status = status.map_err(|problem| Fault::new("status", problem))?.to_proto();
    let request = pb::ListSessionsRequest { page: paging.page(), status, external_id };
    let page = client.sessions(0).list_sessions(client.request(request)).await?.into_inner();
    let sessions = page.sessions.into_iter().map(Session::try_from).collect::<Result<_, _>>()?;
    Ok(Json(List::new(sessions, page.next_cursor)))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SessionUpdate {
    /// What the agent is doing now.
    headline: Option<Text<200>>,
    progress: Option<Progress>,
}

pub async fn update(client: Client, Body(body): Body<SessionUpdate>) -> Result<Json<Session>, Problem> {
    let request = pb::UpdateSessionRequest {
        session_id: client.param("session_id"),
        headline: body.headline.map(String::from),
        progress: body.progress.map(|Progress { value, total, label }| pb::Progress {
            value: value.as_f64().unwrap_or_default(),
            total: total.as_f64().unwrap_or_default(),
            label,
        }),
    };
    render(client.sessions(0).update_session(client.request(request)).await?.into_inner().session).map(Json)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SessionEnd {
    /// A word of yours, such as `succeeded`, `failed` or `stopped`.
    outcome: Option<Text<40>>,
    summary: Option<Text<2000>>,
}

pub async fn end(
    client: Client,
    OptionalBody(body): OptionalBody<SessionEnd>,
) -> Result<Json<Session>, Problem> {
    let (outcome, summary) = (body.outcome.map(String::from), body.summary.map(String::from));
    let request = pb::EndSessionRequest { session_id: client.param("session_id"), outcome, summary };
    render(client.sessions(0).end_session(client.request(request)).await?.into_inner().session).map(Json)
}

/// It needs a text, a control or both.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SteerCreate {
    text: Option<Filled<4000>>,
    /// `stop` also cancels the steers that are still queued.
    control: Option<Control>,
}

pub async fn steer(
    client: Client,
    key: Header<IdempotencyKey>,
    Body(body): Body<SteerCreate>,
) -> Result<Created<Message>, Problem> {
    let request = pb::CreateSteerRequest {
        session_id: client.param("session_id"),
        text: body.text.map(String::from),
        control: body.control.to_proto(),
        idempotency_key: key.value(),
    };
    client
        .render(client.sessions(0).create_steer(client.request(request)).await?.into_inner().message)
        .map(Created)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SteerLease {
    /// A name for the process that takes them.
    consumer: Filled<120>,
}

pub async fn lease(
    client: Client,
    Query(wait): Query<Wait>,
    Body(body): Body<SteerLease>,
) -> Result<Json<List<Message>>, Problem> {
    let (session_id, wait_seconds) = (client.param("session_id"), wait.seconds());
    let request = pb::LeaseSteersRequest { session_id, consumer: body.consumer.into(), wait_seconds };
    let steers =
        client.sessions(wait_seconds).lease_steers(client.request(request)).await?.into_inner().messages;
    Ok(Json(List::new(steers.into_iter().map(|steer| client.render(steer)).collect::<Result<_, _>>()?, None)))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SteerAckCreate {
    #[schemars(extend("enum" = ["received", "applied", "rejected"]))]
    status: String,
    note: Option<Text<2000>>,
}

pub async fn ack(client: Client, Body(body): Body<SteerAckCreate>) -> Result<Json<Message>, Problem> {
    let request = pb::AckSteerRequest {
        message_id: client.param("message_id"),
        // The service refuses every other word, and says which it takes.
        status: body.status.parse::<Status>().ok().to_proto(),
        note: body.note.map(String::from),
    };
    client.render(client.sessions(0).ack_steer(client.request(request)).await?.into_inner().message).map(Json)
}
