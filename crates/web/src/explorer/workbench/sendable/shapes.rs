//! The checks of the account's Shapes, and of whom they go to.

use super::{
    checks::{Checks, Expected, Question},
    template,
};
use crate::explorer::workbench::form::distinct;
use alloy_primitives::{Bytes, FixedBytes, U256};
use alloy_sol_types::{SolCall, SolValue};
use shapes_plan::{Effect, Step, custody::Call};
use shapes_protocol::{
    ComposeRecord, Shape, Token, TokenId,
    abi::{IShapePacks::onERC721ReceivedCall, IShapes as I},
};

impl Checks<'_> {
    /// The holder, the state and the records of each Shape that a transaction names, and which is the owner token.
    pub(super) fn expect_shapes(&mut self, effects: &[Effect]) {
        let ids = distinct(effects.iter().flat_map(|effect| effect.step.ids()).collect());
        for &id in &ids {
            self.expect_shape(id);
        }
        let Some(first) = ids.iter().map(|id| self.first_step_with(*id)).max() else { return };
        let word = |id: &TokenId| template::word(self.marked(*id).0);
        let expected = match self.wallet.owner_token.filter(|id| ids.contains(id)) {
            Some(id) => Expected::OneOf(vec![word(&id)]),
            None => Expected::NoneOf(ids.iter().map(word).collect()),
        };
        let question = Question::new(self.shapes, &I::ownerTokenCall, expected);
        self.expect(first, question, "The owner token has moved since the preview.");
    }

    fn first_step_with(&self, id: TokenId) -> usize {
        self.changed.get(&id).copied().unwrap_or(0)
    }

    fn expect_shape(&mut self, id: TokenId) {
        let (shapes, first, word) = (self.shapes, self.first_step_with(id), self.marked(id).0);
        let name = if self.is_new(id) { "a Shape that this plan made".into() } else { format!("Shape #{id}") };
        let is_minted = self.minted.contains(&id);
        // A Shape that this same transaction revives has only its records so far.
        if let Some(shape) = self.wallet.shapes.get(&id).copied() {
            let holder = Question::answered(shapes, &I::ownerOfCall { tokenId: word }, &self.holdings.account);
            self.expect(first, holder, format!("This account no longer holds {name}."));
            let state = if is_minted {
                vec![
                    Question::answered(shapes, &I::denomIndexOfCall { tokenId: word }, &shape.denomination.index()),
                    Question::answered(
                        shapes,
                        &I::originCountOfCall { tokenId: word },
                        &U256::from(shape.origin_count),
                    ),
                ]
            } else {
                vec![self.state_is(word, &shape)]
            };
            for question in state {
                self.expect(first, question, format!("Since the preview, {name} has changed."));
            }
        }
        let stack = self.wallet.stack(id);
        let depth = U256::from(stack.len());
        let mut questions = vec![Question::answered(shapes, &I::composeDepthCall { survivorId: word }, &depth)];
        for (depth, record) in stack.iter().enumerate().filter(|_| !is_minted) {
            let call = I::composeRecordAtCall { survivorId: word, depth: U256::from(depth) };
            questions.push(Question::answered(shapes, &call, &self.record_view(record)));
        }
        for question in questions {
            self.expect(first, question, format!("Since the preview, the compose record of {name} has changed."));
        }
    }

    fn state_is(&self, id: U256, shape: &Shape) -> Question {
        let ladder = self.wallet.ladder;
        let state = I::ShapeState {
            seed: shape.seed,
            denominationIndex: shape.denomination.index(),
            originCount: shape.origin_count,
            inkGene: shape.gene.index(),
            isBlack: shape.is_black,
            formation: shape.formation().index(),
            faceValueWei: ladder.wei(shape.denomination),
            redeemableValueWei: ladder.units_to_wei(shape.backing_units().into()),
            modules: shape.stored_bytes().into(),
        };
        Question::answered(self.shapes, &I::shapeStateCall { tokenId: id }, &state)
    }

    fn record_view(
        &self,
        ComposeRecord { survivor, inputs, owner_token_from }: &ComposeRecord,
    ) -> I::ComposeRecordView {
        let input = |Token { id, shape }: &Token| I::ComposeInputView {
            id: self.marked(*id).0,
            seed: shape.seed,
            denominationIndex: shape.denomination.index(),
            originCount: shape.origin_count,
            inkGene: shape.gene.index(),
            modules: shape.stored_bytes().into(),
        };
        I::ComposeRecordView {
            survivorDenominationIndex: survivor.denomination.index(),
            survivorOriginCount: survivor.origin_count,
            survivorInkGene: survivor.gene.index(),
            survivorModules: survivor.stored_bytes().into(),
            ownerTokenFrom: TokenId::to_word(owner_token_from.map(|id| self.marked(id))),
            inputs: inputs.iter().map(input).collect(),
        }
    }

    /// That a recipient which is a contract takes tokens. A first step shows that when it is simulated, except that a
    /// pack delivers its Shapes without asking.
    pub(super) fn expect_recipient(&mut self, step: &Step) {
        let Some(to) = step.recipient() else { return };
        let collection = match step.custody_call() {
            Some(Call::OpenPack { .. }) => self.shapes,
            _ if self.at == 0 || matches!(step, Step::Redeem { .. }) => return,
            Some(Call::RedeemPack { .. } | Call::ClaimEth { .. }) => return,
            _ => step.contract(self.shapes),
        };
        let from = self.holdings.account;
        let call = onERC721ReceivedCall { operator: from, from, tokenId: U256::ONE, data: Bytes::new() };
        let answer = template::answer(&FixedBytes(onERC721ReceivedCall::SELECTOR).abi_encode());
        let question = Question::new(to, &call, Expected::IfContract { caller: collection, answer });
        self.expect(0, question, format!("{to} is a contract that does not accept ERC-721 tokens."));
    }
}
