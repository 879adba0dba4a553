//! One request on its way to the wallet. It does no I/O, and is handed the time.
//!
//! A tab first claims the request, and checks the wallet's chain and account, which may prompt and take long. It then
//! asks leave to hand the transaction over. A request never goes back a stage and never changes tabs, so the wallet
//! gets it at most once, and a request that ends before the handover has certainly not been sent.

use super::{SigningError, Submitted};
use alloy_primitives::{Address, B128, B256};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use shapes_rpc::excerpt;
use std::time::{Duration, Instant};

/// How long a hash is held back for the wallet to tell its nonce.
const NONCE_WAIT: Duration = Duration::from_secs(2);
const LONGEST_MESSAGE: usize = 300;

/// One load of the page, which picks this at random. A reload is another tab.
pub(super) type TabId = B128;

#[derive(Clone, Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub(super) enum Question {
    Account { wanted: Option<Address> },
    Send { from: Address, transaction: Value, description: String },
}

/// What a tab has heard from the wallet.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub(super) enum Report {
    Account { address: Address },
    Hash { hash: B256 },
    Nonce { nonce: Option<u64> },
    Declined,
    Failed { message: String },
}

#[derive(Clone, Copy)]
pub(super) enum Answer {
    Account(Address),
    Submitted(Submitted),
}

enum Stage {
    /// No transaction has gone to the wallet.
    Checking,
    HandedOver,
    AwaitingNonce {
        hash: B256,
        since: Instant,
    },
    Finished(Result<Answer, SigningError>),
}

pub(super) struct Request {
    pub(super) id: u64,
    pub(super) question: Question,
    claimant: Option<TabId>,
    stage: Stage,
}

impl Request {
    pub(super) fn new(id: u64, question: Question) -> Self {
        Self { id, question, claimant: None, stage: Stage::Checking }
    }

    pub(super) fn claimant(&self) -> Option<TabId> {
        self.claimant
    }

    /// Whether this tab holds the claim. A tab whose reply was lost may ask again.
    pub(super) fn claim(&mut self, tab: TabId) -> bool {
        *self.claimant.get_or_insert(tab) == tab
    }

    /// Whether this tab may give the transaction to the wallet. A tab whose reply was lost may ask again.
    pub(super) fn hand_over(&mut self, tab: TabId) -> bool {
        let allowed = self.claimant == Some(tab)
            && matches!(self.question, Question::Send { .. })
            && matches!(self.stage, Stage::Checking | Stage::HandedOver);
        if allowed {
            self.stage = Stage::HandedOver;
        }
        allowed
    }

    /// Takes a report, unless it is repeated, out of turn or from another tab.
    pub(super) fn report(&mut self, tab: TabId, report: Report, now: Instant) -> bool {
        if self.claimant != Some(tab) {
            return false;
        }
        self.stage = match (&self.stage, report) {
            (Stage::Checking, Report::Account { address }) if self.takes_account(address) => {
                Stage::Finished(Ok(Answer::Account(address)))
            }
            (Stage::HandedOver, Report::Hash { hash }) => Stage::AwaitingNonce { hash, since: now },
            (&Stage::AwaitingNonce { hash, .. }, Report::Nonce { nonce }) => {
                Stage::Finished(Ok(Answer::Submitted(Submitted { hash, nonce })))
            }
            (Stage::Checking | Stage::HandedOver, Report::Declined) => Stage::Finished(Err(SigningError::Declined)),
            (Stage::Checking | Stage::HandedOver, Report::Failed { message }) => {
                Stage::Finished(self.give_up(&excerpt(&message, LONGEST_MESSAGE)))
            }
            _ => return false,
        };
        true
    }

    fn takes_account(&self, address: Address) -> bool {
        matches!(self.question, Question::Account { wanted } if wanted.is_none_or(|wanted| wanted == address))
    }

    /// The result, once there is nothing more to wait for.
    pub(super) fn result(&self, now: Instant) -> Option<Result<Answer, SigningError>> {
        match self.stage {
            Stage::Finished(ref result) => Some(result.clone()),
            Stage::AwaitingNonce { hash, since } if now.duration_since(since) >= NONCE_WAIT => {
                Some(Ok(Answer::Submitted(Submitted { hash, nonce: None })))
            }
            _ => None,
        }
    }

    /// The result if nothing more is heard, for this reason.
    pub(super) fn give_up(&self, reason: &str) -> Result<Answer, SigningError> {
        match self.stage {
            Stage::Checking => Err(SigningError::NotAsked(reason.into())),
            Stage::HandedOver => Err(SigningError::Unanswered(reason.into())),
            Stage::AwaitingNonce { hash, .. } => Ok(Answer::Submitted(Submitted { hash, nonce: None })),
            Stage::Finished(ref result) => result.clone(),
        }
    }
}
