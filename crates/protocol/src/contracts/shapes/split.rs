use super::{
    Frame,
    state::{TOTAL_MINTED, TOTAL_SUPPLY},
};
use crate::{
    Shape, SplitOrigin, Token, TokenId,
    abi::IShapes as I,
    contracts::{
        failure::{Abort, Result},
        gas,
    },
    events,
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
        let shapes = checked.children(self.newest_record(parent.id)?.as_ref());
        let first = TokenId(TOTAL_MINTED.get(self.host)?);
        let children: Vec<Token> = first.onwards().zip(shapes).map(|(id, shape)| Token { id, shape }).collect();

        self.destroy(parent.id)?;
        TOTAL_MINTED.add(self.host, U256::from(children.len()))?;
        TOTAL_SUPPLY.add(self.host, U256::from(children.len() - 1))?;
        let is_owner_token = self.owner_token()? == Some(parent.id);
        if is_owner_token {
            self.set_owner_token(Some(first))?;
        }
        let inherited = self.split_origin(parent.id)?.map(|origin| origin.origin_denomination);
        for (index, child) in (0..).zip(&children) {
            self.store_token(child)?;
            self.store_split_origin(child.id, &SplitOrigin::new(parent, inherited, index))?;
        }
        self.emit_all(events::split(self.message.caller, &parent, is_owner_token, &children))?;
        self.deliver(to, &children)?;
        Ok(children.iter().map(|child| child.id.0).collect())
    }

    pub(super) fn preview_split(&mut self, parent_id: U256, outputs: &[u8]) -> Result<Vec<I::ShapeChildPreview>> {
        let checked = CheckedSplit::new(parent_id.into(), outputs, |id| self.live(id))?;
        self.host.charge(gas::each(outputs.len(), gas::PREVIEW_TOKEN))?;
        let children = checked.children(self.newest_record(parent_id.into())?.as_ref());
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
