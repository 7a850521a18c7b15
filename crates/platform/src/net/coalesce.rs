//! Lets the HTTP/2 streams of a connection share a write to its socket.
//!
//! A stream that has a message wakes the connection, which runs next and writes it at once. So a burst over a hundred
//! streams would take a hundred writes, and wake the peer as often. Here a flush is put off until the tasks that are
//! ready have run. No timer is involved, so a message on a quiet process is not delayed.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    task::{Context, Poll, ready},
};

use bytes::{Buf, BytesMut};
use futures_util::{
    FutureExt,
    future::{BoxFuture, Fuse, FusedFuture},
};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use crate::task::OnWake;

const BUFFER_BYTES: usize = 64 << 10;

/// Its user must flush whenever it is woken, as hyper's connections do, and must shut it down to end.
pub(super) struct Coalescing<S> {
    socket: S,
    buffer: BytesMut,
    /// From the first flush that was put off, until it has happened.
    delay: Option<Fuse<OnWake<BoxFuture<'static, ()>>>>,
}

impl<S: AsyncWrite + Unpin> Coalescing<S> {
    pub fn new(socket: S) -> Self {
        Self { socket, buffer: BytesMut::new(), delay: None }
    }

    fn poll_drain(&mut self, task: &mut Context<'_>) -> Poll<io::Result<()>> {
        while !self.buffer.is_empty() {
            match ready!(Pin::new(&mut self.socket).poll_write(task, &self.buffer))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                written => self.buffer.advance(written),
            }
        }
        Poll::Ready(Ok(()))
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for Coalescing<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        task: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_read(task, buf)
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Coalescing<S> {
    fn poll_write(self: Pin<&mut Self>, task: &mut Context<'_>, data: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(task, &[IoSlice::new(data)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        task: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        if self.buffer.len() >= BUFFER_BYTES {
            ready!(self.poll_drain(task))?;
        }
        let before = self.buffer.len();
        for slice in slices {
            let room = BUFFER_BYTES - self.buffer.len();
            self.buffer.extend_from_slice(&slice[..slice.len().min(room)]);
        }
        Poll::Ready(Ok(self.buffer.len() - before))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<io::Result<()>> {
        if !self.buffer.is_empty() {
            let delay =
                self.delay.get_or_insert_with(|| OnWake::new(tokio::task::yield_now().boxed()).fuse());
            if !delay.is_terminated() && delay.poll_unpin(task).is_pending() {
                return Poll::Ready(Ok(()));
            }
            ready!(self.poll_drain(task))?;
        }
        self.delay = None;
        Pin::new(&mut self.socket).poll_flush(task)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.poll_drain(task))?;
        Pin::new(&mut self.socket).poll_shutdown(task)
    }
}
