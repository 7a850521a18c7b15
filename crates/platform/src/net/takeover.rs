//! Takes the socket of a long-lived HTTP/1.1 response away from hyper, once that has sent the head.
//!
//! hyper keeps 16 KiB of buffers for a connection, and polls a body three times for each chunk. All that is left to do
//! for such a response is to write chunks, and to notice when the client goes.

use std::{
    convert::Infallible,
    future::poll_fn,
    io::{self, IoSlice, Write},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use axum::{body::Body, response::Response};
use bytes::Bytes;
use futures_util::stream;
use http::{HeaderValue, Version, header::CONNECTION};
use hyper::body::Body as _;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf};

/// An extension for a response of unknown length that stays open for long. Over HTTP/1.1 it is its connection's last.
#[derive(Clone, Copy)]
pub struct LongLived;

/// One connection's progress towards a takeover.
#[derive(Clone, Default)]
pub(super) struct Takeover(Arc<Mutex<Stage>>);

#[derive(Default)]
enum Stage {
    #[default]
    NotWanted,
    /// The head of the response is in hyper's buffer.
    HeadBuffered(Body),
    HeadSent(Body),
}

impl Takeover {
    /// Keeps the body of a long-lived response, and gives hyper one in its place that never has a chunk.
    pub fn intercept(self, version: Version, mut response: Response) -> Response {
        if version != Version::HTTP_11 || response.extensions().get::<LongLived>().is_none() {
            return response;
        }
        // Requests that were pipelined behind this one are lost with hyper's buffer.
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        response.map(|body| {
            let mut body = Some(body);
            Body::from_stream(stream::poll_fn(move |_| {
                if let Some(body) = body.take() {
                    *self.0.lock() = Stage::HeadBuffered(body);
                }
                Poll::<Option<Result<Bytes, Infallible>>>::Pending
            }))
        })
    }

    /// Drives hyper's connection. Returns a body once its head is sent, or `None` when the connection is over.
    pub async fn drive(&self, mut connection: Pin<&mut impl Future>) -> Option<Body> {
        poll_fn(|task| {
            if connection.as_mut().poll(task).is_ready() {
                return Poll::Ready(None);
            }
            let mut stage = self.0.lock();
            let Stage::HeadSent(body) = &mut *stage else { return Poll::Pending };
            Poll::Ready(Some(std::mem::take(body)))
        })
        .await
    }

    /// hyper flushes the socket only when it has written all of its buffer.
    fn flushed(&self) {
        let mut stage = self.0.lock();
        if let Stage::HeadBuffered(body) = &mut *stage {
            *stage = Stage::HeadSent(std::mem::take(body));
        }
    }
}

/// A socket that hyper uses until a takeover.
pub(super) struct Lent<S> {
    pub socket: Arc<Mutex<S>>,
    pub takeover: Takeover,
}

impl<S: AsyncRead + Unpin> AsyncRead for Lent<S> {
    fn poll_read(
        self: Pin<&mut Self>,
        task: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.socket.lock()).poll_read(task, buf)
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Lent<S> {
    fn poll_write(self: Pin<&mut Self>, task: &mut Context<'_>, data: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut *self.socket.lock()).poll_write(task, data)
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        task: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut *self.socket.lock()).poll_write_vectored(task, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.socket.lock().is_write_vectored()
    }

    fn poll_flush(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(Pin::new(&mut *self.socket.lock()).poll_flush(task))?;
        self.takeover.flushed();
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.socket.lock()).poll_shutdown(task)
    }
}

/// Sends `body` in the chunked encoding, with one write for each of its frames.
pub(super) async fn send_chunks(
    mut socket: impl AsyncRead + AsyncWrite + Unpin,
    mut body: Body,
) -> io::Result<()> {
    // A client that sends more is not read from again. A write then shows when it has gone.
    let mut is_silent = true;
    loop {
        let next = poll_fn(|task| {
            let frame = Pin::new(&mut body).poll_frame(task);
            if frame.is_pending() && is_silent {
                let mut byte = [0];
                let mut read = ReadBuf::new(&mut byte);
                ready!(Pin::new(&mut socket).poll_read(task, &mut read))?;
                if read.filled().is_empty() {
                    return Poll::Ready(Err(io::ErrorKind::UnexpectedEof.into()));
                }
                is_silent = false;
            }
            frame.map(|frame| frame.transpose().map_err(io::Error::other))
        });
        let chunk = match next.await?.map(|frame| frame.into_data().unwrap_or_default()) {
            Some(data) if data.is_empty() => continue,
            Some(data) => chunk_of(&data)?,
            None => break,
        };
        socket.write_all(&chunk).await?;
        socket.flush().await?;
    }
    drop(body);
    socket.write_all(b"0\r\n\r\n").await?;
    socket.shutdown().await
}

fn chunk_of(data: &[u8]) -> io::Result<Vec<u8>> {
    let mut chunk = Vec::with_capacity(data.len() + 16);
    write!(chunk, "{:X}\r\n", data.len())?;
    chunk.extend_from_slice(data);
    chunk.extend_from_slice(b"\r\n");
    Ok(chunk)
}
