//! The asks of operations. They are the assistants' own, so no API key can answer, withdraw or erase one.

use std::collections::HashSet;

use liaison_asks_api::{
    Appearance, Draft, EventType, Fault, Kind, MessageId, ProjectId, SessionId, Status, digest,
};
use liaison_platform::{Id, db::Tx, log};
use liaison_proto::ask as pb;

use crate::{
    Asks,
    error::{Error, Result, damaged},
    message::Message,
    origin::{self, Origin, Project},
    paging::Window,
    store::{self, listing::Filter},
    tenant::Tenant,
};

/// The key of the project that holds them. No name is normalised to it, so no key can claim it.
pub const PROJECT_KEY: &str = "#assistants";
const PROJECT_NAME: &str = "Assistants";
const PAGE: i64 = 100;

/// Whether people would take a project of this name for the assistants' own.
pub fn is_reserved_project_name(name: &str) -> bool {
    origin::slug_of(name) == origin::slug_of(PROJECT_NAME)
}

/// For a name or an alias that a project is to get.
pub fn check_not_reserved(param: &str, name: &str) -> Result<()> {
    let problem = format_args!("must not be {PROJECT_NAME}, which is reserved for the assistants' own asks");
    Ok(Fault::unless(!is_reserved_project_name(name), param, problem)?)
}

/// A key's project can have the reserved name from before it was reserved. It must not pass for the assistants'.
pub fn shown_project_name(key: &str, name: String) -> String {
    if key != PROJECT_KEY && is_reserved_project_name(&name) { format!("API project {name}") } else { name }
}

pub struct Consent {
    pub id: MessageId,
    pub tenant: Tenant,
    pub members: Vec<String>,
    pub assistant: String,
    pub conversation: Id,
    pub operation: Id,
    pub requester: Option<String>,
    pub draft: Draft,
}

impl Message {
    pub fn unless_of_operation(self) -> Result<Self> {
        match self.record.operation {
            Some(_) => Err(Error::Forbidden(
                "This is the ask of an assistant's operation, and no API key can change it.",
            )),
            None => Ok(self),
        }
    }
}

impl Project {
    pub fn unless_assistants(&self) -> Result<()> {
        if self.key == PROJECT_KEY {
            Err(Error::Forbidden("That project is the assistants' own."))
        } else {
            Ok(())
        }
    }
}

impl Asks {
    pub(crate) async fn open_consent_ask(&self, consent: &Consent) -> Result<Message> {
        let Consent { id, tenant, .. } = consent;
        if let Some(known) = self.db.read(async |conn| store::messages::find(conn, *id).await).await? {
            return self.drop_former_approvers(known, consent).await;
        }
        self.db
            .write(async |tx| {
                let org_appearance = origin::ensure_tenant(tx, tenant).await?;
                // Racing openings of one ask take turns here.
                store::tenants::lock(tx, tenant).await?;
                if let Some(known) = store::messages::find(tx, *id).await? {
                    return Ok(known);
                }
                let project = assistants_project(tx, tenant).await?;
                // Scripts that have used up the quota of agents must not stop an assistant from asking.
                let agent =
                    match store::agents::named(tx, project.id, &origin::slug_of(&consent.assistant)).await? {
                        Some(agent) => agent,
                        None => origin::create_agent(tx, tenant, project.id, &consent.assistant).await?,
                    };
                let mut to = Vec::new();
                for member in &consent.members {
                    to.push(self.ensure_recipient(tx, tenant, member).await?.id.to_string());
                }
                let record = pb::MessageRecord {
                    sender: Some(pb::Actor {
                        r#type: "agent".into(),
                        id: agent.id.to_string(),
                        name: Some(agent.name),
                    }),
                    to,
                    inherited_appearance: store::json(
                        &agent.appearance.over(project.appearance).over(org_appearance),
                    )
                    .into(),
                    digest: Some(digest::of_draft(&consent.draft, [])),
                    operation: Some(consent.operation.to_string()),
                    requester: consent.requester.clone(),
                    ..Default::default()
                };
                let origin = Origin {
                    tenant: tenant.clone(),
                    project: project.id,
                    project_name: project.name,
                    agent: Some(agent.id),
                    agent_key: agent.key,
                };
                let ask = Message::new(*id, Kind::Ask, origin, consent.draft.clone(), tx.now());
                self.commit_new(tx, Message { session: Some(SessionId(consent.conversation)), record, ..ask })
                    .await
            })
            .await
    }

    /// An ask that would be left with nobody stays as it is. The caller then sees that its responder is no approver.
    async fn drop_former_approvers(&self, ask: Message, consent: &Consent) -> Result<Message> {
        let approvers: Vec<_> = consent
            .members
            .iter()
            .map(|member| self.recipient_id(&consent.tenant, member).to_string())
            .collect();
        let former = |ask: &Message| {
            let former: Vec<_> = ask.record.to.iter().filter(|id| !approvers.contains(id)).cloned().collect();
            let applies = ask.status == Status::Pending && (1..ask.record.to.len()).contains(&former.len());
            applies.then_some(former)
        };
        if former(&ask).is_none() {
            return Ok(ask);
        }
        self.db
            .write(async |tx| {
                let mut ask =
                    store::messages::lock(tx, consent.id).await?.ok_or(Error::NotFound("message"))?;
                if let Some(former) = former(&ask) {
                    for recipient in &former {
                        ask.drop_recipient(tx, recipient).await?;
                    }
                    self.record(tx, &mut ask, EventType::MessageUpdated).await?;
                }
                Ok(ask)
            })
            .await
    }

    /// The member who answered, or who gave the grant that did.
    pub(crate) async fn responder(&self, ask: &Message) -> Result<Option<String>> {
        let actor = ask.record.resolution.as_ref().and_then(|it| it.responded_by.as_ref());
        let Some(person) = actor.filter(|actor| actor.r#type == "human") else { return Ok(None) };
        let id = person.id.parse().map_err(|_| damaged("responder"))?;
        let found =
            self.db.read(async |conn| store::recipients::find(conn, &ask.origin.tenant, id).await).await?;
        Ok(found.map(|recipient| recipient.member))
    }

    /// Ends a deleted conversation's grants, and erases its asks except those of the `kept` operations.
    pub(crate) async fn forget_asks_of(
        &self,
        tenant: &Tenant,
        conversation: Id,
        kept: &HashSet<Id>,
    ) -> Result<()> {
        let session = SessionId(conversation);
        let filter = Filter { session: Some(session), ..Filter::everything() };
        let (mut window, mut has_erased) = (Window::from_oldest(PAGE), false);
        loop {
            let page =
                self.db.read(async |conn| store::listing::page(conn, tenant, &filter, &window).await).await?;
            let Some(last) = page.last() else { break };
            (window.time, window.id) = (last.created_at, last.id.to_string());
            for ask in page.iter().filter(|ask| ask.content.is_some()) {
                let Some(operation) = &ask.record.operation else { continue };
                if !kept.contains(&operation.parse().map_err(|_| damaged("operation of an ask"))?) {
                    let erasing = self.db.write(async |tx| match store::messages::lock(tx, ask.id).await? {
                        Some(mut ask) => self.erase_content(tx, &mut ask).await,
                        None => Ok(()),
                    });
                    erasing.await?;
                    has_erased = true;
                }
            }
        }
        self.db.write(async |tx| store::grants::delete_in(tx, session).await).await?;
        if has_erased { Ok(self.db.scrub().await?) } else { Ok(()) }
    }

    pub(crate) async fn withdraw_consent_ask(&self, id: MessageId) -> Result<Option<Message>> {
        self.db
            .write(async |tx| {
                let mut found =
                    store::messages::lock(tx, id).await?.filter(|ask| ask.record.operation.is_some());
                if let Some(ask) = &mut found {
                    self.withdraw(tx, ask, Some("The assistant no longer needs this.")).await?;
                }
                Ok(found)
            })
            .await
    }
}

/// The caller holds the tenant's lock.
async fn assistants_project(tx: &mut Tx, tenant: &Tenant) -> Result<Project> {
    if let Some(project) = store::projects::with_key(tx, tenant, PROJECT_KEY).await? {
        return Ok(project);
    }
    let (id, appearance) = (ProjectId::fresh(), Appearance::default());
    let project =
        Project { id, name: PROJECT_NAME.into(), key: PROJECT_KEY.into(), appearance, created_at: tx.now() };
    store::projects::insert(tx, tenant, &project).await?;
    log::create(tx, log::SETTLED_CONSENTS).await?;
    Ok(project)
}
