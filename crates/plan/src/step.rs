//! The operations that a plan is made of.

use crate::{amount, ids};
use alloy_primitives::{Address, U256};
use shapes_protocol::{Denomination, Ladder, TokenId};
use std::iter;

/// One operation. A `to` of `None` is the sender.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is named after the contract's function and its arguments")]
pub enum Step {
    Mint { denomination: Denomination, quantity: u64, to: Option<Address> },
    Compose { survivor: TokenId, inputs: Vec<TokenId> },
    Decompose { id: TokenId, to: Option<Address> },
    Split { id: TokenId, outputs: Vec<Denomination>, to: Option<Address> },
    Transfer { id: TokenId, to: Address },
    Redeem { id: TokenId, to: Option<Address> },
    BurnBacking { id: TokenId },
}

impl Step {
    /// The operation's name.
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

    /// The Shapes that the step is done to, a compose's survivor first.
    pub fn ids(&self) -> Vec<TokenId> {
        match self {
            Self::Mint { .. } => Vec::new(),
            Self::Compose { survivor, inputs } => iter::once(survivor).chain(inputs).copied().collect(),
            Self::Decompose { id, .. }
            | Self::Split { id, .. }
            | Self::Transfer { id, .. }
            | Self::Redeem { id, .. }
            | Self::BurnBacking { id } => vec![*id],
        }
    }

    /// The step with each of its ids replaced.
    pub fn map_ids(&self, replace: impl Fn(TokenId) -> TokenId) -> Self {
        let mut step = self.clone();
        match &mut step {
            Self::Mint { .. } => {}
            Self::Compose { survivor, inputs } => {
                for id in iter::once(survivor).chain(inputs) {
                    *id = replace(*id);
                }
            }
            Self::Decompose { id, .. }
            | Self::Split { id, .. }
            | Self::Transfer { id, .. }
            | Self::Redeem { id, .. }
            | Self::BurnBacking { id } => *id = replace(*id),
        }
        step
    }

    /// Who gets what the step gives, if not the sender.
    pub const fn recipient(&self) -> Option<Address> {
        match *self {
            Self::Mint { to, .. } | Self::Decompose { to, .. } | Self::Split { to, .. } | Self::Redeem { to, .. } => to,
            Self::Transfer { to, .. } => Some(to),
            Self::Compose { .. } | Self::BurnBacking { .. } => None,
        }
    }

    /// The wei that the step sends along.
    pub fn value(&self, ladder: Ladder, mint_fee: U256) -> U256 {
        match *self {
            Self::Mint { denomination, quantity, .. } => {
                ladder.wei(denomination).saturating_add(mint_fee).saturating_mul(U256::from(quantity))
            }
            _ => U256::ZERO,
        }
    }

    /// The step in words.
    pub fn describe(&self, ladder: Ladder) -> String {
        let what = match self {
            Self::Mint { denomination, quantity, .. } => format!("{quantity} of {}", ladder.label(*denomination)),
            Self::Compose { survivor, inputs } => format!("{} into #{survivor}", ids::list(inputs)),
            Self::Split { id, outputs, .. } => format!("#{id} into {}", amount::list(outputs, ladder)),
            _ => ids::list(&self.ids()),
        };
        format!("{} {what}{}", self.name(), self.recipient().map(|to| format!(" to {to}")).unwrap_or_default())
    }

    /// Whether one call can do this step and the next.
    pub(crate) fn batches_with(&self, next: &Self) -> bool {
        matches!(self, Self::Compose { .. } | Self::Decompose { .. } | Self::Redeem { .. })
            && self.name() == next.name()
            && self.recipient() == next.recipient()
    }
}
