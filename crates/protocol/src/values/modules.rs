use crate::{Denomination, Module, Refusal};
use alloc::vec::Vec;
use core::{fmt, ops::Deref};

const MOST_CELLS: usize = Denomination::MIN.cells();

/// A whole card: one [`Module`] per cell of a denomination's grid, row by row.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Modules {
    denomination: Denomination,
    cells: [Module; MOST_CELLS],
}

impl Modules {
    /// Reads the bytes that the contract stores for a card of this denomination.
    pub fn from_bytes(denomination: Denomination, bytes: &[u8]) -> Result<Self, Refusal> {
        Self::check_length(denomination, bytes.len())?;
        let mut cells = [Module::default(); MOST_CELLS];
        for (index, &byte) in bytes.iter().enumerate() {
            cells[index] = Module::from_byte(byte).ok_or(Refusal::InvalidModuleByte { index, byte })?;
        }
        Ok(Self { denomination, cells })
    }

    /// The denomination whose grid the card fills.
    pub const fn denomination(&self) -> Denomination {
        self.denomination
    }

    /// The bytes that the contract stores.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.iter().map(|module| module.byte()).collect()
    }

    pub(crate) fn check_length(denomination: Denomination, actual: usize) -> Result<(), Refusal> {
        let expected = denomination.cells();
        if actual == expected { Ok(()) } else { Err(Refusal::InvalidModuleLength { expected, actual }) }
    }

    /// Fills the grid cell by cell.
    pub(crate) fn draw(denomination: Denomination, modules: impl Iterator<Item = Module>) -> Self {
        let mut cells = [Module::default(); MOST_CELLS];
        for (cell, module) in cells[..denomination.cells()].iter_mut().zip(modules) {
            *cell = module;
        }
        Self { denomination, cells }
    }
}

impl Deref for Modules {
    type Target = [Module];

    fn deref(&self) -> &[Module] {
        &self.cells[..self.denomination.cells()]
    }
}

impl fmt::Debug for Modules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&alloy_primitives::hex::encode_prefixed(self.to_bytes()))
    }
}
