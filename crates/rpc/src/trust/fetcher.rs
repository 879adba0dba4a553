//! Fetching logs from the primary, and cross-checking them when there is a reason to.

use super::{Provider, comparison::Comparison};
use crate::{
    Cause, Fault,
    logs::{Evidence, FetchedLogs, Header, Log, LogFilter, LogSource, Node, Scan},
};
use std::{
    ops::RangeInclusive,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

/// A question whose answers still differ after this many is given up on.
const MOST_ANSWERS: u32 = 40;

/// Fetches logs from one primary node. Cross-checks go to a second node, or to the primary again if there is none.
pub struct LogFetcher {
    primary: Arc<Provider>,
    second: Option<Arc<Provider>>,
    second_has_failed: AtomicBool,
    always_cross_check: bool,
}

/// The blocks whose logs are asked for.
#[derive(Clone, Copy)]
enum Question<'a> {
    Range { from: u64, to: u64 },
    Block(&'a Header),
}

impl Question<'_> {
    async fn put_to(self, provider: &Provider, filter: &LogFilter) -> Result<FetchedLogs, Fault> {
        let reader = provider.log_reader(filter);
        match self {
            Self::Range { from, to } => reader.by_range(from, to).await,
            Self::Block(header) => reader.by_hash(header).await,
        }
    }

    fn ending_at(self, to: u64) -> Self {
        match self {
            Self::Range { from, .. } => Self::Range { from, to },
            block => block,
        }
    }

    fn can_be_narrowed(self) -> bool {
        matches!(self, Self::Range { from, to } if from < to)
    }
}

impl LogFetcher {
    pub(super) fn new(primary: Arc<Provider>, second: Option<Arc<Provider>>, always_cross_check: bool) -> Self {
        Self { primary, second, second_has_failed: AtomicBool::new(false), always_cross_check }
    }

    /// The node that is asked first.
    pub fn primary(&self) -> Arc<Provider> {
        Arc::clone(&self.primary)
    }

    /// The first matching log that a scan of `ranges`, in the order given, comes upon.
    pub async fn first_log(
        self: &Arc<Self>,
        filter: LogFilter,
        ranges: Vec<RangeInclusive<u64>>,
    ) -> Result<Option<Log>, Fault> {
        let mut scan = Scan::new(Arc::clone(self), Arc::new(filter), ranges);
        while let Some(fetched) = scan.next().await? {
            if let Some(log) = fetched.logs.into_iter().next() {
                return Ok(Some(log));
            }
        }
        Ok(None)
    }

    fn is_cross_checking(&self) -> bool {
        self.always_cross_check || self.primary.is_unreliable()
    }

    /// Asks again until every block has two answers alike, and a block that all the answers lack is unlikely.
    async fn cross_check(
        &self,
        filter: &LogFilter,
        question: Question<'_>,
        first: FetchedLogs,
    ) -> Result<FetchedLogs, Fault> {
        let mut comparison = Comparison::new(first.through);
        comparison.add(first).map_err(|cause| self.primary.fault(cause))?;
        // The node behind each of the comparison's answers.
        let mut answerers = vec![&*self.primary];
        for answers in 2..=MOST_ANSWERS {
            let is_seconds_turn = answers % 2 == 0;
            let question = question.ending_at(comparison.through());
            let (provider, answer) = self.ask_again(filter, question, is_seconds_turn).await?;
            comparison.add(answer).map_err(|cause| provider.fault(cause))?;
            answerers.push(provider);
            for (answer, provider) in answerers.iter().enumerate() {
                if comparison.is_lossy(answer) {
                    provider.mark_unreliable();
                }
            }
            let busy_blocks = comparison.busy_blocks();
            if comparison.unconfirmed_block().is_some() || answers < self.primary.record().answers_needed(busy_blocks) {
                continue;
            }
            // Answers about blocks without logs had nothing to lose, so they say nothing of a node's rate of loss.
            if busy_blocks > 0 {
                for (answer, provider) in answerers.iter().enumerate() {
                    provider.record().saw_compared_answer(comparison.is_lossy(answer));
                }
            }
            return Ok(comparison.into_fullest());
        }
        let block = comparison.unconfirmed_block().unwrap_or(comparison.through());
        Err(self.primary.fault(Cause::Disagreement(block)))
    }

    /// One more answer, and the node that gave it. The primary stands in for a second node that has failed.
    async fn ask_again(
        &self,
        filter: &LogFilter,
        question: Question<'_>,
        is_seconds_turn: bool,
    ) -> Result<(&Provider, FetchedLogs), Fault> {
        if let Some(second) = &self.second
            && is_seconds_turn
            && !self.second_has_failed.load(Relaxed)
        {
            let answer = match second.confirm_chain().await {
                Ok(()) => question.put_to(second, filter).await,
                Err(fault) => Err(fault),
            };
            match answer {
                Ok(answer) => return Ok((second, answer)),
                Err(fault) if question.can_be_narrowed() && fault.may_be_a_limit() => return Err(fault),
                Err(fault) => self.stop_asking_second(&fault),
            }
        }
        let answer = question.put_to(&self.primary, filter).await?;
        Ok((&self.primary, answer))
    }

    fn stop_asking_second(&self, fault: &Fault) {
        let had_failed = self.second_has_failed.swap(true, Relaxed);
        if !had_failed {
            tracing::warn!("{fault}; cross-checking {} against itself", self.primary.label());
        }
    }
}

impl LogSource for LogFetcher {
    fn node(&self) -> &Node {
        self.primary.node()
    }

    fn evidence(&self) -> &dyn Evidence {
        self.primary.record()
    }

    async fn head(&self) -> Result<Header, Fault> {
        self.primary.head().await
    }

    async fn range_logs(&self, filter: &LogFilter, from: u64, to: u64) -> Result<FetchedLogs, Fault> {
        let question = Question::Range { from, to };
        let first = question.put_to(&self.primary, filter).await?;
        if self.is_cross_checking() { self.cross_check(filter, question, first).await } else { Ok(first) }
    }

    async fn block_logs(&self, filter: &LogFilter, header: &Header) -> Result<Vec<Log>, Fault> {
        if !filter.may_match_in(header) {
            return Ok(Vec::new());
        }
        let question = Question::Block(header);
        let mut answer = question.put_to(&self.primary, filter).await?;
        // An empty answer is usually the bloom's false alarm, but it is also what a loss looks like.
        if answer.logs.is_empty() || self.is_cross_checking() {
            answer = self.cross_check(filter, question, answer).await?;
        }
        if answer.logs.is_empty() && self.primary.is_unreliable() {
            match self.primary.log_reader(filter).by_receipts(header).await {
                Err(fault) if fault.is_unsupported() => {}
                from_receipts => answer = from_receipts?,
            }
        }
        Ok(answer.logs)
    }
}
