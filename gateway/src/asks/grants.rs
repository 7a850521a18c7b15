//! A member's session grants.

use axum::{Json, response::NoContent};
use liaison_asks_api::Arguments;
use liaison_assistant_api::Timestamp;
use liaison_platform::grpc::{MAX_MESSAGE_BYTES, Peer};
use liaison_proto::{
    ask::{self as pb, grant_service_client::GrantServiceClient},
    convert::{InvalidField, field},
};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Problem,
    client::Client,
    input::Query,
    list::{List, Paging},
};

fn service(client: &Client) -> GrantServiceClient<Peer> {
    GrantServiceClient::new(client.peer(0)).max_decoding_message_size(MAX_MESSAGE_BYTES)
}

/// An approval that also stands for later asks with the same session, agent and action.
#[derive(Serialize, JsonSchema)]
pub struct SessionGrant {
    #[schemars(extend("const" = "grant"))]
    object: &'static str,
    id: String,
    action: GrantedAction,
    /// The name of the agent, or of the key if it names no agent.
    agent: Option<String>,
    session: String,
    /// The ask whose answer gave it.
    message: String,
    created_at: Timestamp,
    /// It ends earlier if the session does.
    expires_at: Timestamp,
}

#[derive(Serialize, JsonSchema)]
struct GrantedAction {
    name: String,
    args: Arguments,
}

impl TryFrom<pb::SessionGrant> for SessionGrant {
    type Error = InvalidField;

    fn try_from(grant: pb::SessionGrant) -> Result<Self, InvalidField> {
        Ok(Self {
            object: "grant",
            id: grant.id,
            action: GrantedAction { name: grant.action_name, args: field("action_args", grant.action_args)? },
            agent: grant.agent,
            session: grant.session,
            message: grant.message_id,
            created_at: grant.created_at.into(),
            expires_at: grant.expires_at.into(),
        })
    }
}

pub async fn list(client: Client, Query(paging): Query<Paging>) -> Result<Json<List<SessionGrant>>, Problem> {
    let request = client.request(pb::ListGrantsRequest { page: paging.page() });
    let page = service(&client).list_grants(request).await?.into_inner();
    let grants = page.grants.into_iter().map(TryInto::try_into).collect::<Result<_, _>>()?;
    Ok(Json(List::new(grants, page.next_cursor)))
}

pub async fn delete(client: Client) -> Result<NoContent, Problem> {
    let request = pb::DeleteGrantRequest { grant_id: client.param("grant_id") };
    service(&client).delete_grant(client.request(request)).await?;
    Ok(NoContent)
}
