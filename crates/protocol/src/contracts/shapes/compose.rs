//! Compose, and its inverse.

use super::{Frame, state::TOTAL_SUPPLY};
use crate::{
    ComposeRecord, Shape, Token, TokenId,
    abi::IShapes as I,
    contracts::{
        failure::{Abort, Result, require},
        gas,
    },
    events,
    operations::{Compose, ComposeOutcome, Decompose, DecomposeOutcome},
    rules::compose::compose_by_id,
};
use alloc::vec::Vec;
use alloy_primitives::{Address, U256};

fn token_ids(ids: &[U256]) -> Vec<TokenId> {
    ids.iter().copied().map(TokenId).collect()
}

impl Frame<'_> {
    pub(super) fn compose(&mut self, survivor_id: U256, input_ids: &[U256]) -> Result<U256> {
        let composition =
            compose_by_id(survivor_id.into(), &token_ids(input_ids), |id| self.held(id).map(|token| token.shape))?;
        self.host.charge(gas::COMPOSE + gas::each(input_ids.len(), gas::COMPOSE_INPUT))?;

        let ComposeOutcome { survivor, record } = Compose(composition).apply(self)?;
        TOTAL_SUPPLY.subtract(self.host, U256::from(record.inputs.len()))?;
        self.emit_all(events::compose(self.message.caller, &survivor, &record))?;
        Ok(survivor_id)
    }

    pub(super) fn preview_compose(&mut self, survivor_id: U256, input_ids: &[U256]) -> Result<I::ShapeState> {
        let composition = compose_by_id(survivor_id.into(), &token_ids(input_ids), |id| self.live(id))?;
        self.host.charge(gas::each(input_ids.len(), gas::PREVIEW_TOKEN))?;
        Ok(self.shape_state(&composition.result))
    }

    /// Gives the restored ids.
    pub(super) fn decompose(&mut self, survivor_id: U256, to: Address) -> Result<Vec<U256>> {
        let decompose = Decompose::check(&self.held(survivor_id.into())?)?;
        let DecomposeOutcome { survivor, record, owner_token_return } =
            decompose.apply(self)?.ok_or_else(|| Abort::with(I::NoComposeRecord { survivorId: survivor_id }))?;
        self.host.charge(gas::each(record.inputs.len(), gas::DECOMPOSE_INPUT))?;

        TOTAL_SUPPLY.add(self.host, U256::from(record.inputs.len()))?;
        self.emit_all(events::decompose(survivor.id, &record))?;
        self.deliver(to, &record.inputs)?;
        if let Some(owner_token_return) = owner_token_return {
            owner_token_return.apply(self)?;
            self.emit_all(events::owner_token_returned(survivor.id, &record))?;
        }
        Ok(record.inputs.iter().map(|input| input.id.0).collect())
    }

    pub(super) fn record_view(&mut self, survivor_id: U256, depth: U256) -> Result<I::ComposeRecordView> {
        let available = U256::from(self.stack_depth(survivor_id.into())?);
        require(
            depth < available,
            I::ComposeRecordOutOfRange { survivorId: survivor_id, depth, depthAvailable: available },
        )?;
        let ComposeRecord { survivor, inputs, owner_token_from } = self.load_record(survivor_id.into(), depth.to())?;
        let input_view = |Token { id, shape }: &Token| I::ComposeInputView {
            id: id.0,
            seed: shape.seed,
            denominationIndex: shape.denomination.index(),
            originCount: shape.origin_count,
            inkGene: shape.gene.index(),
            modules: shape.stored_bytes().into(),
        };
        Ok(I::ComposeRecordView {
            survivorDenominationIndex: survivor.denomination.index(),
            survivorOriginCount: survivor.origin_count,
            survivorInkGene: survivor.gene.index(),
            survivorModules: survivor.stored_bytes().into(),
            ownerTokenFrom: TokenId::to_word(owner_token_from),
            inputs: inputs.iter().map(input_view).collect(),
        })
    }

    pub(super) fn shape_state(&self, shape: &Shape) -> I::ShapeState {
        I::ShapeState {
            seed: shape.seed,
            denominationIndex: shape.denomination.index(),
            originCount: shape.origin_count,
            inkGene: shape.gene.index(),
            isBlack: shape.is_black,
            formation: shape.formation().index(),
            faceValueWei: self.ladder.wei(shape.denomination),
            redeemableValueWei: self.ladder.units_to_wei(shape.backing_units().into()),
            modules: shape.stored_bytes().into(),
        }
    }
}
