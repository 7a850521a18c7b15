//! The org, and its projects, agents and recipients.

use axum::{Json, response::NoContent};
use liaison_asks_api::{
    Appearance,
    view::{Agent, Org, Project, Recipient},
};
use liaison_platform::grpc::Peer;
use liaison_proto::{
    ask::{self as pb, directory_service_client::DirectoryServiceClient},
    convert::{Convert, InvalidField},
};
use liaison_types::bounded::{self, Filled, Text};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Problem,
    client::Client,
    input::{Body, Query},
    list::{List, Paging},
};
use crate::{openapi::Created, peer::required};

type Reply<T> = Result<Json<T>, Problem>;

fn directory(client: &Client) -> DirectoryServiceClient<Peer> {
    DirectoryServiceClient::new(client.peer(0))
}

fn render<P, T: TryFrom<P, Error = InvalidField>>(entry: Option<P>) -> Reply<T> {
    Ok(Json(required(entry)?.try_into()?))
}

fn render_page<P, T: TryFrom<P, Error = InvalidField>>(
    entries: Vec<P>,
    next_cursor: Option<String>,
) -> Reply<List<T>> {
    Ok(Json(List::new(entries.into_iter().map(T::try_from).collect::<Result<_, _>>()?, next_cursor)))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AppearanceUpdate {
    /// It replaces the whole appearance, so `{}` clears it.
    appearance: Option<Appearance>,
}

pub async fn get_org(client: Client) -> Reply<Org> {
    render(directory(&client).get_org(client.request(pb::GetOrgRequest {})).await?.into_inner().org)
}

pub async fn update_org(client: Client, Body(body): Body<AppearanceUpdate>) -> Reply<Org> {
    let request = pb::UpdateOrgRequest { appearance: body.appearance.to_proto() };
    render(directory(&client).update_org(client.request(request)).await?.into_inner().org)
}

pub async fn list_projects(client: Client, Query(paging): Query<Paging>) -> Reply<List<Project>> {
    let request = pb::ListProjectsRequest { page: paging.page() };
    let page = directory(&client).list_projects(client.request(request)).await?.into_inner();
    render_page(page.projects, page.next_cursor)
}

pub async fn get_project(client: Client) -> Reply<Project> {
    let request = pb::GetProjectRequest { project: client.param("project") };
    render(directory(&client).get_project(client.request(request)).await?.into_inner().project)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProjectUpdate {
    /// What people are shown. The slug stays.
    name: Option<Filled<64>>,
    /// Other slugs that name the project. They replace all that it had.
    aliases: Option<bounded::List<Text<64>, 0, 20>>,
    /// It replaces the whole appearance, so `{}` clears it.
    appearance: Option<Appearance>,
}

pub async fn update_project(client: Client, Body(body): Body<ProjectUpdate>) -> Reply<Project> {
    let request = pb::UpdateProjectRequest {
        project: client.param("project"),
        name: body.name.map(String::from),
        aliases: body.aliases.map(|slugs| pb::Aliases { slugs: slugs.to_proto() }),
        appearance: body.appearance.to_proto(),
    };
    render(directory(&client).update_project(client.request(request)).await?.into_inner().project)
}

pub async fn delete_project(client: Client) -> Result<NoContent, Problem> {
    let request = pb::DeleteProjectRequest { project: client.param("project") };
    directory(&client).delete_project(client.request(request)).await?;
    Ok(NoContent)
}

#[derive(Deserialize, JsonSchema)]
pub struct AgentFilters {
    /// A project's id, slug or alias.
    project: Option<Text<64>>,
}

pub async fn list_agents(
    client: Client,
    Query(paging): Query<Paging>,
    Query(filters): Query<AgentFilters>,
) -> Reply<List<Agent>> {
    let request = pb::ListAgentsRequest { page: paging.page(), project: filters.project.map(String::from) };
    let page = directory(&client).list_agents(client.request(request)).await?.into_inner();
    render_page(page.agents, page.next_cursor)
}

pub async fn get_agent(client: Client) -> Reply<Agent> {
    let request = pb::GetAgentRequest { agent_id: client.param("agent_id") };
    render(directory(&client).get_agent(client.request(request)).await?.into_inner().agent)
}

pub async fn update_agent(client: Client, Body(body): Body<AppearanceUpdate>) -> Reply<Agent> {
    let request =
        pb::UpdateAgentRequest { agent_id: client.param("agent_id"), appearance: body.appearance.to_proto() };
    render(directory(&client).update_agent(client.request(request)).await?.into_inner().agent)
}

pub async fn list_recipients(client: Client, Query(paging): Query<Paging>) -> Reply<List<Recipient>> {
    let request = pb::ListRecipientsRequest { page: paging.page() };
    let page = directory(&client).list_recipients(client.request(request)).await?.into_inner();
    render_page(page.recipients, page.next_cursor)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RecipientCreate {
    /// The member, as their token names them.
    external_id: Filled<255>,
    /// A name that the recipient already has stays.
    name: Option<Filled<120>>,
}

pub async fn create_recipient(
    client: Client,
    Body(body): Body<RecipientCreate>,
) -> Result<Created<Recipient>, Problem> {
    let request = pb::CreateRecipientRequest {
        external_id: body.external_id.into(),
        name: body.name.map(String::from),
    };
    let created = directory(&client).create_recipient(client.request(request)).await?.into_inner();
    render(created.recipient).map(|Json(recipient)| Created(recipient))
}

pub async fn get_recipient(client: Client) -> Reply<Recipient> {
    let request = pb::GetRecipientRequest { recipient: client.param("recipient") };
    render(directory(&client).get_recipient(client.request(request)).await?.into_inner().recipient)
}

/// A key can set only the name.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RecipientUpdate {
    name: Option<Filled<120>>,
    /// It replaces the whole appearance, so `{}` clears it.
    appearance: Option<Appearance>,
    /// No sound and no voice, whatever a sender asks for.
    silent: Option<bool>,
}

pub async fn update_recipient(client: Client, Body(body): Body<RecipientUpdate>) -> Reply<Recipient> {
    let request = pb::UpdateRecipientRequest {
        recipient: client.param("recipient"),
        name: body.name.map(String::from),
        appearance: body.appearance.to_proto(),
        silent: body.silent,
    };
    render(directory(&client).update_recipient(client.request(request)).await?.into_inner().recipient)
}
