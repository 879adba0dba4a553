use super::{Effect, Step, Warning, gas, number};
use crate::{Error, Result, amount, error::refused};
use alloy_primitives::map::HashMap;
use shapes_protocol::{ComposeRecord, Formation, Ladder, Refusal, Shape, Token, TokenId, burn_backing, compose, split};
use std::collections::BTreeMap;

/// What one account holds, as far as a plan needs to know.
#[derive(Clone, Debug)]
pub struct Wallet {
    /// The contract's ladder.
    pub ladder: Ladder,
    /// The Shapes held.
    pub shapes: BTreeMap<u64, Shape>,
    /// The compose records of those, and of the Shapes inside them, oldest first.
    pub stacks: HashMap<u64, Vec<ComposeRecord>>,
    /// The contract's owner token, whoever holds it.
    pub owner_token: Option<u64>,
    /// The next id that the contract will issue.
    pub next_id: u64,
}

pub(super) fn is_complete(shape: &Shape) -> bool {
    shape.formation() == Formation::Complete
}

impl Wallet {
    /// One that holds nothing.
    pub fn new(ladder: Ladder, owner_token: Option<u64>, next_id: u64) -> Self {
        Self { ladder, shapes: BTreeMap::new(), stacks: HashMap::default(), owner_token, next_id }
    }

    /// All of its backing.
    pub fn units(&self) -> u64 {
        self.shapes.values().map(|shape| u64::from(shape.backing_units())).sum()
    }

    /// A Shape's compose records, oldest first.
    pub fn stack(&self, id: u64) -> &[ComposeRecord] {
        self.stacks.get(&id).map_or(&[], Vec::as_slice)
    }

    pub(super) fn token(&self, id: u64) -> Result<Token> {
        let shape =
            self.shapes.get(&id).ok_or_else(|| refused!("Shape #{id} is not in this wallet; see `shapes list`"))?;
        Ok(Token::new(id, *shape))
    }

    fn backed(&self, id: u64) -> Result<Token> {
        let token = self.token(id)?;
        if token.shape.is_black { Err(self.explain(Refusal::TokenIsBlack(token.id))) } else { Ok(token) }
    }

    /// Runs a step by the protocol's rules. A refused step changes nothing.
    pub fn apply(&mut self, step: Step) -> Result<Effect> {
        let mut effect =
            Effect { step: step.clone(), results: Vec::new(), warnings: Vec::new(), gas: 0, units_gone: 0 };
        match step {
            Step::Mint { quantity, .. } => effect.gas = gas::MINT.of(usize::try_from(quantity).unwrap_or(1 << 30)),
            Step::Compose { survivor, inputs } => self.compose(survivor, &inputs, &mut effect)?,
            Step::Decompose { id, .. } => self.decompose(id, &mut effect)?,
            Step::Split { id, outputs, .. } => {
                let (parent, newest) = (self.token(id)?, self.stack(id).last());
                let children = split(&parent, newest, &outputs).map_err(|refusal| self.explain(refusal))?;
                effect.gas = gas::SPLIT.of(outputs.len()) + self.donor_gas(id);
                effect.warnings.push(Warning::Split(id));
                self.end(&parent, &mut effect);
                if self.owner_token == Some(id) {
                    self.owner_token = Some(self.next_id);
                    effect.warnings.push(Warning::MovesOwnerToken { from: id, to: None });
                }
                let children: Vec<Token> =
                    (self.next_id..).zip(children).map(|(id, shape)| Token::new(id, shape)).collect();
                self.next_id += children.len() as u64;
                self.deliver(&children, &mut effect);
            }
            Step::Transfer { id, .. } => {
                let token = self.token(id)?;
                self.shapes.remove(&id);
                effect.gas = gas::TRANSFER;
                self.deliver(&[token], &mut effect);
            }
            Step::Redeem { id, .. } => {
                let token = self.backed(id)?;
                (effect.gas, effect.units_gone) = (gas::REDEEM, token.shape.backing_units().into());
                effect.warnings.push(Warning::Redeems(id));
                self.end(&token, &mut effect);
                effect.warnings.extend(self.owner_token.take_if(|owner| *owner == id).map(Warning::EndsOwnerToken));
            }
            Step::BurnBacking { id } => {
                let token = self.token(id)?;
                let black = burn_backing(&token).map_err(|refusal| self.explain(refusal))?;
                (effect.gas, effect.units_gone) = (gas::BURN_BACKING, token.shape.backing_units().into());
                effect.warnings.push(Warning::BurnsBacking(id));
                self.end(&token, &mut effect);
                self.keep(Token::new(id, black), &mut effect);
            }
        }
        effect.warnings.extend(effect.step.recipient().map(|_| Warning::Gives));
        Ok(effect)
    }

    pub(super) fn donor_gas(&self, id: u64) -> u64 {
        self.stack(id).last().map_or(0, |record| gas::DONOR * record.inputs.len() as u64)
    }

    fn compose(&mut self, id: u64, inputs: &[u64], effect: &mut Effect) -> Result<()> {
        let survivor = self.token(id)?;
        let inputs = inputs.iter().map(|input| self.token(*input)).collect::<Result<Vec<_>>>()?;
        let shape = compose(&survivor, &inputs).map_err(|refusal| self.explain(refusal))?;
        effect.gas = gas::COMPOSE.of(inputs.len());
        if !is_complete(&shape) {
            let broken = std::iter::once(&survivor).chain(&inputs).filter(|token| is_complete(&token.shape));
            effect.warnings.extend(broken.map(|token| Warning::BreaksComplete(number(token))));
        }
        for input in &inputs {
            self.shapes.remove(&number(input));
        }
        let record = ComposeRecord::new(survivor.shape, inputs, self.owner_token.map(TokenId::from));
        if record.owner_token_from.is_some() {
            effect
                .warnings
                .extend(self.owner_token.replace(id).map(|from| Warning::MovesOwnerToken { from, to: Some(id) }));
        }
        self.stacks.entry(id).or_default().push(record);
        self.keep(Token::new(id, shape), effect);
        Ok(())
    }

    fn decompose(&mut self, id: u64, effect: &mut Effect) -> Result<()> {
        let survivor = self.backed(id)?;
        let record = self.stacks.get_mut(&id).and_then(Vec::pop);
        let record = record.ok_or_else(|| refused!("Shape #{id} has no compose record to undo; split it instead"))?;
        effect.gas = gas::DECOMPOSE.of(record.inputs.len());
        effect.warnings.extend(is_complete(&survivor.shape).then_some(Warning::BreaksComplete(id)));
        if let Some(input) = record.owner_token_from {
            self.owner_token = Some(input.0.saturating_to());
            effect.warnings.push(Warning::MovesOwnerToken { from: id, to: self.owner_token });
        }
        self.keep(Token::new(id, record.survivor), effect);
        self.deliver(&record.inputs, effect);
        Ok(())
    }

    /// Takes a Shape out for good, with all that only it could restore.
    fn end(&mut self, token: &Token, effect: &mut Effect) {
        let id = number(token);
        let (records, inputs) = (self.stack(id).len(), self.absorbed_within(id));
        effect.warnings.extend((records > 0).then_some(Warning::Strands { id, records, inputs }));
        effect.warnings.extend(is_complete(&token.shape).then_some(Warning::BreaksComplete(id)));
        self.shapes.remove(&id);
    }

    fn absorbed_within(&self, id: u64) -> usize {
        self.stack(id)
            .iter()
            .flat_map(|record| &record.inputs)
            .map(|input| 1 + self.absorbed_within(number(input)))
            .sum()
    }

    fn keep(&mut self, token: Token, effect: &mut Effect) {
        self.shapes.insert(number(&token), token.shape);
        effect.results.push(token);
    }

    fn deliver(&mut self, tokens: &[Token], effect: &mut Effect) {
        for token in tokens {
            if effect.step.recipient().is_none() {
                self.keep(*token, effect);
                continue;
            }
            effect.results.push(*token);
            effect.units_gone += u64::from(token.shape.backing_units());
            effect.warnings.extend((self.owner_token == Some(number(token))).then_some(Warning::GivesOwnerToken));
        }
    }

    pub(super) fn explain(&self, refusal: Refusal) -> Error {
        let ether = |units| amount::ether(self.ladder.units_to_wei(units));
        match refusal {
            Refusal::OffLadder { units } => {
                let nearest = amount::denomination(&ether(units), self.ladder).err().map(|error| error.to_string());
                refused!("together these Shapes hold {} ETH, and {}", ether(units), nearest.unwrap_or_default())
            }
            Refusal::SplitSumMismatch { parent_units, output_units } => {
                let (held, asked, gap) =
                    (ether(parent_units), ether(output_units), parent_units.abs_diff(output_units));
                let advice = if output_units < parent_units { "add" } else { "take away" };
                refused!(
                    "the Shape holds {held} ETH, but the pieces add up to {asked} ETH; {advice} {} ETH",
                    ether(gap)
                )
            }
            Refusal::TokenIsBlack(id) => refused!("Shape #{id} is Black: it holds no ETH, and can only be transferred"),
            Refusal::NotApexComplete(id) => refused!(
                "only a Complete Shape of {} ETH, made of 10,000 mints, can burn its backing, and #{id} is not one",
                ether(10_000)
            ),
            Refusal::NoComposeInputs => refused!("a compose needs at least two Shapes; the first one survives"),
            refusal => refused!("{refusal}"),
        }
    }
}
