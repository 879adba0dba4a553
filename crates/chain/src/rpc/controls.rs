//! Test controls, under anvil's names. Each answers to the prefixes `anvil_`, `evm_` and `hardhat_`.

use super::{Answer, Params, RpcError, answer};
use crate::{
    Node,
    engine::Write,
    node::{Chain, Mining, decode_transaction},
};
use alloy_primitives::{Address, Bytes, U64};
use alloy_rpc_types_eth::TransactionRequest;
use serde::Deserialize;
use serde_json::{Value, json};
use std::time::Duration;

const MOST_BLOCKS: u64 = 1_000_000;

pub(super) fn call(node: &Node, control: &str, params: &Params) -> Answer {
    let chain = &mut *node.write();
    match control {
        "snapshot" => return answer(U64::from(chain.snapshot())),
        "revert" => return answer(chain.revert(params.number(0)?)?),
        "reset" => chain.reset()?,
        "rollback" => chain.roll_back(params.optional_number(0)?.unwrap_or(1))?,
        "reorg" => reorg(chain, params)?,

        "mine" => mine(chain, params.optional_number(0)?.unwrap_or(1), params.optional_number(1)?)?,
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
        "setNextBlockBaseFeePerGas" => chain.next_base_fee = Some(params.number(0)?.min(u64::MAX >> 2)),
        "dropTransaction" => return answer(chain.pool.remove(params.get(0)?).map(|dropped| *dropped.tx_hash())),
        "dropAllTransactions" => chain.pool = Default::default(),

        "increaseTime" => return answer(chain.clock.advance(params.number(0)?, chain.head().header.timestamp)),
        "setTime" => {
            let (before, time) = (chain.clock.now(), params.number(0)?);
            chain.clock.set(time);
            return answer(time.saturating_sub(before));
        }
        "setNextBlockTimestamp" => set_next_time(chain, params.number(0)?)?,
        "setBlockTimestampInterval" => chain.clock.step = Some(params.number(0)?),
        "removeBlockTimestampInterval" => return answer(chain.clock.step.take().is_some()),

        "setBalance" => chain.force(Write::Balance(params.get(0)?, params.get(1)?))?,
        "setCode" => chain.force(Write::Code(params.get(0)?, params.get(1)?))?,
        "setNonce" => chain.force(Write::Nonce(params.get(0)?, params.number(1)?))?,
        "setStorageAt" => {
            return answer(chain.force(Write::Storage(params.get(0)?, params.get(1)?, params.get(2)?)).map(|()| true)?);
        }

        "impersonateAccount" => drop(chain.impersonated.insert(params.get(0)?)),
        "stopImpersonatingAccount" => drop(chain.impersonated.remove(&params.get::<Address>(0)?)),
        "autoImpersonateAccount" => chain.impersonates_all = params.get(0)?,
        _ => return Err(RpcError::unknown_method()),
    }
    answer(())
}

/// Unlike `anvil_mine`, its parameter is a time, or an object with a time and a count.
pub(super) fn evm_mine(node: &Node, params: &Params) -> Answer {
    let options = match params.raw(0) {
        Value::Object(options) => Params::new(json!([options.get("timestamp"), options.get("blocks")]))?,
        time => Params::new(json!([time]))?,
    };
    let chain = &mut *node.write();
    if let Some(time) = options.optional_number(0)? {
        set_next_time(chain, time)?;
    }
    mine(chain, options.optional_number(1)?.unwrap_or(1), None)?;
    answer("0x0")
}

fn set_next_time(chain: &mut Chain, time: u64) -> Result<(), RpcError> {
    let newest = chain.head().header.timestamp;
    if time <= newest {
        return Err(RpcError::invalid_params(format!(
            "Timestamp error: {time} is not after the newest block's, {newest}"
        )));
    }
    chain.clock.set_next(time);
    Ok(())
}

fn mine(chain: &mut Chain, count: u64, interval: Option<u64>) -> Result<(), RpcError> {
    if count > MOST_BLOCKS {
        return Err(RpcError::over_limit(format!("at most {MOST_BLOCKS} blocks are mined in one call")));
    }
    (0..count).try_for_each(|_| {
        if let Some(seconds) = interval {
            chain.clock.set_next(chain.head().header.timestamp.saturating_add(seconds));
        }
        chain.mine()
    })
}

/// Replaces the newest blocks with as many new ones, which hold only the transactions given.
fn reorg(chain: &mut Chain, params: &Params) -> Result<(), RpcError> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Given {
        Raw(Bytes),
        Request(Box<TransactionRequest>),
    }
    let params = match params.raw(0) {
        Value::Object(options) => {
            &Params::new(json!([options.get("depth"), options.get("txBlockPairs").or(options.get("tx_block_pairs"))]))?
        }
        _ => params,
    };
    let depth = params.number(0)?;
    let mut given: Vec<(Given, u64)> = params.optional(1)?.unwrap_or_default();
    if given.iter().any(|(_, block)| *block >= depth) {
        return Err(RpcError::invalid_params("a transaction's block index must be below the depth"));
    }
    given.sort_by_key(|(_, block)| *block);
    // What can be refused without the old state is refused before anything is taken back.
    for (transaction, _) in &given {
        match transaction {
            Given::Raw(raw) => decode_transaction(raw)?,
            Given::Request(request) => chain.sign(request.as_ref().clone())?,
        };
    }
    chain.roll_back(depth)?;
    let mut given = given.into_iter().peekable();
    let mut first_refusal = Ok(());
    for block in 0..depth {
        while let Some((transaction, _)) = given.next_if(|(_, index)| *index == block) {
            let transaction = match transaction {
                Given::Raw(raw) => decode_transaction(&raw),
                Given::Request(request) => chain.sign(*request),
            };
            first_refusal = first_refusal.and(transaction.and_then(|transaction| chain.admit(transaction).map(drop)));
        }
        chain.mine()?;
    }
    first_refusal
}
