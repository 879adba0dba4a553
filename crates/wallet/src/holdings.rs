//! Finding what an account holds. An index or the logs may suggest ids, and the contract confirms them.

use crate::{Client, Error, Index, IndexFailure, Result};
use alloy_primitives::{Address, U256};
use alloy_sol_types::SolEvent;
use shapes_plan::Wallet;
use shapes_protocol::{TokenId, abi::IShapes as I};
use std::collections::BTreeSet;

/// The newest ids are always asked about. That also shows how many reads the node takes in one call.
const NEWEST_IDS: u64 = 16;
/// Asking about every id is preferred to reading logs if it takes at most this many calls.
const CHEAP_CALLS: u64 = 100;
/// Where the logs fail, asking about every id may take this many calls.
const MOST_CALLS: u64 = 20_000;
const CALLS_AT_ONCE: u64 = 8;

/// A search for an account's Shapes, which ends when it has found as many as the contract counts.
struct Search<'c> {
    client: &'c Client,
    account: Address,
    counted: U256,
    held: BTreeSet<TokenId>,
    /// The ids below this one have not been gone through.
    unasked: u64,
}

impl Search<'_> {
    fn is_complete(&self) -> bool {
        U256::from(self.held.len()) == self.counted
    }

    fn confirm(&mut self, suggested: BTreeSet<TokenId>) -> Result<()> {
        let holders = self.client.try_views(suggested.iter().map(|id| I::ownerOfCall { tokenId: id.0 }))?;
        let confirmed = suggested.into_iter().zip(holders).filter(|(_, holder)| *holder == Some(self.account));
        self.held.extend(confirmed.map(|(id, _)| id));
        Ok(())
    }

    fn ask_about_next(&mut self, count: u64) -> Result<()> {
        let ids = self.unasked.saturating_sub(count)..self.unasked;
        self.unasked = ids.start;
        self.confirm(ids.map(TokenId::from).collect())
    }

    /// Goes through the ids, newest first, unless that could take more than so many calls.
    fn ask_about_all(&mut self, most_calls: u64) -> Result<()> {
        while !self.is_complete() && (1..=most_calls * self.client.reads_per_call()).contains(&self.unasked) {
            self.ask_about_next(CALLS_AT_ONCE * self.client.reads_per_call())?;
        }
        Ok(())
    }

    fn ask_the_logs(&mut self) -> Result<()> {
        let client = self.client;
        let topics = [Some(I::Transfer::SIGNATURE_HASH), None, Some(self.account.into_word())];
        let received = client.logs(client.address, &topics, client.first_block..=client.height())?;
        self.confirm(received.iter().filter_map(|log| log.topics.get(3)).map(|id| TokenId((*id).into())).collect())
    }

    fn ask_the_node(&mut self) -> Result<()> {
        self.unasked = self.client.view(I::totalMintedCall)?.saturating_to();
        self.ask_about_next(NEWEST_IDS)?;
        self.ask_about_all(CHEAP_CALLS)?;
        let from_logs = if self.is_complete() { Ok(()) } else { self.ask_the_logs() };
        self.ask_about_all(MOST_CALLS)?;
        if self.is_complete() {
            return Ok(());
        }
        from_logs?;
        Err(Error::IncompleteLogs { account: self.account, counted: self.counted, found: self.held.len() })
    }
}

impl Client {
    /// All that an account holds. The contract's count of its Shapes proves that none is missing.
    pub fn holdings(&self, account: Address, index: Option<&Index>) -> Result<Wallet> {
        let counted = self.view(I::balanceOfCall { owner: account })?;
        let mut search = Search { client: self, account, counted, held: BTreeSet::new(), unasked: 0 };
        if let Some(index) = index.filter(|_| !search.is_complete()) {
            match index.held_ids(account, self.past_height()) {
                Ok(suggested) => {
                    search.confirm(suggested)?;
                    if !search.is_complete() {
                        index.report(IndexFailure::Incomplete);
                    }
                }
                Err(failure) => index.report(failure),
            }
        }
        if !search.is_complete() {
            search.ask_the_node()?;
        }
        self.wallet_with(&Vec::from_iter(search.held))
    }

    /// The holder of each of these Shapes, which must be live.
    pub fn holders(&self, ids: &[TokenId]) -> Result<Vec<Address>> {
        self.views(ids.iter().map(|id| I::ownerOfCall { tokenId: id.0 }))
    }

    /// A wallet with only these Shapes, each of which the account must hold.
    pub fn selected_holdings(&self, account: Address, ids: &[TokenId]) -> Result<Wallet> {
        match ids.iter().zip(self.holders(ids)?).find(|(_, holder)| *holder != account) {
            Some((&id, holder)) => Err(Error::HeldByAnother { id, holder, account }),
            None => self.wallet_with(ids),
        }
    }

    /// A wallet with those of these Shapes that the account holds.
    pub fn holdings_among(&self, account: Address, ids: impl IntoIterator<Item = TokenId>) -> Result<Wallet> {
        let mut search = Search { client: self, account, counted: U256::MAX, held: BTreeSet::new(), unasked: 0 };
        search.confirm(ids.into_iter().collect())?;
        self.wallet_with(&Vec::from_iter(search.held))
    }

    /// Whether an account may transfer another's Shape.
    pub fn may_transfer(&self, operator: Address, holder: Address, id: TokenId) -> Result<bool> {
        Ok(self.view(I::isApprovedForAllCall { owner: holder, operator })?
            || self.view(I::getApprovedCall { tokenId: id.0 })? == operator)
    }
}
