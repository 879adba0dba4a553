use crate::{amount, ids};
use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::SolCall;
use shapes_protocol::{Denomination, Ladder, abi::IShapes as I};

/// One operation. A `to` of `None` is the sender.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is named after the contract's function and its arguments")]
pub enum Step {
    Mint { denomination: Denomination, quantity: u64, to: Option<Address> },
    Compose { survivor: u64, inputs: Vec<u64> },
    Decompose { id: u64, to: Option<Address> },
    Split { id: u64, outputs: Vec<Denomination>, to: Option<Address> },
    Transfer { id: u64, to: Address },
    Redeem { id: u64, to: Option<Address> },
    BurnBacking { id: u64 },
}

impl Step {
    /// The command that does it.
    pub const fn name(&self) -> &'static str {
        match self {
            Self::Mint { .. } => "mint",
            Self::Compose { .. } => "compose",
            Self::Decompose { .. } => "decompose",
            Self::Split { .. } => "split",
            Self::Transfer { .. } => "transfer",
            Self::Redeem { .. } => "redeem",
            Self::BurnBacking { .. } => "burn-backing",
        }
    }

    /// The Shapes that it is done to, a compose's survivor first.
    pub fn ids(&self) -> Vec<u64> {
        let mut ids = Vec::new();
        self.clone().rename(|id| (ids.push(id), id).1);
        ids
    }

    pub(crate) fn rename(mut self, mut name: impl FnMut(u64) -> u64) -> Self {
        match &mut self {
            Self::Mint { .. } => {}
            Self::Compose { survivor, inputs } => {
                std::iter::once(survivor).chain(inputs).for_each(|id| *id = name(*id))
            }
            Self::Decompose { id, .. }
            | Self::Split { id, .. }
            | Self::Transfer { id, .. }
            | Self::Redeem { id, .. }
            | Self::BurnBacking { id } => *id = name(*id),
        }
        self
    }

    /// Who gets what it gives, if not the sender.
    pub const fn recipient(&self) -> Option<Address> {
        match *self {
            Self::Mint { to, .. } | Self::Decompose { to, .. } | Self::Split { to, .. } | Self::Redeem { to, .. } => to,
            Self::Transfer { to, .. } => Some(to),
            Self::Compose { .. } | Self::BurnBacking { .. } => None,
        }
    }

    /// The wei that it sends along.
    pub fn value(&self, ladder: Ladder, mint_fee: U256) -> U256 {
        match *self {
            Self::Mint { denomination, quantity, .. } => {
                ladder.wei(denomination).saturating_add(mint_fee).saturating_mul(U256::from(quantity))
            }
            _ => U256::ZERO,
        }
    }

    /// In words.
    pub fn describe(&self, ladder: Ladder) -> String {
        let what = match self {
            Self::Mint { denomination, quantity, .. } => format!("{quantity} of {}", ladder.label(*denomination)),
            Self::Compose { survivor, inputs } => format!("{} into #{survivor}", ids::list(inputs)),
            Self::Split { id, outputs, .. } => format!("#{id} into {}", amount::list(outputs, ladder)),
            _ => ids::list(&self.ids()),
        };
        format!("{} {what}{}", self.name(), self.recipient().map(|to| format!(" to {to}")).unwrap_or_default())
    }

    pub(super) fn batches_with(&self, next: &Self) -> bool {
        matches!(self, Self::Compose { .. } | Self::Decompose { .. } | Self::Redeem { .. })
            && (self.name(), self.recipient()) == (next.name(), next.recipient())
    }
}

/// The call for one of a plan's transactions.
pub fn calldata(steps: &[Step], from: Address, ladder: Ladder) -> Bytes {
    let words = |ids: &[u64]| ids.iter().map(|id| U256::from(*id)).collect::<Vec<_>>();
    let ids = words(&steps.iter().flat_map(Step::ids).collect::<Vec<_>>());
    let (is_single, first) = (steps.len() == 1, ids.first().copied().unwrap_or_default());
    let Some(step) = steps.first() else { return Bytes::new() };
    Bytes::from(match (step, step.recipient()) {
        (Step::Mint { denomination, quantity, .. }, to) => {
            let (amount, quantity) = (ladder.wei(*denomination), U256::from(*quantity));
            match to {
                None => I::mintBatchCall { amountWei: amount, quantity }.abi_encode(),
                Some(to) => I::mintBatchToCall { amountWei: amount, quantity, to }.abi_encode(),
            }
        }
        (Step::Compose { inputs, .. }, _) if is_single => {
            I::composeCall { survivorId: first, burnIds: words(inputs) }.abi_encode()
        }
        (Step::Compose { .. }, _) => {
            let call = |ids: Vec<u64>| I::ComposeCall { survivorId: U256::from(ids[0]), burnIds: words(&ids[1..]) };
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
        (Step::Redeem { .. }, None) if is_single => I::redeemCall { tokenId: first }.abi_encode(),
        (Step::Redeem { .. }, None) => I::redeemBatchCall { tokenIds: ids }.abi_encode(),
        (Step::Redeem { .. }, Some(recipient)) => I::redeemBatchToCall { tokenIds: ids, recipient }.abi_encode(),
        (Step::BurnBacking { .. }, _) => I::burnBackingCall { tokenId: first }.abi_encode(),
    })
}
