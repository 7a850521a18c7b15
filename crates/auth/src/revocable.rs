//! Ends a gRPC call, or the stream that it opened, when its token is revoked.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use axum::{body::Body, response::Response};
use bytes::Bytes;
use futures_util::{FutureExt, future::BoxFuture};
use http::HeaderMap;
use hyper::body::{Body as HttpBody, Frame};
use liaison_platform::task::OnWake;
use tokio::time::sleep;
use tonic::Status;

use crate::{Credential, Denial, Revocations};

/// An admitted call may still send its response, even if its token has expired meanwhile.
const TIME_TO_ANSWER: Duration = Duration::from_secs(1);

pub(super) async fn until_revoked(
    revocations: &Revocations,
    credential: Option<Arc<Credential>>,
    call: Pin<&mut impl Future<Output = Result<Response, Status>>>,
) -> Result<Response, Status> {
    let Some(credential) = credential else { return call.await };
    let response = tokio::select! {
        biased;
        response = call => response?,
        denial = revocations.revoked(|| Some(&*credential)) => return Err(denial.of_caller()),
    };
    let lapse = revocations.lapse(credential);
    let lapse = async {
        let denial = lapse.await;
        if denial == Denial::Expired {
            sleep(TIME_TO_ANSWER).await;
        }
        denial
    };
    Ok(response.map(|body| Body::new(Revocable { body, lapse: Some(OnWake::new(lapse.boxed())) })))
}

struct Revocable {
    body: Body,
    /// Resolves on revocation or expiry. `None` afterwards.
    lapse: Option<OnWake<BoxFuture<'static, Denial>>>,
}

impl HttpBody for Revocable {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        task: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        let Some(Poll::Ready(denial)) = self.lapse.as_mut().map(|lapse| lapse.poll_unpin(task)) else {
            return Pin::new(&mut self.body).poll_frame(task);
        };
        *self = Self { body: Body::empty(), lapse: None };
        let mut trailers = HeaderMap::new();
        let written = denial.of_caller().add_header(&mut trailers).map_err(axum::Error::new);
        Poll::Ready(Some(written.map(|()| Frame::trailers(trailers))))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }
}
