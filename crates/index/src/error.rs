use crate::{Contradiction, archive::ArchiveFlaw, custody::CustodianKind};
use alloy_primitives::Address;
use shapes_rpc::{Fault, SetupError};

/// Why the index could not do something.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The set-up is wrong, and trying again will not help.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// A read asks for something that cannot be given. Its message is fit for any client.
    #[error("{0}")]
    BadQuery(String),
    /// A read needs rows of packs or auctions that the index lacks, or doubts. Its message is fit for any client.
    #[error("{0}")]
    Incomplete(String),
    /// The database failed, perhaps only for now.
    #[error("the database failed: {0}")]
    Database(String),
    /// A lock was not free in time, as when a long read holds up a migration.
    #[error("another connection holds a lock on the database's tables, such as a long export or a backup")]
    Busy,
    /// No indexer has created the tables yet.
    #[error("there is no index in {0} yet")]
    NoIndex(String),
    /// The node failed, perhaps only for now.
    #[error(transparent)]
    Node(#[from] Fault),
    /// The logs break the protocol's rules.
    #[error(transparent)]
    Contradiction(#[from] Box<Contradiction>),
    /// The process is shutting down.
    #[error("stopped")]
    Stopped,
}

/// What is wrong with a set-up. A message gives the cause; the caller, who knows its own flags, adds what to do.
///
/// A `location` is a database as it is shown, without credentials.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum Refusal {
    #[error(transparent)]
    NodeUrl(SetupError),
    #[error(transparent)]
    NodeDenies(Fault),
    #[error("{fault}, unlike {primary}")]
    NodesOnDifferentChains { fault: Fault, primary: String },
    #[error("no Shapes deployment is known on chain {chain_id}")]
    NoKnownDeployment { chain_id: u64 },
    #[error("there is no Shapes deployment at {address} on chain {chain_id}: it minted no Shape 0 up to block {head}")]
    NoDeployment { address: Address, chain_id: u64, head: u64 },
    #[error("there is no Shapes deployment at {address}: its first mint has no usable amount")]
    NoLadder { address: Address },
    #[error("{address} is no {} of the Shapes at {shapes}: {evidence}", kind.noun())]
    NoCustodian { address: Address, kind: CustodianKind, shapes: Address, evidence: String },
    #[error("at most {0} packs contracts and auction houses can be added")]
    TooManyCustodians(usize),
    #[error("block {start} is after the first mint, in block {deployment}")]
    StartsAfterDeployment { start: u64, deployment: u64 },
    #[error("block {end} is before the deployment, in block {deployment}")]
    EndsBeforeDeployment { end: u64, deployment: u64 },
    #[error("{location} is from another chain: {evidence}")]
    OtherChain { location: String, evidence: OtherChain },
    #[error("{location} is from another address: it indexes {stored}, not {given}")]
    OtherAddress { location: String, stored: Address, given: Address },
    #[error("{location} is not a database")]
    NotADatabase { location: String },
    #[error("{location} is not a Shapes index: it holds another program's table {table:?}")]
    ForeignTable { location: String, table: String },
    #[error("{location} has the newer format {found}, and this version reads format {supported}")]
    NewerFormat { location: String, found: u32, supported: u32 },
    #[error("{location} has the older format {found}, and no writer has yet migrated it to format {supported}")]
    OlderFormat { location: String, found: u32, supported: u32 },
    #[error("another writer has {location}")]
    SecondWriter { location: String },
    #[error("the database is damaged ({0})")]
    Damaged(String),
    #[error("{location} was deleted or replaced while in use")]
    Replaced { location: String },
    #[error("{location} was replaced, and the -wal file beside it still belongs to the old database")]
    StaleLog { location: String },
    /// The database's address, certificates or permissions are wrong. The text is mostly a driver's own.
    #[error("{0}")]
    DatabaseSetup(String),
    #[error("the node's block {block} is not the one indexed")]
    BlockNotIndexed { block: u64 },
    #[error("{fault}")]
    NoState { fault: Fault, block: u64 },
    #[error("{path} {flaw}")]
    Archive { path: String, flaw: ArchiveFlaw },
    /// What would have stalled or halted an index, in a job that must end.
    #[error("{0}")]
    GaveUp(String),
}

/// How a node shows that its chain is not the one in the database.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OtherChain {
    #[error("it indexes chain {stored}, and the node serves chain {served}")]
    ChainId { stored: u64, served: u64 },
    #[error("the chain id is the same, but block 0 differs")]
    Genesis,
    #[error("the node has no deployment in block {stored}")]
    NoDeployment { stored: u64 },
    #[error("its deployment is in block {stored}, and the node's in block {served}")]
    DeploymentElsewhere { stored: u64, served: u64 },
}

impl Error {
    /// Whether it shows that a part of the database is damaged or missing, and so will come again.
    pub fn is_damage(&self) -> bool {
        match self {
            Self::Refused(Refusal::Damaged(_)) => true,
            // SQLite has no code for a missing table or column.
            Self::Database(cause) => {
                ["no such table", "no such column", "ERROR: relation"].iter().any(|it| cause.contains(it))
            }
            _ => false,
        }
    }

    pub(crate) fn damaged(what: impl std::fmt::Display) -> Self {
        Refusal::Damaged(what.to_string()).into()
    }

    pub(crate) fn database_setup(message: impl Into<String>) -> Self {
        Refusal::DatabaseSetup(message.into()).into()
    }
}

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;
