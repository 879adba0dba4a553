//! An account's statement for a period, from one snapshot of an index. GraphQL, the explorer and `shapes statement` all
//! give this one.

mod csv;
mod period;
mod read;
pub(crate) mod summary;
mod text;

pub use period::{Period, PeriodError};

use alloy_primitives::{Address, B256, U256};
use serde::{Deserialize, Serialize};
use shapes_index::custody::CustodianKind;
use shapes_protocol::TokenId;
use std::{collections::BTreeMap, fmt, iter::Sum, ops::Add};

/// What an account held directly at each end of a period, and all that came and went between. Its JSON is a promise to
/// users, which `docs/accounts.md` describes.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Statement {
    pub(crate) account: Address,
    /// The chain that the index follows.
    pub chain_id: u64,
    #[serde(flatten)]
    pub(crate) period: Period,
    /// The closing figures are as of this block. `None` for a period that ends before the deployment.
    pub(crate) block_number: Option<u64>,
    /// The time of the closing block.
    pub(crate) block_timestamp: Option<u64>,
    pub(crate) opening_wei: Wei,
    pub(crate) in_wei: Wei,
    pub(crate) out_wei: Wei,
    pub(crate) fees_wei: Wei,
    pub(crate) closing_wei: Wei,
    /// The sum of each kind of line. The kinds that need the custodians' rows are left out while those are incomplete.
    pub(crate) totals_wei: BTreeMap<Kind, Wei>,
    /// `None` while the custodians' rows are incomplete.
    pub(crate) custody: Option<Custody>,
    /// They lead from the opening to the closing.
    pub(crate) lines: Vec<Line>,
    /// They concern the account, and do not change what it holds directly.
    pub(crate) lines_apart: Vec<Line>,
    /// What the figures lack, or why they are in doubt.
    pub(crate) notes: Vec<String>,
}

/// What packs and auctions held for the account.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Custody {
    opening: Parts,
    closing: Parts,
    /// The fees of what the account minted into packs and bids.
    fees_wei: Wei,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Parts {
    pack_wei: Wei,
    claim_wei: Wei,
    bid_wei: Wei,
    lot_wei: Wei,
    proceeds_wei: Wei,
}

/// A transaction's movements of one kind with one counterparty.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Line {
    pub(crate) timestamp: u64,
    pub(crate) block_number: u64,
    pub(crate) tx_hash: B256,
    pub(crate) kind: Kind,
    pub(crate) counterparty: Option<Address>,
    /// The Shapes named were split or decomposed, and what came out of them is what went to the counterparty.
    pub(crate) is_from_reshaping: bool,
    /// The pack or the auction, of a line that names no Shapes.
    pub(crate) holding: Option<HoldingName>,
    #[serde(with = "decimal_ids")]
    pub(crate) token_ids: Vec<TokenId>,
    pub(crate) amount_wei: Wei,
    pub(crate) fee_wei: Wei,
    /// What the account holds directly after it. `None` for a line apart.
    pub(crate) balance_wei: Option<Wei>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct HoldingName {
    pub(crate) kind: CustodianKind,
    pub(crate) contract: Address,
    pub(crate) id: u64,
}

impl Line {
    pub(crate) const fn label(&self) -> &'static str {
        if self.is_from_reshaping { "Sent, made from" } else { self.kind.label() }
    }
}

impl fmt::Display for HoldingName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noun = if self.kind == CustodianKind::Packs { "pack" } else { "auction" };
        write!(f, "{noun} {} of {}", self.id, self.contract)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Kind {
    Minted,
    Received,
    FromPacks,
    FromAuctions,
    Redeemed,
    Sent,
    Burned,
    IntoPacks,
    IntoAuctions,
    MintedIntoPacks,
    MintedIntoBids,
    PacksReceived,
    PacksGiven,
    RedeemedFromPacks,
    WinningBids,
    Proceeds,
    /// ETH that the account was paid for Shapes that another held, such as those of its pack.
    PaidByRedeems,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    In,
    Out,
    Apart,
}

impl Kind {
    const ALL: [Self; 17] = [
        Self::Minted,
        Self::Received,
        Self::FromPacks,
        Self::FromAuctions,
        Self::Redeemed,
        Self::Sent,
        Self::Burned,
        Self::IntoPacks,
        Self::IntoAuctions,
        Self::MintedIntoPacks,
        Self::MintedIntoBids,
        Self::PacksReceived,
        Self::PacksGiven,
        Self::RedeemedFromPacks,
        Self::WinningBids,
        Self::Proceeds,
        Self::PaidByRedeems,
    ];

    pub(crate) const fn side(self) -> Side {
        match self {
            Self::Minted | Self::Received | Self::FromPacks | Self::FromAuctions => Side::In,
            Self::Redeemed | Self::Sent | Self::Burned | Self::IntoPacks | Self::IntoAuctions => Side::Out,
            _ => Side::Apart,
        }
    }

    pub(crate) const fn label(self) -> &'static str {
        match self {
            Self::Minted => "Minted",
            Self::Received => "Received",
            Self::FromPacks => "Out of packs",
            Self::FromAuctions => "Out of auctions",
            Self::Redeemed => "Redeemed",
            Self::Sent => "Sent",
            Self::Burned => "Backing burned",
            Self::IntoPacks => "Into packs",
            Self::IntoAuctions => "Into bids and lots",
            Self::MintedIntoPacks => "Minted into packs",
            Self::MintedIntoBids => "Minted into bids",
            Self::PacksReceived => "Packs received",
            Self::PacksGiven => "Packs given",
            Self::RedeemedFromPacks => "Redeemed from packs",
            Self::WinningBids => "Winning bids paid",
            Self::Proceeds => "Proceeds of auctions",
            Self::PaidByRedeems => "ETH from packs' and others' redeems",
        }
    }
}

/// An amount. JSON has it as a decimal string of wei, and people see it in ETH.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", from = "U256")]
pub(crate) struct Wei(pub(crate) U256);

impl From<Wei> for String {
    fn from(wei: Wei) -> Self {
        wei.0.to_string()
    }
}

impl From<U256> for Wei {
    fn from(wei: U256) -> Self {
        Self(wei)
    }
}

impl Add for Wei {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sum for Wei {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::default(), Self::add)
    }
}

impl fmt::Display for Wei {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&shapes_plan::amount::ether(self.0))
    }
}

mod decimal_ids {
    use super::{Deserialize, TokenId, U256};
    use serde::{Deserializer, Serializer};

    pub(super) fn serialize<S: Serializer>(ids: &[TokenId], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(ids.iter().map(ToString::to_string))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<TokenId>, D::Error> {
        Ok(Vec::<U256>::deserialize(deserializer)?.into_iter().map(TokenId).collect())
    }
}

/// How a statement is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Format {
    Text,
    Csv,
    Json,
}

impl Statement {
    /// The whole statement, ending with a line feed.
    pub fn write(&self, format: Format) -> String {
        match format {
            Format::Text => text::write(self),
            Format::Csv => csv::write(self),
            Format::Json => serde_json::to_string(self).expect("a statement has string keys") + "\n",
        }
    }
}
