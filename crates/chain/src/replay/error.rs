use super::{format::VERSION, lines::LONGEST_LINE, printable};
use crate::Rejection;
use serde_json::Value;
use std::{fmt, io};

/// Why a file cannot be run. A call that fails is an ordinary [`Outcome`](super::Outcome), not this.
#[derive(Debug, thiserror::Error)]
pub struct ReplayError {
    pub(super) line: usize,
    /// What is wrong with the line.
    pub fault: ReplayFault,
}

impl fmt::Display for ReplayError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.fault {
            fault @ ReplayFault::InvalidExpectation(_) => write!(f, "line {}: {fault}", self.line),
            // The fault may quote the file, which can hold anything.
            fault => write!(f, "line {}: {}", self.line, printable(&fault.to_string())),
        }
    }
}

/// The kinds of [`ReplayError`].
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it is")]
pub enum ReplayFault {
    #[error("cannot read on: {0}")]
    Unreadable(io::Error),
    #[error("the file is empty")]
    Empty,
    #[error("the file is UTF-16; save it as UTF-8")]
    Utf16,
    #[error("the line is longer than {} MiB", LONGEST_LINE >> 20)]
    LineTooLong,
    #[error("{}", explain(.0))]
    InvalidLine(serde_json::Error),

    #[error(r#"not a replay file: its first line must have "format": "shapes-replay""#)]
    NotAReplay,
    #[error("the format version is {0}, but this program reads version {VERSION}")]
    UnknownVersion(Value),
    #[error("{0}")]
    InvalidSetup(serde_json::Error),
    #[error("`unitWei` must be above zero and below 2^128")]
    InvalidUnit,
    #[error("`shapes`, `renderer`, `collection`, `packs` and `auctionHouse` must be different addresses")]
    SharedAddress,
    #[error("{contract} cannot be deployed: {}", revert.as_deref().unwrap_or("the deployer cannot pay one unit"))]
    Undeployable {
        contract: &'static str,
        /// The constructor's error, decoded.
        revert: Option<String>,
    },
    #[error("the call cannot run: {0}")]
    Rejected(Rejection),

    #[error("no `expect` to compare with")]
    NoExpectation,
    #[error("in `expect`: {0}")]
    InvalidExpectation(serde_json::Error),
}

fn explain(error: &serde_json::Error) -> String {
    let cause = error.to_string().replace(" at line 1 column ", " at column ");
    if error.is_data() { cause } else { format!("{cause}; each line must be one whole JSON object") }
}
