//! Whole blocks, in order and all from one chain, fetched ahead of their reader.

use super::{Block, Header, Log, LogFilter, LogSource, producer::Producer, span::Span, task::Task};
use crate::Fault;
use alloy_primitives::B256;
use std::sync::Arc;
use tokio::sync::mpsc;

/// Spans whose senders and times are being looked up, or that wait for the caller.
const SPANS_QUEUED: usize = 4;

/// Which blocks a [`BlockStream`] gives, and what of them.
#[derive(Clone, Debug)]
pub struct BlockRequest {
    /// The first block.
    pub from: u64,
    /// The last block.
    pub to: u64,
    /// The node's head.
    pub head: Header,
    /// The hash that the block before `from` must have.
    pub parent: Option<B256>,
    /// The logs that are wanted.
    pub filter: LogFilter,
    /// What is wanted besides the logs.
    pub detail: Detail,
    /// How the logs are asked for.
    pub route: Route,
}

/// What a [`BlockStream`] looks up besides logs.
#[derive(Clone, Copy, Debug)]
pub enum Detail {
    /// No senders, and a block's time may be 0 or wrong. This is enough to compare logs.
    LogsOnly,
    /// Every block's time, and some senders.
    Full {
        /// Whether the sender of the transaction with these logs is wanted.
        needs_sender: fn(&[Log]) -> bool,
    },
}

/// How a [`BlockStream`] asks for logs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// Deep blocks by range, and those near the head one by one, where a lagging replica cannot clip them.
    Usual,
    /// All but the head itself by range, which takes a few calls however many blocks there are.
    Thrifty,
    /// Every block from its receipts, which is dear, but shows what `eth_getLogs` leaves out.
    Receipts,
    /// By range with no checks, usually in one call. It may lack logs, and its last block may be only a number.
    Glance,
}

/// Fetches blocks ahead of its reader. Dropping the stream ends its fetches.
pub struct BlockStream {
    spans: mpsc::Receiver<Task<Result<Span, Fault>>>,
    _producer: Task<()>,
}

impl BlockStream {
    /// Starts fetching with a [`LogFetcher`](crate::LogFetcher). This must be called inside a Tokio runtime.
    #[expect(private_bounds, reason = "the trait only keeps this layer from depending on the one above")]
    pub fn start(fetcher: Arc<impl LogSource>, request: BlockRequest) -> Self {
        let (sender, spans) = mpsc::channel(SPANS_QUEUED);
        Self { spans, _producer: Task::spawn(Producer::new(request, sender).run(fetcher)) }
    }

    /// The next consecutive blocks, or `None` at the end. Blocks without logs may be left out, except the last.
    pub async fn next(&mut self) -> Result<Option<Vec<Block>>, Fault> {
        match self.spans.recv().await {
            Some(mut span) => span.join().await.map(Some),
            None => Ok(None),
        }
    }
}
