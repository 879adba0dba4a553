//! The node whose answers an audit compares with the index.

use super::claims::{Answer, Claims};
use shapes_rpc::{Caller, Cause, Fault, Provider};
use std::sync::Arc;

pub(super) use shapes_rpc::OnRefusal;

/// A live token takes four calls, and one more for each compose record.
const CALLS_PER_TOKEN: usize = 5;
/// Without Multicall3, fewer tokens than this would make a pass mostly of totals.
const FEWEST_TOKENS: usize = 10;

pub(super) enum CallOutcome {
    /// One for each call.
    Answers(Vec<Answer>),
    /// The node has no state of the block, or makes no calls.
    Refusal(Fault),
}

pub(crate) struct Witness(Caller);

impl Witness {
    pub(crate) fn new(node: Arc<Provider>) -> Self {
        Self(Caller::new(node))
    }

    pub(super) fn node(&self) -> &Provider {
        self.0.node()
    }

    pub(super) fn tokens_per_call(&self) -> usize {
        (self.0.bundle_size() * 9 / 10 / CALLS_PER_TOKEN).max(FEWEST_TOKENS)
    }

    pub(super) async fn testify(
        &self,
        claims: &Claims,
        block: u64,
        on_refusal: OnRefusal,
    ) -> Result<CallOutcome, Fault> {
        let calls: Vec<_> = claims.calls().collect();
        match self.0.answers(&calls, claims.deployment.address, block, on_refusal).await {
            Ok(answers) => Ok(CallOutcome::Answers(answers)),
            Err(fault) if is_refusal(&fault) => Ok(CallOutcome::Refusal(fault)),
            Err(fault) => Err(fault),
        }
    }
}

fn is_refusal(fault: &Fault) -> bool {
    matches!(fault.cause, Cause::Refused(..) | Cause::Denied(_) | Cause::Behind(_))
}
