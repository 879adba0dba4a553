use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::SolCall;

/// A call to one of the contracts.
#[derive(Clone, Debug)]
pub struct Operation {
    /// The sender.
    pub from: Address,
    /// The contract called.
    pub to: Target,
    /// The wei sent along.
    pub value: U256,
    /// The calldata.
    pub data: Bytes,
}

impl Operation {
    /// A call to Shapes, without value.
    pub fn new(from: Address, call: impl SolCall) -> Self {
        Self { from, to: Target::Shapes, value: U256::ZERO, data: call.abi_encode().into() }
    }

    /// A call to another contract, without value.
    pub fn to(contract: Address, from: Address, call: impl SolCall) -> Self {
        Self { to: Target::Other(contract), ..Self::new(from, call) }
    }
}

/// An operation as traffic draws it, with what its calldata does not say.
#[derive(Clone, Debug)]
pub struct Action {
    /// The call.
    pub operation: Operation,
    /// The time that its block must have, where that matters.
    pub time: Option<u64>,
    /// The Shapes that it leaves stranded in the packs contract or the auction house.
    pub strands: Vec<U256>,
}

impl From<Operation> for Action {
    fn from(operation: Operation) -> Self {
        Self { operation, time: None, strands: Vec::new() }
    }
}

/// The contract that an [`Operation`] calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// The Shapes contract, wherever it is deployed.
    Shapes,
    /// Another contract, such as a collection.
    Other(Address),
}

impl Target {
    /// The target's address, on a chain that has Shapes at `shapes`.
    pub fn address(self, shapes: Address) -> Address {
        match self {
            Self::Shapes => shapes,
            Self::Other(address) => address,
        }
    }
}
