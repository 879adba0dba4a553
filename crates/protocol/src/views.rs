//! The contract's answers, read back as values.

use crate::{ComposeRecord, Refusal, Shape, Token, TokenId, abi::IShapes as I};
use alloy_primitives::B256;

impl Shape {
    /// Reads what `shapeState` or `previewCompose` returns.
    ///
    /// # Errors
    /// A denomination, a gene or modules that no Shape can have.
    pub fn from_view(view: &I::ShapeState) -> Result<Self, Refusal> {
        let shape = Self::from_abi(view.seed, view.denominationIndex, view.originCount, view.inkGene, &view.modules)?;
        Ok(Self { is_black: view.isBlack, ..shape })
    }
}

impl ComposeRecord {
    /// Reads what `composeRecordAt` returns, which leaves out the survivor's seed.
    ///
    /// # Errors
    /// A denomination, a gene or modules that no Shape can have.
    pub fn from_view(survivor_seed: B256, view: &I::ComposeRecordView) -> Result<Self, Refusal> {
        let survivor = Shape::from_abi(
            survivor_seed,
            view.survivorDenominationIndex,
            view.survivorOriginCount,
            view.survivorInkGene,
            &view.survivorModules,
        )?;
        let inputs = view.inputs.iter().map(input).collect::<Result<_, _>>()?;
        Ok(Self { survivor, inputs, owner_token_from: TokenId::from_word(view.ownerTokenFrom) })
    }
}

fn input(view: &I::ComposeInputView) -> Result<Token, Refusal> {
    let shape = Shape::from_abi(view.seed, view.denominationIndex, view.originCount, view.inkGene, &view.modules)?;
    Ok(Token::new(view.id, shape))
}
