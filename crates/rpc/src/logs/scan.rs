//! Long ranges of blocks, fetched as several pieces at once and handed on in order.

use super::{
    FetchedLogs, LogFilter, LogSource,
    range_width::{RangeWidth, suggested_end},
    task::Task,
};
use crate::{Cause, Fault};
use std::{collections::VecDeque, ops::RangeInclusive, sync::Arc};

const PIECES_AT_ONCE: usize = 8;

struct Piece {
    from: u64,
    to: u64,
    /// `None` until the piece's turn comes. It is cut to the width of that moment then.
    fetch: Option<Task<Result<FetchedLogs, Fault>>>,
}

impl Piece {
    fn waiting(from: u64, to: u64) -> Self {
        Self { from, to, fetch: None }
    }
}

pub(crate) struct Scan<S> {
    source: Arc<S>,
    filter: Arc<LogFilter>,
    width: RangeWidth,
    pieces: VecDeque<Piece>,
}

impl<S: LogSource> Scan<S> {
    /// A scan of `ranges`, in the order given.
    pub(crate) fn new(source: Arc<S>, filter: Arc<LogFilter>, ranges: Vec<RangeInclusive<u64>>) -> Self {
        let ranges = ranges.into_iter().filter(|range| !range.is_empty());
        let pieces = ranges.map(|range| Piece::waiting(*range.start(), *range.end())).collect();
        Self { source, filter, width: RangeWidth::new(), pieces }
    }

    /// The next blocks' logs, or `None` at the end.
    pub(crate) async fn next(&mut self) -> Result<Option<FetchedLogs>, Fault> {
        loop {
            self.start_fetches();
            let Some(Piece { from, to, fetch: Some(fetch) }) = self.pieces.pop_front() else { return Ok(None) };
            match fetch.join().await {
                Ok(fetched) => {
                    self.width.saw_reply(fetched.through - from + 1, fetched.logs.len());
                    if fetched.through < to {
                        self.put_back(fetched.through + 1, to);
                    }
                    self.start_fetches();
                    return Ok(Some(fetched));
                }
                Err(fault) if from < to && fault.may_be_a_limit() => {
                    self.narrow(&fault, from, to).await?;
                    self.put_back(from, to);
                }
                Err(fault) => return Err(fault),
            }
        }
    }

    /// Lowers the width after the blocks `from..=to` proved too many.
    async fn narrow(&mut self, fault: &Fault, from: u64, to: u64) -> Result<(), Fault> {
        let blocks = to - from + 1;
        tracing::debug!("{fault}; asking for fewer than {blocks} blocks");
        // A node that hangs on everything must not be mistaken for one that is slow on wide ranges.
        if matches!(fault.cause, Cause::TimedOut) {
            self.source.head().await?;
        }
        let end = match &fault.cause {
            Cause::Refused(_, error) => suggested_end(error),
            _ => None,
        };
        self.width.saw_refusal(blocks, end.map(|end| end.saturating_add(1).saturating_sub(from)));
        Ok(())
    }

    fn put_back(&mut self, from: u64, to: u64) {
        match self.pieces.front_mut() {
            Some(next) if next.fetch.is_none() && next.from == to + 1 => next.from = from,
            _ => self.pieces.push_front(Piece::waiting(from, to)),
        }
    }

    fn start_fetches(&mut self) {
        for index in 0..PIECES_AT_ONCE {
            let Some(&Piece { from, to: end, fetch: None }) = self.pieces.get(index) else { continue };
            let to = end.min(from.saturating_add(self.width.blocks() - 1));
            let source = Arc::clone(&self.source);
            let filter = Arc::clone(&self.filter);
            let fetch = Task::spawn(async move { source.range_logs(&filter, from, to).await });
            self.pieces[index] = Piece { from, to, fetch: Some(fetch) };
            if to < end {
                self.pieces.insert(index + 1, Piece::waiting(to + 1, end));
            }
        }
    }
}
