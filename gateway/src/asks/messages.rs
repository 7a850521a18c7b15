//! Sending, reading, answering, withdrawing and erasing messages.

use axum::{Json, response::NoContent};
use liaison_asks_api::{Decision, Draft, Kind, Response, Status, view::Message};
use liaison_proto::{ask as pb, convert::Convert};
use liaison_types::{Time, bounded::Text};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Problem,
    client::Client,
    input::{Capabilities, Document, Header, IdempotencyKey, OptionalBody, Query, Wait},
    list::{List, Paging},
};
use crate::openapi::Created;

impl Client {
    pub async fn create_message(
        &self,
        draft: Document<Draft>,
        idempotency_key: Option<String>,
        wait_seconds: u32,
    ) -> Result<Message, Problem> {
        let request = pb::CreateMessageRequest { draft: draft.to_proto(), idempotency_key, wait_seconds };
        let created = self.messages(wait_seconds).create_message(self.request(request)).await;
        self.render(created.map_err(|status| draft.problem("draft", status))?.into_inner().message)
    }

    pub async fn get_message(&self, message_id: String, wait_seconds: u32) -> Result<Message, Problem> {
        let request = pb::GetMessageRequest { message_id, wait_seconds };
        self.render(
            self.messages(wait_seconds).get_message(self.request(request)).await?.into_inner().message,
        )
    }
}

pub async fn create(
    client: Client,
    Query(wait): Query<Wait>,
    key: Header<IdempotencyKey>,
    draft: Document<Draft>,
) -> Result<Created<Message>, Problem> {
    client.create_message(draft, key.value(), wait.seconds()).await.map(Created)
}

pub async fn get(client: Client, Query(wait): Query<Wait>) -> Result<Json<Message>, Problem> {
    client.get_message(client.param("message_id"), wait.seconds()).await.map(Json)
}

#[derive(Deserialize, JsonSchema)]
pub struct Filters {
    /// A project's id, slug or alias.
    project: Option<String>,
    /// An agent's id or slug, or `script` for messages that name none.
    agent: Option<String>,
    session: Option<String>,
    kind: Option<Kind>,
    status: Option<Status>,
    /// `true` keeps only the statuses `sent`, `answered`, `expired` and `cancelled`: an inbox's history.
    settled: Option<bool>,
    /// `1` or `true` leaves out what is older than the operator's cut-over.
    cutover: Option<String>,
    /// Words that a message must all have, in any letter case. The last also matches as a prefix.
    q: Option<String>,
    /// Only asks with this decision. For a member, only those that they answered.
    decision: Option<Decision>,
    /// Only what was created at or after this time.
    created_after: Option<Moment>,
    /// Only what was created before this time.
    created_before: Option<Moment>,
}

/// An RFC 3339 time, or a date such as `2026-03-01` for its start in UTC.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, extend("format" = "date-time"))]
struct Moment(#[schemars(with = "String")] Time);

impl TryFrom<String> for Moment {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let time = text.parse::<jiff::Timestamp>().or_else(|_| format!("{text}T00:00:00Z").parse());
        let time = time.map_err(|_| "must be a time such as 2026-03-01T09:00:00Z, or a date")?;
        Ok(Self(Time::from_unix_micros(time.as_microsecond())))
    }
}

pub async fn list(
    client: Client,
    Query(paging): Query<Paging>,
    Query(filters): Query<Filters>,
    capabilities: Header<Capabilities>,
) -> Result<Json<List<Message>>, Problem> {
    let opts_in = filters.cutover.is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"));
    let request = pb::ListMessagesRequest {
        page: paging.page(),
        project: filters.project,
        agent: filters.agent,
        session: filters.session,
        kind: filters.kind.to_proto(),
        status: filters.status.to_proto(),
        cutover: opts_in || capabilities.lists("hitl_cutover_v1"),
        settled: filters.settled == Some(true),
        query: filters.q,
        decision: filters.decision.to_proto(),
        created_after: filters.created_after.map(|moment| moment.0.into()),
        created_before: filters.created_before.map(|moment| moment.0.into()),
    };
    let page = client.messages(0).list_messages(client.request(request)).await?.into_inner();
    let messages =
        page.messages.into_iter().map(|message| client.render(message)).collect::<Result<_, _>>()?;
    Ok(Json(List::new(messages, page.next_cursor)))
}

pub async fn respond(
    client: Client,
    key: Header<IdempotencyKey>,
    response: Document<Response>,
) -> Result<Created<Message>, Problem> {
    let request = pb::RespondRequest {
        message_id: client.param("message_id"),
        response: response.to_proto(),
        idempotency_key: key.value(),
        via_mcp: false,
    };
    let answered = client.messages(0).respond(client.request(request)).await;
    client
        .render(answered.map_err(|status| response.problem("response", status))?.into_inner().message)
        .map(Created)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MessageCancel {
    reason: Option<Text<200>>,
}

pub async fn cancel(
    client: Client,
    key: Header<IdempotencyKey>,
    OptionalBody(body): OptionalBody<MessageCancel>,
) -> Result<Json<Message>, Problem> {
    let (message_id, reason) = (client.param("message_id"), body.reason.map(String::from));
    let request = pb::CancelMessageRequest { message_id, reason, idempotency_key: key.value() };
    client
        .render(client.messages(0).cancel_message(client.request(request)).await?.into_inner().message)
        .map(Json)
}

pub async fn erase(client: Client) -> Result<NoContent, Problem> {
    let request = pb::EraseMessageRequest { message_id: client.param("message_id") };
    client.messages(0).erase_message(client.request(request)).await?;
    Ok(NoContent)
}
