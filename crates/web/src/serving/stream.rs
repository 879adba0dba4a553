//! A socket that tells its [`Connection`] what moves, and fails once that is closed. It stays under a WebSocket too.

use super::{Connection, REGISTRY};
use socket2::SockRef;
use std::{
    io::{self, IoSlice},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
};

/// Without a bound the kernel takes megabytes for a client that reads nothing, which would also look like progress.
#[cfg(target_os = "linux")]
const MOST_UNSENT: u32 = 128 << 10;

pub(super) struct WatchedStream {
    socket: TcpStream,
    connection: Arc<Connection>,
}

impl WatchedStream {
    /// The socket's options only tune it, so it serves without them.
    pub(super) fn new(socket: TcpStream, connection: Arc<Connection>) -> Self {
        drop(socket.set_nodelay(true));
        #[cfg(target_os = "linux")]
        if connection.policy.counts_memory {
            drop(SockRef::from(&socket).set_tcp_notsent_lowat(MOST_UNSENT));
        }
        Self { socket, connection }
    }

    pub(super) const fn connection(&self) -> &Arc<Connection> {
        &self.connection
    }

    fn check_open(&self, context: &Context<'_>) -> io::Result<()> {
        match self.connection.poll_closed(context) {
            Poll::Ready(()) => Err(io::ErrorKind::ConnectionAborted.into()),
            Poll::Pending => Ok(()),
        }
    }
}

impl AsyncRead for WatchedStream {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        self.check_open(context)?;
        let before = into.filled().len();
        ready!(Pin::new(&mut self.socket).poll_read(context, into))?;
        self.connection.bytes_came(into.filled().len() - before);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for WatchedStream {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.check_open(context)?;
        let written = Pin::new(&mut self.socket).poll_write_vectored(context, slices)?;
        match written {
            Poll::Ready(bytes) => self.connection.bytes_left(bytes),
            Poll::Pending => self.connection.write_is_blocked(),
        }
        written.map(Ok)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    /// A TCP socket has nothing to flush, but its user flushes it when its own buffer is empty.
    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.connection.all_is_flushed();
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}

impl Drop for WatchedStream {
    fn drop(&mut self) {
        let was_closed_by_us = !self.connection.close();
        // A reset spares the kernel from keeping the rest of an answer for a client that does not read.
        if was_closed_by_us && self.connection.state().sending.is_some() {
            drop(SockRef::from(&self.socket).set_linger(Some(Duration::ZERO)));
        }
        REGISTRY.remove(&self.connection);
    }
}
