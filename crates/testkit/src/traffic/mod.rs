//! Random operations that are nearly all valid.

mod custody;
mod holdings;
mod presentation;
mod tokens;

use crate::{
    Action, Choice, Operation, OperationKind, PACKS, Target,
    choice::{CUSTODY_KINDS, PRESENTATION_KINDS, TOKEN_KINDS, repeat_by_weight},
};
use alloy_primitives::{Address, Log, U256};
use alloy_sol_types::SolEventInterface;
use custody::{Custody, Draw};
use fastrand::Rng;
use presentation::Presentation;
use shapes_chain::ACCOUNTS;
use shapes_protocol::{Ladder, TokenId, events::Event};
use std::sync::LazyLock;
use tokens::{Participants, Tokens};

const ADMIN: Address = ACCOUNTS[0].address;
/// One operation in this many changes the presentation.
const PRESENTATION_ODDS: u8 = 12;
/// Locks are permanent, so a seeded history has none until Shapes has logged this many changes of presentation.
const CHANGES_BEFORE_LOCKS: usize = 12;
/// How many holders and denominations are tried for a [`Choice`] before it becomes a mint.
const ATTEMPTS_PER_CHOICE: usize = 32;

static TOKEN_DRAWS: LazyLock<Vec<OperationKind>> = LazyLock::new(|| repeat_by_weight(&TOKEN_KINDS));
static PRESENTATION_DRAWS: LazyLock<Vec<OperationKind>> = LazyLock::new(|| repeat_by_weight(&PRESENTATION_KINDS));
static CUSTODY_DRAWS: LazyLock<Vec<OperationKind>> = LazyLock::new(|| repeat_by_weight(&CUSTODY_KINDS));

/// Random operations by the dev chain's accounts, nearly all of them valid. It learns the state from the logs.
#[derive(Clone)]
pub struct Traffic {
    tokens: Tokens,
    token_rng: Rng,
    presentation: Presentation,
    /// Apart from `token_rng`, so that a seed gives the same operations on tokens with and without the others.
    presentation_rng: Rng,
    changes_presentation: bool,
    custody: Custody,
    custody_rng: Rng,
    uses_custody: bool,
}

impl Traffic {
    /// For a fresh deployment with the dev chain's fee, and with the spare contracts in place.
    pub(crate) fn new(seed: u64, ladder: Ladder, shapes: Address, renderer: Address, collection: Address) -> Self {
        Self {
            tokens: Tokens::new(ladder),
            token_rng: Rng::with_seed(seed),
            presentation: Presentation::new(renderer, collection),
            presentation_rng: Rng::with_seed(!seed),
            changes_presentation: true,
            custody: Custody::new(shapes),
            custody_rng: Rng::with_seed(seed.rotate_left(32) ^ 1),
            uses_custody: false,
        }
    }

    /// Traffic that makes no changes to the text, the collection, the renderer, the pointers or the locks.
    pub fn tokens_only(self) -> Self {
        Self { changes_presentation: false, ..self }
    }

    /// Traffic of which about half is about packs and auctions. It starts with the approvals that those need.
    ///
    /// Auctions need time to pass, so run it by `step`, `play` or `perform`, of a [`World`](crate::World) or an
    /// [`Rpc`](crate::Rpc).
    pub fn with_custody(self) -> Self {
        Self { uses_custody: true, ..self }
    }

    pub(crate) fn uses_custody(&self) -> bool {
        self.uses_custody
    }

    /// The live ids.
    pub fn live(&self) -> impl Iterator<Item = TokenId> {
        self.tokens.holdings.live()
    }

    /// Takes in a transaction's logs.
    pub fn observe(&mut self, logs: &[Log]) {
        for log in logs {
            self.custody.observe(log);
            // A pack's `Transfer` looks like a Shape's.
            if log.address != PACKS
                && let Ok(event) = Event::decode_raw_log(log.topics(), &log.data.data)
            {
                self.tokens.observe(&event);
                self.presentation.observe(&event);
            }
        }
    }

    /// Takes in the time of the newest block.
    pub(crate) fn observe_time(&mut self, now: u64) {
        self.custody.now = now;
    }

    /// The next action.
    pub fn action(&mut self) -> Action {
        if let Some(approval) = self.missing_approval() {
            return approval;
        }
        if !self.uses_custody || self.custody_rng.bool() {
            return self.shapes_operation().into();
        }
        loop {
            let rng = &mut self.custody_rng;
            let kind = draw(&CUSTODY_DRAWS, rng);
            if let Some(action) = (Draw { custody: &self.custody, tokens: &self.tokens, rng }).action(kind) {
                return action;
            }
        }
    }

    /// The next action's operation.
    pub fn operation(&mut self) -> Operation {
        self.action().operation
    }

    /// An approval that packs and auctions need before any choice is played, while one is missing.
    pub fn missing_approval(&self) -> Option<Action> {
        if !self.uses_custody {
            return None;
        }
        Draw { custody: &self.custody, tokens: &self.tokens, rng: &mut Rng::with_seed(0) }.missing_approval()
    }

    fn shapes_operation(&mut self) -> Operation {
        if let Some(operation) = self.occasional_presentation_change() {
            return operation;
        }
        let rng = &mut self.token_rng;
        loop {
            let participants = Participants::draw(&self.tokens.holdings, rng);
            let kind = draw(&TOKEN_DRAWS, rng);
            if let Some(operation) = self.tokens.operation(kind, participants, rng) {
                return operation;
            }
        }
    }

    fn occasional_presentation_change(&mut self) -> Option<Operation> {
        let rng = &mut self.presentation_rng;
        if !self.changes_presentation || rng.u8(..PRESENTATION_ODDS) != 0 {
            return None;
        }
        let kind = draw(&PRESENTATION_DRAWS, rng);
        let is_lock = matches!(kind, OperationKind::LockPointer | OperationKind::LockPresentation);
        if is_lock && self.presentation.changes < CHANGES_BEFORE_LOCKS {
            return None;
        }
        self.presentation.operation(kind, rng)
    }

    /// The action that a choice stands for in the present state. The traffic's own seed plays no part.
    pub fn chosen_action(&self, choice: Choice) -> Action {
        let mut draw = Draw { custody: &self.custody, tokens: &self.tokens, rng: &mut Rng::with_seed(choice.seed) };
        let attempts = if self.uses_custody { ATTEMPTS_PER_CHOICE } else { 0 };
        let action = (0..attempts).find_map(|_| draw.action(choice.kind));
        action.unwrap_or_else(|| self.chosen_shapes_operation(choice).into())
    }

    /// The operation of the [`chosen_action`](Self::chosen_action).
    pub fn chosen(&self, choice: Choice) -> Operation {
        self.chosen_action(choice).operation
    }

    fn chosen_shapes_operation(&self, choice: Choice) -> Operation {
        let rng = &mut Rng::with_seed(choice.seed);
        if let Some(operation) = self.presentation.operation(choice.kind, rng) {
            return operation;
        }
        for _ in 0..ATTEMPTS_PER_CHOICE {
            let participants = Participants::draw(&self.tokens.holdings, rng);
            if let Some(operation) = self.tokens.operation(choice.kind, participants, rng) {
                return operation;
            }
        }
        self.chosen(Choice { kind: OperationKind::Mint, ..choice })
    }

    /// The next call to Shapes with one thing changed at random, which usually makes it invalid.
    pub fn spoiled(&mut self) -> Operation {
        loop {
            let operation = self.operation();
            if can_spoil(&operation) {
                return spoil(operation, &mut self.token_rng);
            }
        }
    }

    /// The [`chosen`](Self::chosen) operation with one thing changed, which usually makes it invalid.
    pub fn chosen_and_spoiled(&self, choice: Choice) -> Operation {
        let mut operation = self.chosen(choice);
        if !can_spoil(&operation) {
            operation = self.chosen(Choice { kind: OperationKind::Mint, ..choice });
        }
        spoil(operation, &mut Rng::with_seed(!choice.seed))
    }
}

fn draw<T: Copy>(items: &[T], rng: &mut Rng) -> T {
    let count = u8::try_from(items.len()).expect("the lists are short");
    items[usize::from(rng.u8(..count))]
}

fn random_account(rng: &mut Rng) -> Address {
    ACCOUNTS[rng.usize(..5)].address
}

/// The spare collections check nothing, and a call without arguments has none to change.
fn can_spoil(operation: &Operation) -> bool {
    operation.to == Target::Shapes && operation.data.len() > 4
}

fn spoil(mut operation: Operation, rng: &mut Rng) -> Operation {
    let mut data = operation.data.to_vec();
    match rng.u8(..5) {
        0 => operation.from = random_account(rng),
        1 => operation.value += U256::ONE,
        2 => data.truncate(rng.usize(..data.len())),
        _ => {
            let word_end = 4 + 32 * rng.usize(1..=data.len() / 32);
            data[word_end - 1] ^= 1 << rng.u8(..3);
        }
    }
    Operation { data: data.into(), ..operation }
}
