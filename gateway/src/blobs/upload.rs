//! A PUT, relayed as it arrives.

use std::{convert::Infallible, pin::pin, time::Duration};

use axum::{
    body::{BodyDataStream, HttpBody},
    extract::{FromRequest, Request, State},
    http::StatusCode,
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, stream};
use liaison_platform::grpc::Details;
use liaison_proto::files::{
    PutBlobRequest,
    files_service_client::FilesServiceClient,
    put_blob_request::{End, Part, Start},
};
use tokio::{sync::mpsc, time::timeout};

use super::Ticket;
use crate::{
    Shared,
    assistant::Problem,
    openapi::{Describe, Operation},
};

/// The longest wait for the next chunk.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
const UPLOAD_TIMEOUT: Duration = Duration::from_hours(24);

pub async fn put(
    State(gateway): State<Shared>,
    Ticket(ticket): Ticket,
    Upload { size, mut chunks }: Upload,
) -> Result<Stored, Problem> {
    let (sender, mut receiver) = mpsc::channel(1);
    let parts = stream::iter([Part::Start(Start { ticket, size })])
        .chain(stream::poll_fn(move |context| receiver.poll_recv(context)));
    let mut files = FilesServiceClient::new(gateway.peers.files.clone().long_polling(UPLOAD_TIMEOUT));
    let result = {
        let mut storing = pin!(files.put_blob(parts.map(|part| PutBlobRequest { part: Some(part) })));
        tokio::select! {
            result = &mut storing => result,
            relayed = relay(&mut chunks, sender) => {
                relayed?;
                storing.await
            }
        }
    };
    let Err(status) = result else { return Ok(Stored) };
    crate::input::drain(chunks);
    Err(match Details::of(&status).reason.as_str() {
        "file_too_large" => Problem::new(StatusCode::PAYLOAD_TOO_LARGE, status.message()),
        _ => status.into(),
    })
}

/// Sends `End` only after the body's last byte, so that half an upload is never taken for a whole one.
async fn relay(chunks: &mut BodyDataStream, parts: mpsc::Sender<Part>) -> Result<(), Problem> {
    loop {
        let (part, is_last) = match timeout(IDLE_TIMEOUT, chunks.next()).await {
            Ok(Some(Ok(chunk))) => (Part::Chunk(chunk), false),
            Ok(None) => (Part::End(End {}), true),
            Ok(Some(Err(_))) => return Err(Problem::new(StatusCode::BAD_REQUEST, "The upload ended early.")),
            Err(_) => return Err(Problem::new(StatusCode::REQUEST_TIMEOUT, "The upload stalled.")),
        };
        // If the service has stopped listening, its answer says why.
        if parts.send(part).await.is_err() || is_last {
            return Ok(());
        }
    }
}

/// A body of any length, not yet read.
pub struct Upload {
    size: Option<u64>,
    chunks: BodyDataStream,
}

impl<S: Sync> FromRequest<S> for Upload {
    type Rejection = Infallible;

    async fn from_request(request: Request, _: &S) -> Result<Self, Infallible> {
        let body = request.into_body();
        Ok(Self { size: body.size_hint().exact(), chunks: body.into_data_stream() })
    }
}

impl Describe for Upload {
    fn describe(operation: &mut Operation) {
        use StatusCode as Is;
        operation.body_of_bytes();
        Problem::describe_as(
            operation,
            &[Is::BAD_REQUEST, Is::REQUEST_TIMEOUT, Is::CONFLICT, Is::PAYLOAD_TOO_LARGE],
        );
    }
}

/// An empty 200, as a bucket answers.
pub struct Stored;

impl IntoResponse for Stored {
    fn into_response(self) -> Response {
        StatusCode::OK.into_response()
    }
}

impl Describe for Stored {
    fn describe(operation: &mut Operation) {
        operation.response(StatusCode::OK);
    }
}
