//! The operations that a plan is made of.

use crate::{
    Setting, amount,
    custody::{Call, Subject},
    ids, stored,
};
use alloy_primitives::{Address, U256};
use serde::{Deserialize, Serialize};
use shapes_protocol::{Denomination, Ladder, TokenId};
use std::iter;

/// One operation. A `to` of `None` is the sender.
///
/// Its JSON is stored in journals, which later versions must still read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
#[allow(missing_docs, reason = "each is named after the contract's function and its arguments")]
pub enum Step {
    Mint {
        #[serde(with = "stored::denomination")]
        denomination: Denomination,
        quantity: u64,
        to: Option<Address>,
    },
    Compose {
        #[serde(with = "stored::id")]
        survivor: TokenId,
        #[serde(with = "stored::ids")]
        inputs: Vec<TokenId>,
    },
    Decompose {
        #[serde(with = "stored::id")]
        id: TokenId,
        to: Option<Address>,
    },
    Split {
        #[serde(with = "stored::id")]
        id: TokenId,
        #[serde(with = "stored::denominations")]
        outputs: Vec<Denomination>,
        to: Option<Address>,
    },
    Transfer {
        #[serde(with = "stored::id")]
        id: TokenId,
        to: Address,
    },
    /// A transfer of a Shape that `from` holds and has approved the sender for. The wallet must list the Shape.
    TransferFrom {
        #[serde(with = "stored::id")]
        id: TokenId,
        from: Address,
        to: Address,
    },
    Redeem {
        #[serde(with = "stored::id")]
        id: TokenId,
        to: Option<Address>,
    },
    BurnBacking {
        #[serde(with = "stored::id")]
        id: TokenId,
    },
    Configure {
        setting: Setting,
    },
    /// A call to a packs contract or a house, or an approval of one, with the Shapes that it moves or approves. The
    /// wallet must list them, even if they come out of custody.
    Custody {
        custodian: Address,
        call: Call,
        #[serde(with = "stored::ids")]
        shapes: Vec<TokenId>,
    },
}

impl Step {
    /// The operation's name.
    pub const fn name(&self) -> &'static str {
        match self {
            Self::Mint { .. } => "mint",
            Self::Compose { .. } => "compose",
            Self::Decompose { .. } => "decompose",
            Self::Split { .. } => "split",
            Self::Transfer { .. } | Self::TransferFrom { .. } => "transfer",
            Self::Redeem { .. } => "redeem",
            Self::BurnBacking { .. } => "burn-backing",
            Self::Configure { setting } => setting.name(),
            Self::Custody { call, .. } => call.name(),
        }
    }

    /// The Shapes that the step is done to, a compose's survivor first.
    pub fn ids(&self) -> Vec<TokenId> {
        match self {
            Self::Compose { survivor, inputs } => iter::once(survivor).chain(inputs).copied().collect(),
            Self::Decompose { id, .. }
            | Self::Split { id, .. }
            | Self::Transfer { id, .. }
            | Self::TransferFrom { id, .. }
            | Self::Redeem { id, .. }
            | Self::BurnBacking { id }
            | Self::Configure { setting: Setting::Approve { id, .. } } => vec![*id],
            Self::Custody { shapes, .. } => shapes.clone(),
            Self::Mint { .. } | Self::Configure { .. } => Vec::new(),
        }
    }

    /// The step with each of its ids replaced.
    pub fn map_ids(&self, replace: impl Fn(TokenId) -> TokenId) -> Self {
        let mut step = self.clone();
        match &mut step {
            Self::Compose { survivor, inputs } => {
                for id in iter::once(survivor).chain(inputs) {
                    *id = replace(*id);
                }
            }
            Self::Decompose { id, .. }
            | Self::Split { id, .. }
            | Self::Transfer { id, .. }
            | Self::TransferFrom { id, .. }
            | Self::Redeem { id, .. }
            | Self::BurnBacking { id }
            | Self::Configure { setting: Setting::Approve { id, .. } } => *id = replace(*id),
            Self::Custody { shapes, .. } => {
                for id in shapes {
                    *id = replace(*id);
                }
            }
            Self::Mint { .. } | Self::Configure { .. } => {}
        }
        step
    }

    /// The step's call, if it is to a packs contract or a house.
    pub const fn custody_call(&self) -> Option<&Call> {
        match self {
            Self::Custody { call, .. } => Some(call),
            _ => None,
        }
    }

    /// The pack or the auction that the step names, with its contract.
    pub fn subject(&self) -> Option<(Address, Subject)> {
        match self {
            Self::Custody { custodian, call, .. } => Some((*custodian, call.subject()?)),
            _ => None,
        }
    }

    /// Who gets what the step gives, if not the sender.
    pub const fn recipient(&self) -> Option<Address> {
        match *self {
            Self::Mint { to, .. } | Self::Decompose { to, .. } | Self::Split { to, .. } | Self::Redeem { to, .. } => to,
            Self::Transfer { to, .. } | Self::TransferFrom { to, .. } => Some(to),
            Self::Custody { ref call, .. } => call.recipient(),
            Self::Compose { .. } | Self::BurnBacking { .. } | Self::Configure { .. } => None,
        }
    }

    /// The contract that the step calls, given the address of Shapes.
    pub const fn contract(&self, shapes: Address) -> Address {
        match *self {
            Self::Configure { setting: Setting::Text { collection, .. } } => collection,
            Self::Custody { custodian, ref call, .. } => call.contract(custodian, shapes),
            _ => shapes,
        }
    }

    /// The wei that the step sends along.
    pub fn value(&self, ladder: Ladder, mint_fee: U256) -> U256 {
        let price = |denomination| ladder.wei(denomination).saturating_add(mint_fee);
        match *self {
            Self::Mint { denomination, quantity, .. } => price(denomination).saturating_mul(U256::from(quantity)),
            Self::Custody { ref call, .. } => {
                call.mints().into_iter().map(price).fold(U256::ZERO, U256::saturating_add)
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
            Self::TransferFrom { id, from, .. } => format!("#{id} from {from}"),
            Self::Configure { setting } => return setting.describe(),
            Self::Custody { custodian, call, shapes } => {
                let recipient = call.recipient().map(|to| format!(", for {to}")).unwrap_or_default();
                return call.describe(*custodian, shapes, ladder) + &recipient;
            }
            _ => ids::list(&self.ids()),
        };
        format!("{} {what}{}", self.name(), self.recipient().map(|to| format!(" to {to}")).unwrap_or_default())
    }

    /// One transaction's first steps, in a line.
    pub fn describe_all<'s>(steps: impl IntoIterator<Item = &'s Self>, ladder: Ladder) -> String {
        const SHOWN: usize = 3;
        let mut steps = steps.into_iter();
        let shown: Vec<String> = steps.by_ref().take(SHOWN).map(|step| step.describe(ladder)).collect();
        match steps.count() {
            0 => shown.join("; "),
            more => format!("{}; and {more} more", shown.join("; ")),
        }
    }

    /// Whether one call can do this step and the next.
    pub(crate) fn batches_with(&self, next: &Self) -> bool {
        matches!(self, Self::Compose { .. } | Self::Decompose { .. } | Self::Redeem { .. })
            && self.name() == next.name()
            && self.recipient() == next.recipient()
    }
}
