//! From an HTTP request to a WebSocket whose buffers count against the memory budget.
//!
//! axum's own upgrade gives no frames, and so would copy each answer whole into a buffer that never shrinks.

use super::messages::Protocol;
use crate::{
    MAX_BODY,
    failure::Failure,
    serving::{Connection, Hold},
};
use axum::{
    http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use std::{
    io::{self, Cursor},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{
        handshake::derive_accept_key,
        protocol::{
            Role, WebSocketConfig,
            frame::{FrameHeader, coding::OpCode},
        },
    },
};

/// Every socket has buffers of this size, so the cap on connections bounds that memory.
pub(super) const UNCOUNTED_BUFFER: usize = 4 << 10;

pub(super) type Socket = WebSocketStream<MeteredStream>;

fn listed<'a>(headers: &'a HeaderMap, name: &HeaderName) -> impl Iterator<Item = &'a str> + use<'a> {
    headers.get_all(name).iter().filter_map(|line| line.to_str().ok()).flat_map(|line| line.split(',')).map(str::trim)
}

pub(crate) fn is_asked_for(headers: &HeaderMap) -> bool {
    let has = |name, word: &str| listed(headers, name).any(|it| it.eq_ignore_ascii_case(word));
    has(&header::UPGRADE, "websocket") && has(&header::CONNECTION, "upgrade")
}

/// The reply that opens the socket, and its protocol. That is `None` if the client offers only ones that we lack.
pub(super) fn handshake(headers: &HeaderMap) -> Result<(Response, Option<Protocol>), Failure> {
    let is_current = listed(headers, &header::SEC_WEBSOCKET_VERSION).any(|version| version == "13");
    let Some(key) = headers.get(header::SEC_WEBSOCKET_KEY).filter(|_| is_current) else {
        return Err(Failure::bad_request("a WebSocket needs Sec-WebSocket-Key, and Sec-WebSocket-Version 13"));
    };
    let reply = [(header::CONNECTION, "upgrade"), (header::UPGRADE, "websocket")];
    let proof = [(header::SEC_WEBSOCKET_ACCEPT, derive_accept_key(key.as_bytes()))];
    let mut response = (StatusCode::SWITCHING_PROTOCOLS, reply, proof).into_response();
    let offered: Vec<&str> = listed(headers, &header::SEC_WEBSOCKET_PROTOCOL).collect();
    if offered.is_empty() {
        return Ok((response, Some(Protocol::Transport)));
    }
    let protocol = [Protocol::Transport, Protocol::Legacy].into_iter().find(|it| offered.contains(&it.name()));
    if let Some(protocol) = protocol {
        response.headers_mut().insert(header::SEC_WEBSOCKET_PROTOCOL, HeaderValue::from_static(protocol.name()));
    }
    Ok((response, protocol))
}

pub(super) async fn open(upgraded: Upgraded, connection: &Arc<Connection>) -> Socket {
    let stream = MeteredStream {
        stream: TokioIo::new(upgraded),
        header: Vec::new(),
        payload_left: 0,
        unfinished_message: 0,
        buffer: connection.hold(0),
    };
    let config = WebSocketConfig::default()
        .read_buffer_size(UNCOUNTED_BUFFER)
        .write_buffer_size(0)
        .max_message_size(Some(MAX_BODY))
        .max_frame_size(Some(MAX_BODY));
    WebSocketStream::from_raw_socket(stream, Role::Server, Some(config)).await
}

/// Follows the headers of incoming frames. The library reserves the length that one announces, and keeps that buffer.
pub(super) struct MeteredStream {
    stream: TokioIo<Upgraded>,
    header: Vec<u8>,
    payload_left: usize,
    unfinished_message: usize,
    buffer: Hold,
}

impl MeteredStream {
    fn follow(&mut self, mut bytes: &[u8]) {
        loop {
            let skipped = self.payload_left.min(bytes.len());
            self.payload_left -= skipped;
            let Some((byte, rest)) = bytes[skipped..].split_first() else { return };
            bytes = rest;
            self.header.push(*byte);
            let Some(parsed) = FrameHeader::parse(&mut Cursor::new(&self.header)).transpose() else { continue };
            self.header.clear();
            // The library closes the socket at a frame that is malformed or too long.
            let Ok((frame, length)) = parsed else { return };
            self.payload_left = usize::try_from(length).map_or(MAX_BODY, |length| length.min(MAX_BODY));
            let size = self.unfinished_message + self.payload_left;
            self.buffer.grow_to(2 * size.saturating_sub(UNCOUNTED_BUFFER));
            if matches!(frame.opcode, OpCode::Data(_)) {
                self.unfinished_message = if frame.is_final { 0 } else { size };
            }
        }
    }
}

impl AsyncRead for MeteredStream {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let before = into.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(context, into))?;
        self.follow(&into.filled()[before..]);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for MeteredStream {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
