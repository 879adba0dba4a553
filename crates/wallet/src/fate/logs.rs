//! Endings in a node's logs. A node that refuses them, or lacks them, is no error: there are other sources.

use crate::{Client, Error, Result};
use alloy_primitives::{B256, map::HashMap};
use alloy_sol_types::{SolEvent, SolEventInterface};
use shapes_plan::fate::{Child, Ending, Moment, Outcome};
use shapes_protocol::{Denomination, TokenId, abi::IShapes as I, events::Event};
use shapes_rpc::{Cause, Fault, Log};
use std::ops::RangeInclusive;

/// A search makes about this many calls at most, on a node that caps the blocks of one.
const MOST_CALLS: u64 = 500;
/// A search goes back through spans of blocks that start so, and grow.
const FIRST_SPAN: u64 = 1_000;
const GROWTH: u64 = 8;
/// The oldest block that a node holds moves on during a search.
const PRUNING_MARGIN: u64 = 8;
const ENDING_EVENTS: [B256; 3] =
    [I::Composed::SIGNATURE_HASH, I::Split::SIGNATURE_HASH, I::ShapeRedeemed::SIGNATURE_HASH];

/// An ending without its moment, which takes a header. That of an absorption also lacks its units.
pub(super) struct LoggedEnding {
    pub(super) ending: Ending,
    block: u64,
    transaction: B256,
}

/// Passes a node's failure on to the user, and goes on without its answer.
fn or_warn<T>(outcome: Result<T>) -> Option<T> {
    outcome.inspect_err(|error| tracing::warn!("the logs cannot be read, since {error}")).ok()
}

impl Client {
    /// How many blocks the calls of one search reach.
    fn reach(&self) -> u64 {
        self.range_cap().map_or(u64::MAX, |cap| cap.saturating_mul(MOST_CALLS))
    }

    /// The block that last took a Shape from its holder. Nodes prune from the old end, so the first found is the last.
    pub(super) fn last_destruction(&self, id: TokenId) -> Option<u64> {
        let topics = [Some(I::Transfer::SIGNATURE_HASH), None, Some(B256::ZERO), Some(id.0.into())];
        let oldest = self.oldest_logs()?;
        let mut searched_from = self.height() + 1;
        let mut span = FIRST_SPAN;
        loop {
            let floor = oldest.max((self.height() + 1).saturating_sub(self.reach()));
            if searched_from <= floor {
                return None;
            }
            let from = searched_from.saturating_sub(span).max(floor);
            if let Some(log) = or_warn(self.logs(self.address, &topics, from..=searched_from - 1))?.last() {
                return Some(log.block_number);
            }
            searched_from = from;
            span = span.saturating_mul(GROWTH);
        }
    }

    /// The block from which the node gives logs. A refusal of older ones would pass for a cap, at a call for each block.
    fn oldest_logs(&self) -> Option<u64> {
        match self.require_logs_from(self.first_block) {
            Ok(()) => Some(self.first_block),
            Err(Fault { cause: Cause::Lacks { to, .. }, .. }) => Some(to + PRUNING_MARGIN),
            Err(fault) => or_warn(Err(fault.into())),
        }
    }

    /// The last ending of a Shape within a block, with its moment.
    pub(super) fn ending_in(&self, id: TokenId, block: u64) -> Result<Option<Ending>> {
        let logged = or_warn(self.endings_in(block..=block)).and_then(|mut endings| endings.remove(&id));
        logged.map(|logged| self.with_moment(&logged)).transpose()
    }

    pub(super) fn with_moment(&self, logged: &LoggedEnding) -> Result<Ending> {
        let LoggedEnding { block, transaction, .. } = *logged;
        let moment = Moment { block, time: self.header(block)?.time(), transaction: Some(transaction) };
        Ok(Ending { moment: Some(moment), ..logged.ending.clone() })
    }

    /// Each Shape's last ending from this block on, if the node shows that it holds all of those logs.
    pub(super) fn all_endings_from(&self, block: u64) -> Option<HashMap<TokenId, LoggedEnding>> {
        let height = self.height();
        if block > height {
            return Some(HashMap::default());
        }
        // The first span teaches the node's cap, before the rest is asked for.
        let recent = block.max(height.saturating_sub(FIRST_SPAN - 1));
        or_warn(self.require_logs_from(block).map_err(Error::Node))?;
        let newer = or_warn(self.endings_in(recent..=height))?;
        if recent == block {
            return Some(newer);
        }
        if height - block >= self.reach() {
            return None;
        }
        let mut endings = or_warn(self.endings_in(block..=recent - 1))?;
        endings.extend(newer);
        Some(endings)
    }

    fn endings_in(&self, blocks: RangeInclusive<u64>) -> Result<HashMap<TokenId, LoggedEnding>> {
        // One request for every log is cheapest where the blocks are few or capped, and one for each event elsewhere.
        let is_short = blocks.end() - blocks.start() < FIRST_SPAN;
        let mut logs = Vec::new();
        if is_short || self.range_cap().is_some() {
            logs = self.logs(self.address, &[], blocks)?;
        } else {
            for signature in ENDING_EVENTS {
                logs.extend(self.logs(self.address, &[Some(signature)], blocks.clone())?);
            }
            logs.sort_by_key(|log| (log.block_number, log.index));
        }
        let mut endings = HashMap::default();
        for log in logs.iter().filter(|log| ENDING_EVENTS.iter().any(|signature| log.is(*signature))) {
            let logged = |ending| LoggedEnding { ending, block: log.block_number, transaction: log.tx_hash };
            let ended = self.ended_by(log).ok_or(Error::Undecodable { function: "eth_getLogs" })?;
            endings.extend(ended.into_iter().map(|(id, ending)| (id, logged(ending))));
        }
        Ok(endings)
    }

    /// `None` if the log makes no sense.
    fn ended_by(&self, log: &Log) -> Option<Vec<(TokenId, Ending)>> {
        let ended = |id, outcome, units| (TokenId(id), Ending { outcome, units, moment: None });
        Some(match Event::decode_raw_log(&log.topics, log.data.as_ref()?).ok()? {
            Event::Composed(event) => {
                let outcome = Outcome::Absorbed { survivor: TokenId(event.survivorId) };
                event.burnedIds.into_iter().map(|id| ended(id, outcome.clone(), None)).collect()
            }
            Event::Split(event) => {
                let child = |(id, rung)| {
                    Some(Child { id: TokenId(id), units: Some(Denomination::from_index(rung).ok()?.units().into()) })
                };
                let children: Vec<Child> =
                    event.newIds.into_iter().zip(event.outDenoms).map(child).collect::<Option<_>>()?;
                let units = children.iter().map(|child| child.units).sum();
                vec![ended(event.tokenId, Outcome::Split { children }, units)]
            }
            Event::ShapeRedeemed(event) => {
                let units = (event.amountWei / self.ladder.unit()).saturating_to();
                vec![ended(event.tokenId, Outcome::Redeemed { payee: Some(event.to) }, Some(units))]
            }
            _ => Vec::new(),
        })
    }
}
