//! The time by which auctions are judged.
//!
//! A stage is a fact about the newest indexed block, since a later one may hold a bid. The time left is an estimate, and
//! runs on from that block only while the index is at the head of the chain.

use super::{
    Request,
    as_of::timed_block,
    parts::{count, time},
};
use crate::failure::Failure;
use maud::{Markup, html};
use shapes_index::{BlockId, Phase, auctions::Auction, store::Snapshot};
use shapes_plan::custody::Stage;
use std::time::SystemTime;

const UNITS: [(u64, char); 4] = [(86_400, 'd'), (3_600, 'h'), (60, 'm'), (1, 's')];

#[derive(Clone, Copy)]
pub(super) struct Clock {
    /// The newest indexed block, or the one whose time stands for `as_of`.
    pub(super) block: BlockId,
    /// The earlier block that the page is of.
    pub(super) as_of: Option<u64>,
    /// The earliest time that the next block can have, or `None` if the page may be behind the chain.
    now: Option<u64>,
}

impl Clock {
    pub(super) fn read(snapshot: &mut Snapshot, request: &Request) -> Result<Self, Failure> {
        if let as_of @ Some(number) = request.query.block() {
            return Ok(Self { block: timed_block(snapshot, number)?, as_of, now: None });
        }
        let block = snapshot.position()?.ok_or_else(Failure::nothing_indexed)?;
        let wall = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs());
        // A dev chain's time can be ahead of the wall clock.
        let now = (request.phase == Phase::Ready).then_some(wall.max(block.timestamp));
        Ok(Self { block, as_of: None, now })
    }

    pub(super) fn stage(self, auction: &Auction) -> Stage {
        Stage::of(&auction.state, self.block.timestamp)
    }

    /// The time until an auction starts or ends, in the stages that have one.
    pub(super) fn countdown(self, auction: &Auction) -> Option<Markup> {
        let (moment, before, after) = match self.stage(auction) {
            Stage::Scheduled => (auction.state.start_time, " to go", "Starts with the next block"),
            Stage::Running => (auction.state.end_time, " left", "Due to end with the next block"),
            Stage::Open | Stage::Ended | Stage::Settled | Stage::Cancelled => return None,
        };
        let seconds = moment.saturating_sub(self.now.unwrap_or(self.block.timestamp));
        Some(html! {
            @if self.now.is_none() { span.countdown { (span(seconds)) (before) " at block " (count(self.block.number)) } }
            @else if seconds == 0 { span.countdown { (after) } }
            @else { span.countdown data-seconds=(seconds) data-after=(after) { span { (span(seconds)) } (before) } }
        })
    }

    /// Says which clock a countdown goes by.
    pub(super) fn explanation(self) -> Markup {
        html! {
            @if self.now.is_some() { "The time goes by this server's clock, unless the chain is ahead of it. The newest is block " }
            @else if self.as_of.is_some() { "The time stands still at block " }
            @else { "The index is not at the head of the chain, so the time stands still at its newest, block " }
            (count(self.block.number)) ", made at " (time(self.block.timestamp)) "."
        }
    }
}

/// Seconds as `6d 23h 5s`, which is also how `countdown.js` writes them.
pub(super) fn span(seconds: u64) -> String {
    let mut rest = seconds;
    let mut parts = Vec::new();
    for (length, letter) in UNITS {
        if rest >= length {
            parts.push(format!("{}{letter}", rest / length));
        }
        rest %= length;
    }
    parts.join(" ")
}
