//! Having one node make many calls at one block, in bundles where its chain has Multicall3.

use crate::{Cause, Fault, Provider};
use alloy_primitives::{Address, Bytes, address};
use alloy_sol_types::{SolCall, sol};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::{Value as Json, json};
use std::{
    mem,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

const MULTICALL: Address = address!("0xcA11bde05977b3631167028862bE2a173976CA11");
/// About 12 million gas and 230 kB, which is within what nodes allow by default.
const LARGEST_BUNDLE: usize = 512;
const BUNDLES_AT_ONCE: usize = 4;
/// The waits before a refused call is made again.
const RETRY_WAITS: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(400)];

sol! {
    struct Call3 { address target; bool allowFailure; bytes callData; }
    struct Call3Result { bool success; bytes returnData; }
    function aggregate3(Call3[] calls) returns (Call3Result[] results);
}

/// The parameters of an `eth_call`.
pub fn call_params(to: Address, input: &[u8], block: u64) -> Json {
    json!([{ "to": to, "data": Bytes::copy_from_slice(input) }, format!("{block:#x}")])
}

/// Whether a refused call is made again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnRefusal {
    /// The first refusal is final.
    Once,
    /// A refused call is made again for about half a second.
    Retry,
}

/// A call's output, or `None` if it reverted.
type Answer = Option<Bytes>;

type Call<'a> = (Address, &'a Bytes);

/// A node, and the size of bundle that it is known to take.
pub struct Caller {
    node: Arc<Provider>,
    /// 1 if calls are made one by one.
    bundle_size: AtomicUsize,
}

impl Caller {
    /// Starts with large bundles, and learns from refusals.
    pub fn new(node: Arc<Provider>) -> Self {
        Self { node, bundle_size: AtomicUsize::new(LARGEST_BUNDLE) }
    }

    /// The node that is asked.
    pub fn node(&self) -> &Provider {
        &self.node
    }

    /// How many calls go into one `eth_call`.
    pub fn bundle_size(&self) -> usize {
        self.bundle_size.load(Relaxed)
    }

    /// Each call's output, or `None` where it reverts. `contract` is one whose every view gives some output.
    pub async fn answers(
        &self,
        calls: &[Call<'_>],
        contract: Address,
        block: u64,
        on_refusal: OnRefusal,
    ) -> Result<Vec<Answer>, Fault> {
        Round { caller: self, contract, block, on_refusal }.answers(calls).await
    }
}

/// Calls that are made together, at one block.
struct Round<'a> {
    caller: &'a Caller,
    contract: Address,
    block: u64,
    on_refusal: OnRefusal,
}

impl Round<'_> {
    async fn answers(&self, calls: &[Call<'_>]) -> Result<Vec<Answer>, Fault> {
        let mut has_failed = false;
        loop {
            let size = self.caller.bundle_size.load(Relaxed);
            if size == 1 {
                // A node that refuses the first call is spared the others.
                self.one_by_one(&calls[..calls.len().min(1)]).await?;
                return self.one_by_one(calls).await;
            }
            let smaller = match self.in_bundles(calls, size).await {
                Ok(Some(answers)) => return Ok(answers),
                Ok(None) => 1,
                Err(fault)
                    if fault.is_unsupported() || matches!(fault.cause, Cause::Unreachable(_) | Cause::RateLimited) =>
                {
                    return Err(fault);
                }
                Err(_) => size.min(calls.len()).div_ceil(4),
            };
            // Only if a plain call is answered was it the bundle that the node would not have.
            self.one_by_one(&calls[..1]).await?;
            // A replica may have caught up in between, and a smaller size lasts, so it takes two failures.
            if mem::replace(&mut has_failed, true) {
                self.caller.bundle_size.store(smaller, Relaxed);
            }
        }
    }

    /// `None` if there is no Multicall3 at this block.
    async fn in_bundles(&self, calls: &[Call<'_>], size: usize) -> Result<Option<Vec<Answer>>, Fault> {
        let bundles: Vec<_> = calls.chunks(size).map(|calls| self.bundle(calls)).collect();
        let bundles: Vec<_> = stream::iter(bundles).buffered(BUNDLES_AT_ONCE).try_collect().await?;
        let Some(bundles) = bundles.into_iter().collect::<Option<Vec<_>>>() else { return Ok(None) };
        let results: Vec<Call3Result> = bundles.into_iter().flatten().collect();

        // The contract's reverts have data. A call that failed without any may only have run out of gas.
        let unclear: Vec<usize> = (0..calls.len()).filter(|at| results[*at].returnData.is_empty()).collect();
        let mut answers: Vec<Answer> = results.into_iter().map(|it| it.success.then_some(it.returnData)).collect();
        let again = self.one_by_one(&unclear.iter().map(|at| calls[*at]).collect::<Vec<_>>()).await?;
        for (at, answer) in unclear.into_iter().zip(again) {
            answers[at] = answer;
        }
        Ok(Some(answers))
    }

    async fn bundle(&self, calls: &[Call<'_>]) -> Result<Option<Vec<Call3Result>>, Fault> {
        let call =
            |(target, input): &Call<'_>| Call3 { target: *target, allowFailure: true, callData: (*input).clone() };
        let input = aggregate3Call { calls: calls.iter().map(call).collect() }.abi_encode().into();
        let output = self.one_by_one(&[(MULTICALL, &input)]).await?.remove(0);
        let results = output.and_then(|output| aggregate3Call::abi_decode_returns(&output).ok());
        Ok(results.filter(|results| results.len() == calls.len()))
    }

    /// Refused calls are made again for as long as that answers some of them, and a few times more.
    async fn one_by_one(&self, calls: &[Call<'_>]) -> Result<Vec<Answer>, Fault> {
        let node = self.caller.node();
        let mut answers = vec![None; calls.len()];
        let mut open: Vec<usize> = (0..calls.len()).collect();
        let mut waits = RETRY_WAITS.iter().filter(|_| self.on_refusal == OnRefusal::Retry);
        while !open.is_empty() {
            let params: Vec<Json> = open.iter().map(|at| call_params(calls[*at].0, calls[*at].1, self.block)).collect();
            let mut refused = Vec::new();
            for (at, reply) in open.iter().zip(node.batch::<Bytes>("eth_call", &params).await?) {
                match reply {
                    // The contract has no view that gives nothing, so the node has no state of it.
                    Ok(Some(output)) if !output.is_empty() || calls[*at].0 != self.contract => {
                        answers[*at] = Some(output)
                    }
                    Ok(_) => refused.push((*at, node.fault(Cause::Behind("eth_call")))),
                    Err(fault) if fault.is_revert() => {}
                    Err(fault) => refused.push((*at, fault)),
                }
            }
            if refused.len() == open.len() {
                let (_, fault) = refused.swap_remove(0);
                let wait = waits.next().filter(|_| !fault.is_unsupported()).ok_or(fault)?;
                tokio::time::sleep(*wait).await;
            } else {
                open = refused.into_iter().map(|(at, _)| at).collect();
            }
        }
        Ok(answers)
    }
}
