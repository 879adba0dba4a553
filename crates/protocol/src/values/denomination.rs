use crate::Refusal;

/// Units, columns and rows of each rung.
const RUNGS: [(u32, u8, u8); 9] = [
    (1, 5, 5),
    (5, 4, 5),
    (10, 4, 4),
    (50, 3, 4),
    (100, 3, 3),
    (500, 2, 3),
    (1_000, 2, 2),
    (5_000, 1, 2),
    (10_000, 1, 1),
];

/// One of the nine rungs of the ladder. A [`Ladder`](crate::Ladder) gives its worth in wei.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Denomination(u8);

impl Denomination {
    /// One unit.
    pub const MIN: Self = Self(0);
    /// 10,000 units, the apex.
    pub const MAX: Self = Self(8);
    /// Every rung, smallest first.
    pub const ALL: [Self; 9] = [Self(0), Self(1), Self(2), Self(3), Self(4), Self(5), Self(6), Self(7), Self(8)];

    /// The rung with this ladder index.
    pub const fn from_index(index: u8) -> Result<Self, Refusal> {
        if index <= Self::MAX.0 { Ok(Self(index)) } else { Err(Refusal::DenominationIndexOutOfRange(index)) }
    }

    /// The rung worth exactly this many units.
    pub fn from_units(units: u64) -> Result<Self, Refusal> {
        Self::ALL.into_iter().find(|rung| u64::from(rung.units()) == units).ok_or(Refusal::OffLadder { units })
    }

    /// The denomination's ladder index, 0 to 8.
    pub const fn index(self) -> u8 {
        self.0
    }

    /// The denomination's worth in units.
    pub const fn units(self) -> u32 {
        RUNGS[self.0 as usize].0
    }

    /// Columns of the denomination's card.
    pub const fn columns(self) -> u8 {
        RUNGS[self.0 as usize].1
    }

    /// Rows of the denomination's card.
    pub const fn rows(self) -> u8 {
        RUNGS[self.0 as usize].2
    }

    /// Cells of the denomination's card.
    pub const fn cells(self) -> usize {
        self.columns() as usize * self.rows() as usize
    }
}
