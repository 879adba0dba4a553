//! The transactions with which `shapes dev` starts.

mod custody;

use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::SolCall;
use anyhow::{Result, ensure};
use custody::{DEALER, DEALERS_DENOMINATIONS};
use serde::Deserialize;
use serde_json::json;
use shapes_chain::{ACCOUNTS, Node, RpcServer};
use shapes_protocol::{Denomination, TokenId, abi::IShapes as I};

/// The ladder indices used below, named by their worth in units.
const ONE: u8 = 0;
const FIVE: u8 = 1;
const TEN: u8 = 2;
const FIFTY: u8 = 3;
const HUNDRED: u8 = 4;

pub(crate) fn send(node: &Node) -> Result<()> {
    let rpc = &RpcServer::new(node.clone());
    let [deployer, composer, splitter, collector, whale] =
        [0, 1, 2, 3, 4].map(|index| Holder { node, rpc, address: ACCOUNTS[index].address });

    let (dealt, kept) = Denomination::ALL.split_at(DEALERS_DENOMINATIONS);
    let mut stock = Vec::new();
    for denomination in dealt {
        stock.extend(whale.mint_to(DEALER, denomination.index(), 2)?);
    }
    for &denomination in kept {
        whale.mint(denomination.index(), if denomination < Denomination::MAX { 2 } else { 1 })?;
    }
    deployer.mint(ONE, 9)?;
    deployer.mint(TEN, 2)?;
    deployer.mint(HUNDRED, 1)?;

    // Fifty single units become one Complete Shape, in three layers.
    let singles = composer.mint(ONE, 50)?;
    let fives = composer.compose_in_groups(&singles, 5)?;
    let tens = composer.compose_in_groups(&fives, 2)?;
    composer.compose(&tens)?;

    // A split of a split of a split, with some of the pieces given away.
    let whole = splitter.mint(HUNDRED, 1)?[0];
    let halves = splitter.split(whole, &[FIFTY; 2])?;
    let tenths = splitter.split(halves[1], &[TEN; 5])?;
    let crumbs = splitter.split(tenths[0], &[FIVE, ONE, ONE, ONE, ONE, ONE])?;
    for id in [tenths[1], crumbs[0]] {
        splitter.transfer(id, collector.address)?;
    }

    // Pieces of another family are composed with fresh mints, taken apart, and composed anew.
    let fresh = collector.mint(ONE, 5)?;
    let mixed = collector.compose(&[&[crumbs[0]], &fresh[..]].concat())?;
    collector.send(I::decomposeCall { survivorId: mixed.0 }, U256::ZERO)?;
    let five = collector.compose(&fresh)?;
    let mixed = collector.compose(&[five, crumbs[0]])?;
    let pieces = collector.split(mixed, &[FIVE; 2])?;
    collector.transfer(pieces[1], deployer.address)?;
    splitter.send(I::redeemCall { tokenId: crumbs[5].0 }, U256::ZERO)?;

    custody::send(&whale, &stock)
}

struct Holder<'a> {
    node: &'a Node,
    rpc: &'a RpcServer,
    address: Address,
}

impl Holder<'_> {
    fn mint(&self, index: u8, quantity: usize) -> Result<Vec<TokenId>> {
        self.mint_to(self.address, index, quantity)
    }

    fn mint_to(&self, to: Address, index: u8, quantity: usize) -> Result<Vec<TokenId>> {
        let amount = self.node.ladder().wei(Denomination::from_index(index)?);
        let fee = self.call(self.node.contracts().shapes, &I::mintFeeCall, U256::ZERO)?;
        let price = (amount + fee) * U256::from(quantity);
        let first = self.send(I::mintBatchToCall { amountWei: amount, quantity: U256::from(quantity), to }, price)?;
        Ok(TokenId(first).onwards().take(quantity).collect())
    }

    /// The first id survives.
    fn compose(&self, ids: &[TokenId]) -> Result<TokenId> {
        let burned = ids[1..].iter().map(|id| id.0).collect();
        let survivor = self.send(I::composeCall { survivorId: ids[0].0, burnIds: burned }, U256::ZERO)?;
        Ok(TokenId(survivor))
    }

    /// Gives the survivor of each group.
    fn compose_in_groups(&self, ids: &[TokenId], group_size: usize) -> Result<Vec<TokenId>> {
        let mut survivors = Vec::new();
        for group in ids.chunks(group_size) {
            survivors.push(self.compose(group)?);
        }
        Ok(survivors)
    }

    fn split(&self, id: TokenId, outputs: &[u8]) -> Result<Vec<TokenId>> {
        let children = self.send(I::splitCall { tokenId: id.0, outDenoms: outputs.to_vec() }, U256::ZERO)?;
        Ok(children.into_iter().map(TokenId).collect())
    }

    fn transfer(&self, id: TokenId, to: Address) -> Result<()> {
        self.send(I::transferFromCall { from: self.address, to, tokenId: id.0 }, U256::ZERO)?;
        Ok(())
    }

    fn call<C: SolCall>(&self, to: Address, call: &C, value: U256) -> Result<C::Return> {
        let output = Bytes::deserialize(self.rpc.request("eth_call", self.params(to, call, value))?)?;
        Ok(C::abi_decode_returns(&output)?)
    }

    /// Sends to Shapes.
    fn send<C: SolCall>(&self, call: C, value: U256) -> Result<C::Return> {
        self.send_to(self.node.contracts().shapes, call, value)
    }

    /// A transaction shows no result, so that is taken from a call just before.
    fn send_to<C: SolCall>(&self, to: Address, call: C, value: U256) -> Result<C::Return> {
        let result = self.call(to, &call, value)?;
        let hash = self.rpc.request("eth_sendTransaction", self.params(to, &call, value))?;
        let receipt = self.rpc.request("eth_getTransactionReceipt", json!([hash]))?;
        ensure!(receipt["status"] == "0x1", "the sample history's {} failed", C::SIGNATURE);
        Ok(result)
    }

    fn params(&self, to: Address, call: &impl SolCall, value: U256) -> serde_json::Value {
        let data = Bytes::from(call.abi_encode());
        json!([{ "from": self.address, "to": to, "value": value, "data": data, "gas": "0x1000000" }])
    }
}
