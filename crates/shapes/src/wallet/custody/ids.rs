//! The ids of packs and auctions, which are typed as those of Shapes are.

use crate::{flags::excerpt, wallet::command_line};
use anyhow::{Result, anyhow};
use shapes_plan::{
    custody::{AuctionId, PackId},
    ids::{self, IdError},
};
use shapes_protocol::TokenId;

fn numbers(words: &[String], noun: &str) -> Result<Vec<u64>> {
    if words.is_empty() {
        return Ok(Vec::new());
    }
    let ids = ids::distinct(&words.join(" ")).map_err(|error| match error {
        IdError::NotAnId(text) | IdError::NotAnIdOrRange(text) => {
            anyhow!("{text:?} is no {noun}'s id; write ids like 12, #12 or 3-7")
        }
        IdError::Repeated(id) => anyhow!("{noun} {id} is listed twice; list each once"),
        IdError::Empty => anyhow!("no {noun} is named; write ids like 12, #12 or 3-7"),
        error @ (IdError::BackwardRange { .. } | IdError::TooMany) => error.into(),
    })?;
    Ok(ids.iter().map(|id| id.0.saturating_to()).collect())
}

fn number(text: &str, noun: &str) -> Result<u64> {
    let id = ids::one(text).map_err(|_| anyhow!("{:?} is no {noun}'s id; write it like 12 or #12", excerpt(text)))?;
    Ok(id.0.saturating_to())
}

pub(crate) fn pack(text: &str) -> Result<PackId> {
    number(text, "pack").map(PackId)
}

pub(crate) fn auction(text: &str) -> Result<AuctionId> {
    number(text, "auction").map(AuctionId)
}

/// No words give no packs.
pub(crate) fn packs(words: &[String]) -> Result<Vec<PackId>> {
    Ok(numbers(words, "pack")?.into_iter().map(PackId).collect())
}

/// No words give no auctions.
pub(crate) fn auctions(words: &[String]) -> Result<Vec<AuctionId>> {
    Ok(numbers(words, "auction")?.into_iter().map(AuctionId).collect())
}

/// No words give no Shapes.
pub(crate) fn shapes(words: &[String]) -> Result<Vec<TokenId>> {
    Ok(if words.is_empty() { Vec::new() } else { ids::distinct(&words.join(" "))? })
}

/// Ids of any kind as a command line has them.
pub(crate) fn plain(numbers: impl IntoIterator<Item = u64>) -> String {
    command_line::ids(&numbers.into_iter().map(TokenId::from).collect::<Vec<_>>())
}
