//! The transactions with which `shapes dev` starts.

use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::SolCall;
use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::json;
use shapes_chain::{ACCOUNTS, Node};
use shapes_protocol::{Denomination, abi::IShapes as I};

/// The ladder indices used below, named by their worth in units.
const ONE: u8 = 0;
const FIVE: u8 = 1;
const TEN: u8 = 2;
const FIFTY: u8 = 3;
const HUNDRED: u8 = 4;

pub(crate) fn send(node: &Node) -> Result<()> {
    let [deployer, composer, splitter, collector, whale] =
        [0, 1, 2, 3, 4].map(|index| Holder { node, address: ACCOUNTS[index].address });

    for denomination in Denomination::ALL {
        whale.mint(denomination.index(), if denomination < Denomination::MAX { 2 } else { 1 })?;
    }
    deployer.mint(ONE, 9)?;
    deployer.mint(TEN, 2)?;
    deployer.mint(HUNDRED, 1)?;

    // Fifty single units become one Complete Shape, in three layers.
    let singles = composer.mint(ONE, 50)?;
    let fives = singles.chunks(5).map(|group| composer.compose(group)).collect::<Result<Vec<_>>>()?;
    let tens = fives.chunks(2).map(|group| composer.compose(group)).collect::<Result<Vec<_>>>()?;
    composer.compose(&tens)?;

    // A split of a split of a split, with some of the pieces given away.
    let halves = splitter.split(splitter.mint(HUNDRED, 1)?[0], &[FIFTY; 2])?;
    let tenths = splitter.split(halves[1], &[TEN; 5])?;
    let crumbs = splitter.split(tenths[0], &[FIVE, ONE, ONE, ONE, ONE, ONE])?;
    for id in [tenths[1], crumbs[0]] {
        splitter.transfer(id, collector.address)?;
    }

    // Pieces of another family are composed with fresh mints, taken apart, and composed anew.
    let fresh = collector.mint(ONE, 5)?;
    let mixed = collector.compose(&[&[crumbs[0]], &fresh[..]].concat())?;
    collector.send(I::decomposeCall { survivorId: mixed }, U256::ZERO)?;
    let mixed = collector.compose(&[collector.compose(&fresh)?, crumbs[0]])?;
    let pieces = collector.split(mixed, &[FIVE; 2])?;
    collector.transfer(pieces[1], deployer.address)?;
    splitter.send(I::redeemCall { tokenId: crumbs[5] }, U256::ZERO).map(drop)
}

struct Holder<'a> {
    node: &'a Node,
    address: Address,
}

impl Holder<'_> {
    fn mint(&self, index: u8, quantity: u64) -> Result<Vec<U256>> {
        let amount = self.node.ladder().wei(Denomination::from_index(index)?);
        let price = (amount + self.call(&I::mintFeeCall, U256::ZERO)?) * U256::from(quantity);
        let first = self.send(I::mintBatchCall { amountWei: amount, quantity: U256::from(quantity) }, price)?;
        Ok((0..quantity).map(|offset| first + U256::from(offset)).collect())
    }

    /// The first id survives.
    fn compose(&self, ids: &[U256]) -> Result<U256> {
        self.send(I::composeCall { survivorId: ids[0], burnIds: ids[1..].to_vec() }, U256::ZERO)
    }

    fn split(&self, id: U256, outputs: &[u8]) -> Result<Vec<U256>> {
        self.send(I::splitCall { tokenId: id, outDenoms: outputs.to_vec() }, U256::ZERO)
    }

    fn transfer(&self, id: U256, to: Address) -> Result<()> {
        self.send(I::transferFromCall { from: self.address, to, tokenId: id }, U256::ZERO).map(drop)
    }

    fn call<C: SolCall>(&self, call: &C, value: U256) -> Result<C::Return> {
        let output = Bytes::deserialize(self.node.request("eth_call", self.params(call, value))?)?;
        Ok(C::abi_decode_returns(&output)?)
    }

    /// A transaction shows no result, so that is taken from a call just before.
    fn send<C: SolCall>(&self, call: C, value: U256) -> Result<C::Return> {
        let result = self.call(&call, value)?;
        let hash = self.node.request("eth_sendTransaction", self.params(&call, value))?;
        let receipt = self.node.request("eth_getTransactionReceipt", json!([hash]))?;
        ensure!(receipt["status"] == "0x1", "the sample history's {} failed", C::SIGNATURE);
        Ok(result)
    }

    fn params(&self, call: &impl SolCall, value: U256) -> serde_json::Value {
        let (to, data) = (self.node.contracts().shapes, Bytes::from(call.abi_encode()));
        json!([{ "from": self.address, "to": to, "value": value, "data": data, "gas": "0x1000000" }])
    }
}
