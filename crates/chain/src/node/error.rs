//! Why the chain refuses a request. The `rpc` module gives each reason its JSON-RPC code and words.

use super::{SimulationError, StateError};
use crate::engine::{OverrideError, Rejection};
use alloy_eips::eip2718::Eip2718Error;
use alloy_primitives::{Address, B256, Bytes};
use alloy_rpc_types_eth::request::TransactionInputError;
use revm::context::result::{HaltReason, InvalidTransaction};

#[derive(Debug)]
pub(crate) enum ChainError {
    UnknownBlockHash,
    BlockOutOfRange {
        number: u64,
        newest: u64,
    },
    /// The rollback would remove the deployment.
    RollbackTooDeep {
        deepest: usize,
    },
    TimestampTooEarly {
        timestamp: u64,
        newest: u64,
    },

    UndecodableTransaction(Eip2718Error),
    InvalidSignature,
    /// The account is neither a test account nor impersonated.
    NoSigner(Address),
    /// A request's `input` and `data` differ.
    ConflictingInput(TransactionInputError),
    /// A request has both a legacy gas price and EIP-1559 fees.
    ConflictingFees,
    /// A request's fields fit no type of transaction.
    NoTransactionType,
    BlobTransaction,

    AlreadyInPool,
    ReplacementUnderpriced,
    PoolFull,

    /// The transaction or call cannot run at all.
    Rejected(Rejection),
    /// A call reverted, with this data.
    Reverted(Bytes),
    Halted {
        reason: HaltReason,
        gas_limit: u64,
    },

    InvalidOverride(OverrideError),
    Simulation(SimulationError),
    TraceTooLarge,
    /// Running this mined transaction again does not give its receipt and its writes.
    RunsDifferently(B256),

    /// The change could not be stored, and so was not made.
    State(StateError),
}

impl From<Rejection> for ChainError {
    fn from(rejection: Rejection) -> Self {
        Self::Rejected(rejection)
    }
}

impl From<InvalidTransaction> for ChainError {
    fn from(invalid: InvalidTransaction) -> Self {
        Self::Rejected(Rejection::Transaction(invalid))
    }
}

impl From<SimulationError> for ChainError {
    fn from(error: SimulationError) -> Self {
        Self::Simulation(error)
    }
}

impl From<StateError> for ChainError {
    fn from(error: StateError) -> Self {
        Self::State(error)
    }
}
