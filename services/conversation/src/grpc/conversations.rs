//! `ConversationService`.

use std::collections::BTreeSet;

use liaison_auth::Caller;
use liaison_platform::{bus::Publication, cpu, search};
use liaison_proto::conversation::{self as pb, conversation_service_server::ConversationService};
use liaison_types::{Id, text};
use tonic::{Request, Response};

use super::{Reply, at_most, name, within};
use crate::{
    Conversations,
    commands::{
        cancel::cancel,
        create::{self, NewConversation},
        delete::delete,
        feedback::set_feedback,
        replace,
        send::{Intent, send},
        update,
    },
    domain::context::Context,
    domain::{conversation::Address, input::Input},
    error::{Error, Result},
    files, limits,
    queries::{
        self, access,
        progress::{WhichTurn, progress},
    },
    store::{messages::Range, operations::SeqRange, topics},
};

#[tonic::async_trait]
impl ConversationService for Conversations {
    async fn create_conversation(
        &self,
        request: Request<pb::CreateConversationRequest>,
    ) -> Reply<pb::CreateConversationResponse> {
        let (caller, request) = Caller::split(request)?;
        let new = new_conversation(&caller, self.kind(&request.kind)?, &request)?;
        let key = request.idempotency_key.as_deref().map(|key| name("idempotency_key", key)).transpose()?;
        let summary = create::create(self, &caller, new, key).await?;
        Ok(Response::new(pb::CreateConversationResponse { conversation: Some(summary) }))
    }

    async fn find_conversation(
        &self,
        request: Request<pb::FindConversationRequest>,
    ) -> Reply<pb::FindConversationResponse> {
        let (caller, request) = Caller::split(request)?;
        let (kind, name) = (self.kind(&request.kind)?, name("name", &request.name)?);
        let found = match create::find_by_name(self, &caller, kind, name).await? {
            None if request.create => create::create_named(self, &caller, kind, name).await?,
            found => found,
        };
        Ok(Response::new(pb::FindConversationResponse { conversation_id: found.map(|id| id.to_string()) }))
    }

    async fn get_conversation(
        &self,
        request: Request<pb::GetConversationRequest>,
    ) -> Reply<pb::GetConversationResponse> {
        let (caller, request) = Caller::split(request)?;
        let summary =
            queries::conversations::get(&self.db, &caller, self.address(&request.conversation)?).await?;
        Ok(Response::new(pb::GetConversationResponse { conversation: Some(summary) }))
    }

    async fn list_conversations(
        &self,
        request: Request<pb::ListConversationsRequest>,
    ) -> Reply<pb::ListConversationsResponse> {
        let (caller, request) = Caller::split(request)?;
        // Reads go on working on a full disk. The next list tries again.
        if let Err(error) = update::remember_member(&self.db, &caller).await {
            tracing::debug!(%error, "a member could not be remembered");
        }
        let offset = within("offset", request.offset, 0..=i64::MAX)?;
        let limit = within("limit", request.limit, 1..=limits::CONVERSATIONS_PER_PAGE)?;
        let kind = self.kind(&request.kind)?;
        Ok(Response::new(match search::Query::parse(&request.query) {
            Some(query) => {
                queries::search::search(&self.db, &caller, kind, &query, offset as usize, limit as usize)
                    .await?
            }
            None => queries::conversations::list(&self.db, &caller, kind, offset, limit).await?,
        }))
    }

    async fn rename_conversation(
        &self,
        request: Request<pb::RenameConversationRequest>,
    ) -> Reply<pb::RenameConversationResponse> {
        let (caller, request) = Caller::split(request)?;
        let summary =
            update::rename(&self.db, &caller, self.address(&request.conversation)?, title(&request.title)?)
                .await?;
        Ok(Response::new(pb::RenameConversationResponse { conversation: Some(summary) }))
    }

    async fn delete_conversation(
        &self,
        request: Request<pb::DeleteConversationRequest>,
    ) -> Reply<pb::DeleteConversationResponse> {
        let (caller, request) = Caller::split(request)?;
        delete(&self.db, &caller, self.address(&request.conversation)?).await?;
        Ok(Response::new(pb::DeleteConversationResponse {}))
    }

    async fn set_participant(
        &self,
        request: Request<pb::SetParticipantRequest>,
    ) -> Reply<pb::SetParticipantResponse> {
        let (caller, request) = Caller::split(request)?;
        if request.role() == pb::Role::Unspecified {
            return Err(Error::invalid("role", "must be owner, member or invited").into());
        }
        let member = name("member", &request.member)?;
        let summary =
            update::set_role(&self.db, &caller, self.address(&request.conversation)?, member, request.role())
                .await?;
        Ok(Response::new(pb::SetParticipantResponse { conversation: Some(summary) }))
    }

    async fn remove_participant(
        &self,
        request: Request<pb::RemoveParticipantRequest>,
    ) -> Reply<pb::RemoveParticipantResponse> {
        let (caller, request) = Caller::split(request)?;
        update::remove_participant(
            &self.db,
            &caller,
            self.address(&request.conversation)?,
            name("member", &request.member)?,
        )
        .await?;
        Ok(Response::new(pb::RemoveParticipantResponse {}))
    }

    async fn check_access(&self, request: Request<pb::CheckAccessRequest>) -> Reply<pb::CheckAccessResponse> {
        let (caller, request) = Caller::split(request)?;
        access::check_member(&self.db, &caller, self.address(&request.conversation)?).await?;
        Ok(Response::new(pb::CheckAccessResponse {}))
    }

    async fn check_file_access(
        &self,
        request: Request<pb::CheckFileAccessRequest>,
    ) -> Reply<pb::CheckFileAccessResponse> {
        let (caller, request) = Caller::split(request)?;
        files::check_access(
            &self.db,
            &caller,
            self.address(&request.conversation)?,
            request.file_id.parse().ok(),
        )
        .await?;
        Ok(Response::new(pb::CheckFileAccessResponse {}))
    }

    async fn send_message(&self, request: Request<pb::SendMessageRequest>) -> Reply<pb::SendMessageResponse> {
        let (caller, mut request) = Caller::split(request)?;
        let blocks = std::mem::take(&mut request.blocks);
        let address = self.address(&request.conversation)?;
        let key = request.idempotency_key.as_deref().map(|key| name("idempotency_key", key)).transpose()?;
        let mut input =
            cpu::offload(blocks.iter().map(String::len).sum(), move || Input::parse(&blocks)).await?;
        input.context = Context::parse("context", &request.context)?;
        input.claims = self.claims(address, &request.claims)?;
        let id = match &request.replaces {
            Some(replaces) => replace::edit(self, &caller, address, replaces, input, key).await?,
            None => {
                let name = request.name.as_deref().map(|it| name("name", it)).transpose()?;
                send(self, &caller, address, input, key, Intent::New { on_busy: request.on_busy(), name })
                    .await?
            }
        };
        Ok(Response::new(pb::SendMessageResponse { message_id: id.to_string() }))
    }

    async fn regenerate_answer(
        &self,
        request: Request<pb::RegenerateAnswerRequest>,
    ) -> Reply<pb::RegenerateAnswerResponse> {
        let (caller, request) = Caller::split(request)?;
        let address = self.address(&request.conversation)?;
        let key = request.idempotency_key.as_deref().map(|key| name("idempotency_key", key)).transpose()?;
        let claims = self.claims(address, &request.claims)?;
        let id = replace::regenerate(self, &caller, address, &request.input_id, claims, key).await?;
        Ok(Response::new(pb::RegenerateAnswerResponse { input_id: id.to_string() }))
    }

    async fn cancel_turn(&self, request: Request<pb::CancelTurnRequest>) -> Reply<pb::CancelTurnResponse> {
        let (caller, request) = Caller::split(request)?;
        let id =
            cancel(&self.db, &caller, self.address(&request.conversation)?, request.input_id.parse().ok())
                .await?;
        Ok(Response::new(pb::CancelTurnResponse { input_id: id.to_string() }))
    }

    async fn get_turn(&self, request: Request<pb::GetTurnRequest>) -> Reply<pb::GetTurnResponse> {
        let (caller, request) = Caller::split(request)?;
        let which = match (&request.input_id, &request.name) {
            (None, None) => WhichTurn::Active,
            (None, Some(text)) => WhichTurn::Named(name("name", text)?),
            (Some(id), None) => WhichTurn::OfInput(
                id.parse().map_err(|_| Error::invalid("input_id", "must be the id of a message"))?,
            ),
            (Some(_), Some(_)) => return Err(Error::invalid("name", "cannot be given with input_id").into()),
        };
        let turn = progress(&self.db, &caller, self.address(&request.conversation)?, which).await?;
        Ok(Response::new(pb::GetTurnResponse { turn }))
    }

    async fn list_tool_calls(
        &self,
        request: Request<pb::ListToolCallsRequest>,
    ) -> Reply<pb::ListToolCallsResponse> {
        let (caller, request) = Caller::split(request)?;
        let after = request.after_id.map(|id| id.parse()).transpose();
        let after = after.map_err(|_| Error::invalid("after_id", "must be the id of a tool call"))?;
        let range = SeqRange { from: request.from_seq, to: request.to_seq.unwrap_or(i64::MAX), after };
        let address = self.address(&request.conversation)?;
        Ok(Response::new(queries::tool_calls::list(&self.db, &caller, address, range).await?))
    }

    async fn list_messages(
        &self,
        request: Request<pb::ListMessagesRequest>,
    ) -> Reply<pb::ListMessagesResponse> {
        let (caller, request) = Caller::split(request)?;
        let range = Range {
            after: request.after_seq,
            before: request.before_seq.unwrap_or(i64::MAX),
            limit: within("limit", request.limit, 1..=limits::MESSAGES_PER_PAGE)?,
            newest_first: request.newest_first,
            include_replaced: request.include_replaced,
        };
        Ok(Response::new(
            queries::messages::list(&self.db, &caller, self.address(&request.conversation)?, range).await?,
        ))
    }

    async fn get_message_version(
        &self,
        request: Request<pb::GetMessageVersionRequest>,
    ) -> Reply<pb::GetMessageVersionResponse> {
        let (caller, request) = Caller::split(request)?;
        let (address, message) = (self.address(&request.conversation)?, request.message_id.parse().ok());
        Ok(Response::new(
            queries::messages::version(&self.db, &caller, address, message, request.version).await?,
        ))
    }

    async fn set_feedback(&self, request: Request<pb::SetFeedbackRequest>) -> Reply<pb::SetFeedbackResponse> {
        let (caller, request) = Caller::split(request)?;
        let (address, message) = (self.address(&request.conversation)?, request.message_id.parse().ok());
        let feedback = request.feedback.map(feedback).transpose()?;
        set_feedback(&self.db, &caller, address, message, feedback.as_ref()).await?;
        Ok(Response::new(pb::SetFeedbackResponse { feedback }))
    }

    async fn snapshot_messages(
        &self,
        request: Request<pb::SnapshotMessagesRequest>,
    ) -> Reply<pb::SnapshotMessagesResponse> {
        let (caller, request) = Caller::split(request)?;
        at_most("message_ids", request.message_ids.len(), limits::NAMED_MESSAGES, "entries")?;
        let named: Vec<_> = request.message_ids.iter().filter_map(|id| id.parse().ok()).collect();
        let address = self.address(&request.conversation)?;
        let wanted = queries::messages::Wanted {
            after_seq: request.after_seq,
            named,
            max_bytes: request.max_bytes,
            replaced_cursor: request.replaced_cursor,
        };
        Ok(Response::new(queries::messages::snapshot(&self.db, &caller, address, wanted).await?))
    }

    async fn get_open_block(
        &self,
        request: Request<pb::GetOpenBlockRequest>,
    ) -> Reply<pb::GetOpenBlockResponse> {
        let request = request.into_inner();
        let open =
            queries::open_block::get(self, request.conversation_id.parse().map_err(|_| Error::NoAccess)?)
                .await?;
        if request.save_now && open.text.is_some() {
            self.db.bus().publish(Publication::wake(topics::CHECKPOINTS.into()));
        }
        Ok(Response::new(open))
    }
}

impl Conversations {
    /// Those of a member's claims that the assistant is told.
    fn claims(&self, address: Address<'_>, json: &str) -> Result<Context> {
        Ok(Context::parse("claims", json)?.only(&self.config.policy(address.kind)?.context_claims))
    }

    /// An id that cannot exist is refused like one that does not.
    fn address<'a>(&'a self, reference: &'a Option<pb::ConversationRef>) -> Result<Address<'a>> {
        let reference = reference.as_ref().ok_or_else(|| Error::invalid("conversation", "is required"))?;
        Ok(Address {
            kind: self.kind(&reference.kind)?,
            id: reference.id.parse().map_err(|_| Error::NoAccess)?,
        })
    }
}

/// A blank comment is no comment.
fn feedback(mut feedback: pb::Feedback) -> Result<pb::Feedback> {
    if feedback.rating() == pb::Rating::Unspecified {
        return Err(Error::invalid("rating", "must be up or down"));
    }
    if let Some(comment) = &feedback.comment {
        text::check(comment, limits::FEEDBACK_COMMENT)
            .map_err(|problem| Error::invalid("comment", problem))?;
    }
    feedback.comment.take_if(|comment| comment.trim().is_empty());
    Ok(feedback)
}

/// A blank title is no title.
fn title(title: &Option<String>) -> Result<Option<&str>> {
    let Some(title) = title else { return Ok(None) };
    text::check(title, limits::TITLE).map_err(|problem| Error::invalid("title", problem))?;
    Ok(Some(title.as_str()).filter(|title| !title.trim().is_empty()))
}

fn new_conversation(
    caller: &Caller,
    kind: &str,
    request: &pb::CreateConversationRequest,
) -> Result<NewConversation> {
    at_most("referrer", request.referrer.len(), limits::REFERRER, "bytes")?;
    let referrer = Some(request.referrer.clone()).filter(|json| !json.is_empty());
    if referrer.as_ref().is_some_and(|json| serde_json::from_str::<serde_json::Map<_, _>>(json).is_err()) {
        return Err(Error::invalid("referrer", "must be a JSON object"));
    }
    let invitees: BTreeSet<_> =
        request.invitees.iter().filter(|member| **member != caller.member).cloned().collect();
    at_most("invitees", invitees.len(), limits::PARTICIPANTS - 1, "entries")?;
    invitees.iter().try_for_each(|member| name("invitees", member).map(drop))?;
    let (kind, title) = (kind.into(), title(&request.title)?.map(String::from));
    Ok(NewConversation {
        id: Id::sorted(),
        kind,
        title,
        referrer,
        context: Context::parse("context", &request.context)?,
        in_staff_group: request.in_staff_group,
        invitees,
    })
}
