use super::{
    genetics::{child_seed, modules_from_seed},
    hash::{hash, word},
    not_black,
    stream::Stream,
};
use crate::{ComposeRecord, Denomination, Module, Modules, Refusal, Shape, Token, TokenId};
use alloc::vec::Vec;
use alloy_primitives::{B256, U256};

/// Where a split child came from. A child keeps its origin for ever.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SplitOrigin {
    /// The parent as it was split.
    pub parent: Token,
    /// The denomination at the top of this line of splits.
    pub origin_denomination: Denomination,
    /// The child's place among the outputs, from 0.
    pub child_index: u32,
}

impl SplitOrigin {
    /// The origin of one child. `inherited` is the parent's own origin denomination, if it was a split child.
    pub fn new(parent: Token, inherited: Option<Denomination>, child_index: u32) -> Self {
        Self { parent, origin_denomination: inherited.unwrap_or(parent.shape.denomination), child_index }
    }
}

/// The children of a split, in the order of `outputs`. `newest_record` is the top of the parent's stack.
///
/// # Errors
/// Fewer than two outputs; a Black parent; outputs that do not sum to the parent.
pub fn split(
    parent: &Token,
    newest_record: Option<&ComposeRecord>,
    outputs: &[Denomination],
) -> Result<Vec<Shape>, Refusal> {
    Ok(CheckedSplit::of_token(parent, outputs)?.children(newest_record))
}

/// A split that has passed its checks.
#[derive(Debug)]
pub(crate) struct CheckedSplit {
    pub(crate) parent: Token,
    outputs: Vec<Denomination>,
}

impl CheckedSplit {
    pub(super) fn of_token(parent: &Token, outputs: &[Denomination]) -> Result<Self, Refusal> {
        let indices: Vec<u8> = outputs.iter().map(|output| output.index()).collect();
        Self::new(parent.id, &indices, |_| Ok(parent.shape))
    }

    /// Runs the checks in the contract's order. `find` adds those that need state: live, and held by the caller.
    pub(crate) fn new<E: From<Refusal>>(
        id: TokenId,
        indices: &[u8],
        find: impl FnOnce(TokenId) -> Result<Shape, E>,
    ) -> Result<Self, E> {
        if indices.len() < 2 {
            return Err(Refusal::SplitTooFewOutputs.into());
        }
        let parent = not_black(Token { id, shape: find(id)? })?;
        let outputs = indices.iter().map(|&index| Denomination::from_index(index)).collect::<Result<Vec<_>, _>>()?;
        let parent_units = parent.shape.denomination.units().into();
        let output_units = outputs.iter().map(|output| u64::from(output.units())).sum();
        if parent_units != output_units {
            return Err(Refusal::SplitSumMismatch { parent_units, output_units }.into());
        }
        Ok(Self { parent, outputs })
    }

    pub(super) fn children(&self, newest_record: Option<&ComposeRecord>) -> Vec<Shape> {
        let parent = &self.parent.shape;
        let donated: Option<Vec<Module>> = newest_record
            .map(|record| record.donors().into_iter().flat_map(|donor| donor.effective_modules().to_vec()).collect());
        let mut origins_left = parent.origin_count;
        let child = |(index, &denomination): (u64, &Denomination)| {
            let pool: &[Module] = match &donated {
                Some(pool) => pool,
                None => &modules_from_seed(parent.seed, denomination, parent.gene),
            };
            let places = sampled_places(parent.seed, denomination, index, pool.len());
            let origin_count = origins_left.min(denomination.units());
            origins_left -= origin_count;
            Shape {
                seed: child_seed(parent.seed, U256::from(index)),
                denomination,
                origin_count,
                modules: Some(Modules::draw(denomination, places.map(|place| pool[place]))),
                ..*parent
            }
        };
        (0..).zip(&self.outputs).map(child).collect()
    }
}

/// The place in its pool that each cell of a child copies, drawn with replacement.
pub(super) fn sampled_places(
    parent_seed: B256,
    denomination: Denomination,
    index: u64,
    pool: usize,
) -> impl Iterator<Item = usize> {
    let mut stream =
        Stream::open(hash(&[b"Shapes/sample-split/v1", &parent_seed[..], &[denomination.index()], &word(index)]));
    (0..denomination.cells()).map(move |_| stream.below(pool))
}
