//! Reading the chain as it is, or as it was at a block or a date: from the node, or from an index where the node has
//! pruned that state. Every figure of one command comes from one of the two, and from one block.

use super::custody::Contracts;
use crate::flags;
use alloy_primitives::Address;
use anyhow::{Context, Result};
use serde_json::{Value as Json, json};
use shapes_plan::{Wallet, custody::PackId, date, fate::Fate, words::count};
use shapes_protocol::TokenId;
use shapes_wallet::{
    BlockChoice, Client, CustodianKind, Custodians, Error, InCustody, Index, IndexedState, PastBlock, Place,
    ShapeDetails,
};
use std::ops::RangeInclusive;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "The past")]
pub(crate) struct AsOfFlags {
    /// As of the end of this block: a number, a hash, or latest, safe or finalized
    #[arg(long, value_parser = block, value_name = "BLOCK")]
    block: Option<BlockChoice>,

    /// As of the last block of this year, month, day or minute in UTC, such as 2026-11-05
    #[arg(long, value_parser = date::read, conflicts_with = "block", value_name = "DATE")]
    date: Option<RangeInclusive<u64>>,
}

/// A block as `cast` takes one.
fn block(text: &str) -> Result<BlockChoice, String> {
    let text = text.trim().trim_start_matches('#').to_ascii_lowercase();
    match text.as_str() {
        "latest" => Ok(BlockChoice::Latest),
        "earliest" => Ok(BlockChoice::Number(0)),
        "safe" => Ok(BlockChoice::Tag("safe")),
        "finalized" | "finalised" => Ok(BlockChoice::Tag("finalized")),
        "pending" => Err("a pending block can still change; use latest".into()),
        _ if text.contains(['-', '/', ':']) && date::read(&text).is_ok() => {
            Err("that is a date; give it as --date".into())
        }
        _ => (text.parse().map(BlockChoice::Hash))
            .or_else(|_| flags::block_number(&text).map(BlockChoice::Number))
            .map_err(|_| "a block is a number such as 25898721, a hash, or latest, safe or finalized".into()),
    }
}

/// The chain at one block.
pub(crate) struct ChainView<'a> {
    pub(crate) client: &'a Client,
    pub(crate) contracts: &'a Contracts,
    index: Option<&'a Index>,
    /// The block that was asked for, with the contracts that held Shapes for people then.
    past: Option<(PastBlock, Custodians)>,
    /// It answers in place of the node, which stays at its newest block.
    stand_in: Option<IndexedState<'a>>,
}

impl AsOfFlags {
    /// Names must be resolved before, since this may move the client back.
    pub(crate) fn view<'a>(
        &self,
        client: &'a Client,
        contracts: &'a Contracts,
        index: Option<&'a Index>,
    ) -> Result<ChainView<'a>> {
        let mut view = ChainView { client, contracts, index, past: None, stand_in: None };
        let Some(choice) = self.block.clone().or(self.date.clone().map(BlockChoice::Date)) else { return Ok(view) };
        let block = client.find_block(&choice)?;
        if self.date.as_ref().is_some_and(|seconds| *seconds.end() > client.known_until()) {
            tracing::warn!("--date is not over yet, so this is as of the newest block");
        }
        let mut custodians = contracts.genuine(client)?.clone();
        // The market may have been another house then.
        let market = match (client.move_back_to(block), index) {
            (Ok(()), _) => client.custodians()?.of_kind(CustodianKind::House).collect(),
            (Err(Error::StatePruned { block, .. }), Some(index)) => {
                let lacking = || format!("the node has no state of block {}", count(block));
                let state = IndexedState::at(index, client, block).with_context(lacking)?;
                view.stand_in = Some(state);
                Vec::from_iter(state.market()?)
            }
            (Err(error), _) => return Err(error.into()),
        };
        custodians.add(CustodianKind::House, market);
        view.past = Some((block, client.genuine(&custodians)?));
        Ok(view)
    }
}

impl ChainView<'_> {
    /// The block that was asked for, if one was.
    pub(crate) fn block(&self) -> Option<PastBlock> {
        self.past.as_ref().map(|(block, _)| *block)
    }

    pub(crate) fn time(&self) -> u64 {
        self.block().map_or(self.client.time(), PastBlock::time)
    }

    /// The line, and the blank one, that top a text of the past.
    pub(crate) fn heading(&self) -> String {
        let source = if self.stand_in.is_some() { ", by the index" } else { "" };
        let line =
            |it: PastBlock| format!("As of block {} ({}){source}\n\n", count(it.number()), date::write(it.time()));
        self.block().map(line).unwrap_or_default()
    }

    /// The value of `asOf` in JSON.
    pub(crate) fn to_json(&self) -> Json {
        let source = if self.stand_in.is_some() { "index" } else { "node" };
        json!(self.block().map(|it| json!({ "block": it.number(), "timestamp": it.time(), "source": source })))
    }

    /// Fails if a reorg has replaced the block during the reads.
    pub(crate) fn confirm(&self) -> Result<()> {
        Ok(self.block().map_or(Ok(()), |block| self.client.confirm_block(block))?)
    }

    fn custodians(&self) -> Result<&Custodians> {
        self.past.as_ref().map_or_else(|| self.contracts.genuine(self.client), |(_, custodians)| Ok(custodians))
    }

    pub(crate) fn holdings(&self, account: Address) -> Result<Wallet> {
        Ok(match self.stand_in {
            Some(state) => state.holdings(account)?,
            None => self.client.holdings(account, self.index)?,
        })
    }

    pub(crate) fn in_custody(&self, account: Address) -> Result<InCustody> {
        Ok(match self.stand_in {
            Some(state) => state.in_custody(account, self.custodians()?, self.time())?,
            None => self.client.in_custody(account, self.custodians()?)?,
        })
    }

    /// How many ids had been issued.
    pub(crate) fn issued(&self) -> Result<u64> {
        Ok(self.stand_in.map_or_else(|| self.client.issued(), |state| state.issued())?)
    }

    /// One Shape, if it is live.
    pub(crate) fn details(&self, id: TokenId) -> Result<Option<ShapeDetails>> {
        match self.stand_in.map_or_else(|| self.client.details(id).map(Some), |state| state.details(id)) {
            Err(Error::Reverted(revert)) if revert.missing_shape() == Some(id) => Ok(None),
            details => Ok(details?),
        }
    }

    /// What became of a Shape that was issued and is not live, if anything shows it.
    pub(crate) fn fate(&self, id: TokenId) -> Result<Option<Fate>> {
        Ok(match self.stand_in {
            Some(state) => Some(state.fate(id)?),
            None => self.client.fate(id, self.index, self.custodians()?)?,
        })
    }

    /// Where a Shape is, if its holder is a packs contract or a house.
    pub(crate) fn place_of_shape(&self, id: TokenId, holder: Address) -> Result<Option<Place>> {
        Ok(match (self.stand_in, &self.past) {
            (_, None) => self.contracts.place_of(self.client, id, holder)?,
            (None, Some((_, custodians))) => self.client.place_of_shape(id, holder, custodians)?,
            (Some(state), Some((_, custodians))) => state.place_of_shape(id, holder, custodians)?,
        })
    }

    /// Where a pack is, if its owner is a packs contract or a house.
    pub(crate) fn place_of_pack(&self, contract: Address, id: PackId, owner: Address) -> Result<Option<Place>> {
        Ok(match self.stand_in {
            Some(state) => state.place_of_pack(contract, id, owner, self.custodians()?)?,
            None => self.client.place_of_pack(contract, id, owner, self.custodians()?)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloy_primitives::B256;

    #[test]
    fn a_block_is_read_as_cast_reads_it() {
        let hash = B256::repeat_byte(0xab);
        for (text, choice) in [
            (" 1,234", BlockChoice::Number(1_234)),
            ("#1234", BlockChoice::Number(1_234)),
            ("0x4D2", BlockChoice::Number(1_234)),
            ("Latest", BlockChoice::Latest),
            ("finalized", BlockChoice::Tag("finalized")),
            (&hash.to_string(), BlockChoice::Hash(hash)),
        ] {
            assert_eq!(block(text), Ok(choice));
        }
        for (text, advice) in
            [("pending", "use latest"), ("2026-11-05", "--date"), ("-1", "a number"), ("", "a number")]
        {
            assert!(block(text).unwrap_err().contains(advice), "{text}");
        }
    }
}
