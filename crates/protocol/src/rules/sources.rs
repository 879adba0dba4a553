//! Where each cell of a sampled card came from.

use super::{compose::sampled_cells, split::sampled_places};
use crate::{ComposeRecord, Denomination, Shape, SplitOrigin, Token, TokenId};
use alloc::vec::Vec;
use core::iter;

/// The cell that one cell of a composed or split Shape is a copy of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CellSource {
    /// The donor, as it was then.
    pub donor: Token,
    /// The place among the donor's modules, from 0.
    pub cell: usize,
}

impl ComposeRecord {
    /// The source of each cell of the Shape that this compose made. There are none if no compose could have left this
    /// record.
    pub fn cell_sources(&self, survivor: TokenId) -> Vec<CellSource> {
        let shapes = self.donors();
        let units = shapes.iter().map(|donor| u64::from(donor.denomination.units())).sum();
        let Ok(made) = Denomination::from_units(units) else { return Vec::new() };
        if self.inputs.is_empty() {
            return Vec::new();
        }
        let donors = self.donor_tokens(survivor);
        sampled_cells(&shapes, made).map(|(donor, cell)| CellSource { donor: donors[donor], cell }).collect()
    }

    fn donor_tokens(&self, survivor: TokenId) -> Vec<Token> {
        let mut ids: Vec<TokenId> = self.inputs.iter().map(|input| input.id).collect();
        ids.sort_unstable();
        iter::once(survivor).chain(ids).zip(self.donors()).map(|(id, shape)| Token::new(id, *shape)).collect()
    }
}

impl SplitOrigin {
    /// The source of each cell of the child, which was born with this denomination. `newest_record` is the parent's.
    ///
    /// Without a record the one donor is the parent's seed and gene, drawn on the child's grid.
    pub fn cell_sources(&self, denomination: Denomination, newest_record: Option<&ComposeRecord>) -> Vec<CellSource> {
        let redrawn = Token::new(self.parent.id, Shape { denomination, modules: None, ..self.parent.shape });
        let donors = newest_record.map_or_else(|| [redrawn].into(), |record| record.donor_tokens(self.parent.id));
        let pool: Vec<(&Token, usize)> = donors
            .iter()
            .flat_map(|donor| (0..donor.shape.denomination.cells()).map(move |cell| (donor, cell)))
            .collect();
        let places = sampled_places(self.parent.shape.seed, denomination, self.child_index.into(), pool.len());
        places.map(|place| pool[place]).map(|(donor, cell)| CellSource { donor: *donor, cell }).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{B256, Module, compose, split};

    fn copied(sources: &[CellSource]) -> Vec<Module> {
        sources.iter().map(|source| source.donor.shape.effective_modules()[source.cell]).collect()
    }

    #[test]
    fn the_sources_hold_the_modules_that_were_sampled() {
        let minted = |id: u8, rung: usize| {
            Token::new(u64::from(id), Shape::minted(B256::repeat_byte(id), Denomination::ALL[rung]))
        };
        let survivor = minted(4, 0);
        let inputs = [minted(9, 0), minted(2, 1), minted(7, 0), minted(1, 0), minted(5, 0)];
        let parent = Token::new(survivor.id, compose(&survivor, &inputs).unwrap());
        let record = ComposeRecord::new(survivor.shape, inputs.into(), None);
        assert_eq!(copied(&record.cell_sources(survivor.id)), *parent.shape.effective_modules());

        let outputs = [1, 0, 0, 0, 0, 0].map(|rung| Denomination::ALL[rung]);
        for record in [Some(&record), None] {
            for (index, child) in (0..).zip(split(&parent, record, &outputs).unwrap()) {
                let sources = SplitOrigin::new(parent, None, index).cell_sources(child.denomination, record);
                assert_eq!(copied(&sources), *child.effective_modules());
            }
        }
    }
}
