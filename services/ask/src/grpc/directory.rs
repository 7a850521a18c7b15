//! `DirectoryService`.

use bytes::Bytes;
use liaison_asks_api::{Appearance, Fault};
use liaison_platform::{
    bounded::{Filled, Text},
    grpc::Scope,
    text,
};
use liaison_proto::ask::{self as pb, directory_service_server::DirectoryService};
use tonic::{Request, Response};

use super::{Reply, id};
use crate::{
    Asks,
    actor::Actor,
    consents::check_not_reserved,
    directory::{ProjectChange, RecipientChange},
    error::{Error, Result, bounded, required},
    limits,
    origin::{Agent, Project, key_of},
    paging::Window,
    recipient::Recipient,
    store::json,
};

fn appearance(json: Option<Bytes>) -> Result<Option<Appearance>> {
    Ok(json
        .map(|json| liaison_asks_api::read(&json))
        .transpose()
        .map_err(|fault| fault.inside("appearance"))?)
}

fn aliases(pb::Aliases { slugs }: pb::Aliases) -> Result<Vec<String>> {
    let most = limits::ALIASES;
    Fault::unless(slugs.len() <= most, "aliases", format_args!("must have at most {most} items"))?;
    let slug_of = |(n, slug)| {
        let param = format!("aliases[{n}]");
        let slug: Text<64> = required(&param, slug)?;
        check_not_reserved(&param, &slug)?;
        key_of(&param, &slug)
    };
    slugs.into_iter().enumerate().map(slug_of).collect()
}

fn org(actor: &Actor, appearance: Appearance) -> pb::Org {
    let tenant = actor.tenant();
    pb::Org { id: tenant.org().into(), livemode: tenant.is_live(), appearance: json(&appearance).into() }
}

fn project(actor: &Actor, (project, aliases): (Project, Vec<String>)) -> pb::Project {
    pb::Project {
        id: project.id.to_string(),
        livemode: actor.tenant().is_live(),
        name: project.name,
        slug: project.key,
        aliases,
        appearance: json(&project.appearance).into(),
        created_at: Some(project.created_at.into()),
    }
}

fn agent(actor: &Actor, agent: Agent) -> pb::Agent {
    pb::Agent {
        id: agent.id.to_string(),
        livemode: actor.tenant().is_live(),
        project: agent.project.to_string(),
        name: agent.name,
        slug: agent.key,
        appearance: json(&agent.appearance).into(),
        created_at: Some(agent.created_at.into()),
    }
}

fn recipient(actor: &Actor, recipient: Recipient) -> pb::Recipient {
    pb::Recipient {
        id: recipient.id.to_string(),
        livemode: actor.tenant().is_live(),
        external_id: recipient.member,
        name: recipient.name,
        appearance: json(&recipient.appearance).into(),
        silent: recipient.silent,
        created_at: Some(recipient.created_at.into()),
    }
}

#[tonic::async_trait]
impl DirectoryService for Asks {
    async fn get_limits(&self, _: Request<pb::GetLimitsRequest>) -> Reply<pb::GetLimitsResponse> {
        let asks = &self.config.asks;
        let limits = [
            ("agent_names", limits::AGENT_NAMES),
            ("agents", limits::AGENTS),
            ("aliases", limits::ALIASES as i64),
            ("page_size", limits::PAGE),
            ("projects", limits::PROJECTS),
            ("queued_steers", limits::QUEUED_STEERS),
            ("requests_per_minute", asks.requests_per_minute.get().into()),
            ("shortest_expiry_seconds", asks.shortest_expiry().as_secs() as i64),
            ("unused_media", limits::UNUSED_MEDIA),
            ("unused_media_seconds", asks.unused_media().as_secs() as i64),
            ("wait_seconds", limits::WAIT_SECONDS.into()),
        ];
        Ok(Response::new(pb::GetLimitsResponse {
            limits: limits.map(|(name, limit)| (name.into(), limit)).into(),
        }))
    }

    async fn get_org(&self, request: Request<pb::GetOrgRequest>) -> Reply<pb::GetOrgResponse> {
        let (actor, _) = self.split(request).await?;
        actor.may_browse()?;
        let appearance = self.org_appearance(actor.tenant()).await?;
        Ok(Response::new(pb::GetOrgResponse { org: Some(org(&actor, appearance)) }))
    }

    async fn update_org(&self, request: Request<pb::UpdateOrgRequest>) -> Reply<pb::UpdateOrgResponse> {
        let (actor, request) = self.split(request).await?;
        let changed = self.change_org(&actor, appearance(request.appearance)?.as_ref()).await?;
        Ok(Response::new(pb::UpdateOrgResponse { org: Some(org(&actor, changed)) }))
    }

    async fn list_projects(
        &self,
        request: Request<pb::ListProjectsRequest>,
    ) -> Reply<pb::ListProjectsResponse> {
        let (actor, request) = self.split(request).await?;
        actor.may_browse()?;
        let window = Window::new(request.page)?;
        let mut found = self.projects(&actor, &window).await?;
        let next_cursor = window.cut(&mut found, |(it, _)| (it.created_at, it.id));
        let projects = found.into_iter().map(|it| project(&actor, it)).collect();
        Ok(Response::new(pb::ListProjectsResponse { projects, next_cursor }))
    }

    async fn get_project(&self, request: Request<pb::GetProjectRequest>) -> Reply<pb::GetProjectResponse> {
        let (actor, request) = self.split(request).await?;
        actor.may_browse()?;
        let found = self.project(&actor, &request.project).await?;
        Ok(Response::new(pb::GetProjectResponse { project: Some(project(&actor, found)) }))
    }

    async fn update_project(
        &self,
        request: Request<pb::UpdateProjectRequest>,
    ) -> Reply<pb::UpdateProjectResponse> {
        let (actor, request) = self.split(request).await?;
        actor.key(Scope::OrgWrite)?;
        let change = ProjectChange {
            name: bounded("name", request.name)?,
            aliases: request.aliases.map(aliases).transpose()?,
            appearance: appearance(request.appearance)?,
        };
        change.name.iter().try_for_each(|name| check_not_reserved("name", name))?;
        let changed = self.change_project(&actor, &request.project, &change).await?;
        Ok(Response::new(pb::UpdateProjectResponse { project: Some(project(&actor, changed)) }))
    }

    async fn delete_project(
        &self,
        request: Request<pb::DeleteProjectRequest>,
    ) -> Reply<pb::DeleteProjectResponse> {
        let (actor, request) = self.split(request).await?;
        self.remove_project(&actor, &request.project).await?;
        Ok(Response::new(pb::DeleteProjectResponse {}))
    }

    async fn list_agents(&self, request: Request<pb::ListAgentsRequest>) -> Reply<pb::ListAgentsResponse> {
        let (actor, request) = self.split(request).await?;
        actor.may_browse()?;
        let window = Window::new(request.page)?;
        let mut found = self.agents(&actor, request.project.as_deref(), &window).await?;
        let next_cursor = window.cut(&mut found, |it| (it.created_at, it.id));
        let agents = found.into_iter().map(|it| agent(&actor, it)).collect();
        Ok(Response::new(pb::ListAgentsResponse { agents, next_cursor }))
    }

    async fn get_agent(&self, request: Request<pb::GetAgentRequest>) -> Reply<pb::GetAgentResponse> {
        let (actor, request) = self.split(request).await?;
        actor.may_browse()?;
        let found = self.agent(&actor, id("agent", &request.agent_id)?).await?;
        Ok(Response::new(pb::GetAgentResponse { agent: Some(agent(&actor, found)) }))
    }

    async fn update_agent(&self, request: Request<pb::UpdateAgentRequest>) -> Reply<pb::UpdateAgentResponse> {
        let (actor, request) = self.split(request).await?;
        actor.key(Scope::OrgWrite)?;
        let (id, appearance) = (id("agent", &request.agent_id)?, appearance(request.appearance)?);
        let changed = self.change_agent(&actor, id, appearance.as_ref()).await?;
        Ok(Response::new(pb::UpdateAgentResponse { agent: Some(agent(&actor, changed)) }))
    }

    async fn list_recipients(
        &self,
        request: Request<pb::ListRecipientsRequest>,
    ) -> Reply<pb::ListRecipientsResponse> {
        let (actor, request) = self.split(request).await?;
        actor.may_browse()?;
        let window = Window::new(request.page)?;
        let mut found = self.recipients(&actor, &window).await?;
        let next_cursor = window.cut(&mut found, |it| (it.created_at, it.id));
        let recipients = found.into_iter().map(|it| recipient(&actor, it)).collect();
        Ok(Response::new(pb::ListRecipientsResponse { recipients, next_cursor }))
    }

    async fn create_recipient(
        &self,
        request: Request<pb::CreateRecipientRequest>,
    ) -> Reply<pb::CreateRecipientResponse> {
        let (actor, request) = self.split(request).await?;
        let key = actor.key(Scope::MessagesWrite)?;
        text::check_name(&request.external_id).map_err(|problem| Error::invalid("external_id", problem))?;
        let name: Option<Filled<120>> = bounded("name", request.name)?;
        let added = self.add_recipient(key, &request.external_id, name.as_deref()).await?;
        Ok(Response::new(pb::CreateRecipientResponse { recipient: Some(recipient(&actor, added)) }))
    }

    async fn get_recipient(
        &self,
        request: Request<pb::GetRecipientRequest>,
    ) -> Reply<pb::GetRecipientResponse> {
        let (actor, request) = self.split(request).await?;
        actor.may_browse()?;
        let found = self.recipient(&actor, &request.recipient).await?;
        Ok(Response::new(pb::GetRecipientResponse { recipient: Some(recipient(&actor, found)) }))
    }

    async fn update_recipient(
        &self,
        request: Request<pb::UpdateRecipientRequest>,
    ) -> Reply<pb::UpdateRecipientResponse> {
        let (actor, request) = self.split(request).await?;
        let change = RecipientChange {
            name: bounded("name", request.name)?,
            appearance: appearance(request.appearance)?,
            silent: request.silent,
        };
        let changed = self.change_recipient(&actor, &request.recipient, &change).await?;
        Ok(Response::new(pb::UpdateRecipientResponse { recipient: Some(recipient(&actor, changed)) }))
    }
}
