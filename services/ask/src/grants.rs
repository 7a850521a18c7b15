//! Session grants: an approval that also stands for the same action, by the same agent, later in the session.

use liaison_asks_api::{
    Decision, GrantId, GrantScope, MessageId, QuestionType, RecipientId, Response, Verdict, digest,
};
use liaison_platform::{
    Time,
    db::{Result, Tx},
};
use liaison_proto::ask as pb;

use crate::{Asks, error::damaged, limits, message::Message, paging::Window, receipts::Responder, store};

/// What a session grant is bound to.
pub struct GrantKey {
    pub session: String,
    pub sender: String,
    pub action_digest: String,
}

impl GrantKey {
    /// `None` for an ask that can neither give a session grant nor use one.
    pub fn of(ask: &Message) -> Option<Self> {
        ask.question()
            .filter(|question| question.r#type == QuestionType::Confirm && !question.is_irreversible())?;
        // An operation's further request shows the same action, but asks for something more, and offers no grant.
        let options = || ask.question().and_then(|question| question.options.as_deref()).unwrap_or_default();
        if ask.record.operation.is_some() && options().iter().all(|option| option.grant.is_none()) {
            return None;
        }
        Some(Self {
            session: ask.session?.to_string(),
            sender: ask.record.sender.as_ref()?.id.clone(),
            action_digest: digest::of_action(ask.content.as_ref()?.action.as_ref()?),
        })
    }
}

/// How far a chosen grant goes. With nothing to bind it to, it is for this once.
pub fn reach(ask: &Message, chosen: GrantScope, now: Time) -> pb::Grant {
    let lasts = chosen == GrantScope::Session && GrantKey::of(ask).is_some();
    pb::Grant {
        scope: if lasts { GrantScope::Session } else { GrantScope::Once }.to_string(),
        agent: ask.origin.agent.map(|id| id.to_string()),
        session: ask.session.map(|id| id.to_string()),
        action_digest: ask.content.as_ref().and_then(|draft| draft.action.as_ref()).map(digest::of_action),
        expires_at: lasts.then(|| (now + limits::GRANT).into()),
    }
}

/// Keeps the session grant that an answer gave, if it gave one.
pub async fn remember(tx: &mut Tx, ask: &Message) -> Result<()> {
    let Some(resolution) = &ask.record.resolution else { return Ok(()) };
    let Some(until) = resolution.grant.as_ref().and_then(|grant| grant.expires_at) else { return Ok(()) };
    let Some(grant_key) = GrantKey::of(ask) else { return Ok(()) };
    let origin = pb::Resolution { answer: Default::default(), receipt: String::new(), ..resolution.clone() };
    store::grants::save(tx, &grant_key, ask.id, until.into(), &origin).await
}

/// The grant that an ask's answer gave. An ask gives one at most, so the grant's id follows from the ask's.
fn given_by(ask: &Message) -> Option<pb::SessionGrant> {
    let (action, resolution) = (ask.content.as_ref()?.action.as_ref()?, ask.record.resolution.as_ref()?);
    Some(pb::SessionGrant {
        id: GrantId(ask.id.0).to_string(),
        action_name: action.name.to_string(),
        action_args: action.args.as_ref().map_or("{}", |args| args.text()).to_owned().into(),
        agent: ask.record.sender.as_ref()?.name.clone(),
        session: ask.session?.to_string(),
        message_id: ask.id.to_string(),
        created_at: Some(ask.settled_at?.into()),
        expires_at: resolution.grant.as_ref()?.expires_at,
    })
}

/// A grant that approves a new ask.
pub struct Standing {
    verdict: Verdict,
    origin: pb::Resolution,
}

impl Asks {
    /// Those that still hold, from the window's start on.
    pub(crate) async fn grants(
        &self,
        recipient: RecipientId,
        window: &Window,
    ) -> Result<Vec<pb::SessionGrant>> {
        let asks = self.db.read(async |conn| store::grants::page(conn, recipient, window).await).await?;
        asks.iter().map(|ask| given_by(ask).ok_or_else(|| damaged("grant"))).collect()
    }

    /// False if the recipient has no such grant.
    pub(crate) async fn end_grant(&self, recipient: RecipientId, id: GrantId) -> Result<bool> {
        self.db.write(async |tx| store::grants::delete(tx, recipient, MessageId(id.0)).await).await
    }

    /// Only a grant from one of the ask's own recipients counts. One that the asking key gave on their behalf
    /// does not, or it would be answering its own ask.
    pub(crate) async fn standing_grant(&self, tx: &mut Tx, ask: &Message) -> Result<Option<Standing>> {
        let Some(grant_key) = GrantKey::of(ask) else { return Ok(None) };
        let approval = Response { decision: Some(Decision::Approve), ..Response::default() };
        let Some(Ok(verdict)) = ask.question().map(|question| question.judge(&approval, None)) else {
            return Ok(None);
        };
        let counts = |origin: &pb::Resolution| {
            let is_own = origin.asserted_by.is_some() && origin.asserted_by == ask.record.key;
            origin.responded_by.as_ref().is_some_and(|by| ask.record.to.contains(&by.id))
                && !(is_own && ask.origin.tenant.is_live())
        };
        let origin = store::grants::standing(tx, &grant_key).await?.into_iter().find(counts);
        Ok(origin.map(|origin| Standing { verdict, origin }))
    }

    pub(crate) async fn approve_by_grant(
        &self,
        tx: &mut Tx,
        ask: &mut Message,
        grant: Standing,
    ) -> Result<()> {
        let Standing { verdict, origin } = grant;
        let witness =
            Responder::new(origin.responded_by.ok_or_else(|| damaged("grant"))?, "grant", &origin.assurance);
        self.resolve(
            tx,
            ask,
            &verdict,
            Responder { asserted_by: origin.asserted_by, ..witness },
            origin.grant,
        )
        .await
    }
}
