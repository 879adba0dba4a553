//! One provider's answer about some blocks, put in order.

use super::{
    Cause, Fault, Filter, Header, Provider, body,
    provider::{DIVISIBLE_REPLY, LARGEST_REPLY, backoff, request},
    quantity,
    wire::{Body, Receipt, WireLog},
};
use crate::block::Log;
use alloy_primitives::B256;
use serde_json::{Value as Json, json};

/// The logs of the blocks asked for, up to and including `through`.
pub(super) struct Answer {
    pub(super) logs: Vec<Log>,
    pub(super) through: u64,
}

impl Provider {
    /// It may stop short of `to`. A refusal of several blocks is left to the caller, who can ask for fewer.
    pub(super) async fn range_logs(&self, filter: &Filter, from: u64, to: u64) -> Result<Answer, Fault> {
        if from == to {
            return self.block_logs(filter, &self.header(from).await?).await;
        }
        let params = filter.params(json!({ "fromBlock": quantity(from), "toBlock": quantity(to) }));
        let reply = self.get_logs(DIVISIBLE_REPLY, &params).await?;
        let mut logs = self.put_in_order(reply.ok_or_else(|| self.fault(Cause::Behind("eth_getLogs")))?)?;
        let last_block = logs.last().map_or(to, |log| log.block_number);
        if last_block > to || logs.first().is_some_and(|log| log.block_number < from) {
            return Err(self.fault(Cause::Garbled("logs from outside the range asked for".into())));
        }
        let may_be_cut = !matches!(filter, Filter::FirstMint(_)) && self.trust().may_be_cut(logs.len());
        if may_be_cut && last_block == from {
            return self.block_logs(filter, &self.header(from).await?).await;
        }
        let through = if may_be_cut { last_block - 1 } else { to };
        logs.retain(|log| log.block_number <= through && filter.keeps(log));
        Ok(Answer { logs, through })
    }

    /// Asked for by hash, which a replica on another fork or behind cannot answer wrongly.
    pub(super) async fn block_logs(&self, filter: &Filter, header: &Header) -> Result<Answer, Fault> {
        if header.logs_bloom.as_ref().is_some_and(|bloom| !filter.may_be_in(bloom)) {
            return Ok(Answer { logs: Vec::new(), through: header.number });
        }
        let params = filter.params(json!({ "blockHash": header.hash }));
        let mut reply = self.get_logs(LARGEST_REPLY, &params).await;
        // An unknown block and a block over the limit can read alike. Receipts settle both, but cost far more.
        for tries in 0..3 {
            if reply.as_ref().is_err_and(|fault| matches!(fault.cause, Cause::Refused(..))) {
                tokio::time::sleep(backoff(tries)).await;
                reply = self.get_logs(LARGEST_REPLY, &params).await;
            }
        }
        let logs = match reply {
            Ok(Some(logs)) => self.put_in_order(logs)?,
            Ok(None) | Err(Fault { cause: Cause::Refused(..), .. }) => return self.receipt_logs(filter, header).await,
            Err(fault) => return Err(fault),
        };
        if self.trust().may_be_cut(logs.len()) {
            match self.receipt_logs(filter, header).await {
                Err(fault) if fault.is_unsupported() => {}
                answer => return answer,
            }
        }
        self.of_block(logs, filter, header)
    }

    pub(super) async fn receipt_logs(&self, filter: &Filter, header: &Header) -> Result<Answer, Fault> {
        let receipts: Vec<Receipt> = match self.find("eth_getBlockReceipts", json!([header.hash])).await {
            Err(Fault { cause: Cause::Refused(..) | Cause::TooLarge, .. }) => {
                let body: Body<B256> =
                    self.find("eth_getBlockByNumber", json!([quantity(header.number), false])).await?;
                if body.hash != header.hash {
                    return Err(self.fault(Cause::Moved));
                }
                let calls: Vec<Json> = body.transactions.iter().map(|hash| json!([hash])).collect();
                self.find_all("eth_getTransactionReceipt", &calls).await?
            }
            receipts => receipts?,
        };
        self.of_block(
            self.put_in_order(
                receipts.into_iter().flat_map(|receipt| receipt.logs).filter_map(WireLog::into_log).collect(),
            )?,
            filter,
            header,
        )
    }

    async fn get_logs(&self, most_bytes: usize, params: &Json) -> Result<Option<Vec<Log>>, Fault> {
        const METHOD: &str = "eth_getLogs";
        let read = |body::Body { text, mut logs }| {
            let Some(rest) = self.read_reply::<Vec<WireLog>>(METHOD, &text)? else { return Ok(None) };
            logs.extend(rest.into_iter().filter_map(WireLog::into_log));
            Ok(Some(logs))
        };
        self.exchange(METHOD, request(METHOD, params), most_bytes, true, read).await
    }

    fn of_block(&self, mut logs: Vec<Log>, filter: &Filter, header: &Header) -> Result<Answer, Fault> {
        if logs.iter().any(|log| (log.block_number, log.block_hash) != (header.number, header.hash)) {
            return Err(self.fault(Cause::Moved));
        }
        logs.retain(|log| filter.keeps(log));
        Ok(Answer { logs, through: header.number })
    }

    fn put_in_order(&self, mut logs: Vec<Log>) -> Result<Vec<Log>, Fault> {
        logs.sort_unstable_by_key(Log::order_key);
        logs.dedup_by(|a, b| a.index == b.index && a == b);
        let clash = |pair: &[Log]| {
            pair[0].block_number == pair[1].block_number
                && (pair[0].index == pair[1].index || pair[0].block_hash != pair[1].block_hash)
        };
        match logs.windows(2).find(|pair| clash(pair)) {
            Some(pair) => Err(self.fault(Cause::Garbled(format!("two versions of block {}", pair[0].block_number)))),
            None => Ok(logs),
        }
    }
}
