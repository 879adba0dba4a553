//! The lines of a journal. They are a stored format, which docs/storage.md describes.

use crate::{Fees, chain::BlockRef};
use alloy_primitives::{Address, B256, Bytes, U256};
use alloy_rpc_types_eth::TransactionRequest;
use serde::{Deserialize, Serialize};
use shapes_plan::{Step, custody::Call};

/// Counts up within one journal.
pub(crate) type JobId = u64;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Record {
    /// It also ends any earlier job of the same command.
    Began(Job),
    /// A later run has taken the job up.
    Continued {
        job: JobId,
        at: Moment,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        flags: String,
    },
    /// A transaction is about to leave.
    Signed {
        nonce: u64,
        attempt: Box<Attempt>,
    },
    /// A node or a wallet has told the hash of the nonce's newest attempt.
    Named {
        nonce: u64,
        hash: B256,
    },
    /// The nonce's newest attempt certainly never left.
    Withdrawn {
        nonce: u64,
    },
    /// A node has turned the nonce's newest attempt down at once. It is kept, since the node has seen its signature.
    Refused {
        nonce: u64,
    },
    /// A browser's wallet has sent the nonce's newest attempt under another nonce.
    Renumbered {
        nonce: u64,
        chosen: u64,
    },
    Landed {
        nonce: u64,
        landing: Landing,
    },
    /// The job's outcome has been reported, or the holder has given the job up.
    Ended {
        job: JobId,
    },
}

/// One command, from its first transaction to the report of its outcome, over any number of runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Job {
    pub(crate) id: JobId,
    /// Equal for the runs of one command.
    pub(crate) key: B256,
    pub(crate) command: String,
    /// What the newest run was allowed and forbidden, each flag after a space. The key leaves these out.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) flags: String,
    /// The account's nonce when the job began.
    pub(crate) first_nonce: u64,
    /// When a run last took the job up.
    pub(crate) at: Moment,
    pub(crate) payment: Option<Terms>,
    #[serde(skip)]
    pub(crate) has_ended: bool,
}

impl Job {
    /// What to run so that the job goes on as it was asked for.
    pub(crate) fn command_line(&self) -> String {
        format!("{}{}", self.command, self.flags)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Terms {
    /// Each payee's name or address, with units, in the order in which they are paid.
    pub(crate) shares: Vec<(String, u64)>,
    /// The units that the chain showed as paid when the job began.
    pub(crate) paid_before: u64,
    /// Whether the holder asked for a payment in full, whatever came before.
    pub(crate) is_new: bool,
    pub(crate) is_list: bool,
    pub(crate) has_id: bool,
}

/// A time in seconds since 1970, by both clocks, since either may be wrong or stand still.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Moment {
    pub(crate) machine: u64,
    pub(crate) chain: u64,
}

/// One transaction that was offered for a nonce.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Attempt {
    /// `None` for a replacement of what another program sent.
    pub(crate) job: Option<JobId>,
    pub(crate) route: Route,
    pub(crate) transaction: TransactionRequest,
    /// The signed bytes, if we hold the key.
    pub(crate) raw: Option<Bytes>,
    pub(crate) hash: Option<B256>,
    /// A cancellation has none.
    pub(crate) steps: Vec<Step>,
    /// How many Shapes the steps bring to life.
    pub(crate) issues: usize,
    /// The backing that the steps take out of the wallet.
    pub(crate) units: u64,
    /// While this block is on the chain, the steps' ids name the Shapes that they were meant to.
    pub(crate) basis: BlockRef,
    pub(crate) is_refused: bool,
}

/// Who signs an attempt, which says what can be known of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Route {
    Key,
    Node,
    /// The wallet may change the fees, and may send through a pool that no node shows.
    Browser,
    /// A contract account, through a browser. It has no nonces, so the journal numbers its transactions.
    Contract,
}

/// What the chain has made of a nonce. It holds only while its block is on the chain.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Landing {
    pub(crate) block: BlockRef,
    /// `None` if no transaction used the nonce, as when an EIP-7702 authorisation did.
    pub(crate) hash: Option<B256>,
    /// Which of the nonce's attempts was mined, if any.
    pub(crate) attempt: Option<usize>,
    pub(crate) is_success: bool,
    pub(crate) gas_used: u64,
    /// The ids that the steps brought to life.
    pub(crate) issued: Vec<U256>,
    /// The id of the pack or the auction that the steps created.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) created: Option<u64>,
    /// The backing that left the wallet.
    pub(crate) units: u64,
}

impl Landing {
    /// A landing of something that was none of the nonce's attempts.
    pub(crate) fn without_effect(block: BlockRef, hash: Option<B256>) -> Self {
        Self { block, hash, attempt: None, is_success: false, gas_used: 0, issued: Vec::new(), created: None, units: 0 }
    }
}

impl Attempt {
    pub(crate) fn to(&self) -> Option<Address> {
        self.transaction.to.and_then(|kind| kind.into_to())
    }

    pub(crate) fn input(&self) -> &[u8] {
        self.transaction.input.input().map_or(&[], |input| input)
    }

    pub(crate) fn fees(&self) -> Option<Fees> {
        Some(Fees { max_fee: self.transaction.max_fee_per_gas?, tip: self.transaction.max_priority_fee_per_gas? })
    }

    /// Whether the steps create a pack or an auction.
    pub(crate) fn creates(&self) -> bool {
        self.steps.iter().filter_map(Step::custody_call).any(Call::creates)
    }

    pub(crate) fn is_by_browser(&self) -> bool {
        matches!(self.route, Route::Browser | Route::Contract)
    }
}
