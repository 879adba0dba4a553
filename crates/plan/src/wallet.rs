//! What one account holds, and what each step does to that.

use crate::{
    Effect, PlanError, Result, Step, Warning,
    amount::{MOST_SHAPES, units_of},
    gas,
};
use alloy_primitives::{B256, U256, map::HashMap};
use shapes_protocol::{
    ComposeRecord, Denomination, Formation, Ladder, Refusal, Shape, SplitOrigin, Token, TokenId, burn_backing,
    operations::{self, Compose, Decompose, Split, Storage},
};
use std::{collections::BTreeMap, convert::Infallible};

/// What one account holds, as far as a plan needs to know.
#[derive(Clone, Debug)]
pub struct Wallet {
    /// The contract's ladder.
    pub ladder: Ladder,
    /// The Shapes held.
    pub shapes: BTreeMap<TokenId, Shape>,
    /// The compose records of the Shapes held, and of the Shapes inside them, oldest first.
    pub stacks: HashMap<TokenId, Vec<ComposeRecord>>,
    /// The contract's owner token, whoever holds it.
    pub owner_token: Option<TokenId>,
    /// The next id that the contract will issue.
    pub next_id: TokenId,
}

pub(crate) fn is_complete(shape: &Shape) -> bool {
    shape.formation() == Formation::Complete
}

/// Whether a Shape is Complete or a Direct single. Only these compose into a Complete Shape.
pub(crate) fn has_all_origins(shape: &Shape) -> bool {
    !shape.is_black && shape.origin_count == shape.denomination.units()
}

impl Wallet {
    /// A wallet that holds nothing.
    pub fn new(ladder: Ladder, owner_token: Option<TokenId>, next_id: TokenId) -> Self {
        Self { ladder, shapes: BTreeMap::new(), stacks: HashMap::default(), owner_token, next_id }
    }

    /// The Shapes held, by ascending id.
    pub fn tokens(&self) -> impl Iterator<Item = Token> {
        self.shapes.iter().map(|(id, shape)| Token::new(*id, *shape))
    }

    /// One of the Shapes held.
    pub fn token(&self, id: TokenId) -> Result<Token> {
        self.shapes.get(&id).map(|shape| Token::new(id, *shape)).ok_or(PlanError::NotHeld(id))
    }

    /// The backing of all the Shapes held.
    pub fn units(&self) -> u64 {
        self.shapes.values().map(|shape| u64::from(shape.backing_units())).sum()
    }

    /// A Shape's compose records, oldest first.
    pub fn stack(&self, id: TokenId) -> &[ComposeRecord] {
        self.stacks.get(&id).map_or(&[], Vec::as_slice)
    }

    /// Whether this Shape is the contract's owner token.
    pub fn is_owner_token(&self, id: TokenId) -> bool {
        self.owner_token == Some(id)
    }

    /// Runs a step by the protocol's rules. A refused step changes nothing.
    ///
    /// A mint uses up ids but adds no Shapes, since their seeds are known only once it is mined.
    pub fn apply(&mut self, step: Step) -> Result<Effect> {
        let mut effect = Effect {
            step: step.clone(),
            results: Vec::new(),
            issued: Vec::new(),
            warnings: Vec::new(),
            gas: 0,
            units_gone: 0,
        };
        match step {
            Step::Mint { quantity, .. } => self.mint(quantity, &mut effect)?,
            Step::Compose { survivor, inputs } => self.compose(survivor, &inputs, &mut effect)?,
            Step::Decompose { id, .. } => self.decompose(id, &mut effect)?,
            Step::Split { id, outputs, .. } => self.split(id, &outputs, &mut effect)?,
            Step::Transfer { id, .. } | Step::TransferFrom { id, .. } => self.transfer(id, &mut effect)?,
            Step::Redeem { id, .. } => self.redeem(id, &mut effect)?,
            Step::BurnBacking { id } => self.burn_backing(id, &mut effect)?,
            Step::Configure { setting } => {
                effect.gas = setting.gas();
                effect.warnings.extend(setting.warning());
            }
            Step::Custody { custodian, call, shapes } => self.call_custodian(custodian, &call, &shapes, &mut effect)?,
        }
        if effect.step.recipient().is_some() {
            let has_left = |token: &Token| !self.shapes.contains_key(&token.id);
            if effect.results.iter().any(|token| self.is_owner_token(token.id) && has_left(token)) {
                effect.warnings.push(Warning::GivesOwnerToken);
            }
            effect.warnings.push(Warning::Gives);
        }
        Ok(effect)
    }

    /// Runs a step of a plan. Each Shape minted to this wallet gets a placeholder seed, so that later steps can use it.
    pub fn foresee(&mut self, step: Step) -> Result<Effect> {
        let effect = self.apply(step)?;
        if let Step::Mint { denomination, to: None, .. } = effect.step {
            let placeholder = Shape::minted(B256::ZERO, denomination);
            self.shapes.extend(effect.issued.iter().map(|id| (*id, placeholder)));
        }
        Ok(effect)
    }

    /// What a split of this Shape spends on reading the donors of its newest record.
    pub(crate) fn donor_gas(&self, id: TokenId) -> u64 {
        self.stack(id).last().map_or(0, |record| gas::DONOR * record.inputs.len() as u64)
    }

    pub(crate) fn refused(&self, refusal: Refusal) -> PlanError {
        PlanError::Rule { refusal, ladder: self.ladder }
    }

    fn off_ladder<'a>(&self, units: u64, tokens: impl Iterator<Item = &'a Token>) -> PlanError {
        let below = Denomination::ALL.into_iter().rfind(|rung| units_of(*rung) < units);
        // Each rung divides the next, so smaller Shapes that hold enough can make the rung exactly.
        let smaller = tokens.map(|token| token.shape.denomination).filter(|rung| Some(*rung) < below);
        let smaller_units: u64 = smaller.map(units_of).sum();
        let with_fewer = below.filter(|rung| units_of(*rung) <= smaller_units);
        PlanError::ComposeOffLadder { units, with_fewer, ladder: self.ladder }
    }

    pub(crate) fn mint(&mut self, quantity: u64, effect: &mut Effect) -> Result<()> {
        let count = usize::try_from(quantity).ok().filter(|count| *count <= MOST_SHAPES);
        let count = count.ok_or(PlanError::TooManyMints { mints: quantity })?;
        effect.gas = gas::MINT.of(count);
        effect.issued.extend(self.next_id.onwards().take(count));
        self.next_id.0 += U256::from(quantity);
        Ok(())
    }

    fn compose(&mut self, id: TokenId, inputs: &[TokenId], effect: &mut Effect) -> Result<()> {
        let survivor = self.token(id)?;
        let inputs = inputs.iter().map(|input| self.token(*input)).collect::<Result<Vec<_>>>()?;
        let compose = Compose::check(&survivor, &inputs).map_err(|refusal| match refusal {
            Refusal::OffLadder { units } => self.off_ladder(units, std::iter::once(&survivor).chain(&inputs)),
            refusal => self.refused(refusal),
        })?;
        let Ok(outcome) = compose.apply(self);

        effect.gas = gas::COMPOSE.of(inputs.len());
        effect.results.push(outcome.survivor);
        if !is_complete(&outcome.survivor.shape) {
            let broken = std::iter::once(&survivor).chain(&inputs).filter(|token| is_complete(&token.shape));
            effect.warnings.extend(broken.map(|token| Warning::BreaksComplete(token.id)));
        }
        if let Some(from) = outcome.record.owner_token_from {
            effect.warnings.push(Warning::MovesOwnerToken { from, to: Some(id) });
        }
        Ok(())
    }

    fn decompose(&mut self, id: TokenId, effect: &mut Effect) -> Result<()> {
        let survivor = self.token(id)?;
        let decompose = Decompose::check(&survivor).map_err(|refusal| self.refused(refusal))?;
        let Ok(outcome) = decompose.apply(self);
        let outcome = outcome.ok_or(PlanError::NoComposeRecord(id))?;

        effect.gas = gas::DECOMPOSE.of(outcome.record.inputs.len());
        effect.results.push(outcome.survivor);
        if is_complete(&survivor.shape) {
            effect.warnings.push(Warning::BreaksComplete(id));
        }
        effect.issued.extend(outcome.record.inputs.iter().map(|input| input.id));
        self.deliver(&outcome.record.inputs, effect);
        if let Some(owner_token_return) = outcome.owner_token_return {
            let Ok(()) = owner_token_return.apply(self);
            effect.warnings.push(Warning::MovesOwnerToken { from: id, to: Some(owner_token_return.input()) });
        }
        Ok(())
    }

    fn split(&mut self, id: TokenId, outputs: &[Denomination], effect: &mut Effect) -> Result<()> {
        let parent = self.token(id)?;
        let split = Split::check(&parent, outputs).map_err(|refusal| self.refused(refusal))?;
        effect.gas = gas::SPLIT.of(outputs.len()) + self.donor_gas(id);
        effect.warnings.push(Warning::Split(id));
        self.warn_of_ending(&parent, effect);

        let Ok(outcome) = split.apply(self);
        if outcome.was_owner_token {
            effect.warnings.push(Warning::MovesOwnerToken { from: id, to: None });
        }
        effect.issued.extend(outcome.children.iter().map(|child| child.id));
        self.deliver(&outcome.children, effect);
        Ok(())
    }

    pub(crate) fn transfer(&mut self, id: TokenId, effect: &mut Effect) -> Result<()> {
        let token = self.token(id)?;
        effect.gas = gas::TRANSFER;
        self.shapes.remove(&id);
        self.deliver(&[token], effect);
        Ok(())
    }

    pub(crate) fn redeem(&mut self, id: TokenId, effect: &mut Effect) -> Result<()> {
        let token = self.token(id)?;
        if token.shape.is_black {
            return Err(self.refused(Refusal::TokenIsBlack(id)));
        }
        effect.gas = gas::REDEEM;
        effect.units_gone += u64::from(token.shape.backing_units());
        effect.warnings.push(Warning::Redeems(id));
        self.warn_of_ending(&token, effect);

        let Ok(outcome) = operations::retire(self, id);
        if outcome.was_owner_token {
            effect.warnings.push(Warning::EndsOwnerToken(id));
        }
        Ok(())
    }

    fn burn_backing(&mut self, id: TokenId, effect: &mut Effect) -> Result<()> {
        let token = self.token(id)?;
        let black = burn_backing(&token).map_err(|refusal| self.refused(refusal))?;
        effect.gas = gas::BURN_BACKING;
        effect.units_gone = token.shape.backing_units().into();
        effect.warnings.push(Warning::BurnsBacking(id));
        self.warn_of_ending(&token, effect);

        self.shapes.insert(id, black);
        effect.results.push(Token::new(id, black));
        Ok(())
    }

    /// Warns of what is lost with a Shape that can never be decomposed again.
    fn warn_of_ending(&self, token: &Token, effect: &mut Effect) {
        let id = token.id;
        let records = self.stack(id).len();
        if records > 0 {
            effect.warnings.push(Warning::Strands { id, records, inputs: self.absorbed_within(id) });
        }
        if is_complete(&token.shape) {
            effect.warnings.push(Warning::BreaksComplete(id));
        }
    }

    /// How many Shapes a Shape's records hold, at any depth. An input is of a lower rung than its holder, so the
    /// ladder bounds the depth.
    fn absorbed_within(&self, id: TokenId) -> usize {
        let inputs = self.stack(id).iter().flat_map(|record| &record.inputs);
        inputs.map(|input| 1 + self.absorbed_within(input.id)).sum()
    }

    /// Hands Shapes to the step's recipient, or to this wallet if there is none.
    fn deliver(&mut self, tokens: &[Token], effect: &mut Effect) {
        effect.results.extend(tokens);
        for token in tokens {
            if effect.step.recipient().is_some() {
                effect.units_gone += u64::from(token.shape.backing_units());
            } else {
                self.shapes.insert(token.id, token.shape);
            }
        }
    }
}

impl Storage for Wallet {
    type Error = Infallible;
    type Record = ComposeRecord;

    fn owner_token(&mut self) -> Result<Option<TokenId>, Infallible> {
        Ok(self.owner_token)
    }

    fn set_owner_token(&mut self, id: Option<TokenId>) -> Result<(), Infallible> {
        self.owner_token = id;
        Ok(())
    }

    fn newest_record(&mut self, id: TokenId) -> Result<Option<ComposeRecord>, Infallible> {
        Ok(self.stack(id).last().cloned())
    }

    fn push_record(&mut self, id: TokenId, record: ComposeRecord) -> Result<ComposeRecord, Infallible> {
        self.stacks.entry(id).or_default().push(record.clone());
        Ok(record)
    }

    fn drop_newest_record(&mut self, id: TokenId) -> Result<(), Infallible> {
        self.stacks.entry(id).or_default().pop();
        Ok(())
    }

    fn update(&mut self, token: &Token) -> Result<(), Infallible> {
        self.shapes.insert(token.id, token.shape);
        Ok(())
    }

    fn remove(&mut self, id: TokenId) -> Result<(), Infallible> {
        self.shapes.remove(&id);
        Ok(())
    }

    fn next_id(&mut self) -> Result<TokenId, Infallible> {
        Ok(self.next_id)
    }

    /// A wallet keeps no split origins, since no plan depends on them.
    fn origin_denomination(&mut self, _: TokenId) -> Result<Option<Denomination>, Infallible> {
        Ok(None)
    }

    fn issue(&mut self, children: &[Token], _: &[SplitOrigin]) -> Result<(), Infallible> {
        self.next_id.0 += U256::from(children.len());
        Ok(())
    }
}
