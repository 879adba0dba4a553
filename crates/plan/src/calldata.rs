//! The contract's call for each of a plan's transactions.

use crate::Step;
use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::SolCall;
use shapes_protocol::{Ladder, TokenId, abi::IShapes as I};

/// The call for the steps of one transaction, which are all of one kind and have one recipient.
pub fn calldata(steps: &[Step], from: Address, ladder: Ladder) -> Bytes {
    let Some(step) = steps.first() else { return Bytes::new() };
    let words = |ids: &[TokenId]| ids.iter().map(|id| id.0).collect::<Vec<_>>();
    let ids: Vec<U256> = steps.iter().flat_map(Step::ids).map(|id| id.0).collect();
    let first = ids.first().copied().unwrap_or_default();
    let is_single = steps.len() == 1;
    Bytes::from(match (step, step.recipient()) {
        (Step::Mint { denomination, quantity, .. }, to) => {
            let amount = ladder.wei(*denomination);
            let quantity = U256::from(*quantity);
            match to {
                None => I::mintBatchCall { amountWei: amount, quantity }.abi_encode(),
                Some(to) => I::mintBatchToCall { amountWei: amount, quantity, to }.abi_encode(),
            }
        }
        (Step::Compose { inputs, .. }, _) if is_single => {
            I::composeCall { survivorId: first, burnIds: words(inputs) }.abi_encode()
        }
        (Step::Compose { .. }, _) => {
            let call = |ids: Vec<TokenId>| I::ComposeCall { survivorId: ids[0].0, burnIds: words(&ids[1..]) };
            I::composeManyCall { calls: steps.iter().map(Step::ids).map(call).collect() }.abi_encode()
        }
        (Step::Decompose { .. }, None) if is_single => I::decomposeCall { survivorId: first }.abi_encode(),
        (Step::Decompose { .. }, None) => I::decomposeManyCall { survivorIds: ids }.abi_encode(),
        (Step::Decompose { .. }, Some(recipient)) => {
            I::decomposeManyToCall { survivorIds: ids, recipient }.abi_encode()
        }
        (Step::Split { outputs, .. }, to) => {
            let indices = outputs.iter().map(|output| output.index()).collect();
            match to {
                None => I::splitCall { tokenId: first, outDenoms: indices }.abi_encode(),
                Some(recipient) => I::splitToCall { tokenId: first, outDenoms: indices, recipient }.abi_encode(),
            }
        }
        (Step::Transfer { to, .. }, _) => I::safeTransferFrom_0Call { from, to: *to, tokenId: first }.abi_encode(),
        (Step::TransferFrom { from, to, .. }, _) => {
            I::safeTransferFrom_0Call { from: *from, to: *to, tokenId: first }.abi_encode()
        }
        (Step::Redeem { .. }, None) if is_single => I::redeemCall { tokenId: first }.abi_encode(),
        (Step::Redeem { .. }, None) => I::redeemBatchCall { tokenIds: ids }.abi_encode(),
        (Step::Redeem { .. }, Some(recipient)) => I::redeemBatchToCall { tokenIds: ids, recipient }.abi_encode(),
        (Step::BurnBacking { .. }, _) => I::burnBackingCall { tokenId: first }.abi_encode(),
        (Step::Configure { setting }, _) => setting.calldata(),
        (Step::Custody { custodian, call, shapes }, _) => call.calldata(*custodian, shapes, from, ladder),
    })
}
