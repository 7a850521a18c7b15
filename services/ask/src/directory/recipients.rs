//! Finding recipients, naming them, and their own preferences.

use liaison_asks_api::{Appearance, RecipientId};
use liaison_platform::{bounded::Filled, grpc::Scope};

use crate::{
    Asks,
    error::{Error, Result},
    media,
    paging::Window,
    recipient::Recipient,
    store,
    viewer::{Key, Viewer},
};

const UNKNOWN: Error = Error::NotFound("recipient");

pub struct RecipientChange {
    pub name: Option<Filled<120>>,
    pub appearance: Option<Appearance>,
    pub silent: Option<bool>,
}

impl Asks {
    /// The recipient that a caller means, and their member if they are the caller's own, who is enrolled on first use.
    fn meant<'a>(&self, viewer: &'a Viewer, reference: &str) -> Result<(RecipientId, Option<&'a str>)> {
        let own = match viewer {
            Viewer::Key(key) => &key.api.default_to,
            Viewer::Person(_) => &viewer.signed_in()?.1.member,
        };
        let own_id = self.recipient_id(viewer.space(), own);
        let id = match reference.strip_prefix("ext:") {
            Some(member) => self.recipient_id(viewer.space(), member),
            None if reference == "me" => own_id,
            None => reference.parse().map_err(|_| UNKNOWN)?,
        };
        match viewer {
            _ if id == own_id => Ok((id, Some(own))),
            Viewer::Key(_) => Ok((id, None)),
            Viewer::Person(_) => Err(UNKNOWN),
        }
    }

    pub(crate) async fn recipient(&self, viewer: &Viewer, reference: &str) -> Result<Recipient> {
        let (space, (id, own)) = (viewer.space(), self.meant(viewer, reference)?);
        match (self.db.read(async |conn| store::recipients::find(conn, space, id).await).await?, own) {
            (Some(known), _) => Ok(known),
            (None, Some(member)) => Ok(self.db.write(async |tx| self.enrol(tx, space, member).await).await?),
            (None, None) => Err(UNKNOWN),
        }
    }

    pub(crate) async fn recipients(&self, viewer: &Viewer, window: &Window) -> Result<Vec<Recipient>> {
        let Viewer::Key(key) = viewer else { return Ok(vec![self.recipient(viewer, "me").await?]) };
        Ok(self.db.read(async |conn| store::recipients::list(conn, &key.space, window).await).await?)
    }

    /// A name that the recipient already has stays, so that this can be called before every message.
    pub(crate) async fn add_recipient(
        &self,
        key: &Key,
        member: &str,
        name: Option<&str>,
    ) -> Result<Recipient> {
        self.db
            .write(async |tx| {
                let mut recipient = self.enrol(tx, &key.space, member).await?;
                if recipient.name.is_none() && name.is_some() {
                    store::recipients::update(tx, recipient.id, name, None, None).await?;
                    recipient.name = name.map(String::from);
                }
                Ok(recipient)
            })
            .await
    }

    pub(crate) async fn change_recipient(
        &self,
        viewer: &Viewer,
        reference: &str,
        change: &RecipientChange,
    ) -> Result<Recipient> {
        let appearance = change.appearance.as_ref();
        if let Viewer::Key(key) = viewer {
            key.require(Scope::MessagesWrite)?;
            if appearance.is_some() || change.silent.is_some() {
                return Err(Error::Forbidden("Only the recipient sets their appearance and silent."));
            }
        }
        let id = self.recipient(viewer, reference).await?.id;
        self.check_icon(viewer, appearance).await?;
        self.db
            .write(async |tx| {
                store::recipients::update(tx, id, change.name.as_deref(), appearance, change.silent).await?;
                if let Some(appearance) = appearance {
                    media::hold_icon(tx, &id.to_string(), None, appearance).await?;
                }
                store::recipients::find(tx, viewer.space(), id).await?.ok_or(UNKNOWN)
            })
            .await
    }
}
