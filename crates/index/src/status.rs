use crate::custody::{Custodian, Followed};
use alloy_primitives::Address;
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeMap,
    time::{Duration, Instant, SystemTime},
};

/// How often a writer records that it is alive.
pub(crate) const HEARTBEAT: Duration = Duration::from_secs(5);
/// Other processes give up on a writer that has been silent for this long.
pub(crate) const STORED_LEASE: Duration = Duration::from_secs(15);
/// The writer's own process stops being ready if the sync takes no step for this long.
pub(crate) const OWN_LEASE: Duration = Duration::from_secs(8);

/// What the indexer is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// Catching up, or checking again what it holds.
    #[default]
    Syncing,
    /// At the head of the chain.
    Ready,
    /// At the block where it was told to end.
    Finished,
    /// Waiting for the node or the database.
    Stalled,
    /// Held by logs that break the rules, or by a difference from the contract.
    Halted,
    /// Waiting for another writer to go.
    Standby,
}

impl Phase {
    /// Every phase.
    pub const ALL: [Self; 6] = [Self::Syncing, Self::Ready, Self::Finished, Self::Stalled, Self::Halted, Self::Standby];

    /// Its name in answers and metrics.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Syncing => "syncing",
            Self::Ready => "ready",
            Self::Finished => "finished",
            Self::Stalled => "stalled",
            Self::Halted => "halted",
            Self::Standby => "standby",
        }
    }

    /// Whether the answers can be relied on.
    pub const fn is_ready(self) -> bool {
        matches!(self, Self::Ready | Self::Finished)
    }
}

/// What came of comparing the index with the contract.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AuditState {
    /// No audit has ended since the writer started.
    #[default]
    Pending,
    /// The last audit agreed.
    Agreed,
    /// No node answered the last audit's calls.
    Unavailable,
    /// A value differs, and no audit has agreed in full since.
    Differs,
}

impl AuditState {
    /// Every state.
    pub const ALL: [Self; 4] = [Self::Pending, Self::Agreed, Self::Unavailable, Self::Differs];

    /// Its name in answers and metrics.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Agreed => "agreed",
            Self::Unavailable => "unavailable",
            Self::Differs => "differs",
        }
    }
}

/// How the index stands with the contract. A writer that starts goes on from what the last one stored.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Audit {
    /// What came of the last audit.
    pub state: AuditState,
    /// The totals and every live token have agreed at this block or a later one.
    pub block: Option<u64>,
    pub(crate) finding: Option<Finding>,
    /// The custodians that have differed, and have not agreed in a whole pass since. They halt nothing.
    pub(crate) disputes: BTreeMap<Address, Finding>,
}

/// A difference from the contract.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub(crate) block: u64,
    /// The token concerned, or in a dispute the pack or auction.
    pub(crate) token: Option<u64>,
    /// The value's name, and both versions of it.
    pub(crate) words: String,
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the audit at block {} differs in {}", self.block, self.words)
    }
}

/// Rows that are lacking, or in doubt: those of a packs contract or an auction house, or the movements.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Incomplete {
    /// The contract, or `None` for the movements.
    pub custodian: Option<Custodian>,
    /// The rows cannot be relied on from this block on.
    pub from_block: u64,
    /// The rows are whole again after this block, if they ever are.
    pub to_block: Option<u64>,
    /// Why, in words.
    pub reason: String,
}

impl Incomplete {
    /// `None` if its rows are whole. `setback` is what keeps its backfill from going on, if that is known.
    pub(crate) fn of(followed: &Followed, audit: &Audit, setback: Option<&str>) -> Option<Self> {
        let custodian = followed.custodian;
        let (from_block, reason) = match audit.disputes.get(&custodian.address) {
            Some(dispute) => (custodian.first_block, dispute.to_string()),
            None => {
                let stop = followed.stop.as_ref().map(|stop| stop.words.as_str());
                (followed.lacks_from?, stop.or(setback).unwrap_or("its history is being fetched").into())
            }
        };
        Some(Self { custodian: Some(custodian), from_block, to_block: None, reason })
    }

    pub(crate) fn of_movements(from_block: u64, to_block: Option<u64>, setback: Option<&str>) -> Self {
        Self { custodian: None, from_block, to_block, reason: setback.unwrap_or("they are being fetched").into() }
    }
}

impl std::fmt::Display for Incomplete {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.custodian, self.to_block) {
            (Some(custodian), _) => write!(f, "the rows of {custodian}")?,
            (None, Some(to_block)) => write!(f, "the movements of blocks {} to {to_block}", self.from_block)?,
            (None, None) => f.write_str("the movements")?,
        }
        write!(f, " are incomplete: {}", self.reason)
    }
}

/// The indexer's own account of itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    /// What it is doing.
    pub phase: Phase,
    /// Why it is in that phase, in words.
    pub reason: String,
    /// The block of the contradiction or the audit, while halted.
    pub halted_at: Option<u64>,
    /// The deployment's block.
    pub start: Option<u64>,
    /// The newest block committed.
    pub block: Option<u64>,
    /// The block that it is heading for.
    pub target: Option<u64>,
    /// Logs applied since the writer started.
    pub logs: u64,
    /// Requests to nodes since the writer started. A batch is one.
    pub requests: u64,
    /// The calls in those requests, by method.
    pub calls: BTreeMap<String, u64>,
    /// The requests that failed.
    pub failed_requests: u64,
    /// Times that blocks were taken back.
    pub unwinds: u64,
    /// Times that logs broke the rules.
    pub contradictions: u64,
    /// Whether every range is being fetched more than once.
    pub cross_checking: bool,
    /// Whether a second node takes part in that.
    pub has_second_node: bool,
    /// How the index stands with the contract.
    pub audit: Audit,
    /// The rows that cannot be relied on.
    pub incomplete: Vec<Incomplete>,
    /// When it was stored, in seconds since 1970 by the database's clock.
    pub(crate) written_at: u64,
    /// When the sync in this process last took a step.
    #[serde(skip)]
    pub(crate) renewed_at: Option<Instant>,
}

impl Status {
    /// A stall for this reason, with nothing else known.
    pub fn stalled(reason: String) -> Self {
        Self::default().into_stall(reason)
    }

    /// A stall for this reason, with the same figures.
    pub fn into_stall(self, reason: String) -> Self {
        Self { phase: Phase::Stalled, reason, ..self }
    }

    /// What vouches for the index's rows.
    pub fn witnesses(&self) -> Vec<&'static str> {
        let all = [
            ("rules", true),
            ("contract", self.audit.state == AuditState::Agreed),
            ("second node", self.has_second_node),
        ];
        all.into_iter().filter(|(_, vouches)| *vouches).map(|(name, _)| name).collect()
    }

    /// The status of a sync in this process, as it stands now. It is ready only while the sync keeps saying so.
    pub fn unless_lapsed(mut self) -> Self {
        let silent = self.renewed_at.map(|at| at.elapsed()).unwrap_or_default();
        if silent > OWN_LEASE && self.phase == Phase::Ready {
            self.phase = Phase::Stalled;
            self.reason = format!("the sync has been held up for {} s, most likely by the database", silent.as_secs());
        }
        self
    }

    /// A stored status, as a reader should understand it at this time of the database's clock.
    pub(crate) fn aged(mut self, now: u64) -> Self {
        // A time in the future, as after the clock was set back, must not make the lease last.
        let silent = now.abs_diff(self.written_at);
        if silent > STORED_LEASE.as_secs() && !matches!(self.phase, Phase::Finished | Phase::Halted) {
            self.phase = Phase::Stalled;
            self.reason = format!("no indexer has written to this database for {silent} s");
        }
        self
    }
}

/// The time since 1970.
pub(crate) fn clock() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_silent_writer_is_not_ready() {
        let written = |phase, written_at| Status { phase, written_at, ..Status::default() }.aged(100).phase;
        assert_eq!(written(Phase::Ready, 99), Phase::Ready);
        assert_eq!(written(Phase::Ready, 40), Phase::Stalled);
        assert_eq!(written(Phase::Ready, 160), Phase::Stalled);
        assert_eq!(written(Phase::Finished, 40), Phase::Finished);
        assert_eq!(written(Phase::Halted, 40), Phase::Halted);
    }
}
