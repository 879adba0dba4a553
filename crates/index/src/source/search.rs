//! A contract's logs by topic, for callers other than the index.

use super::{Fault, Filter, Panel, Provider, scan::Scan};
use alloy_primitives::{Address, B256};
use std::{ops::RangeInclusive, sync::Arc};

/// What a search gives of a log.
#[derive(Clone, Debug)]
pub struct TopicLog {
    /// Its topics.
    pub topics: Vec<B256>,
    /// Its transaction's hash.
    pub transaction: B256,
}

impl Provider {
    /// In order, over a range of any length. A topic of `None` matches anything.
    pub async fn logs(
        self: &Arc<Self>,
        address: Address,
        topics: &[Option<B256>],
        blocks: RangeInclusive<u64>,
    ) -> Result<Vec<TopicLog>, Fault> {
        let mut scan = Scan::new(Panel::alone(Arc::clone(self)), Arc::new(Filter::Topics(address, topics.to_vec())));
        if !blocks.is_empty() {
            scan.queue(*blocks.start(), *blocks.end());
        }
        let mut logs = Vec::new();
        while let Some(answer) = scan.next().await? {
            logs.extend(
                answer.logs.iter().map(|log| TopicLog { topics: log.topics.to_vec(), transaction: log.tx_hash }),
            );
        }
        Ok(logs)
    }
}
