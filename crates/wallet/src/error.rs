//! Why the wallet stopped.

use alloy_primitives::{Address, B256, U256};
use shapes_plan::{PlanError, Revert, amount::ether};
use shapes_protocol::{Refusal, TokenId};
use shapes_rpc::{Fault, SetupError};
use std::{io, time::Duration};

/// The result of reading or sending.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the wallet stopped. A message states the cause, and leaves advice to the caller.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum Error {
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error("cannot start threads: {0}")]
    Threads(io::Error),
    #[error("no Shapes deployment is known on chain {chain_id}")]
    UnknownDeployment { chain_id: u64 },
    #[error("there is no Shapes contract at {address} on chain {chain_id}")]
    NoContract { address: Address, chain_id: u64 },

    /// The node failed.
    #[error("{0}")]
    Node(#[from] Fault),
    #[error("{node} has no answer to {method}")]
    NoAnswer { node: String, method: &'static str },
    #[error("the node's answer to {function} makes no sense")]
    Undecodable { function: &'static str },
    #[error("the node describes something impossible ({0})")]
    Impossible(Impossibility),
    #[error("the contract counts {counted} Shapes for {account}, but the node's logs lead to {found}")]
    IncompleteLogs { account: Address, counted: U256, found: usize },

    /// A read or a simulation reverted.
    #[error("{0}")]
    Reverted(Revert),
    #[error("Shape #{id} is held by {holder}, not by {account}")]
    HeldByAnother { id: TokenId, holder: Address, account: Address },
    /// A step that has landed cannot be run on the wallet as it was read.
    #[error(transparent)]
    Plan(#[from] PlanError),

    #[error("an earlier transaction from {account} is still pending")]
    EarlierPending { account: Address },
    #[error("that costs {} ETH and gas, and {account} has {} ETH", ether(*.value), ether(*.balance))]
    TooLittleEther { account: Address, value: U256, balance: U256 },
    #[error("{account} has too little ETH for the gas")]
    TooLittleForGas { account: Address },
    #[error("a transaction needs more gas than it may use")]
    OverGasCap { gas_cap: u64 },
    #[error("another transaction was sent from {account} meanwhile")]
    NonceTaken { account: Address },
    #[error("the node cannot sign for {account}")]
    NodeCannotSign { account: Address },
    #[error("cannot sign: {0}")]
    Signing(alloy_signer::Error),
    /// The node works, but turns a transaction down for a reason that no other variant covers.
    #[error("{0}")]
    Rejected(Fault),
    #[error("transaction {hash} reverted, as the chain changed after it was simulated")]
    RevertedWhenMined { hash: B256 },
    #[error("transaction {hash} is not mined after {} s", .timeout.as_secs())]
    NotMined { hash: B256, timeout: Duration },
    #[error("the receipt does not show the split")]
    SplitNotInReceipt { parent: TokenId },
}

/// Something that a node says of a Shape, and that the rules cannot lead to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum Impossibility {
    #[error("{refusal}")]
    InvalidState { id: TokenId, refusal: Refusal },
    #[error("a Shape holds one as large as itself")]
    DonorTooLarge { id: TokenId },
    #[error("a Shape is older than its parent")]
    OlderThanParent { id: TokenId, parent: TokenId },
}

impl From<Impossibility> for Error {
    fn from(impossibility: Impossibility) -> Self {
        Self::Impossible(impossibility)
    }
}
