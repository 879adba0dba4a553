//! Runs transactions on a wallet, one after the other, and notes all that the index would then have of their Shapes.

use super::{refusals, state::State, warnings::Warning};
use crate::graphql::resolver::charge;
use alloy_primitives::{Address, U256};
use async_graphql::Result;
use shapes_index::shapes::TokenState;
use shapes_plan::{Effect, Step, Wallet, calldata};
use shapes_protocol::{ComposeRecord, Denomination, Ladder, SplitOrigin, Token, TokenId};
use std::{collections::HashMap, sync::Arc};

/// Drawing the modules of one child, which is done even if the answer leaves the child out.
const COST_OF_A_CHILD: usize = 2;

pub(super) struct Transaction {
    /// The block whose state it was worked out from.
    pub(super) block: u64,
    pub(super) ladder: Ladder,
    pub(super) from: Address,
    pub(super) to: Address,
    pub(super) value: U256,
    /// In hex.
    pub(super) data: String,
    pub(super) gas: u64,
    /// The name of its steps, which are all of one kind.
    pub(super) kind: &'static str,
    pub(super) description: String,
    pub(super) warnings: Vec<Warning>,
}

/// A Shape as a transaction leaves it.
pub(super) struct PreviewedToken {
    pub(super) transaction: Arc<Transaction>,
    pub(super) token: Token,
    pub(super) holder: Address,
    pub(super) stack: Vec<ComposeRecord>,
    pub(super) is_owner_token: bool,
    pub(super) origin: Origin,
}

/// How a Shape's id is issued.
#[derive(Clone)]
pub(super) enum Origin {
    Mined(TokenState),
    /// By a split that is previewed too, with this denomination.
    Previewed(SplitOrigin, Denomination),
}

impl Origin {
    pub(super) fn first_denomination(&self) -> Denomination {
        match self {
            Self::Mined(state) => state.birth.denomination,
            Self::Previewed(_, denomination) => *denomination,
        }
    }

    /// For a split's child: its parent's denomination, and its origin denomination.
    pub(super) fn split_from(&self) -> Option<(Denomination, Denomination)> {
        match self {
            Self::Mined(state) => state.birth.split.map(|split| (split.parent_denomination, split.origin_denomination)),
            Self::Previewed(split, _) => Some((split.parent.shape.denomination, split.origin_denomination)),
        }
    }
}

pub(super) struct Outcome {
    pub(super) transaction: Arc<Transaction>,
    /// The Shapes that it makes, changes or moves.
    pub(super) tokens: Vec<Arc<PreviewedToken>>,
}

pub(super) struct Simulation<'a> {
    state: &'a State<'a>,
    sender: Address,
    wallet: Wallet,
    origins: HashMap<TokenId, Origin>,
}

impl<'a> Simulation<'a> {
    /// `tokens` are the wallet's, as the index has them.
    pub(super) fn new(state: &'a State<'a>, sender: Address, wallet: Wallet, tokens: &[TokenState]) -> Self {
        let origins = tokens.iter().map(|token| (token.id, Origin::Mined(*token))).collect();
        Self { state, sender, wallet, origins }
    }

    /// Runs the steps of one transaction. There is at least one.
    pub(super) fn run(&mut self, steps: &[Step]) -> Result<Outcome> {
        let effects = steps.iter().map(|step| self.apply(step)).collect::<Result<Vec<_>>>()?;
        let results = match &effects[..] {
            [effect] => effect.results.clone(),
            batch => shapes_plan::results(batch.iter()),
        };
        self.read_origins(&results)?;
        let transaction = Arc::new(self.transaction(steps, &effects));
        let recipient = steps[0].recipient().unwrap_or(self.sender);
        let previewed = |token: Token| PreviewedToken {
            transaction: Arc::clone(&transaction),
            token,
            holder: if self.wallet.shapes.contains_key(&token.id) { self.sender } else { recipient },
            stack: self.wallet.stack(token.id).to_vec(),
            is_owner_token: self.wallet.is_owner_token(token.id),
            origin: self.origins[&token.id].clone(),
        };
        let tokens = results.into_iter().map(previewed).map(Arc::new).collect();
        Ok(Outcome { transaction, tokens })
    }

    fn apply(&mut self, step: &Step) -> Result<Effect> {
        let Step::Split { id, outputs, .. } = step else {
            return self.wallet.apply(step.clone()).map_err(refusals::of_plan);
        };
        charge(self.state.context, outputs.len() * COST_OF_A_CHILD)?;
        let parent = self.wallet.token(*id).map_err(refusals::of_plan)?;
        let effect = self.wallet.apply(step.clone()).map_err(refusals::of_plan)?;
        let inherited = self.origins[id].split_from().map(|(_, origin)| origin);
        for (index, child) in (0..).zip(&effect.results) {
            let split = SplitOrigin::new(parent, inherited, index);
            self.origins.insert(child.id, Origin::Previewed(split, child.shape.denomination));
        }
        Ok(effect)
    }

    /// Looks up the Shapes that a decompose has brought back.
    fn read_origins(&mut self, tokens: &[Token]) -> Result<()> {
        let revived: Vec<TokenId> =
            tokens.iter().map(|token| token.id).filter(|id| !self.origins.contains_key(id)).collect();
        let states = self.state.tokens(&revived)?;
        self.origins.extend(states.into_iter().map(|(id, state)| (id, Origin::Mined(state))));
        Ok(())
    }

    fn transaction(&self, steps: &[Step], effects: &[Effect]) -> Transaction {
        let ladder = self.wallet.ladder;
        let gas = effects.iter().map(|effect| effect.gas).sum();
        let mut warnings = Warning::obstacles(self.state, self.sender, gas);
        warnings.extend(shapes_plan::warnings(effects.iter()).into_iter().map(Warning::from));
        Transaction {
            block: self.state.collection.block,
            ladder,
            from: self.sender,
            to: steps[0].contract(self.state.deployment.address),
            // Only a mint sends ETH along, and none is previewed.
            value: U256::ZERO,
            data: calldata(steps, self.sender, ladder).to_string(),
            gas,
            kind: steps[0].name(),
            description: Step::describe_all(steps, ladder),
            warnings,
        }
    }
}
