//! Split, and where a child came from.

use super::{Frame, state::TOTAL_SUPPLY};
use crate::{
    Shape, SplitOrigin,
    abi::IShapes as I,
    contracts::{
        failure::{Abort, Result},
        gas,
    },
    events,
    operations::{Split, SplitOutcome},
    rules::split::CheckedSplit,
};
use alloc::vec::Vec;
use alloy_primitives::{Address, U256};

impl Frame<'_> {
    /// Gives the children's ids.
    pub(super) fn split(&mut self, parent_id: U256, outputs: &[u8], to: Address) -> Result<Vec<U256>> {
        let checked = CheckedSplit::new(parent_id.into(), outputs, |id| self.held(id).map(|token| token.shape))?;
        self.host.charge(gas::SPLIT + gas::each(outputs.len(), gas::SPLIT_CHILD))?;
        let parent = checked.parent;
        let SplitOutcome { children, was_owner_token } = Split(checked).apply(self)?;
        TOTAL_SUPPLY.add(self.host, U256::from(children.len() - 1))?;
        self.emit_all(events::split(self.message.caller, &parent, was_owner_token, &children))?;
        self.deliver(to, &children)?;
        Ok(children.iter().map(|child| child.id.0).collect())
    }

    pub(super) fn preview_split(&mut self, parent_id: U256, outputs: &[u8]) -> Result<Vec<I::ShapeChildPreview>> {
        let checked = CheckedSplit::new(parent_id.into(), outputs, |id| self.live(id))?;
        self.host.charge(gas::each(outputs.len(), gas::PREVIEW_TOKEN))?;
        let children = Split(checked).preview(self)?;
        let preview = |child: &Shape| I::ShapeChildPreview {
            seed: child.seed,
            denominationIndex: child.denomination.index(),
            originCount: child.origin_count,
            inkGene: child.gene.index(),
            faceValueWei: self.ladder.wei(child.denomination),
            modules: child.stored_bytes().into(),
        };
        Ok(children.iter().map(preview).collect())
    }

    pub(super) fn split_origin_view(&mut self, id: U256) -> Result<I::splitOriginOfReturn> {
        let SplitOrigin { parent, origin_denomination, child_index } =
            self.split_origin(id.into())?.ok_or_else(|| Abort::with(I::NotASplitChild { tokenId: id }))?;
        Ok(I::splitOriginOfReturn {
            parentSeed: parent.shape.seed,
            parentId: parent.id.0,
            parentDenomIndex: parent.shape.denomination.index(),
            originDenomIndex: origin_denomination.index(),
            parentInkGene: parent.shape.gene.index(),
            parentModules: parent.shape.effective_modules().to_bytes().into(),
            childIndex: U256::from(child_index),
        })
    }
}
