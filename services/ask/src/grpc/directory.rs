//! `DirectoryService`.

use liaison_asks_api::Fault;
use liaison_auth::Scope;
use liaison_proto::ask::{self as pb, directory_service_server::DirectoryService};
use liaison_types::{
    bounded::{Filled, Text},
    text,
};
use tonic::{Request, Response};

use super::{Api, Reply, parse};
use crate::{
    directory::{
        agents, names, orgs,
        projects::{self, ProjectUpdate},
        purge,
        recipients::{self, RecipientUpdate},
    },
    error::{Error, Result},
    limits, view,
};

fn aliases(pb::Aliases { slugs }: pb::Aliases) -> Result<Vec<String>> {
    let most = limits::ALIASES;
    Fault::unless(slugs.len() <= most, "aliases", format_args!("must have at most {most} items"))?;
    let read = |(n, slug)| {
        let param = format!("aliases[{n}]");
        let slug: Text<64> = parse::required(&param, slug)?;
        names::check_not_reserved(&param, &slug)?;
        names::required_slug(&param, &slug)
    };
    slugs.into_iter().enumerate().map(read).collect()
}

#[tonic::async_trait]
impl DirectoryService for Api {
    async fn get_limits(&self, _: Request<pb::GetLimitsRequest>) -> Reply<pb::GetLimitsResponse> {
        let asks = &self.cx.config.asks;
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
            ("unused_media_seconds", asks.unused_media_ttl().as_secs() as i64),
            ("wait_seconds", limits::WAIT_SECONDS.into()),
        ];
        Ok(Response::new(pb::GetLimitsResponse {
            limits: limits.map(|(name, limit)| (name.into(), limit)).into(),
        }))
    }

    async fn get_org(&self, request: Request<pb::GetOrgRequest>) -> Reply<pb::GetOrgResponse> {
        let (actor, _) = self.authenticate(request).await?;
        actor.require_reader()?;
        let appearance = orgs::appearance(&self.cx.db, actor.tenant()).await?;
        Ok(Response::new(pb::GetOrgResponse { org: Some(view::org(actor.tenant(), appearance)) }))
    }

    async fn update_org(&self, request: Request<pb::UpdateOrgRequest>) -> Reply<pb::UpdateOrgResponse> {
        let (actor, request) = self.authenticate(request).await?;
        let updated = orgs::update(
            &self.cx,
            &actor,
            parse::field::<Option<_>, _>("appearance", request.appearance)?.as_ref(),
        )
        .await?;
        Ok(Response::new(pb::UpdateOrgResponse { org: Some(view::org(actor.tenant(), updated)) }))
    }

    async fn list_projects(
        &self,
        request: Request<pb::ListProjectsRequest>,
    ) -> Reply<pb::ListProjectsResponse> {
        let (actor, request) = self.authenticate(request).await?;
        actor.require_reader()?;
        let window = parse::window(request.page)?;
        let mut found = projects::list(&self.cx.db, &actor, &window).await?;
        let next_cursor = window.truncate(&mut found, |it| (it.project.created_at, it.project.id));
        let projects = found.into_iter().map(|it| view::project(actor.tenant(), it)).collect();
        Ok(Response::new(pb::ListProjectsResponse { projects, next_cursor }))
    }

    async fn get_project(&self, request: Request<pb::GetProjectRequest>) -> Reply<pb::GetProjectResponse> {
        let (actor, request) = self.authenticate(request).await?;
        actor.require_reader()?;
        let found = projects::get(&self.cx.db, &actor, &request.project).await?;
        Ok(Response::new(pb::GetProjectResponse { project: Some(view::project(actor.tenant(), found)) }))
    }

    async fn update_project(
        &self,
        request: Request<pb::UpdateProjectRequest>,
    ) -> Reply<pb::UpdateProjectResponse> {
        let (actor, request) = self.authenticate(request).await?;
        actor.key(Scope::OrgWrite)?;
        let update = ProjectUpdate {
            name: parse::optional("name", request.name)?,
            aliases: request.aliases.map(aliases).transpose()?,
            appearance: parse::field("appearance", request.appearance)?,
        };
        update.name.iter().try_for_each(|name| names::check_not_reserved("name", name))?;
        let updated = projects::update(&self.cx, &actor, &request.project, &update).await?;
        Ok(Response::new(pb::UpdateProjectResponse { project: Some(view::project(actor.tenant(), updated)) }))
    }

    async fn delete_project(
        &self,
        request: Request<pb::DeleteProjectRequest>,
    ) -> Reply<pb::DeleteProjectResponse> {
        let (actor, request) = self.authenticate(request).await?;
        purge::delete_project(&self.cx.db, &actor, &request.project).await?;
        Ok(Response::new(pb::DeleteProjectResponse {}))
    }

    async fn list_agents(&self, request: Request<pb::ListAgentsRequest>) -> Reply<pb::ListAgentsResponse> {
        let (actor, request) = self.authenticate(request).await?;
        actor.require_reader()?;
        let window = parse::window(request.page)?;
        let mut found = agents::list(&self.cx.db, &actor, request.project.as_deref(), &window).await?;
        let next_cursor = window.truncate(&mut found, |it| (it.created_at, it.id));
        let agents = found.into_iter().map(|it| view::agent(actor.tenant(), it)).collect();
        Ok(Response::new(pb::ListAgentsResponse { agents, next_cursor }))
    }

    async fn get_agent(&self, request: Request<pb::GetAgentRequest>) -> Reply<pb::GetAgentResponse> {
        let (actor, request) = self.authenticate(request).await?;
        actor.require_reader()?;
        let found = agents::get(&self.cx.db, &actor, parse::id("agent", &request.agent_id)?).await?;
        Ok(Response::new(pb::GetAgentResponse { agent: Some(view::agent(actor.tenant(), found)) }))
    }

    async fn update_agent(&self, request: Request<pb::UpdateAgentRequest>) -> Reply<pb::UpdateAgentResponse> {
        let (actor, request) = self.authenticate(request).await?;
        actor.key(Scope::OrgWrite)?;
        let (id, appearance): (_, Option<_>) =
            (parse::id("agent", &request.agent_id)?, parse::field("appearance", request.appearance)?);
        let updated = agents::update(&self.cx, &actor, id, appearance.as_ref()).await?;
        Ok(Response::new(pb::UpdateAgentResponse { agent: Some(view::agent(actor.tenant(), updated)) }))
    }

    async fn list_recipients(
        &self,
        request: Request<pb::ListRecipientsRequest>,
    ) -> Reply<pb::ListRecipientsResponse> {
        let (actor, request) = self.authenticate(request).await?;
        actor.require_reader()?;
        let window = parse::window(request.page)?;
        let mut found = recipients::list(&self.cx, &actor, &window).await?;
        let next_cursor = window.truncate(&mut found, |it| (it.created_at, it.id));
        let recipients = found.into_iter().map(|it| view::recipient(actor.tenant(), it)).collect();
        Ok(Response::new(pb::ListRecipientsResponse { recipients, next_cursor }))
    }

    async fn create_recipient(
        &self,
        request: Request<pb::CreateRecipientRequest>,
    ) -> Reply<pb::CreateRecipientResponse> {
        let (actor, request) = self.authenticate(request).await?;
        let key = actor.key(Scope::MessagesWrite)?;
        text::check_name(&request.external_id).map_err(|problem| Error::invalid("external_id", problem))?;
        let name: Option<Filled<120>> = parse::optional("name", request.name)?;
        let added = recipients::create(&self.cx, key, &request.external_id, name.as_deref()).await?;
        Ok(Response::new(pb::CreateRecipientResponse {
            recipient: Some(view::recipient(actor.tenant(), added)),
        }))
    }

    async fn get_recipient(
        &self,
        request: Request<pb::GetRecipientRequest>,
    ) -> Reply<pb::GetRecipientResponse> {
        let (actor, request) = self.authenticate(request).await?;
        actor.require_reader()?;
        let found = recipients::get(&self.cx, &actor, &request.recipient).await?;
        Ok(Response::new(pb::GetRecipientResponse {
            recipient: Some(view::recipient(actor.tenant(), found)),
        }))
    }

    async fn update_recipient(
        &self,
        request: Request<pb::UpdateRecipientRequest>,
    ) -> Reply<pb::UpdateRecipientResponse> {
        let (actor, request) = self.authenticate(request).await?;
        let update = RecipientUpdate {
            name: parse::optional("name", request.name)?,
            appearance: parse::field("appearance", request.appearance)?,
            silent: request.silent,
        };
        let updated = recipients::update(&self.cx, &actor, &request.recipient, &update).await?;
        Ok(Response::new(pb::UpdateRecipientResponse {
            recipient: Some(view::recipient(actor.tenant(), updated)),
        }))
    }
}
