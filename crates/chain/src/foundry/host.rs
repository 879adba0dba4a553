//! The protocol's [`Host`] for a chain that we cannot ask in mid-call. It replays the facts, guesses from there on, and
//! writes down the steps for the stub to perform.

use super::{
    Code::{self, Action, Ending},
    guessing::Guesses,
    memo::{Memo, Observation},
};
use alloy_primitives::{Address, Bytes, LogData, Selector, U256, map::HashMap};
use alloy_sol_types::{Revert, SolCall, SolError, SolValue};
use shapes_protocol::{
    abi::IShapePacks::onERC721ReceivedCall,
    contracts::{Block, Call, Failure, Halt, Host, Message, Reply},
};
use std::collections::BTreeSet;

/// The most reads, writes, logs and calls in one call: some ten times what fits in a transaction on Ethereum.
const MAX_OPERATIONS: usize = 30_000;
/// The most gas for computation, which stops a vast job before it fills the memory.
const MAX_GAS: u64 = 1 << 30;
/// A callee that has spoiled one guess is likely to spoil the next, so steps far ahead would be sent in vain.
const CALLS_AHEAD_AFTER_A_CALL: usize = 16;
/// A guess at a call's success that is neither 0 nor 1, and so makes the stub ask again.
const NO_GUESS: U256 = U256::MAX;

pub(super) struct GuessingHost<'a> {
    guesses: &'a Guesses,
    /// The guess for a slot that we know nothing of.
    unknown_word: U256,
    /// The slots that got that guess, and how many may before the call is halted.
    pub(super) unknown_slots: Vec<U256>,
    most_unknown: usize,
    observations: Vec<Observation>,
    /// The slots read or written since the last call out, which need no check.
    certain: HashMap<U256, U256>,
    /// The writes that the stub has yet to perform.
    written: HashMap<U256, U256>,
    /// The slots read since the last fact.
    read: BTreeSet<U256>,
    has_called: bool,
    operations_left: usize,
    gas_left: u64,
    is_over_limit: bool,
    steps: Vec<Code::Step>,
    logs: Vec<Code::Log>,
    calls: Vec<Code::Call>,
}

impl<'a> GuessingHost<'a> {
    pub(super) fn new(guesses: &'a Guesses, unknown_word: U256, most_unknown: usize) -> Self {
        Self {
            guesses,
            unknown_word,
            unknown_slots: Vec::new(),
            most_unknown,
            observations: Vec::new(),
            certain: HashMap::default(),
            written: HashMap::default(),
            read: BTreeSet::new(),
            has_called: false,
            operations_left: MAX_OPERATIONS,
            gas_left: MAX_GAS,
            is_over_limit: false,
            steps: Vec::new(),
            logs: Vec::new(),
            calls: Vec::new(),
        }
    }

    pub(super) fn finish(self, outcome: Result<Vec<u8>, Failure>) -> Code::Answer {
        let (ending, output) = match outcome {
            Ok(output) => (Ending::Return, output),
            Err(Failure::Revert(data)) => (Ending::Revert, data),
            Err(Failure::Halt) if self.is_over_limit => {
                let reason = "shapes: this call is too large for forge, and for a transaction; make it in parts";
                (Ending::Revert, Revert::from(reason).abi_encode())
            }
            Err(Failure::Halt) => (Ending::Halt, Vec::new()),
        };
        let memo = Memo { fact_count: self.guesses.facts.len(), observations: self.observations };
        Code::Answer {
            steps: self.steps,
            logs: self.logs,
            calls: self.calls,
            ending,
            output: output.into(),
            memo: alloy_rlp::encode(memo).into(),
            wantedSlots: self.read.into_iter().collect(),
        }
    }

    /// Whether the stub has already done what comes now.
    fn is_replaying(&self) -> bool {
        self.observations.len() < self.guesses.facts.len()
    }

    fn next_fact(&mut self) -> Option<Observation> {
        let fact = self.guesses.facts.get(self.observations.len())?;
        self.observations.push(fact.clone());
        Some(fact.clone())
    }

    fn guess(&mut self, action: Action, key: U256, guess: Observation) -> Observation {
        self.steps.push(Code::Step { action, key, value: guess.word });
        self.observations.push(guess.clone());
        guess
    }

    fn guess_word(&mut self, slot: U256) -> Result<Observation, Halt> {
        self.read.insert(slot);
        let word = match self.written.get(&slot).or(self.guesses.storage.get(&slot)) {
            Some(word) => *word,
            None if self.unknown_slots.len() == self.most_unknown => return Err(Halt),
            None => {
                self.unknown_slots.push(slot);
                self.unknown_word
            }
        };
        Ok(self.guess(Action::Load, slot, word.into()))
    }

    fn guess_reply(&mut self, call: Call) -> Result<Observation, Halt> {
        let is_far_ahead = self.has_called && self.calls.len() == CALLS_AHEAD_AFTER_A_CALL;
        let success = if is_far_ahead { NO_GUESS } else { U256::ONE };
        let acceptance = Selector::from(onERC721ReceivedCall::SELECTOR);
        let is_delivery = call.data.starts_with(&acceptance[..]);
        let data = if is_delivery { acceptance.abi_encode().into() } else { Bytes::new() };
        let place = U256::from(self.calls.len());
        self.calls.push(Code::Call {
            to: call.to,
            value: call.value,
            gas: U256::from(call.gas.unwrap_or(u64::MAX)),
            isStatic: call.is_static,
            data: call.data,
            guessedReply: data.clone(),
        });
        let guess = self.guess(Action::Call, place, Observation { word: success, data });
        if is_far_ahead { Err(Halt) } else { Ok(guess) }
    }

    fn count_operation(&mut self) -> Result<(), Halt> {
        self.operations_left = self.operations_left.checked_sub(1).ok_or_else(|| self.exceed_limit())?;
        Ok(())
    }

    fn exceed_limit(&mut self) -> Halt {
        self.is_over_limit = true;
        Halt
    }
}

impl Host for GuessingHost<'_> {
    fn message(&self) -> Message {
        self.guesses.message
    }

    fn block(&mut self) -> Result<Block, Halt> {
        Ok(self.guesses.block)
    }

    fn load(&mut self, slot: U256) -> Result<U256, Halt> {
        self.count_operation()?;
        if let Some(word) = self.certain.get(&slot) {
            return Ok(*word);
        }
        let word = match self.next_fact() {
            Some(fact) => fact.word,
            None => self.guess_word(slot)?.word,
        };
        self.certain.insert(slot, word);
        Ok(word)
    }

    fn store(&mut self, slot: U256, value: U256) -> Result<(), Halt> {
        self.count_operation()?;
        self.certain.insert(slot, value);
        if self.is_replaying() {
            return Ok(());
        }
        let is_first_write = self.written.insert(slot, value).is_none();
        // An empty slot is guessed right without being remembered.
        let is_worth_remembering = is_first_write && !value.is_zero() && !self.guesses.usual_slots.contains(&slot);
        let action = if is_worth_remembering { Action::StoreAndRemember } else { Action::Store };
        self.steps.push(Code::Step { action, key: slot, value });
        Ok(())
    }

    fn log(&mut self, log: LogData) -> Result<(), Halt> {
        self.count_operation()?;
        if !self.is_replaying() {
            let (topics, data) = log.split();
            self.steps.push(Code::Step { action: Action::Log, key: U256::from(self.logs.len()), value: U256::ZERO });
            self.logs.push(Code::Log { topics, data });
        }
        Ok(())
    }

    fn has_code(&mut self, account: Address) -> Result<bool, Halt> {
        self.count_operation()?;
        let guess = U256::from(self.guesses.contracts.contains(&account));
        let key = account.into_word().into();
        let seen = self.next_fact().unwrap_or_else(|| self.guess(Action::HasCode, key, guess.into()));
        Ok(!seen.word.is_zero())
    }

    fn call(&mut self, call: Call) -> Result<Reply, Halt> {
        self.count_operation()?;
        // The callee may re-enter.
        self.certain.clear();
        let seen = match self.next_fact() {
            Some(fact) => {
                self.has_called = true;
                fact
            }
            None => self.guess_reply(call)?,
        };
        Ok(Reply { success: !seen.word.is_zero(), data: seen.data })
    }

    fn charge(&mut self, gas: u64) -> Result<(), Halt> {
        self.gas_left = self.gas_left.checked_sub(gas).ok_or_else(|| self.exceed_limit())?;
        Ok(())
    }
}
