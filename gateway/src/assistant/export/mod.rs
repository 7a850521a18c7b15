//! A conversation as a file to download. It is read and sent a page at a time, so its size does not matter.

mod format;

use std::io;

use axum::{
    body::Body,
    http::{
        StatusCode,
        header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    },
    response::{IntoResponse, Response},
};
use futures_util::{FutureExt, StreamExt, stream};
use liaison_assistant_api::Message;
use liaison_platform::{context::Context, cpu};
use liaison_proto::conversation::{GetConversationRequest, ListMessagesRequest, ListMessagesResponse};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use self::format::Format;
use super::{Problem, RequestContext, messages::block_bytes, params::Query, summary::ConversationSummary};
use crate::{
    openapi::{Describe, Operation},
    peer::required,
};

/// Messages in a page. Large ones make it shorter.
const PAGE: i64 = 200;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ExportQuery {
    format: Format,
    /// Whether to give the messages that an edit or a regeneration has replaced too.
    include_replaced: bool,
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "it exists to put the JSON into the OpenAPI document")]
struct ConversationExport {
    conversation: ConversationSummary,
    /// Oldest first, with every block as it is stored.
    messages: Vec<Message>,
}

pub struct Export {
    disposition: String,
    head: Vec<u8>,
    pages: Pages,
}

/// The messages that have not been sent yet.
struct Pages {
    context: RequestContext,
    query: ExportQuery,
    /// The last that was sent, or zero.
    after_seq: i64,
    /// What is written after the export began is left out, so that it ends.
    before_seq: i64,
}

pub async fn get(context: RequestContext, Query(query): Query<ExportQuery>) -> Result<Export, Problem> {
    let mut pages = Pages { context, query, after_seq: 0, before_seq: i64::MAX };
    let newest = pages.list(ListMessagesRequest { limit: 1, newest_first: true, ..pages.request() }).await?;
    pages.before_seq = newest.messages.first().map_or(0, |message| message.seq + 1);

    let (context, format) = (&pages.context, pages.query.format);
    let request = context.request(GetConversationRequest { conversation: context.conversation() });
    let conversation =
        required(context.conversations().get_conversation(request).await?.into_inner().conversation)?;
    Ok(Export {
        disposition: format.disposition(conversation.title.as_deref()),
        head: format.head(conversation)?,
        pages,
    })
}

impl Pages {
    fn request(&self) -> ListMessagesRequest {
        ListMessagesRequest {
            conversation: self.context.conversation(),
            after_seq: self.after_seq,
            before_seq: Some(self.before_seq),
            limit: PAGE,
            newest_first: false,
            include_replaced: self.query.include_replaced,
        }
    }

    async fn list(&self, request: ListMessagesRequest) -> Result<ListMessagesResponse, Problem> {
        Ok(self.context.conversations().list_messages(self.context.request(request)).await?.into_inner())
    }

    /// The text of the next page, and whether there is another.
    async fn next(&mut self) -> Result<(Vec<u8>, bool), Problem> {
        if self.context.token_invalidated().now_or_never().is_some() {
            return Err(Problem::new(StatusCode::UNAUTHORIZED, "The token is no longer valid."));
        }
        let ListMessagesResponse { messages, has_more } = self.list(self.request()).await?;
        let (format, bytes, is_first) = (self.query.format, block_bytes(&messages), self.after_seq == 0);
        self.context.reserve(bytes)?;
        self.after_seq = messages.last().map_or(self.after_seq, |last| last.seq);
        let mut text = cpu::offload(bytes, move || format.page(&messages, is_first)).await?;
        if !has_more {
            text.extend(format.tail());
        }
        Ok((text, has_more))
    }
}

impl IntoResponse for Export {
    fn into_response(self) -> Response {
        let headers = [
            (CONTENT_TYPE, self.pages.query.format.media_type().to_owned()),
            (CONTENT_DISPOSITION, self.disposition),
        ];
        let pages = stream::try_unfold(Some(self.pages), async |pages| {
            let Some(mut pages) = pages else { return Ok::<_, io::Error>(None) };
            // An error breaks the response off, so that no client takes a part for the whole.
            let (text, has_more) = pages.next().await.map_err(|_| io::Error::other("an export broke off"))?;
            Ok(Some((text, has_more.then_some(pages))))
        });
        let body = stream::iter([Ok(self.head)]).chain(Context::stream_with_tenant(pages));
        (headers, Body::from_stream(body)).into_response()
    }
}

impl Describe for Export {
    fn describe(operation: &mut Operation) {
        operation.responds::<ConversationExport>(StatusCode::OK);
        operation.responds_with::<String>(StatusCode::OK, "text/markdown");
        let name = json!({"description": "A file name, made from the title.", "schema": {"type": "string"}});
        operation.response(StatusCode::OK)["headers"] = json!({"Content-Disposition": name});
    }
}
