//! Sending a notice or an ask.

use liaison_asks_api::{Draft, Fault, Kind, MessageId, Priority, digest};
use liaison_platform::{context::Context, db::Tx, grpc::Scope};
use liaison_proto::ask as pb;

use crate::{
    Asks,
    actor::Key,
    error::{Error, Result},
    media,
    message::Message,
    origin,
    recipient::Recipient,
    store,
    tenant::IdempotentRequest,
};

impl Asks {
    pub(crate) async fn send(
        &self,
        key: &Key,
        draft: &Draft,
        idempotency_key: Option<&str>,
    ) -> Result<Message> {
        // A repeat succeeds even if the files have since been erased, so a fault in them waits its turn.
        let attachments = self.attachments_of(key, draft).await;
        let request = serde_json::json!(draft).to_string();
        let once = IdempotentRequest {
            tenant: &key.tenant,
            caller: "message",
            key: idempotency_key,
            request: &[&request],
        };
        let id = MessageId::fresh();
        self.db
            .write(async |tx| {
                if let Some(earlier) = once.earlier(tx, id.0).await? {
                    let earlier = store::messages::find(tx, MessageId(earlier)).await?;
                    return match earlier {
                        Some(earlier) if key.reaches_now(tx, &earlier.origin).await? => Ok(earlier),
                        _ => Err(Error::NotFound("message")),
                    };
                }
                let (message, _) = self.address(tx, key, id, draft.clone(), attachments.clone()?).await?;
                self.commit_new(tx, message).await
            })
            .await
    }

    /// Stores a new message, and approves it if a grant covers it.
    pub(crate) async fn commit_new(&self, tx: &mut Tx, mut message: Message) -> Result<Message> {
        let grant = self.standing_grant(tx, &message).await?;
        if grant.is_some() {
            // Nobody's device rings for what they have already allowed.
            message.status = liaison_asks_api::Status::Answered;
        }
        self.record_new(tx, &mut message).await?;
        media::hold(tx, &message).await?;
        if let Some(grant) = grant {
            self.approve_by_grant(tx, &mut message, grant).await?;
        }
        Ok(message)
    }

    /// Reads a draft, and refuses one that this key, or this server, does not allow.
    pub(crate) fn draft(&self, key: &Key, json: &[u8]) -> Result<Draft> {
        let draft = Draft::parse(json)?;
        let shortest = self.config.asks.shortest_expiry();
        for (param, expiry) in draft.expiries() {
            Fault::unless(
                expiry >= shortest,
                param,
                format_args!("must be at least {}", shortest.as_secs()),
            )?;
        }
        if draft.priority == Some(Priority::Urgent) {
            key.require(Scope::MessagesUrgent)?;
        }
        Ok(draft)
    }

    /// Makes the message of a draft, creating its project, agent and recipients as needed.
    pub(crate) async fn address(
        &self,
        tx: &mut Tx,
        key: &Key,
        id: MessageId,
        mut draft: Draft,
        attachments: Vec<pb::Attachment>,
    ) -> Result<(Message, Vec<Recipient>)> {
        let source =
            origin::locate(tx, key, draft.project.take().as_deref(), draft.agent.take().as_deref()).await?;
        let session = match draft.session.take().and_then(|id| id.parse().ok()) {
            Some(id) => store::sessions::find(tx, id).await?.filter(|session| key.reaches(&session.origin)),
            None => None,
        };
        let named = draft.to.take();
        let references = named.as_ref().map_or(vec!["me"], |named| named.iter().map(|it| &**it).collect());
        let mut recipients = Vec::<Recipient>::new();
        for (n, reference) in references.into_iter().enumerate() {
            let recipient = self.resolve_recipient(tx, key, &format!("to[{n}]"), reference).await?;
            if recipients.iter().all(|earlier| earlier.id != recipient.id) {
                recipients.push(recipient);
            }
        }

        draft.attachments = None;
        let hashes = attachments.iter().flat_map(|it| &it.media).map(|media| media.sha256.as_str());
        let record = pb::MessageRecord {
            key: Some(key.api.id.clone()),
            sender: Some(source.sender),
            to: recipients.iter().map(|recipient| recipient.id.to_string()).collect(),
            inherited_appearance: store::json(&source.appearance).into(),
            digest: Some(digest::of_draft(&draft, hashes)),
            traceparent: Context::current_traceparent(),
            attachments,
            ..Default::default()
        };
        let kind = if draft.ask.is_some() { Kind::Ask } else { Kind::Notify };
        let message = Message::new(id, kind, source.origin, draft, tx.now());
        Ok((Message { session: session.map(|session| session.id), record, ..message }, recipients))
    }
}
