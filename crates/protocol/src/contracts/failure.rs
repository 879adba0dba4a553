use super::Halt;
use crate::{
    Ladder, Refusal,
    abi::{IShapeAuctionHouse as House, IShapePacks, IShapeRenderer, IShapes},
    custody::{CustodyRefusal, MIN_PACK_UNITS},
};
use alloc::vec::Vec;
use alloy_primitives::U256;
use alloy_sol_types::{Panic, PanicKind, SolError};

/// Why a call did not succeed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The call reverted with this data.
    Revert(Vec<u8>),
    /// The call cannot go on, and forfeits its gas.
    Halt,
}

impl From<Halt> for Failure {
    fn from(_: Halt) -> Self {
        Self::Halt
    }
}

/// A failure on its way out of a contract. A rule's refusal counts units, and becomes wei only at the end.
pub(super) enum Abort {
    Failed(Failure),
    Refused(Refusal),
    CustodyRefused(CustodyRefusal),
}

pub(super) type Result<T> = core::result::Result<T, Abort>;

impl Abort {
    /// A revert without data.
    pub(super) const EMPTY: Self = Self::Failed(Failure::Revert(Vec::new()));

    pub(super) fn with(error: impl SolError) -> Self {
        Self::with_data(error.abi_encode())
    }

    pub(super) fn with_data(data: impl Into<Vec<u8>>) -> Self {
        Self::Failed(Failure::Revert(data.into()))
    }

    pub(super) fn overflow() -> Self {
        Self::with(Panic::from(PanicKind::UnderOverflow))
    }

    pub(super) fn into_failure(self, ladder: Ladder) -> Failure {
        match self {
            Self::Failed(failure) => failure,
            Self::Refused(refusal) => Failure::Revert(revert_data(refusal, ladder)),
            Self::CustodyRefused(refusal) => Failure::Revert(custody_revert_data(refusal, ladder)),
        }
    }
}

impl From<Halt> for Abort {
    fn from(_: Halt) -> Self {
        Self::Failed(Failure::Halt)
    }
}

impl From<Refusal> for Abort {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<CustodyRefusal> for Abort {
    fn from(refusal: CustodyRefusal) -> Self {
        Self::CustodyRefused(refusal)
    }
}

pub(super) fn require(condition: bool, error: impl SolError) -> Result<()> {
    if condition { Ok(()) } else { Err(Abort::with(error)) }
}

fn revert_data(refusal: Refusal, ladder: Ladder) -> Vec<u8> {
    match refusal {
        Refusal::DenominationIndexOutOfRange(index) => {
            IShapes::DenominationIndexOutOfRange { index: U256::from(index) }.abi_encode()
        }
        Refusal::OffLadder { units } => {
            IShapes::UnsupportedDenomination { amountWei: ladder.units_to_wei(units) }.abi_encode()
        }
        Refusal::InvalidGene(gene) => IShapes::InvalidGene { gene: U256::from(gene) }.abi_encode(),
        Refusal::InvalidModuleLength { expected, actual } => {
            IShapeRenderer::InvalidModuleLength { expected: U256::from(expected), actual: U256::from(actual) }
                .abi_encode()
        }
        Refusal::InvalidModuleByte { index, byte } => {
            IShapeRenderer::InvalidModuleByte { index: U256::from(index), value: [byte].into() }.abi_encode()
        }
        Refusal::NoComposeInputs => IShapes::NoComposeInputs.abi_encode(),
        Refusal::DuplicateComposeInput(id) => IShapes::DuplicateComposeInput { tokenId: id.0 }.abi_encode(),
        Refusal::CannotComposeWithSelf(id) => IShapes::CannotComposeWithSelf { tokenId: id.0 }.abi_encode(),
        Refusal::TokenIsBlack(id) => IShapes::TokenIsBlack { tokenId: id.0 }.abi_encode(),
        Refusal::SplitTooFewOutputs => IShapes::SplitTooFewOutputs.abi_encode(),
        Refusal::SplitSumMismatch { parent_units, output_units } => IShapes::SplitSumMismatch {
            inputBacking: ladder.units_to_wei(parent_units),
            outputSum: ladder.units_to_wei(output_units),
        }
        .abi_encode(),
        Refusal::NotApexComplete(id) => IShapes::NotApexComplete { tokenId: id.0 }.abi_encode(),
    }
}

fn custody_revert_data(refusal: CustodyRefusal, ladder: Ladder) -> Vec<u8> {
    use CustodyRefusal::*;
    match refusal {
        PackBelowMinimum { units } => IShapePacks::PackBelowMinimum {
            valueWei: ladder.units_to_wei(units),
            minimum: ladder.units_to_wei(MIN_PACK_UNITS),
        }
        .abi_encode(),
        DurationOutOfRange => House::DurationOutOfRange.abi_encode(),
        ExtensionWindowTooLong => House::ExtensionWindowTooLong.abi_encode(),
        StartTooFar => House::StartTooFar.abi_encode(),
        SellerCannotBid => House::SellerCannotBid.abi_encode(),
        InvalidAuction => House::InvalidAuction.abi_encode(),
        AuctionAlreadySettled(id) => House::AuctionAlreadySettled { auctionId: id }.abi_encode(),
        AuctionOver(id) => House::AuctionOver { auctionId: id }.abi_encode(),
        AuctionStillRunning(id) => House::AuctionStillRunning { auctionId: id }.abi_encode(),
        LotAlreadyClaimed(id) => House::LotAlreadyClaimed { auctionId: id }.abi_encode(),
        NotStarted { auction, start_time } => {
            House::NotStarted { auctionId: auction, startTime: start_time }.abi_encode()
        }
        TooManyCards(provided) => House::TooManyCards { provided }.abi_encode(),
        BidTooLow { provided, required } => House::BidTooLow { provided, required }.abi_encode(),
        NotLotRecipient { auction, caller } => House::NotLotRecipient { auctionId: auction, caller }.abi_encode(),
        NothingToWithdraw { auction, bidder } => House::NothingToWithdraw { auctionId: auction, bidder }.abi_encode(),
    }
}
