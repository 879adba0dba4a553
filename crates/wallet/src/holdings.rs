//! Finding what an account holds. An index or the logs suggest ids, and the contract confirms them.

use crate::{Client, Error, IndexFailure, Result, index};
use alloy_primitives::{Address, U256};
use alloy_sol_types::SolEvent;
use shapes_plan::Wallet;
use shapes_protocol::{TokenId, abi::IShapes as I};
use std::collections::BTreeSet;

impl Client {
    /// All that an account holds. The contract's count of its Shapes proves that none is missing.
    ///
    /// If the index is of no use, `on_index_failure` hears why before the logs are read in its place.
    pub fn holdings(
        &self,
        account: Address,
        index_url: Option<&str>,
        on_index_failure: impl FnOnce(IndexFailure),
    ) -> Result<Wallet> {
        let counted = self.view(I::balanceOfCall { owner: account })?;
        if counted.is_zero() {
            return self.wallet_with(&[]);
        }
        if let Some(url) = index_url {
            match self.runtime.block_on(index::held_ids(url, account)) {
                Ok(suggested) => {
                    let held = self.keep_held(account, suggested)?;
                    if U256::from(held.len()) == counted {
                        return self.wallet_with(&held);
                    }
                    on_index_failure(IndexFailure::Incomplete { counted, found: held.len() });
                }
                Err(failure) => on_index_failure(failure),
            }
        }
        let held = self.keep_held(account, self.ever_received(account)?)?;
        if U256::from(held.len()) != counted {
            return Err(Error::IncompleteLogs { account, counted, found: held.len() });
        }
        self.wallet_with(&held)
    }

    /// A wallet with only these Shapes, each of which the account must hold.
    pub fn selected_holdings(&self, account: Address, ids: &[TokenId]) -> Result<Wallet> {
        let holders = self.views(ids.iter().map(|id| I::ownerOfCall { tokenId: id.0 }))?;
        match ids.iter().zip(holders).find(|(_, holder)| *holder != account) {
            Some((&id, holder)) => Err(Error::HeldByAnother { id, holder, account }),
            None => self.wallet_with(ids),
        }
    }

    fn ever_received(&self, account: Address) -> Result<BTreeSet<TokenId>> {
        let transfers = self.logs(&[Some(I::Transfer::SIGNATURE_HASH), None, Some(account.into_word())])?;
        Ok(transfers.iter().filter_map(|log| log.topics.get(3)).map(|id| TokenId(U256::from_be_bytes(id.0))).collect())
    }

    /// The ids, among those suggested, that the contract says the account holds.
    fn keep_held(&self, account: Address, suggested: BTreeSet<TokenId>) -> Result<Vec<TokenId>> {
        let holders = self.try_views(suggested.iter().map(|id| I::ownerOfCall { tokenId: id.0 }))?;
        Ok(suggested.into_iter().zip(holders).filter(|(_, holder)| *holder == Ok(account)).map(|(id, _)| id).collect())
    }
}
