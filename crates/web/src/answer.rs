//! The bytes of an answer that may be large, counted against the memory budget from the first.

use crate::serving::{Connection, Hold, Overdraft};
use axum::{
    body::{Body, Bytes, HttpBody},
    response::{IntoResponse, Response},
};
use hyper::body::{Frame, SizeHint};
use memmap2::MmapOptions;
use shapes_index::store::Deadline;
use std::{
    collections::VecDeque,
    convert::Infallible,
    io::{self, Write},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    thread,
    time::Duration,
};

/// An answer of up to this size never waits for room.
const PIECE: usize = 256 << 10;
/// The memory budget always has room for one answer of this size.
const MAX_BYTES: usize = 33 << 20;
const PAUSE_FOR_ROOM: Duration = Duration::from_millis(10);

/// A whole answer.
pub(crate) struct Answer {
    pieces: Pieces,
    _hold: Hold,
}

impl Answer {
    pub(crate) fn new(bytes: Vec<u8>, connection: &Arc<Connection>) -> Self {
        Self { _hold: connection.hold(bytes.capacity()), pieces: Pieces([bytes.into()].into()) }
    }

    /// Whoever sends the pieces counts them from now on.
    pub(crate) fn into_pieces(self) -> VecDeque<Bytes> {
        self.pieces.0
    }
}

impl IntoResponse for Answer {
    fn into_response(self) -> Response {
        Response::new(Body::new(self.pieces))
    }
}

/// Builds an [`Answer`] on a thread that may block. A write waits for room in the budget, until the deadline.
pub(crate) struct AnswerWriter<'a> {
    full: VecDeque<Bytes>,
    piece: Vec<u8>,
    hold: Hold,
    overdraft: Overdraft,
    deadline: &'a Deadline,
}

impl<'a> AnswerWriter<'a> {
    pub(crate) fn new(connection: &Arc<Connection>, deadline: &'a Deadline) -> Self {
        let piece = Vec::with_capacity(1 << 10);
        Self { full: VecDeque::new(), piece, hold: connection.hold(0), overdraft: Overdraft::default(), deadline }
    }

    pub(crate) fn finish(self) -> Answer {
        let Self { mut full, piece, mut hold, .. } = self;
        hold.grow(piece.len());
        full.push_back(piece.into());
        Answer { pieces: Pieces(full), _hold: hold }
    }

    /// A full piece moves into pages of its own. Those return to the system as soon as it is sent, whereas the
    /// allocator would keep them for the thread that wrote them.
    fn set_piece_aside(&mut self) -> io::Result<()> {
        if self.hold.bytes() >= MAX_BYTES {
            return Err(io::Error::other(format!("an answer may hold at most {MAX_BYTES} bytes; ask for less")));
        }
        while !self.hold.try_to_grow(PIECE, &mut self.overdraft) {
            if self.deadline.has_passed() {
                return Err(io::Error::other("the server is too busy for so large an answer; try again"));
            }
            thread::sleep(PAUSE_FOR_ROOM);
        }
        self.full.push_back(match MmapOptions::new().len(PIECE).populate().map_anon() {
            Ok(mut pages) => {
                pages.copy_from_slice(&self.piece);
                Bytes::from_owner(pages)
            }
            // Under a limit on address space, the allocator may have reserved all that there is.
            Err(_) => Bytes::copy_from_slice(&self.piece),
        });
        self.piece.clear();
        Ok(())
    }
}

impl Write for AnswerWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.piece.len() == PIECE {
            self.set_piece_aside()?;
        }
        let taken = bytes.len().min(PIECE - self.piece.len());
        self.piece.extend_from_slice(&bytes[..taken]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Pieces(VecDeque<Bytes>);

impl HttpBody for Pieces {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        Poll::Ready(self.0.pop_front().map(|piece| Ok(Frame::data(piece))))
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_empty()
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.0.iter().map(|piece| piece.len() as u64).sum())
    }
}
