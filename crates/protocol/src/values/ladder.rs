use crate::{Denomination, art::decimal};
use alloc::{format, string::String};
use alloy_primitives::U256;

/// What a unit is worth in one deployment, and so what every denomination is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ladder {
    unit: u128,
}

impl Ladder {
    /// Ethereum's ladder: 0.01 to 100 ETH.
    pub const MAINNET: Self = Self { unit: 10_000_000_000_000_000 };
    /// Sepolia's ladder: 0.0001 to 1 ETH.
    pub const TEST: Self = Self { unit: 100_000_000_000_000 };

    /// The ladder with this unit, which must be above zero and below 2^128 wei.
    pub fn new(unit_wei: U256) -> Option<Self> {
        u128::try_from(unit_wei).ok().filter(|unit| *unit > 0).map(|unit| Self { unit })
    }

    /// One unit, in wei.
    pub fn unit(self) -> U256 {
        U256::from(self.unit)
    }

    /// A number of units, in wei.
    pub fn units_to_wei(self, units: u64) -> U256 {
        self.unit() * U256::from(units)
    }

    /// A denomination's face value, in wei.
    pub fn wei(self, denomination: Denomination) -> U256 {
        self.units_to_wei(denomination.units().into())
    }

    /// The denomination worth exactly this much, if there is one.
    pub fn denomination(self, wei: U256) -> Option<Denomination> {
        Denomination::ALL.into_iter().find(|rung| self.wei(*rung) == wei)
    }

    /// A denomination as metadata names it: `0.05 ETH`.
    pub fn label(self, denomination: Denomination) -> String {
        format!("{} ETH", decimal(self.wei(denomination), 18))
    }
}
