use crate::Refusal;

/// The ink gene: how likely a Shape's marks are to be solid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "the names are the protocol's own")]
pub enum Gene {
    Void,
    Faint,
    Sparse,
    Murk,
    Dense,
    Rich,
    Solid,
}

impl Gene {
    /// Every gene, lightest first.
    pub const ALL: [Self; 7] =
        [Self::Void, Self::Faint, Self::Sparse, Self::Murk, Self::Dense, Self::Rich, Self::Solid];

    /// The gene with this number.
    pub fn from_index(index: u8) -> Result<Self, Refusal> {
        Self::ALL.get(usize::from(index)).copied().ok_or(Refusal::InvalidGene(index))
    }

    /// The gene's number, 0 to 6.
    pub const fn index(self) -> u8 {
        self as u8
    }

    /// The gene's name in metadata.
    pub const fn name(self) -> &'static str {
        ["Void", "Faint", "Sparse", "Murk", "Dense", "Rich", "Solid"][self as usize]
    }

    /// The chance, in percent, that a mark drawn from a seed is solid.
    pub const fn percent_solid(self) -> u8 {
        [0, 15, 35, 50, 65, 85, 100][self as usize]
    }

    /// The gene's rarity in metadata.
    pub const fn tier(self) -> &'static str {
        match self {
            Self::Void | Self::Solid => "Mythic",
            Self::Faint | Self::Rich => "Rare",
            Self::Sparse | Self::Murk | Self::Dense => "Common",
        }
    }
}
