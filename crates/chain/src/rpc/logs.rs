//! Logs by range.

use super::{Answer, RpcError};
use crate::{Node, node::MinedBlock};
use alloy_rpc_types_eth::{Filter, FilterBlockOption, Log};
use serde::Serializer as _;
use std::sync::Arc;

pub(super) const MOST_LOGS: usize = 200_000;
/// The room set aside for each log: more than a usual one takes, so that a reply is seldom moved as it grows.
const JSON_BYTES_PER_LOG: usize = 1_000;

/// The blocks that have logs for a filter. They are read without the chain's lock.
pub(super) struct LogSearch<'a> {
    filter: &'a Filter,
    blocks: Vec<Arc<MinedBlock>>,
    count: usize,
}

impl<'a> LogSearch<'a> {
    pub(super) fn search(node: &Node, filter: &'a Filter) -> Result<Self, RpcError> {
        let chain = node.read();
        let head = chain.head().header.number;
        let (from, to) = match filter.block_option {
            FilterBlockOption::AtBlockHash(hash) => {
                let number = chain.block(hash).ok_or_else(|| RpcError::invalid_input("unknown block"))?.header.number;
                (number, number)
            }
            FilterBlockOption::Range { from_block, to_block } => {
                (from_block.map_or(head, |tag| chain.number(tag)), to_block.map_or(head, |tag| chain.number(tag)))
            }
        };
        if from > to && filter.get_to_block().is_some() {
            return Err(RpcError::invalid_params("invalid block range params"));
        }
        let mut found = Self { filter, blocks: Vec::new(), count: 0 };
        for block in (from..=to.min(head)).filter_map(|number| chain.block(number)) {
            if found.count > MOST_LOGS {
                return Err(RpcError::over_limit(format!(
                    "query returned more than {MOST_LOGS} results; this block range should work: [{from:#x}, {:#x}]",
                    block.header.number - 1
                )));
            }
            let count = block.count_logs(filter);
            if count > 0 {
                found.count += count;
                found.blocks.push(Arc::clone(block));
            }
        }
        Ok(found)
    }

    pub(super) fn logs(&self) -> impl Iterator<Item = Log> {
        self.blocks.iter().flat_map(|block| block.rpc_logs(self.filter))
    }

    pub(super) fn answer(&self) -> Answer {
        let mut json = Vec::with_capacity(self.count * JSON_BYTES_PER_LOG);
        serde_json::Serializer::new(&mut json).collect_seq(self.logs()).map_err(RpcError::internal)?;
        String::from_utf8(json).map_err(RpcError::internal)
    }
}
