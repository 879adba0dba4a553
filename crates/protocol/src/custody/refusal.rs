use super::{MAX_CARDS_PER_BID, MIN_PACK_UNITS};
use alloy_primitives::{Address, U256};

/// Why a rule of packs or auctions turns its arguments down. The contracts revert with the error of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum CustodyRefusal {
    #[error("a pack needs at least {MIN_PACK_UNITS} units, not {units}")]
    PackBelowMinimum { units: u64 },
    #[error("an auction lasts from 1 second to 30 days")]
    DurationOutOfRange,
    #[error("the extension window is longer than the auction")]
    ExtensionWindowTooLong,
    #[error("an auction must start within 30 days")]
    StartTooFar,
    #[error("the seller cannot bid")]
    SellerCannotBid,
    #[error("auction {0} is already settled or cancelled")]
    AuctionAlreadySettled(U256),
    #[error("auction {auction} does not start until time {start_time}")]
    NotStarted { auction: U256, start_time: u64 },
    #[error("auction {0} is over")]
    AuctionOver(U256),
    #[error("a bid may have at most {MAX_CARDS_PER_BID} cards, not {0}")]
    TooManyCards(U256),
    #[error("the bid is {provided} units, but the minimum is {required}")]
    BidTooLow { provided: u64, required: u64 },
    #[error("auction {0} is still running")]
    AuctionStillRunning(U256),
    #[error("only the seller can cancel an auction, once, and before any bid")]
    InvalidAuction,
    #[error("the lot of auction {0} is already claimed")]
    LotAlreadyClaimed(U256),
    #[error("the lot of auction {auction} is not for {caller}")]
    NotLotRecipient { auction: U256, caller: Address },
    #[error("auction {auction} has no cards of {bidder} to release")]
    NothingToWithdraw { auction: U256, bidder: Address },
}
