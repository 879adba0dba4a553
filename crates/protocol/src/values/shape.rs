use crate::{Denomination, Gene, Modules, Refusal, rules::genetics};
use alloc::vec::Vec;
use alloy_primitives::{B256, U256};

/// The state of one Shape, apart from its id and its holder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The seed, which is fixed for the Shape's life.
    pub seed: B256,
    /// The Shape's rung of the ladder.
    pub denomination: Denomination,
    /// How many paid mints the Shape is credited with.
    pub origin_count: u32,
    /// The ink gene.
    pub gene: Gene,
    /// The stored picture, or `None` when it is drawn from the seed.
    pub modules: Option<Modules>,
    /// Whether the Shape's backing has been burned.
    pub is_black: bool,
}

impl Shape {
    /// What a mint with this seed creates.
    pub fn minted(seed: B256, denomination: Denomination) -> Self {
        let gene = genetics::gene_at_mint(seed, denomination);
        Self { seed, denomination, origin_count: 1, gene, modules: None, is_black: false }
    }

    /// A Shape that is not Black, from its fields as the ABI has them. Empty `modules` means none are stored.
    pub fn from_abi(
        seed: B256,
        denomination: u8,
        origin_count: u32,
        gene: u8,
        modules: &[u8],
    ) -> Result<Self, Refusal> {
        let denomination = Denomination::from_index(denomination)?;
        let modules = if modules.is_empty() { None } else { Some(Modules::from_bytes(denomination, modules)?) };
        Ok(Self { seed, denomination, origin_count, gene: Gene::from_index(gene)?, modules, is_black: false })
    }

    /// The picture that the Shape shows.
    pub fn effective_modules(&self) -> Modules {
        self.modules.unwrap_or_else(|| genetics::modules_from_seed(self.seed, self.denomination, self.gene))
    }

    /// The stored picture as the ABI has it: empty when there is none.
    pub fn stored_bytes(&self) -> Vec<u8> {
        self.modules.map(|modules| modules.to_bytes()).unwrap_or_default()
    }

    /// The units that redeeming the Shape pays.
    pub const fn backing_units(&self) -> u32 {
        if self.is_black { 0 } else { self.denomination.units() }
    }

    /// How the Shape came to be.
    pub fn formation(&self) -> Formation {
        Formation::of(self.denomination, U256::from(self.origin_count), self.is_black)
    }
}

/// How a Shape came to be, judged by its origins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Formation {
    /// No origins.
    Fragment,
    /// One origin.
    Direct,
    /// Several origins.
    Composed,
    /// One origin for each of its units, and more than one unit.
    Complete,
    /// The backing is burned.
    Black,
}

impl Formation {
    /// The renderer takes any 256-bit origin count, so this does too.
    pub(crate) fn of(denomination: Denomination, origins: U256, is_black: bool) -> Self {
        if is_black {
            return Self::Black;
        }
        match origins.saturating_to::<u32>() {
            0 => Self::Fragment,
            1 => Self::Direct,
            origins if origins == denomination.units() => Self::Complete,
            _ => Self::Composed,
        }
    }

    /// The formation's number in the ABI.
    pub const fn index(self) -> u8 {
        self as u8
    }

    /// The formation's name in metadata.
    pub const fn name(self) -> &'static str {
        ["Fragment", "Direct", "Composed", "Complete", "Black"][self as usize]
    }
}
