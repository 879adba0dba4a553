//! Finding an earlier block, and reading there.

use super::{Client, Head};
use crate::{Error, Result};
use alloy_primitives::{B256, Bytes, U64};
use alloy_sol_types::SolCall;
use serde::Deserialize;
use serde_json::json;
use shapes_protocol::abi::IShapes as I;
use shapes_rpc::{Cause, Fault, NEAR_HEAD, OnRefusal};
use std::{ops::RangeInclusive, time::UNIX_EPOCH};

/// A block, as someone names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BlockChoice {
    /// By its height.
    Number(u64),
    /// By its hash.
    Hash(B256),
    /// The node's newest.
    Latest,
    /// By a tag that the node knows, such as `finalized`.
    Tag(&'static str),
    /// The newest whose time is not after these seconds.
    Date(RangeInclusive<u64>),
}

/// A block of the node's chain, from the deployment on.
#[derive(Clone, Copy)]
pub struct PastBlock(Head);

/// What an index's rows can be compared with.
#[derive(Deserialize)]
pub(crate) struct BlockOutline {
    pub(crate) timestamp: U64,
    pub(crate) transactions: Vec<B256>,
}

impl PastBlock {
    /// Its height.
    pub fn number(self) -> u64 {
        self.0.block().number
    }

    /// Its time.
    pub fn time(self) -> u64 {
        self.0.time()
    }
}

impl Client {
    /// The block that is meant. It takes only headers, which pruned nodes keep too.
    pub fn find_block(&self, choice: &BlockChoice) -> Result<PastBlock> {
        let number = match choice {
            BlockChoice::Number(number) => *number,
            BlockChoice::Latest => self.height(),
            BlockChoice::Hash(hash) => self.number_of_hash(*hash)?,
            // A block may have come since the newest was asked for.
            BlockChoice::Tag(tag) => self.number_of_tag(tag)?.min(self.height()),
            BlockChoice::Date(seconds) => self.last_block_of(seconds)?,
        };
        if number > self.height() {
            return Err(Error::FutureBlock { block: number, newest: self.height() });
        }
        if number < self.first_block {
            return Err(self.before_deployment()?);
        }
        self.header(number).map(PastBlock)
    }

    fn before_deployment(&self) -> Result<Error> {
        Ok(Error::BeforeDeployment { block: self.first_block, time: self.header(self.first_block)?.time() })
    }

    fn number_of_hash(&self, hash: B256) -> Result<u64> {
        match self.request_if_allowed::<Head>("eth_getBlockByHash", json!([hash, false]))?.map(Head::block) {
            Some(block) if block.number > self.height() || self.is_canonical(block)? => Ok(block.number),
            _ => Err(Error::UnknownBlock(hash.to_string())),
        }
    }

    fn number_of_tag(&self, tag: &str) -> Result<u64> {
        let head = self.request_if_allowed::<Head>("eth_getBlockByNumber", json!([tag, false]))?;
        head.map(|head| head.block().number).ok_or_else(|| Error::UnknownBlock(tag.into()))
    }

    /// The time up to which the node's newest block is known to be the newest.
    pub fn known_until(&self) -> u64 {
        // A dev chain mines only when it has something to mine.
        let now = UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs());
        if self.is_dev_chain() { self.time().max(now) } else { self.time() }
    }

    fn last_block_of(&self, seconds: &RangeInclusive<u64>) -> Result<u64> {
        if *seconds.start() > self.known_until() {
            return Err(Error::FutureDate { newest: self.height(), time: self.time() });
        }
        let is_in_time = |number| Ok::<_, Error>(self.header(number)?.time() <= *seconds.end());
        let (mut within, mut beyond) = (self.first_block, self.height());
        if is_in_time(beyond)? {
            return Ok(beyond);
        }
        if !is_in_time(within)? {
            return Err(self.before_deployment()?);
        }
        while within + 1 < beyond {
            let middle = within.midpoint(beyond);
            if is_in_time(middle)? {
                within = middle;
            } else {
                beyond = middle;
            }
        }
        Ok(within)
    }

    /// Makes later reads at this block. It is [`Error::StatePruned`], and changes nothing, if the node cannot.
    pub fn move_back_to(&self, block: PastBlock) -> Result<()> {
        let number = block.number();
        let input = Bytes::from(I::totalMintedCall {}.abi_encode());
        let calls = [(self.address, &input)];
        // A replica that lags lacks only new blocks, and only those are worth a wait.
        let on_refusal = if number + NEAR_HEAD > self.height() { OnRefusal::Retry } else { OnRefusal::Once };
        match self.runtime.block_on(self.caller.answers(&calls, self.address, number, on_refusal)) {
            Ok(_) => {}
            Err(fault @ Fault { cause: Cause::Refused(..) | Cause::Denied(_) | Cause::Behind(_), .. }) => {
                let code = self.request_if_allowed::<Bytes>("eth_getCode", json!([self.address, U64::from(number)]))?;
                // Where the deployment's block is known, an empty answer is one more way of lacking the state.
                if self.first_block == 0 && code.is_some_and(|code| code.is_empty()) {
                    return Err(Error::NotDeployedYet { block: number });
                }
                return Err(Error::StatePruned { block: number, fault });
            }
            Err(fault) => return Err(fault.into()),
        }
        self.head.set(block.0);
        self.is_in_the_past.set(true);
        Ok(())
    }

    /// The block at which reads are made, if they were moved back.
    pub(crate) fn past_height(&self) -> Option<u64> {
        self.is_in_the_past.get().then(|| self.height())
    }

    /// Reads go by a block's number, so they are all of one block only if this passes after them.
    pub fn confirm_block(&self, block: PastBlock) -> Result<()> {
        if self.still_has(block.0)? { Ok(()) } else { Err(Error::BlockReplaced { block: block.number() }) }
    }

    /// A block, if the node has it.
    pub(crate) fn outline_of(&self, number: u64) -> Result<Option<BlockOutline>> {
        self.request_if_allowed("eth_getBlockByNumber", json!([U64::from(number), false]))
    }
}
