//! About what each step costs: the designer's measurements on Ethereum, rounded up.

/// The most that one transaction may use on Ethereum (EIP-7825).
pub const CAP: u64 = 16_777_216;

/// A cost with a fixed part, and a part for each Shape made or used up, or each byte stored.
#[derive(Clone, Copy)]
pub(crate) struct Cost {
    fixed: u64,
    each: u64,
}

pub(crate) const MINT: Cost = Cost { fixed: 190_000, each: 74_000 };
pub(crate) const COMPOSE: Cost = Cost { fixed: 580_000, each: 115_000 };
pub(crate) const DECOMPOSE: Cost = Cost { fixed: 100_000, each: 64_000 };
pub(crate) const SPLIT: Cost = Cost { fixed: 200_000, each: 142_000 };
pub(crate) const TRANSFER: u64 = 90_000;
pub(crate) const REDEEM: u64 = 100_000;
pub(crate) const BURN_BACKING: u64 = 150_000;
/// A setting of a word or two. The designer measured no setting, so these three are bounds from the EVM's prices.
pub(crate) const SETTING: u64 = 80_000;
/// A setting that also asks or pays another contract.
pub(crate) const SETTING_WITH_CALL: u64 = 150_000;
/// The metadata's text, for each byte. The fixed part covers clearing the longest text that may be there.
pub(crate) const TEXT: Cost = Cost { fixed: 800_000, each: 1_200 };
/// A split reads every donor of its parent's newest record.
pub(crate) const DONOR: u64 = 10_000;

// The designer measured neither packs nor the house, so the figures below are bounds from the EVM's prices.
/// A new pack, an addition or a bid, for each Shape that it pulls.
pub(crate) const INTAKE: Cost = Cost { fixed: 260_000, each: 120_000 };
/// A mint of one denomination by a packs contract or a house, which also notes each Shape.
pub(crate) const MINT_INTO_CUSTODY: Cost = Cost { fixed: MINT.fixed, each: MINT.each + 56_000 };
/// Shapes that leave a pack or an escrow.
pub(crate) const RELEASE: Cost = Cost { fixed: 180_000, each: 30_000 };
pub(crate) const REDEEM_FROM_PACK: Cost = Cost { fixed: 220_000, each: 45_000 };
/// One pack that is merged into another, for each of its Shapes.
pub(crate) const MERGE: Cost = Cost { fixed: 160_000, each: 40_000 };
pub(crate) const CREATE_AUCTION: u64 = 400_000;

impl Cost {
    pub(crate) const fn of(self, count: usize) -> u64 {
        self.fixed + self.each * count as u64
    }

    /// The cost of so many Shapes in all, where the fixed part is paid for each batch.
    pub(crate) const fn in_batches(self, batches: usize, count: usize) -> u64 {
        self.fixed * batches as u64 + self.each * count as u64
    }

    /// How many Shapes fit in this much gas, but never under five, with which any job can be staged. A step that is then
    /// too large is refused when the plan is finished.
    pub(crate) fn most_within(self, gas: u64) -> usize {
        usize::try_from(gas.saturating_sub(self.fixed) / self.each).unwrap_or(usize::MAX).max(5)
    }
}

/// What a plan may fill. The rest is for the figures' error, and for what a call must hold in reserve.
pub const fn budget(cap: u64) -> u64 {
    cap - cap / 25
}
