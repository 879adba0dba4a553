//! Bodies that tell their [`Connection`] when they end.

use super::{
    Connection,
    connection::{OpenAnswer, Phase},
};
use axum::body::{Body, Bytes, HttpBody};
use hyper::body::{Frame, Incoming, SizeHint};
use std::{
    mem,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

/// Each piece of a body keeps one of hyper's buffers alive, however few bytes it has, so small ones are joined.
const LEAST_PIECE: usize = 16 << 10;

pub(super) struct RequestBody {
    body: Incoming,
    joined: Vec<u8>,
    /// Taken at the body's end.
    connection: Option<Arc<Connection>>,
}

impl RequestBody {
    pub(super) fn new(body: Incoming, connection: &Arc<Connection>) -> Self {
        let is_empty = body.is_end_stream();
        connection.request_has_reached(if is_empty { Phase::Working } else { Phase::ReceivingBody });
        Self { body, joined: Vec::new(), connection: (!is_empty).then(|| Arc::clone(connection)) }
    }
}

impl HttpBody for RequestBody {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        while self.connection.is_some() && self.joined.len() < LEAST_PIECE {
            let frame = ready!(Pin::new(&mut self.body).poll_frame(context)).transpose()?;
            if let Some(bytes) = frame.as_ref().and_then(Frame::data_ref) {
                self.joined.extend_from_slice(bytes);
            }
            let has_ended = frame.is_none() || self.body.is_end_stream();
            if let Some(connection) = self.connection.take_if(|_| has_ended) {
                connection.request_has_reached(Phase::Working);
            }
        }
        let piece = mem::take(&mut self.joined);
        Poll::Ready((!piece.is_empty()).then(|| Ok(Frame::data(piece.into()))))
    }
}

pub(super) struct ResponseBody {
    body: Body,
    _answer: OpenAnswer,
}

impl ResponseBody {
    pub(super) fn new(body: Body, connection: &Arc<Connection>) -> Self {
        let length = usize::try_from(body.size_hint().lower()).expect("every answer is in memory");
        Self { body, _answer: connection.begin_answer(length) }
    }
}

impl HttpBody for ResponseBody {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        Pin::new(&mut self.body).poll_frame(context)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
