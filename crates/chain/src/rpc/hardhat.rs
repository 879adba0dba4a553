//! Test controls under Hardhat's names, where its arguments or results are not anvil's.

use super::{Answer, Params, RpcError, answer, controls};
use crate::node::Chain;
use alloy_primitives::{Address, B256};

/// Runs a control, named without its prefix.
pub(super) fn call(chain: &mut Chain, control: &str, params: &Params) -> Answer {
    match control {
        "mine" => {
            // The interval lies between the new blocks, so the first has the time that it would have had anyway.
            let count = controls::block_count(params.optional_number(0)?)?;
            let interval = params.optional_number(1)?.unwrap_or(1);
            controls::mine(chain, count.min(1), None)?;
            controls::mine(chain, count.saturating_sub(1), Some(interval))?;
        }
        "reset" => {
            controls::refuse_fork(params)?;
            chain.reset()?;
            chain.reset_controls();
        }
        "dropTransaction" => {
            let hash: B256 = params.get(0)?;
            if chain.transaction(hash).is_some() {
                return Err(RpcError::invalid_params(format!("transaction {hash} cannot be dropped: it is mined")));
            }
            return answer(chain.pool.remove(hash).is_some());
        }
        "stopImpersonatingAccount" => return answer(chain.impersonated.remove(&params.get::<Address>(0)?)),
        _ => {
            let result = controls::call(chain, control, params)?;
            // Hardhat answers true where anvil answers null.
            if result != "null" {
                return Ok(result);
            }
        }
    }
    answer(true)
}
