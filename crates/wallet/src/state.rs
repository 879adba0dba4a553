//! Reading Shapes, their records and their ancestry from the contract.

use crate::{Client, ImpossibleAnswer, Result};
use alloy_primitives::{Address, U256};
use shapes_plan::Wallet;
use shapes_protocol::{ComposeRecord, Denomination, Shape, Token, TokenId, abi::IShapes as I};

/// One live Shape, with all that the contract knows of it.
#[derive(Debug)]
pub struct ShapeDetails {
    /// Who holds the Shape.
    pub holder: Address,
    /// A wallet with only this Shape, and the records inside it.
    pub wallet: Wallet,
    /// The splits that the Shape came from, nearest first.
    pub ancestry: Vec<I::splitOriginOfReturn>,
}

fn token(id: TokenId, state: &I::ShapeState) -> Result<Token> {
    let shape = Shape::from_view(state).map_err(|refusal| ImpossibleAnswer::InvalidState { id, refusal })?;
    Ok(Token::new(id, shape))
}

impl Client {
    /// Looks at one Shape.
    pub fn details(&self, id: TokenId) -> Result<ShapeDetails> {
        let holder = self.view(I::ownerOfCall { tokenId: id.0 })?;
        let ancestry = self.ancestry(id)?;
        let wallet = self.wallet_with(&[id])?;
        Ok(ShapeDetails { holder, wallet, ancestry })
    }

    fn ancestry(&self, mut id: TokenId) -> Result<Vec<I::splitOriginOfReturn>> {
        let mut ancestry = Vec::new();
        while let Ok(origin) = self.try_view(I::splitOriginOfCall { childId: id.0 })? {
            let parent = TokenId(origin.parentId);
            if parent >= id {
                return Err(ImpossibleAnswer::OlderThanParent { id, parent }.into());
            }
            ancestry.push(origin);
            id = parent;
        }
        Ok(ancestry)
    }

    /// Those of these Shapes that are live, as they are now.
    pub fn live_tokens(&self, ids: &[TokenId]) -> Result<Vec<Token>> {
        let states = self.try_views(ids.iter().map(|id| I::shapeStateCall { tokenId: id.0 }))?;
        ids.iter().zip(states).filter_map(|(&id, state)| Some(token(id, &state?))).collect()
    }

    /// A wallet with these live Shapes, whoever holds them, and every record inside them.
    pub fn wallet_with(&self, ids: &[TokenId]) -> Result<Wallet> {
        let owner_token = self.try_view(I::ownerTokenCall)?.ok().map(TokenId);
        // No chain has issued more, and the bound keeps a node's wrong answer from making new ids wrap.
        let next_id = TokenId(self.view(I::totalMintedCall)?.min(U256::from(u32::MAX)));
        let mut wallet = Wallet::new(self.ladder, owner_token, next_id);
        let states = self.views(ids.iter().map(|id| I::shapeStateCall { tokenId: id.0 }))?;
        for (&id, state) in ids.iter().zip(states) {
            wallet.shapes.insert(id, token(id, &state)?.shape);
        }
        let mut unread: Vec<Token> = wallet.tokens().collect();
        while !unread.is_empty() {
            unread = self.read_stacks(&mut wallet, unread)?;
        }
        Ok(wallet)
    }

    /// Adds these Shapes' records to the wallet, and gives the inputs that those hold.
    fn read_stacks(&self, wallet: &mut Wallet, mut tokens: Vec<Token>) -> Result<Vec<Token>> {
        // Each record climbs at least one rung, which also bounds what a node can make us read.
        tokens.retain(|token| token.shape.denomination > Denomination::MIN);
        let depths = self.views(tokens.iter().map(|token| I::composeDepthCall { survivorId: token.id.0 }))?;
        let mut places: Vec<(Token, u8)> = Vec::new();
        for (token, depth) in tokens.into_iter().zip(depths) {
            let depth = token.shape.denomination.index().min(depth.saturating_to());
            places.extend((0..depth).map(|place| (token, place)));
        }
        let call =
            |(token, place): &(Token, u8)| I::composeRecordAtCall { survivorId: token.id.0, depth: U256::from(*place) };
        let views = self.views(places.iter().map(call))?;

        let mut inputs = Vec::new();
        for ((Token { id, shape }, _), view) in places.into_iter().zip(views) {
            let record = ComposeRecord::from_view(shape.seed, &view)
                .map_err(|refusal| ImpossibleAnswer::InvalidState { id, refusal })?;
            if record.donors().iter().any(|donor| donor.denomination >= shape.denomination) {
                return Err(ImpossibleAnswer::DonorTooLarge { id }.into());
            }
            inputs.extend(&record.inputs);
            wallet.stacks.entry(id).or_default().push(record);
        }
        Ok(inputs)
    }
}
