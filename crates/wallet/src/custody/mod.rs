//! Reading packs and auctions. Only the contracts' present state is asked for, so a node needs no logs and no history.

mod approvals;
mod auctions;
mod custodians;
mod holdings;
mod packs;
mod place;

pub use custodians::{CustodianKind, Custodians};
pub use holdings::InCustody;
pub use place::Place;

use crate::{Client, ImpossibleAnswer, Result};
use alloy_primitives::{Address, U256};
use shapes_protocol::{TokenId, abi::IShapes as I};

/// No contract comes near this many packs or auctions, and the bound keeps a wrong answer from making us read for ever.
const MOST_IDS: u64 = 1_000_000;

/// How many packs or auctions a contract says that it has made.
fn bounded(contract: Address, count: U256) -> Result<u64> {
    let bounded = u64::try_from(count).ok().filter(|count| *count <= MOST_IDS);
    bounded.ok_or(ImpossibleAnswer::TooManyIds { contract, count }.into())
}

fn token_ids(words: Vec<U256>) -> Vec<TokenId> {
    words.into_iter().map(TokenId).collect()
}

/// The contracts answer with the zero address where there is no account.
fn account_in(address: Address) -> Option<Address> {
    (!address.is_zero()).then_some(address)
}

impl Client {
    /// The backing of each list of live Shapes.
    fn units_in_each<'l>(&self, lists: impl Iterator<Item = &'l [TokenId]> + Clone) -> Result<Vec<u64>> {
        let backings = self.views(lists.clone().flatten().map(|id| I::backingOfCall { tokenId: id.0 }))?;
        let mut units = backings.into_iter().map(|wei| (wei / self.ladder.unit()).saturating_to::<u64>());
        Ok(lists.map(|list| units.by_ref().take(list.len()).fold(0, u64::saturating_add)).collect())
    }
}
