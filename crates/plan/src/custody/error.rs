//! Why there is no plan for a pack or an auction.

use super::{AuctionId, PackHolder, PackId};
use crate::{amount::units_as_ether, words};
use alloy_primitives::Address;
use shapes_protocol::{
    Ladder, TokenId,
    custody::{CustodyRefusal, MIN_PACK_UNITS},
};

/// Why there is no plan for a pack or an auction. A message states the cause, and leaves advice to the caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum CustodyError {
    /// One of the protocol's rules refuses a step.
    #[error("{}", describe_refusal(*.refusal, *.ladder))]
    Rule { refusal: CustodyRefusal, ladder: Ladder },
    #[error("pack {pack} of {contract} {}", describe_holder(*.holder, *.account))]
    UnusablePack { contract: Address, pack: PackId, holder: PackHolder, account: Address },
    #[error("pack {pack} holds #{id}, the owner token, which a redeem ends for good")]
    HoldsOwnerToken { pack: PackId, id: TokenId },
    #[error(
        "pack {pack} {}, and its Shapes can then go only to the account that claims them",
        if *.is_sealed { "is so large that it is opened in stages" } else { "is unsealed" }
    )]
    ClaimForAnother { pack: PackId, is_sealed: bool },
    #[error(
        "the named cards and those in escrow hold {} ETH, which is more than the bid of {} ETH",
        units_as_ether(*.given_units, *.ladder),
        units_as_ether(*.total_units, *.ladder)
    )]
    CardsAboveBid { given_units: u64, total_units: u64, ladder: Ladder },
    #[error("auction {0} has no bid, and its clock starts only with the first")]
    NoBid(AuctionId),
    #[error(
        "auction {auction} runs until {}, which is {} after the chain's newest block",
        words::time(*.end_time),
        words::duration(.end_time.saturating_sub(*.now))
    )]
    StillRunning { auction: AuctionId, end_time: u64, now: u64 },
    #[error("only its seller, {seller}, can cancel auction {auction}")]
    NotSeller { auction: AuctionId, seller: Address },
    #[error("auction {0} has a bid, so it cannot be cancelled")]
    HasBid(AuctionId),
}

fn describe_holder(holder: PackHolder, account: Address) -> String {
    match holder {
        PackHolder::Owner(owner) if owner == account => "is still sealed".into(),
        PackHolder::Owner(owner) => format!("is held by {owner}, not by {account}"),
        PackHolder::Claimant(claimant) if claimant == account => "is unsealed".into(),
        PackHolder::Claimant(claimant) => format!("is unsealed, and its Shapes are for {claimant}, not for {account}"),
        PackHolder::Nobody => "is gone: it was opened, redeemed or merged into another".into(),
    }
}

/// The rules count in units and seconds, and a holder in ETH and dates.
pub(super) fn describe_refusal(refusal: CustodyRefusal, ladder: Ladder) -> String {
    let ether = |units| units_as_ether(units, ladder);
    match refusal {
        CustodyRefusal::PackBelowMinimum { units } => {
            format!(
                "a pack must hold at least {} ETH, and this one would hold {} ETH",
                ether(MIN_PACK_UNITS),
                ether(units)
            )
        }
        CustodyRefusal::BidTooLow { provided, required } => {
            format!("a bid of {} ETH is too low: the minimum is {} ETH", ether(provided), ether(required))
        }
        CustodyRefusal::NotStarted { auction, start_time } => {
            format!("auction {auction} has not started: it takes bids from {}", words::time(start_time))
        }
        refusal => refusal.to_string(),
    }
}
