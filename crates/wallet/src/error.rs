//! Why the wallet stopped.

use crate::{CustodianKind, Doubt, Fees, IndexFailure};
use alloy_primitives::{Address, B256, U256};
use shapes_plan::{
    Revert,
    amount::{ether, gwei, units_as_ether},
    custody::{AuctionId, PackId},
    date,
    words::{count, counted},
};
use shapes_protocol::{Ladder, Refusal, TokenId};
use shapes_rpc::{Fault, SetupError};
use std::{io, path::PathBuf};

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
    #[error("there is no {kind} at {address} on chain {chain_id}")]
    NoCustodian { kind: CustodianKind, address: Address, chain_id: u64 },
    #[error("the {kind} at {address} holds the Shapes of {shapes}, not those of {ours}")]
    CustodianOfOtherShapes { kind: CustodianKind, address: Address, shapes: Address, ours: Address },

    /// The node failed.
    #[error("{0}")]
    Node(Fault),
    #[error("{node} has no answer to {method}")]
    NoAnswer { node: String, method: &'static str },
    #[error("the node's answer to {function} makes no sense")]
    Undecodable { function: &'static str },
    #[error("the node describes something impossible ({0})")]
    Impossible(ImpossibleAnswer),
    #[error("the contract counts {counted} Shapes for {account}, but the node's logs lead to {found}")]
    IncompleteLogs { account: Address, counted: U256, found: usize },

    #[error("there is no block {} yet, as the node's newest is {}", count(*.block), count(*.newest))]
    FutureBlock { block: u64, newest: u64 },
    #[error("that date is still to come, as the node's newest block, {}, is of {}", count(*.newest), date::write(*.time))]
    FutureDate { newest: u64, time: u64 },
    #[error("that is before the contract's first block, {}, of {}", count(*.block), date::write(*.time))]
    BeforeDeployment { block: u64, time: u64 },
    #[error("the contract had not been deployed by block {}", count(*.block))]
    NotDeployedYet { block: u64 },
    /// The block's hash or tag.
    #[error("the node has no block {0} on its chain")]
    UnknownBlock(String),
    #[error("the node has no state of block {} ({fault})", count(*.block))]
    StatePruned { block: u64, fault: Fault },
    #[error("a reorg replaced block {} while it was read", count(*.block))]
    BlockReplaced { block: u64 },
    /// An index failed where the node cannot take its place.
    #[error("{0}")]
    Index(IndexFailure),

    /// A read or a simulation reverted.
    #[error("{0}")]
    Reverted(Revert),
    #[error("Shape #{id} is held by {holder}, not by {account}")]
    HeldByAnother { id: TokenId, holder: Address, account: Address },
    #[error("there is no pack {pack} in {contract}, which has made {}, with ids from 1", counted(*.count, "pack"))]
    NoSuchPack { contract: Address, pack: PackId, count: u64 },
    #[error("there is no auction {auction} in {house}, which has had {}, with ids from 0", counted(*.count, "auction"))]
    NoSuchAuction { house: Address, auction: AuctionId, count: u64 },
    #[error("{0} is not an ERC-721 collection")]
    NotACollection(Address),
    #[error(
        "token {id} of {collection} {}",
        .holder.map_or_else(|| "does not exist".into(), |holder| format!("is held by {holder}, not by {account}"))
    )]
    TokenNotHeld { collection: Address, id: U256, holder: Option<Address>, account: Address },

    #[error("{0}")]
    Journal(JournalError),
    #[error("the node is at block {height}, behind block {seen}, in which this account has sent")]
    NodeBehind { height: u64, seen: u64 },
    #[error("nothing can sign for {account}")]
    NoSigner { account: Address },
    #[error("the node cannot sign for {account}")]
    NodeCannotSign { account: Address },
    #[error("cannot sign: {0}")]
    Signing(alloy_signer::Error),
    /// A browser's wallet failed, or its owner declined.
    #[error("{0}")]
    Wallet(String),

    #[error("that costs {} ETH and gas, and {account} has {} ETH", ether(*.value), ether(*.balance))]
    TooLittleEther { account: Address, value: U256, balance: U256 },
    #[error("{account} has too little ETH for the gas")]
    TooLittleForGas { account: Address },
    /// A plan made under `smaller_cap` has stages that may fit.
    #[error("one step needs more gas than the {} that a transaction may use", count(*.gas_cap))]
    OverGasCap { gas_cap: u64, smaller_cap: u64 },
    #[error("the next transaction could cost more gas than the preview allowed")]
    OverAllowance,
    #[error("the base fee has risen to {}, above the {} that the preview allowed", gwei(*.base_fee), gwei(*.max_fee))]
    BaseFeeRose { base_fee: u128, max_fee: u128 },
    #[error("a tip of {} is more than the whole price of {}", gwei(*.tip), gwei(*.max_fee))]
    TipAboveMaxFee { tip: u128, max_fee: u128 },

    #[error("nothing was sent, since an earlier {} is still pending", transaction(*.nonce, *.hash))]
    EarlierPending { nonce: u64, hash: Option<B256> },
    #[error("another transaction was sent from {account} meanwhile")]
    NonceTaken { account: Address },
    /// The node works, but turns a transaction down for a reason that no other variant covers.
    #[error("{0}")]
    Rejected(Fault),
    #[error("transaction {hash} reverted, as the chain changed after it was simulated")]
    RevertedWhenMined { hash: B256 },
    #[error("ours was replaced or cancelled by {}", transaction(*.nonce, *.by))]
    Replaced { nonce: u64, by: Option<B256> },
    /// A transaction has left, and may or may not take effect.
    #[error("the outcome of {} is not known yet: {}", transaction(*.nonce, *.hash), why_unknown(.cause.as_deref()))]
    Unknown { nonce: u64, hash: Option<B256>, cause: Option<Box<Error>> },
    #[error("the node does not show what its nonce was used for")]
    NotShown,
    #[error("a reorg may have given its ids to other Shapes, and to cancel it costs more than was agreed")]
    Voided,
    #[error("block {block} did not get {wanted} confirmations in time")]
    Unconfirmed { block: u64, wanted: u64 },

    #[error("replacing nonce {nonce} takes a price of at least {}, with a tip of {}", gwei(.least.max_fee), gwei(.least.tip))]
    Underbid { nonce: u64, least: Fees },
    #[error(
        "another program sent the transaction with nonce {nonce}, and it cannot be copied from what the node shows"
    )]
    CallNotShown { nonce: u64 },
    #[error("transaction {hash} was mined before it could be cancelled")]
    TooLateToCancel { hash: B256 },
    #[error("a contract's transactions have no nonce that could be taken from here")]
    ContractAccount,

    #[error(
        "an earlier run has paid {} of these {} ETH, but {doubt}",
        units_as_ether(*.paid, *.ladder),
        units_as_ether(*.total, *.ladder)
    )]
    UnfinishedPayment { paid: u64, total: u64, ladder: Ladder, doubt: Doubt },
    #[error("no unfinished run of this payment was found")]
    NothingToResume,
    /// `command` is the other payment's, if the journal has it.
    #[error("this id belongs to another payment{}", .command.as_ref().map(|it| format!(", `{it}`")).unwrap_or_default())]
    IdInUse { command: Option<String> },
    #[error("the unfinished `{command}` has begun to pay {}", .payees.join(", "))]
    OverlappingPayment { command: String, payees: Vec<String> },
    #[error("a reorg gave a signed transfer's id to a larger Shape, so {} ETH too much was paid", units_as_ether(*.excess, *.ladder))]
    Overpaid { excess: u64, ladder: Ladder },
}

/// Why an account's journal cannot be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum JournalError {
    #[error("another command is sending from this account")]
    Locked,
    #[error("cannot use {}: {cause}", .path.display())]
    Unusable { path: PathBuf, cause: io::Error },
    #[error("line {line} of {} is damaged", .path.display())]
    Damaged { path: PathBuf, line: usize },
    #[error("{} has format {version}, which a later release wrote", .path.display())]
    Newer { path: PathBuf, version: u32 },
}

impl From<JournalError> for Error {
    fn from(error: JournalError) -> Self {
        Self::Journal(error)
    }
}

impl From<IndexFailure> for Error {
    fn from(failure: IndexFailure) -> Self {
        Self::Index(failure)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Node(fault)
    }
}

/// A transaction, by all that is known of it.
pub(crate) fn transaction(nonce: u64, hash: Option<B256>) -> String {
    match hash {
        Some(hash) => format!("transaction {hash} (nonce {nonce})"),
        None => format!("transaction with nonce {nonce}"),
    }
}

fn why_unknown(cause: Option<&Error>) -> String {
    cause.map_or_else(|| "it is not mined".into(), Error::to_string)
}

/// Something that a node says of a Shape or of a contract that holds some, and that the rules cannot lead to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum ImpossibleAnswer {
    #[error("{refusal}")]
    InvalidState { id: TokenId, refusal: Refusal },
    #[error("a Shape holds one as large as itself")]
    DonorTooLarge { id: TokenId },
    #[error("a Shape is older than its parent")]
    OlderThanParent { id: TokenId, parent: TokenId },
    #[error("{contract} counts {count} packs or auctions")]
    TooManyIds { contract: Address, count: U256 },
}

impl From<ImpossibleAnswer> for Error {
    fn from(impossibility: ImpossibleAnswer) -> Self {
        Self::Impossible(impossibility)
    }
}
