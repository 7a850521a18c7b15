//! The people to whom messages go.

use liaison_asks_api::{Appearance, RecipientId};
use liaison_platform::{
    Time,
    db::{self, Tx},
    keys::{Purpose, Seal},
    log, text,
};
use liaison_proto::ask as pb;

use crate::{
    Asks,
    actor::Key,
    error::{Error, Result},
    store,
    tenant::Tenant,
};

pub const PSEUDONYMS: Purpose = Purpose("recipient-id");

#[derive(Debug, Clone)]
pub struct Recipient {
    pub id: RecipientId,
    pub member: String,
    pub name: Option<String>,
    pub appearance: Appearance,
    /// No sound and no voice, whatever a sender asks for.
    pub silent: bool,
    pub created_at: Time,
}

impl Recipient {
    pub fn actor(&self) -> pb::Actor {
        let name = self.name.clone().unwrap_or_else(|| self.member.clone());
        pb::Actor { r#type: "human".into(), id: self.id.to_string(), name: Some(name) }
    }
}

/// The stream of all that happens to a recipient's messages and sessions.
pub fn inbox(recipient: impl std::fmt::Display) -> String {
    format!("asks/inbox/{recipient}")
}

/// Receipts carry it, so it tells nothing of the member. It is known before the recipient is stored.
pub fn recipient_id(pseudonyms: &Seal, tenant: &Tenant, member: &str) -> RecipientId {
    RecipientId(pseudonyms.pseudonym([tenant.name(), member]))
}

impl Asks {
    pub(crate) fn recipient_id(&self, tenant: &Tenant, member: &str) -> RecipientId {
        recipient_id(&self.pseudonyms, tenant, member)
    }

    /// The member's recipient, which is created on first use.
    pub(crate) async fn ensure_recipient(
        &self,
        tx: &mut Tx,
        tenant: &Tenant,
        member: &str,
    ) -> db::Result<Recipient> {
        let id = self.recipient_id(tenant, member);
        if let Some(known) = store::recipients::find(tx, tenant, id).await? {
            return Ok(known);
        }
        let appearance = Appearance::default();
        let new = Recipient {
            id,
            member: member.into(),
            name: None,
            appearance,
            silent: false,
            created_at: tx.now(),
        };
        if store::recipients::insert(tx, tenant, &new).await? {
            log::create(tx, &inbox(id)).await?;
        }
        Ok(new)
    }

    /// The recipient that a key means by an id, by `ext:` and a member, or by `me`.
    pub(crate) async fn resolve_recipient(
        &self,
        tx: &mut Tx,
        key: &Key,
        param: &str,
        reference: &str,
    ) -> Result<Recipient> {
        if let Some(member) = key.member_in(reference) {
            text::check_name(member)
                .map_err(|problem| Error::invalid(param, format_args!("the member {problem}")))?;
            return Ok(self.ensure_recipient(tx, &key.tenant, member).await?);
        }
        let malformed = |_| Error::invalid(param, "must be a recipient's id, ext: and a member, or me");
        let known = store::recipients::find(tx, &key.tenant, reference.parse().map_err(malformed)?).await?;
        known.ok_or_else(|| Error::invalid(param, "is not a recipient in this org and mode"))
    }
}

impl Key {
    /// The member whom a reference names, unless it is a recipient's id.
    pub fn member_in<'a>(&'a self, reference: &'a str) -> Option<&'a str> {
        if reference == "me" { Some(&self.api.default_to) } else { reference.strip_prefix("ext:") }
    }
}
