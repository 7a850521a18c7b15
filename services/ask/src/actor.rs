//! Who is calling, and what they may see.

use liaison_asks_api::{ProjectId, RecipientId};
use liaison_platform::{
    db::Conn,
    grpc::{Caller, Principal, Scope},
};
use liaison_proto::{ask as pb, identity::ApiKey};

use crate::{
    Asks,
    error::{Error, Result},
    link_token::Claims,
    message::Message,
    origin::{Origin, agent_key},
    session::Session,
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
    SignedIn(Caller),
    /// An answer link, which opens this message and nothing else.
    Link(Claims),
}

impl Asks {
    pub(crate) async fn actor(&self, principal: Principal) -> Result<Actor> {
        Ok(match principal {
            Principal::Member(caller) => {
                let tenant = Tenant::new(&caller.org, true);
                let recipient = self.recipient_id(&tenant, &caller.member);
                Actor::Person(Person { tenant, recipient, credential: Credential::SignedIn(caller) })
            }
            Principal::Link(token) => Actor::Person(self.link_holder(&token).await?),
            Principal::Key(api) => {
                let tenant = Tenant::new(&api.org, api.livemode);
                let project = match &api.project {
                    Some(name) => {
                        self.db.read(async |conn| store::projects::named(conn, &tenant, name).await).await?
                    }
                    None => None,
                };
                Actor::Key(Key { tenant, api, project: project.map(|project| project.id) })
            }
        })
    }
}

impl Actor {
    pub fn tenant(&self) -> &Tenant {
        let (Self::Key(Key { tenant, .. }) | Self::Person(Person { tenant, .. })) = self;
        tenant
    }

    /// For what only keys do.
    pub fn key(&self, scope: Scope) -> Result<&Key> {
        match self {
            Self::Key(key) => key.require(scope).map(|()| key),
            Self::Person(_) => Err(Error::Forbidden("This takes an API key.")),
        }
    }

    /// For what only a person does, with their own token.
    pub fn signed_in(&self) -> Result<(&Person, &Caller)> {
        match self {
            Self::Person(person @ Person { credential: Credential::SignedIn(caller), .. }) => {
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

    /// For reading anything but one message.
    pub fn may_browse(&self) -> Result<()> {
        match self {
            Self::Key(key) => key.require(Scope::MessagesRead),
            Self::Person(_) => self.signed_in().map(drop),
        }
    }

    pub fn sees(&self, message: &Message) -> bool {
        match self {
            Self::Key(key) => {
                key.reaches(&message.origin) && (message.record.operation.is_none() || key.sees_operations())
            }
            Self::Person(Person { credential: Credential::Link(link), .. }) if link.ask != message.id => {
                false
            }
            Self::Person(person) => message.is_to(person.recipient),
        }
    }

    pub fn sees_session(&self, session: &Session) -> bool {
        match self {
            Self::Key(key) => key.reaches(&session.origin),
            Self::Person(person) => self.signed_in().is_ok() && session.recipient == person.recipient,
        }
    }
}

impl Key {
    pub fn require(&self, scope: Scope) -> Result<()> {
        if scope.is_held_by(&self.api) { Ok(()) } else { Err(Error::MissingScope(scope)) }
    }

    /// The ask of an operation shows a member's tool call, with its arguments.
    pub fn sees_operations(&self) -> bool {
        Scope::OperationsRead.is_held_by(&self.api)
    }

    /// The normalised name of the agent that it is bound to.
    pub fn agent(&self) -> Option<String> {
        self.api.agent.as_deref().map(agent_key)
    }

    pub fn reaches(&self, origin: &Origin) -> bool {
        origin.tenant == self.tenant
            && (self.api.project.is_none() || self.project == Some(origin.project))
            && self.agent().is_none_or(|agent| agent == origin.agent_key)
    }

    /// The same, for the repeat of a request. The first may have made the key's project since that was looked up.
    pub async fn reaches_now(&self, conn: &mut Conn, origin: &Origin) -> Result<bool> {
        let Some(name) = self.api.project.as_ref().filter(|_| self.project.is_none()) else {
            return Ok(self.reaches(origin));
        };
        let project = store::projects::named(conn, &self.tenant, name).await?.map(|project| project.id);
        Ok(Self { project, ..self.clone() }.reaches(origin))
    }

    /// The sender of what names no agent.
    pub fn actor(&self) -> pb::Actor {
        pb::Actor { r#type: "agent".into(), id: self.api.id.clone(), name: self.api.name.clone() }
    }
}
