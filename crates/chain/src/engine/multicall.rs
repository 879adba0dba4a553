//! Multicall3's interface as native code, because viem and wagmi send their reads through it.

use super::host::EvmHost;
use crate::decoding;
use alloy_primitives::{Address, B256, Bytes, U256, address};
use alloy_sol_types::{Revert, SolCall, SolError, SolInterface, SolValue, sol};
use revm::interpreter::{Host as _, gas};
use shapes_protocol::contracts::{Call, Failure, Halt, Host};

pub(crate) const MULTICALL: Address = address!("0xcA11bde05977b3631167028862bE2a173976CA11");

sol! {
    interface I {
        struct PlainCall { address target; bytes data; }
        struct Call3 { address target; bool mayFail; bytes data; }
        struct Call3Value { address target; bool mayFail; uint256 value; bytes data; }
        struct Outcome { bool success; bytes data; }

        function aggregate(PlainCall[] calls) returns (uint256 number, bytes[] data);
        function aggregate3(Call3[] calls) returns (Outcome[] outcomes);
        function aggregate3Value(Call3Value[] calls) returns (Outcome[] outcomes);
        function tryAggregate(bool mustSucceed, PlainCall[] calls) returns (Outcome[] outcomes);
        function blockAndAggregate(PlainCall[] calls) returns (uint256 number, bytes32 hash, Outcome[] outcomes);
        function tryBlockAndAggregate(bool mustSucceed, PlainCall[] calls) returns (uint256 number, bytes32 hash, Outcome[] outcomes);
        function getBasefee();
        function getBlockHash(uint256 number);
        function getBlockNumber();
        function getChainId();
        function getCurrentBlockCoinbase();
        function getCurrentBlockDifficulty();
        function getCurrentBlockGasLimit();
        function getCurrentBlockTimestamp();
        function getEthBalance(address account);
        function getLastBlockHash();
    }
}

pub(super) fn call(host: &mut EvmHost<'_, '_>, data: &[u8]) -> Result<Vec<u8>, Failure> {
    use I::ICalls as Calls;
    host.charge(memory_price(data.len()))?;
    let (selector, arguments) = data.split_first_chunk().ok_or(Failure::Revert(Vec::new()))?;
    let config = decoding::bounded(data);
    let call =
        Calls::abi_decode_raw_with_config(*selector, arguments, config).map_err(|_| Failure::Revert(Vec::new()))?;
    let block = host.block()?;
    let value = host.message().value;
    let number = U256::from(block.number);
    let plain = |calls: Vec<I::PlainCall>, must_succeed: bool| {
        calls.into_iter().map(move |I::PlainCall { target, data }| I::Call3Value {
            target,
            mayFail: !must_succeed,
            value: U256::ZERO,
            data,
        })
    };
    // The hash of the block that is being made is always zero.
    let with_block = |outcomes| (number, B256::ZERO, outcomes).abi_encode_params();
    Ok(match call {
        Calls::aggregate(c) => {
            let data: Vec<Bytes> = run(host, plain(c.calls, true))?.into_iter().map(|outcome| outcome.data).collect();
            (number, data).abi_encode_params()
        }
        Calls::aggregate3(c) => {
            let calls = c.calls.into_iter().map(|call| I::Call3Value {
                target: call.target,
                mayFail: call.mayFail,
                value: U256::ZERO,
                data: call.data,
            });
            I::aggregate3Call::abi_encode_returns(&run(host, calls)?)
        }
        Calls::aggregate3Value(c) => {
            let total = c.calls.iter().try_fold(U256::ZERO, |sum, call| sum.checked_add(call.value));
            let outcomes = run(host, c.calls.into_iter())?;
            if total != Some(value) {
                return Err(revert("Multicall3: value mismatch"));
            }
            outcomes.abi_encode()
        }
        Calls::tryAggregate(c) => run(host, plain(c.calls, c.mustSucceed))?.abi_encode(),
        Calls::blockAndAggregate(c) => with_block(run(host, plain(c.calls, true))?),
        Calls::tryBlockAndAggregate(c) => with_block(run(host, plain(c.calls, c.mustSucceed))?),
        _ if !value.is_zero() => return Err(Failure::Revert(Vec::new())),
        Calls::getBasefee(_) => host.context.basefee().abi_encode(),
        Calls::getBlockHash(c) => {
            let is_recent = c.number < number && number - c.number <= U256::from(256);
            let hash = if is_recent { host.context.block_hash(c.number.to()) } else { None };
            hash.unwrap_or_default().abi_encode()
        }
        Calls::getBlockNumber(_) => number.abi_encode(),
        Calls::getChainId(_) => block.chain_id.abi_encode(),
        Calls::getCurrentBlockCoinbase(_) => host.context.beneficiary().abi_encode(),
        Calls::getCurrentBlockDifficulty(_) => block.prev_randao.abi_encode(),
        Calls::getCurrentBlockGasLimit(_) => host.context.gas_limit().abi_encode(),
        Calls::getCurrentBlockTimestamp(_) => block.timestamp.abi_encode(),
        Calls::getEthBalance(c) => {
            let balance = host.context.balance(c.account).ok_or(Halt)?;
            host.charge_access(balance.is_cold, gas::COLD_ACCOUNT_ACCESS_COST)?;
            balance.data.abi_encode()
        }
        Calls::getLastBlockHash(_) => block.parent_hash.abi_encode(),
    })
}

fn run(host: &mut EvmHost<'_, '_>, calls: impl Iterator<Item = I::Call3Value>) -> Result<Vec<I::Outcome>, Failure> {
    let mut outcomes = Vec::new();
    let mut held_bytes = 0;
    for I::Call3Value { target: to, mayFail: may_fail, value, data } in calls {
        let reply = host.call(Call { to, value, data, ..Call::default() })?;
        if !reply.success && !may_fail {
            return Err(revert("Multicall3: call failed"));
        }
        // Paying for what is held, as bytecode would, lets gas bound the memory.
        host.charge(memory_price(held_bytes + 128 + reply.data.len()) - memory_price(held_bytes))?;
        held_bytes += 128 + reply.data.len();
        outcomes.push(I::Outcome { success: reply.success, data: reply.data });
    }
    Ok(outcomes)
}

fn memory_price(bytes: usize) -> u64 {
    let words = bytes.div_ceil(32) as u64;
    gas::MEMORY * words + words * words / 512
}

fn revert(reason: &str) -> Failure {
    Failure::Revert(Revert::from(reason).abi_encode())
}
