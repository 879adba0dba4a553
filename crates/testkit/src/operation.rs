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
