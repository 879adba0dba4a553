//! Seeds, and what a seed alone decides.

use super::{
    hash::{hash, roll, word},
    stream::Stream,
};
use crate::{Denomination, Gene, Kind, Module, Modules, TokenId};
use alloy_primitives::{Address, B256, U256};

/// What the seeds of a mint depend on, besides the ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MintContext {
    /// The block's `prevRandao`.
    pub prev_randao: B256,
    /// The hash of the block before; zero at block 0.
    pub parent_hash: B256,
    /// The block's number.
    pub block_number: u64,
    /// The block's time.
    pub timestamp: u64,
    /// The chain's id.
    pub chain_id: u64,
    /// The address of the Shapes contract.
    pub shapes: Address,
}

impl MintContext {
    /// The ids and seeds that one call mints, without end.
    pub fn seeds(&self, first: TokenId) -> impl Iterator<Item = (TokenId, B256)> + use<> {
        let root = hash(&[
            &self.prev_randao[..],
            &self.parent_hash[..],
            &word(self.block_number),
            &word(self.timestamp),
            &word(self.chain_id),
            &self.shapes[..],
            &first.0.to_be_bytes::<32>(),
        ]);
        first.onwards().map(move |id| (id, hash(&[&root[..], &id.0.to_be_bytes::<32>()])))
    }
}

/// The seed of a split's child number `index`, counted from 0.
pub fn child_seed(parent_seed: B256, index: U256) -> B256 {
    hash(&[&parent_seed[..], &index.to_be_bytes::<32>()])
}

pub(crate) fn gene_at_mint(seed: B256, denomination: Denomination) -> Gene {
    let roll = roll(hash(&[b"ink:mint", &seed[..]]));
    // Only the smallest Shapes can be minted with a rare gene.
    let bounds: [u8; 7] =
        if denomination == Denomination::MIN { [3, 10, 25, 75, 90, 97, 100] } else { [0, 0, 20, 80, 100, 100, 100] };
    Gene::ALL[bounds.partition_point(|bound| *bound <= roll)]
}

pub(crate) fn modules_from_seed(seed: B256, denomination: Denomination, gene: Gene) -> Modules {
    let mut stream = Stream::open(seed);
    stream.draw();
    let modules = core::iter::repeat_with(|| {
        let kind = Kind::ALL[stream.below(Kind::ALL.len())];
        let solid = stream.chance(gene.percent_solid());
        let turns = match kind.orientations() {
            1 => 0,
            orientations => [0, 1, 2, 3][stream.below(orientations.into())],
        };
        Module::new(kind, solid, turns)
    });
    Modules::draw(denomination, modules)
}
