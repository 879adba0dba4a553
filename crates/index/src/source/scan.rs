//! A long range of blocks, fetched as several pieces at once and handed on in order.

use super::{Cause, Fault, Filter, Panel, Task, logs::Answer, pacer::Pacer};
use std::{collections::VecDeque, sync::Arc};

const PIECES_AT_ONCE: usize = 8;

struct Piece {
    from: u64,
    to: u64,
    fetch: Option<Task<Result<Answer, Fault>>>,
}

pub(super) struct Scan {
    panel: Arc<Panel>,
    filter: Arc<Filter>,
    pacer: Pacer,
    pieces: VecDeque<Piece>,
}

impl Scan {
    pub(super) fn new(panel: Arc<Panel>, filter: Arc<Filter>) -> Self {
        Self { panel, filter, pacer: Pacer::new(), pieces: VecDeque::new() }
    }

    pub(super) fn queue(&mut self, from: u64, to: u64) {
        self.pieces.push_back(Piece { from, to, fetch: None });
    }

    /// The next blocks' logs, or `None` at the end.
    pub(super) async fn next(&mut self) -> Result<Option<Answer>, Fault> {
        loop {
            self.start_fetches();
            let Some(Piece { from, to, fetch: Some(fetch) }) = self.pieces.pop_front() else { return Ok(None) };
            match fetch.join().await {
                Ok(answer) => {
                    self.pacer.answered(answer.through - from + 1, answer.logs.len());
                    if answer.through < to {
                        self.put_back(answer.through + 1, to);
                    }
                    self.start_fetches();
                    return Ok(Some(answer));
                }
                Err(fault) if from < to && fault.may_be_a_limit() => {
                    tracing::debug!("{fault}; asking for fewer than {} blocks", to - from + 1);
                    let suggested_end = match &fault.cause {
                        Cause::Refused(_, error) => error.suggested_end(),
                        // A node that hangs on everything must not be mistaken for one that is slow on wide ranges.
                        Cause::TimedOut => self.panel.primary.head().await.map(|_| None)?,
                        _ => None,
                    };
                    self.pacer
                        .refused(to - from + 1, suggested_end.map(|end| end.saturating_add(1).saturating_sub(from)));
                    self.put_back(from, to);
                }
                Err(fault) => return Err(fault),
            }
        }
    }

    fn put_back(&mut self, from: u64, to: u64) {
        match self.pieces.front_mut() {
            Some(next) if next.fetch.is_none() && next.from == to + 1 => next.from = from,
            _ => self.pieces.push_front(Piece { from, to, fetch: None }),
        }
    }

    fn start_fetches(&mut self) {
        for index in 0..PIECES_AT_ONCE {
            let Some(piece) = self.pieces.get_mut(index).filter(|piece| piece.fetch.is_none()) else { continue };
            let (from, end) = (piece.from, piece.to);
            let to = end.min(from + self.pacer.width() - 1);
            let (panel, filter) = (Arc::clone(&self.panel), Arc::clone(&self.filter));
            let fetch = Task::spawn(async move { panel.range_logs(&filter, from, to).await });
            *piece = Piece { from, to, fetch: Some(fetch) };
            if to < end {
                self.pieces.insert(index + 1, Piece { from: to + 1, to: end, fetch: None });
            }
        }
    }
}
