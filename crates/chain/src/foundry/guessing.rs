//! From a request to its answer, in as few round trips as we can.

use super::{
    Code, QuestionError,
    host::GuessingHost,
    memo::{self, Observation},
};
use crate::engine::Deployment;
use alloy_primitives::{
    U256,
    map::{AddressSet, HashMap, HashSet},
};
use shapes_protocol::contracts::{Block, Failure, Host, Message};

/// A call reads about this many slots for each id in its calldata.
const SLOTS_PER_ID: usize = 6;

/// What the stub has told us.
pub(super) struct Guesses {
    pub(super) message: Message,
    pub(super) block: Block,
    /// What the call has observed so far, in order.
    pub(super) facts: Vec<Observation>,
    /// Some of the storage, as it is after the last fact.
    pub(super) storage: HashMap<U256, U256>,
    /// The slots that the stub sends unasked.
    pub(super) usual_slots: HashSet<U256>,
    /// Some of the accounts that have code.
    pub(super) contracts: AddressSet,
    calldata_words: usize,
}

impl Guesses {
    pub(super) fn new(request: &Code::Request, deployment: &Deployment) -> Result<Self, QuestionError> {
        let current = &request.current;
        let ours = [deployment.shapes, deployment.renderer, deployment.collection];
        let named = request.contracts.iter().copied().filter(|account| !account.is_zero());
        Ok(Self {
            message: Message { address: request.stub, caller: request.caller, value: request.value },
            block: Block {
                chain_id: current.chainId.saturating_to(),
                number: current.number.saturating_to(),
                timestamp: current.timestamp.saturating_to(),
                prev_randao: current.prevRandao.into(),
                parent_hash: current.parentHash,
            },
            facts: memo::facts(&request.surprise)?,
            storage: request.slots.iter().copied().zip(request.words.iter().copied()).collect(),
            usual_slots: request.slots.iter().copied().take(request.usualCount.saturating_to()).collect(),
            contracts: named.chain(ours).chain(deployment.custodians()).collect(),
            calldata_words: request.data.len() / 32,
        })
    }

    /// Runs the call, taking each slot that we were not told for empty.
    pub(super) fn answer(&self, call: impl Fn(&mut dyn Host) -> Result<Vec<u8>, Failure>) -> Code::Answer {
        let mut host = GuessingHost::new(self, U256::ZERO, usize::MAX);
        let outcome = call(&mut host);
        let may_fail_for_lack_of_storage = outcome.is_err() && !host.unknown_slots.is_empty();
        let mut answer = host.finish(outcome);
        if may_fail_for_lack_of_storage {
            answer.wantedSlots.extend(self.slots_ahead(call));
        }
        answer
    }

    /// An empty slot says that a token does not exist, so a call on many would learn of one in each round trip. With the
    /// caller's address in every unknown slot, each token is the caller's, and the call goes on to read them all.
    fn slots_ahead(&self, call: impl Fn(&mut dyn Host) -> Result<Vec<u8>, Failure>) -> Vec<U256> {
        let caller = self.message.caller.into_word().into();
        let mut host = GuessingHost::new(self, caller, SLOTS_PER_ID * self.calldata_words);
        drop(call(&mut host));
        host.unknown_slots
    }
}
