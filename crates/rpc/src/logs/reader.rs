//! One node's logs for a range or a block, put in order.

use super::{
    Evidence, Header, Log, LogFilter, Node,
    wire::{BlockTransactions, Receipt},
};
use crate::transport::{CallResult, Cause, DIVISIBLE_REPLY, Fault, LARGEST_REPLY, backoff, quantity};
use alloy_primitives::B256;
use serde_json::{Value as Json, json};

const RETRIES_BEFORE_RECEIPTS: u32 = 3;

/// The logs of the blocks asked for, in order, up to and including block `through`.
pub(crate) struct FetchedLogs {
    pub(crate) logs: Vec<Log>,
    pub(crate) through: u64,
}

/// Reads the logs that match one filter from one node.
pub(crate) struct LogReader<'a> {
    node: &'a Node,
    evidence: &'a dyn Evidence,
    filter: &'a LogFilter,
}

impl<'a> LogReader<'a> {
    pub(crate) fn new(node: &'a Node, evidence: &'a dyn Evidence, filter: &'a LogFilter) -> Self {
        Self { node, evidence, filter }
    }

    /// The logs may stop short of `to`. A refusal of several blocks is left to the caller, who can ask for fewer.
    pub(crate) async fn by_range(&self, from: u64, to: u64) -> Result<FetchedLogs, Fault> {
        if from == to {
            return self.by_number(from).await;
        }
        let reply = self.get_logs(&self.filter.range_params(from, to), DIVISIBLE_REPLY).await?;
        let logs = reply.ok_or_else(|| self.node.fault(Cause::Behind("eth_getLogs")))?;
        let mut logs = self.put_in_order(logs)?;
        let last_block = logs.last().map_or(to, |log| log.block_number);
        if last_block > to || logs.first().is_some_and(|log| log.block_number < from) {
            return Err(self.node.fault(Cause::Garbled("logs from outside the range asked for".into())));
        }
        let mut through = to;
        if self.filter.can_match_many() {
            self.evidence.saw_reply(logs.len());
            // Only the last block of a reply that was cut can be incomplete.
            if self.evidence.may_be_cut(logs.len()) {
                if last_block == from {
                    return self.by_number(from).await;
                }
                through = last_block - 1;
            }
        }
        logs.retain(|log| log.block_number <= through && self.filter.keeps(log));
        Ok(FetchedLogs { logs, through })
    }

    async fn by_number(&self, number: u64) -> Result<FetchedLogs, Fault> {
        let header = self.node.header(number).await?;
        self.by_hash(&header).await
    }

    /// One block's logs. A replica that is behind or on another fork cannot answer wrongly about a hash.
    pub(crate) async fn by_hash(&self, header: &Header) -> Result<FetchedLogs, Fault> {
        if !self.filter.may_match_in(header) {
            return Ok(FetchedLogs { logs: Vec::new(), through: header.number });
        }
        let params = self.filter.block_params(header.hash);
        let mut reply = self.get_logs(&params, LARGEST_REPLY).await;
        // An unknown block and a block over the limit can read alike. Receipts settle both, but cost far more.
        for tries in 0..RETRIES_BEFORE_RECEIPTS {
            if !reply.as_ref().is_err_and(Fault::is_refusal) {
                break;
            }
            tokio::time::sleep(backoff(tries)).await;
            reply = self.get_logs(&params, LARGEST_REPLY).await;
        }
        let logs = match reply {
            Ok(Some(logs)) => self.put_in_order(logs)?,
            Ok(None) | Err(Fault { cause: Cause::Refused(..), .. }) => return self.by_receipts(header).await,
            Err(fault) => return Err(fault),
        };
        self.evidence.saw_reply(logs.len());
        if self.evidence.may_be_cut(logs.len()) {
            match self.by_receipts(header).await {
                Err(fault) if fault.is_unsupported() => {}
                fetched => return fetched,
            }
        }
        self.wanted_in_block(logs, header)
    }

    /// One block's logs, taken from its receipts, which no limit on `eth_getLogs` touches.
    pub(crate) async fn by_receipts(&self, header: &Header) -> Result<FetchedLogs, Fault> {
        let receipts = match self.node.client().call_required("eth_getBlockReceipts", json!([header.hash])).await {
            Err(Fault { cause: Cause::Refused(..) | Cause::TooLarge, .. }) => self.receipts_one_by_one(header).await?,
            receipts => receipts?,
        };
        let logs = self.put_in_order(receipts.into_iter().flat_map(|receipt| receipt.logs.0).collect())?;
        self.wanted_in_block(logs, header)
    }

    async fn receipts_one_by_one(&self, header: &Header) -> Result<Vec<Receipt>, Fault> {
        let client = self.node.client();
        let block: BlockTransactions<B256> =
            client.call_required("eth_getBlockByNumber", json!([quantity(header.number), false])).await?;
        if block.hash != header.hash {
            return Err(self.node.fault(Cause::Moved));
        }
        let calls: Vec<Json> = block.transactions.iter().map(|hash| json!([hash])).collect();
        client.batch_required("eth_getTransactionReceipt", &calls).await
    }

    async fn get_logs(&self, params: &Json, most_bytes: usize) -> CallResult<Vec<Log>> {
        let parse = super::compact::parse_logs;
        let list = self.node.client().call_with_parser("eth_getLogs", params, most_bytes, parse).await?;
        Ok(list.map(|list| list.0))
    }

    /// Checks that all the logs are of the header's block, and keeps those that are wanted.
    fn wanted_in_block(&self, mut logs: Vec<Log>, header: &Header) -> Result<FetchedLogs, Fault> {
        if logs.iter().any(|log| log.block_number != header.number || log.block_hash != header.hash) {
            return Err(self.node.fault(Cause::Moved));
        }
        logs.retain(|log| self.filter.keeps(log));
        Ok(FetchedLogs { logs, through: header.number })
    }

    /// Sorts logs and drops repeats. Logs that cannot all be of one chain are a fault.
    fn put_in_order(&self, mut logs: Vec<Log>) -> Result<Vec<Log>, Fault> {
        logs.sort_unstable_by_key(|log| (log.block_number, log.index));
        // The index is compared first because it nearly always differs.
        logs.dedup_by(|a, b| a.index == b.index && a == b);
        let clash =
            |a: &Log, b: &Log| a.block_number == b.block_number && (a.index == b.index || a.block_hash != b.block_hash);
        if let Some(pair) = logs.windows(2).find(|pair| clash(&pair[0], &pair[1])) {
            return Err(self.node.fault(Cause::Garbled(format!("two versions of block {}", pair[0].block_number))));
        }
        Ok(logs)
    }
}
