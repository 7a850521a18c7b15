//! `ThreadService`.

use std::time::Duration;

use liaison_asks_api::MediaId;
use liaison_auth::Principal;
use liaison_blocks::{Block, UserFileRef};
use liaison_proto::{
    conversation::{
        self as pb,
        send_event_request::{self as send, Event},
        thread_service_server::ThreadService,
    },
    convert::Convert,
};
use liaison_threads_api::{AssetType, Handle, RequestType};
use liaison_types::Id;
use prost::Message;
use tonic::{Request, Response, Status};

use super::{Reply, at_most, within};
use crate::{
    Conversations,
    commands::{
        send_event::{CallerEvent, Target, send_event},
        update,
    },
    domain::{
        conversation::Address,
        input::{self, Input},
        operation::Call,
        request::Confirmation,
    },
    error::{Error, Result},
    limits,
    party::Party,
    queries,
};

const MAX_WAIT_SECONDS: i64 = 25;
const ATTACHMENTS: usize = 19;

fn split<T>(request: Request<T>) -> Result<(Party, T), Status> {
    let (principal, request) = Principal::split(request)?;
    Ok((principal.try_into()?, request))
}

fn thread(id: &str) -> Result<Id> {
    id.parse().map_err(|_| Error::NoAccess)
}

#[tonic::async_trait]
impl ThreadService for Conversations {
    async fn list_capabilities(
        &self,
        request: Request<pb::ListCapabilitiesRequest>,
    ) -> Reply<pb::ListCapabilitiesResponse> {
        split(request)?;
        Ok(Response::new(pb::ListCapabilitiesResponse { offers: queries::capabilities::offers(self).await? }))
    }

    async fn send_event(&self, request: Request<pb::SendEventRequest>) -> Reply<pb::SendEventResponse> {
        let (mut party, mut request) = split(request)?;
        // A repeat is known by the rest of the request, so it may come over REST or MCP.
        party.via_mcp = std::mem::take(&mut request.via_mcp);
        let key = handle("idempotency_key", &request.idempotency_key)?;
        let target = match &request.target {
            Some(send::Target::ThreadId(id)) => Target::Thread(thread(id)?),
            Some(send::Target::Kind(kind)) => Target::New(self.kind(kind)?),
            None => return Err(Error::invalid("target", "is required").into()),
        };
        let event =
            caller_event(request.event.clone().ok_or_else(|| Error::invalid("event", "is required"))?)?;
        Ok(Response::new(send_event(self, &party, target, &key, &request.encode_to_vec(), event).await?))
    }

    async fn get_thread(&self, request: Request<pb::GetThreadRequest>) -> Reply<pb::GetThreadResponse> {
        let (party, request) = split(request)?;
        let after = within("after", request.after, 0..=i64::MAX / 2)?;
        let limit = within("limit", request.limit, 1..=limits::THREAD_PAGE)?;
        let wait =
            Duration::from_secs(
                within("wait_seconds", request.wait_seconds.into(), 0..=MAX_WAIT_SECONDS)? as u64
            );
        let id = thread(&request.thread_id)?;
        Ok(Response::new(queries::threads::read(self, &party, id, request.epoch, after, limit, wait).await?))
    }

    async fn list_threads(&self, request: Request<pb::ListThreadsRequest>) -> Reply<pb::ListThreadsResponse> {
        let (party, mut request) = split(request)?;
        within("limit", request.limit, 1..=limits::THREAD_PAGE)?;
        request.kind = request.kind.as_deref().map(|kind| self.kind(kind).map(String::from)).transpose()?;
        let before = request.cursor.as_deref().map_or(Ok(Id::from_bytes([0xff; 16])), str::parse);
        let before = before.map_err(|_| Error::Invalid {
            field: "cursor",
            reason: "invalid_cursor",
            message: "cursor must be that of an earlier page.".into(),
        })?;
        Ok(Response::new(queries::threads::list(&self.db, &party, &request, before).await?))
    }

    async fn archive_thread(
        &self,
        request: Request<pb::ArchiveThreadRequest>,
    ) -> Reply<pb::ArchiveThreadResponse> {
        let (party, request) = split(request)?;
        let id = thread(&request.thread_id)?;
        let kind = &queries::threads::find(&self.db, &party, id).await?.0.kind;
        update::archive(&self.db, &party.caller, Address { kind, id }).await?;
        Ok(Response::new(pb::ArchiveThreadResponse {}))
    }
}

pub(super) fn handle(field: &'static str, text: &str) -> Result<Handle> {
    text.to_owned().try_into().map_err(|problem| Error::invalid(field, problem))
}

fn caller_event(event: Event) -> Result<CallerEvent> {
    let confirmation = |kind, id: &str, allow| {
        let request = id.parse().map_err(|_| Error::NoSuchRequest)?;
        Ok(CallerEvent::Confirmation(Confirmation { kind, request, allow }))
    };
    match event {
        Event::Message(message) => input(message).map(CallerEvent::Message),
        Event::ActionRequest(send::Action { capability, arguments, account }) => {
            at_most("arguments", arguments.len(), limits::ARGUMENT_BYTES, "bytes")?;
            account.iter().try_for_each(|account| handle("account", account).map(drop))?;
            Ok(CallerEvent::Action(Call {
                id: String::new(),
                capability: handle("capability", &capability)?.to_string(),
                arguments,
                account,
            }))
        }
        Event::ActionConfirmation(id) => confirmation(RequestType::Action, &id, true),
        Event::ApprovalConfirmation(approval) => {
            confirmation(RequestType::Approval, &approval.request_id, approval.allow)
        }
        Event::CompletionConfirmation(id) => confirmation(RequestType::Completion, &id, true),
        Event::CancellationRequest(id) => {
            id.parse().map(CallerEvent::Cancellation).map_err(|_| Error::NoSuchOperation)
        }
    }
}

/// An asset is a member's file, or a key's upload to the Asks API.
fn input(send::Text { text, attachments }: send::Text) -> Result<Input> {
    at_most("attachments", attachments.len(), ATTACHMENTS, "items")?;
    let (mut blocks, mut assets) = (vec![Block::plain_text(text).to_json()], Vec::new());
    for pb::Asset { r#type, id } in attachments {
        let file: Id =
            id.strip_prefix(MediaId::PREFIX).unwrap_or(&id).parse().map_err(|_| input::unknown_file())?;
        blocks.push(Block::from(UserFileRef::new(&file.to_string())).to_json());
        let kind = AssetType::from_proto(r#type)
            .map_err(|it| Error::invalid("attachments", format_args!("have a type that {}", it.problem)))?;
        assets.push((file, kind, id));
    }
    let mut input = Input::parse(&blocks)?;
    input.assets = assets;
    Ok(input)
}
