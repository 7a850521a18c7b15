//! The caller of a request, and what they may see.

use liaison_asks_api::{ProjectId, RecipientId};
use liaison_auth::{Caller, Principal, Scope};
use liaison_platform::{
    budget::{Budget, Share},
    db::{Conn, Db},
};
use liaison_proto::identity::ApiKey;

use super::{link_token::Claims, links};
use crate::{
    context::Context,
    directory::{Origin, names},
    error::{Error, Result},
    messages::{Message, Party},
    sessions::Session,
    store,
    tenant::Tenant,
};

#[derive(Clone)]
pub enum Actor {
    Key(Key),
    Person(Person),
}

#[derive(Clone)]
pub struct Key {
    pub tenant: Tenant,
    pub api: Box<ApiKey>,
    /// The project that it is bound to, if that exists.
    pub project: Option<ProjectId>,
}

#[derive(Clone)]
pub struct Person {
    pub tenant: Tenant,
    pub recipient: RecipientId,
    pub credential: Credential,
}

#[derive(Clone)]
pub enum Credential {
    Token(Caller),
    /// An answer link, which opens one ask and nothing else.
    Link(Claims),
}

impl Actor {
    pub async fn resolve(cx: &Context, principal: Principal) -> Result<Self> {
        Ok(match principal {
            Principal::Member(caller) => {
                let tenant = Tenant::live(&caller.org);
                let recipient = cx.recipient_id(&tenant, &caller.member);
                Self::Person(Person { tenant, recipient, credential: Credential::Token(caller) })
            }
            Principal::Link(token) => Self::Person(links::authenticate(cx, &token).await?),
            Principal::Key(api) => {
                let mut key = Key { tenant: Tenant::of_key(&api), api, project: None };
                key.refresh_project(&cx.db).await?;
                Self::Key(key)
            }
        })
    }

    pub fn tenant(&self) -> &Tenant {
        let (Self::Key(Key { tenant, .. }) | Self::Person(Person { tenant, .. })) = self;
        tenant
    }

    pub fn share_of(&self, budget: &Budget) -> Share {
        match self {
            Self::Key(key) => budget.share(key.tenant.org(), &key.api.id),
            Self::Person(person) => budget.share(person.tenant.org(), &person.recipient.to_string()),
        }
    }

    /// Requires an API key with this scope.
    pub fn key(&self, scope: Scope) -> Result<&Key> {
        match self {
            Self::Key(key) => key.require(scope).map(|()| key),
            Self::Person(_) => Err(Error::Forbidden("This takes an API key.")),
        }
    }

    /// Requires a member's own token.
    pub fn signed_in(&self) -> Result<(&Person, &Caller)> {
        match self {
            Self::Person(person @ Person { credential: Credential::Token(caller), .. }) => {
                Ok((person, caller))
            }
            _ => Err(Error::Forbidden("This takes a member's own token.")),
        }
    }

    pub fn link(&self) -> Option<Claims> {
        if let Self::Person(Person { credential: Credential::Link(link), .. }) = self {
            Some(*link)
        } else {
            None
        }
    }

    /// Requires the right to read more than one message, which an answer link lacks.
    pub fn require_reader(&self) -> Result<()> {
        match self {
            Self::Key(key) => key.require(Scope::MessagesRead),
            Self::Person(_) => self.signed_in().map(drop),
        }
    }

    pub fn sees(&self, message: &Message) -> bool {
        match self {
            Self::Key(key) => {
                key.covers(&message.origin) && (message.operation.is_none() || key.sees_operations())
            }
            Self::Person(Person { credential: Credential::Link(link), .. }) if link.ask != message.id => {
                false
            }
            Self::Person(person) => message.to.contains(&person.recipient),
        }
    }

    pub fn sees_session(&self, session: &Session) -> bool {
        match self {
            Self::Key(key) => key.covers(&session.origin),
            Self::Person(person) => self.signed_in().is_ok() && session.recipient == person.recipient,
        }
    }
}

impl Key {
    /// Looks up the project that the key is bound to, which can be created or deleted at any time.
    pub async fn refresh_project(&mut self, db: &Db) -> Result<()> {
        if let Some(name) = &self.api.project {
            let project =
                db.read(async |conn| store::projects::named(conn, &self.tenant, name).await).await?;
            self.project = project.map(|project| project.id);
        }
        Ok(())
    }

    pub fn require(&self, scope: Scope) -> Result<()> {
        if scope.is_held_by(&self.api) { Ok(()) } else { Err(Error::MissingScope(scope)) }
    }

    /// The ask of an operation shows a member's tool call and its arguments, so it takes a scope of its own.
    pub fn sees_operations(&self) -> bool {
        Scope::OperationsRead.is_held_by(&self.api)
    }

    /// The slug of the agent that it is bound to.
    pub fn agent(&self) -> Option<String> {
        self.api.agent.as_deref().map(names::agent_slug)
    }

    /// Whether the origin is within the key's tenant, project and agent.
    pub fn covers(&self, origin: &Origin) -> bool {
        origin.tenant == self.tenant
            && (self.api.project.is_none() || self.project == Some(origin.project))
            && self.agent().is_none_or(|agent| agent == origin.agent_slug)
    }

    /// The same for a retry, whose first request may have created the key's project after it was looked up.
    pub async fn covers_on_retry(&self, conn: &mut Conn, origin: &Origin) -> Result<bool> {
        let Some(name) = self.api.project.as_ref().filter(|_| self.project.is_none()) else {
            return Ok(self.covers(origin));
        };
        let project = store::projects::named(conn, &self.tenant, name).await?.map(|project| project.id);
        Ok(Self { project, ..self.clone() }.covers(origin))
    }

    /// The member that `me` or `ext:MEMBER` names.
    pub fn member_named<'a>(&'a self, reference: &'a str) -> Option<&'a str> {
        if reference == "me" { Some(&self.api.default_to) } else { reference.strip_prefix("ext:") }
    }

    /// The sender of a message that names no agent.
    pub fn party(&self) -> Party {
        Party::agent(&self.api.id, self.api.name.clone())
    }
}
