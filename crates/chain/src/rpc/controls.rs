//! Test controls, under anvil's names. Each answers to the prefixes `anvil_` and `evm_`.

use super::{Answer, Params, RpcError, answer, eth};
use crate::{
    CHAIN_ID, Node,
    engine::StateWrite,
    node::{Chain, ChainError, HIGHEST_BASE_FEE, Mining, SignedTransaction, decode_transaction},
};
use alloy_primitives::{Address, Bytes, U64};
use alloy_rpc_types_eth::TransactionRequest;
use serde::Deserialize;
use serde_json::{Value, json};
use std::{ops::RangeInclusive, time::Duration};

const MOST_BLOCKS: u64 = 1_000_000;
const BLOCK_GAS_LIMITS: RangeInclusive<u64> = 21_000..=1 << 40;

/// Runs a control, named without its prefix. A control that has no result of its own answers null.
pub(super) fn call(chain: &mut Chain, control: &str, params: &Params) -> Answer {
    match control {
        "snapshot" => return answer(U64::from(chain.snapshot())),
        "revert" => return answer(chain.revert(params.number(0)?)?),
        "reset" => {
            refuse_fork(params)?;
            chain.reset()?;
        }
        "rollback" => chain.roll_back(params.optional_number(0)?.unwrap_or(1))?,
        "reorg" => reorg(chain, params)?,

        "mine" => mine(chain, block_count(params.optional_number(0)?)?, params.optional_number(1)?)?,
        "getAutomine" => return answer(chain.mining == Mining::Instant),
        "setAutomine" => {
            chain.mining = match (params.get(0)?, chain.mining) {
                (true, _) => Mining::Instant,
                (false, Mining::Instant) => Mining::Manual,
                (false, mining) => mining,
            };
            chain.mine_ready()?;
        }
        "setIntervalMining" => {
            chain.mining = match params.number(0)? {
                0 => Mining::Manual,
                seconds => Mining::Every(Duration::from_secs(seconds)),
            };
        }
        "setNextBlockBaseFeePerGas" => chain.settings.next_base_fee = Some(params.number(0)?.min(HIGHEST_BASE_FEE)),
        "setCoinbase" => chain.settings.coinbase = params.get(0)?,
        "setPrevRandao" => chain.settings.next_prev_randao = Some(params.get(0)?),
        "setBlockGasLimit" => {
            let limit = params.number(0)?;
            if !BLOCK_GAS_LIMITS.contains(&limit) {
                let (least, most) = BLOCK_GAS_LIMITS.into_inner();
                return Err(RpcError::invalid_params(format!("give a block gas limit from {least} to {most}")));
            }
            chain.settings.gas_limit = Some(limit);
            return answer(true);
        }
        "dropTransaction" => {
            let dropped = chain.pool.remove(params.get(0)?);
            return answer(dropped.map(|transaction| *transaction.tx_hash()));
        }
        "dropAllTransactions" => chain.pool = Default::default(),

        "increaseTime" => return answer(chain.clock.advance(params.number(0)?, chain.head().header.timestamp)),
        "setTime" => {
            let time = params.number(0)?;
            let before = chain.clock.now();
            chain.clock.set(time);
            return answer(time.saturating_sub(before));
        }
        "setNextBlockTimestamp" => chain.set_next_timestamp(params.number(0)?)?,
        "setBlockTimestampInterval" => chain.clock.step = Some(params.number(0)?),
        "removeBlockTimestampInterval" => {
            let former_step = chain.clock.step.take();
            return answer(former_step.is_some());
        }

        "setBalance" => chain.write_outside_block(StateWrite::Balance(params.get(0)?, params.get(1)?))?,
        "setCode" => chain.write_outside_block(StateWrite::Code(params.get(0)?, params.get(1)?))?,
        "setNonce" => chain.write_outside_block(StateWrite::Nonce(params.get(0)?, params.number(1)?))?,
        "setStorageAt" => {
            chain.write_outside_block(StateWrite::Storage(params.get(0)?, params.get(1)?, params.get(2)?))?;
            return answer(true);
        }

        "impersonateAccount" => {
            chain.impersonated.insert(params.get(0)?);
        }
        "stopImpersonatingAccount" => {
            chain.impersonated.remove(&params.get::<Address>(0)?);
        }
        "autoImpersonateAccount" => chain.impersonates_all = params.get(0)?,

        "metadata" => return answer(metadata(chain)),
        _ => return Err(RpcError::unknown_method()),
    }
    answer(())
}

/// Unlike `anvil_mine`, `evm_mine` takes a time, or an object with a time and a count.
pub(super) fn evm_mine(node: &Node, params: &Params) -> Answer {
    let options = match params.raw(0) {
        Value::Object(options) => Params::new(json!([options.get("timestamp"), options.get("blocks")]))?,
        time => Params::new(json!([time]))?,
    };
    let chain = &mut *node.write();
    if let Some(time) = options.optional_number(0)? {
        chain.set_next_timestamp(time)?;
    }
    mine(chain, block_count(options.optional_number(1)?)?, None)?;
    answer("0x0")
}

fn metadata(chain: &Chain) -> Value {
    json!({
        "clientVersion": eth::client_version(chain),
        "chainId": CHAIN_ID,
        "instanceId": chain.instance_id,
        "latestBlockNumber": chain.head().header.number,
        "latestBlockHash": chain.head().hash(),
    })
}

/// Refuses a reset that asks for a fork of another chain.
pub(super) fn refuse_fork(params: &Params) -> Result<(), RpcError> {
    let options = params.raw(0);
    if options.get("forking").unwrap_or(options)["jsonRpcUrl"].is_string() {
        return Err(RpcError::invalid_params("this node cannot fork another chain; reset it without a URL"));
    }
    Ok(())
}

/// How many blocks to mine: one, unless a count is given.
pub(super) fn block_count(given: Option<u64>) -> Result<u64, RpcError> {
    let count = Some(given.unwrap_or(1)).filter(|count| *count <= MOST_BLOCKS);
    count.ok_or_else(|| RpcError::over_limit(format!("at most {MOST_BLOCKS} blocks are mined in one call")))
}

pub(super) fn mine(chain: &mut Chain, count: u64, interval: Option<u64>) -> Result<(), RpcError> {
    for _ in 0..count {
        if let Some(seconds) = interval {
            chain.clock.set_next(chain.head().header.timestamp.saturating_add(seconds));
        }
        chain.mine()?;
    }
    Ok(())
}

/// A transaction for one of a reorg's new blocks.
#[derive(Deserialize)]
#[serde(untagged)]
enum ReorgTransaction {
    Raw(Bytes),
    Request(Box<TransactionRequest>),
}

impl ReorgTransaction {
    fn signed(&self, chain: &Chain) -> Result<SignedTransaction, ChainError> {
        match self {
            Self::Raw(raw) => decode_transaction(raw),
            Self::Request(request) => chain.sign(request.as_ref().clone()),
        }
    }
}

/// Replaces the newest blocks with as many new ones, which hold only the transactions given.
fn reorg(chain: &mut Chain, params: &Params) -> Result<(), RpcError> {
    let params = match params.raw(0) {
        Value::Object(options) => {
            &Params::new(json!([options.get("depth"), options.get("txBlockPairs").or(options.get("tx_block_pairs"))]))?
        }
        _ => params,
    };
    let depth = params.number(0)?;
    let mut given: Vec<(ReorgTransaction, u64)> = params.optional(1)?.unwrap_or_default();
    if given.iter().any(|(_, block)| *block >= depth) {
        return Err(RpcError::invalid_params("a transaction's block index must be below the depth"));
    }
    given.sort_by_key(|(_, block)| *block);
    // What can be refused without the old state is refused before anything is taken back.
    for (transaction, _) in &given {
        transaction.signed(chain)?;
    }
    chain.roll_back(depth)?;
    let mut given = given.into_iter().peekable();
    // The chain gets back to its former height even if a transaction is refused.
    let mut first_refusal = None;
    for block in 0..depth {
        while let Some((transaction, _)) = given.next_if(|(_, index)| *index == block) {
            let admitted = transaction.signed(chain).and_then(|transaction| chain.admit(transaction));
            first_refusal = first_refusal.or(admitted.err());
        }
        chain.mine()?;
    }
    first_refusal.map_or(Ok(()), |refusal| Err(refusal.into()))
}
