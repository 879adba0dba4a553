//! The `debug_trace…` and `trace_…` methods.

mod anvil;
mod calls;
mod steps;
mod tracer;

use super::{Answer, MAX_REPLY, Params, RpcError, answer};
use crate::{
    Node,
    node::{Chain, ChainError, MinedBlock, Trace},
};
use alloy_eips::BlockId;
use alloy_primitives::B256;
use alloy_rpc_types_eth::TransactionInfo;
use alloy_rpc_types_trace::geth::GethDebugTracingCallOptions;
use revm_inspectors::tracing::TracingInspectorConfig;
use std::ops::Range;
use tracer::Tracer;

pub(super) fn call(node: &Node, method: &str, params: &Params) -> Answer {
    let chain = &*node.read();
    match method {
        "debug_traceCall" => trace_call(chain, params),
        "debug_traceTransaction" => {
            let tracer = Tracer::new(params.optional(1)?.unwrap_or_default())?;
            let hash = params.get(0)?;
            let (block, index) = chain.transaction(hash).ok_or_else(|| not_mined(chain, hash))?;
            chain.cursor(block, index)?.run_next(tracer.config(), |trace| tracer.answer(trace))?
        }
        "debug_traceBlockByNumber" | "debug_traceBlockByHash" => {
            let tracer = Tracer::new(params.optional(1)?.unwrap_or_default())?;
            let block = mined_block(chain, params.get(0)?)?;
            list(chain, block, 0..block.transactions.len(), tracer.config(), |trace, place| {
                let hash = place.hash.unwrap_or_default();
                Ok(vec![format!(r#"{{"txHash":"{hash}","result":{}}}"#, tracer.answer(trace)?)])
            })
        }
        "trace_transaction" => match chain.transaction(params.get(0)?) {
            Some((block, index)) => flat_calls(chain, block, index..index + 1),
            None => answer([(); 0]),
        },
        "trace_block" => {
            let block = mined_block(chain, params.get(0)?)?;
            flat_calls(chain, block, 0..block.transactions.len())
        }
        _ => Err(RpcError::unknown_method()),
    }
}

fn trace_call(chain: &Chain, params: &Params) -> Answer {
    let request = params.get(0)?;
    let id = params.block(1)?;
    let options: GethDebugTracingCallOptions = params.optional(2)?.unwrap_or_default();
    let tracer = Tracer::new(options.tracing_options)?;
    let mut simulator = match options.tx_index {
        None => chain.simulator(id)?,
        Some(index) => {
            let block = mined_block(chain, id)?;
            let count = block.transactions.len();
            let index = usize::try_from(index).ok().filter(|index| *index < count.max(1));
            let beyond =
                || RpcError::invalid_params(format!("txIndex is out of range: the block has {count} transactions"));
            chain.cursor(block, index.ok_or_else(beyond)?)?.simulator()
        }
    };
    simulator.apply(options.state_overrides, options.block_overrides)?;
    simulator.trace(request, tracer.config(), |trace| tracer.answer(trace))?
}

fn not_mined(chain: &Chain, hash: B256) -> RpcError {
    RpcError::not_found(match chain.pool.get(hash) {
        Some(_) => format!("transaction {hash} is not mined yet"),
        None => format!("transaction {hash} not found"),
    })
}

fn mined_block(chain: &Chain, id: BlockId) -> Result<&MinedBlock, RpcError> {
    if id.is_pending() {
        return Err(RpcError::invalid_params("the pending block cannot be traced; mine it first"));
    }
    Ok(chain.known_block(id)?)
}

fn flat_calls(chain: &Chain, block: &MinedBlock, indices: Range<usize>) -> Answer {
    let config = TracingInspectorConfig::none().set_record_inputs(true);
    list(chain, block, indices, Some(config), |trace, place| {
        calls::flat(trace, place).into_iter().map(answer).collect()
    })
}

/// A JSON list of the items that these transactions' traces give. Only one trace is held at a time.
fn list(
    chain: &Chain,
    block: &MinedBlock,
    indices: Range<usize>,
    config: Option<TracingInspectorConfig>,
    items: impl Fn(Trace<'_>, TransactionInfo) -> Result<Vec<String>, RpcError>,
) -> Answer {
    let mut cursor = chain.cursor(block, indices.start)?;
    let mut json = String::from("[");
    for index in indices {
        if json.len() > MAX_REPLY {
            return Err(ChainError::TraceTooLarge.into());
        }
        let place = TransactionInfo {
            hash: Some(*block.transactions[index].tx_hash()),
            index: Some(index as u64),
            block_hash: Some(block.hash()),
            block_number: Some(block.header.number),
            ..TransactionInfo::default()
        };
        for item in cursor.run_next(config, |trace| items(trace, place))?? {
            if json.len() > 1 {
                json.push(',');
            }
            json.push_str(&item);
        }
    }
    Ok(json + "]")
}
