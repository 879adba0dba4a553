//! Which held blocks are in doubt, and must be fetched again and compared.

use super::Situation;
use std::collections::BTreeSet;

#[derive(Debug, Default)]
pub(super) struct Rechecks {
    /// The first block in doubt.
    from: Option<u64>,
    /// What the database says of `from`. A restart goes on from there.
    stored: Option<u64>,
    /// The nodes, by place, whose answers have already been put in doubt.
    distrusted: BTreeSet<usize>,
    last_ranged: Option<RangedFetch>,
}

/// A fetch by range, which a lagging replica clips in silence unless it ends `lag_window` below the head.
#[derive(Clone, Copy, Debug)]
struct RangedFetch {
    head: u64,
    lag_window: u64,
}

impl Rechecks {
    pub(super) fn first_block(&self) -> Option<u64> {
        self.from
    }

    pub(super) fn queue(&mut self, from: u64) {
        self.from = Some(self.from.map_or(from, |queued| queued.min(from)));
    }

    pub(super) fn finish(&mut self) {
        self.from = None;
    }

    /// Takes in what a database that was just opened says.
    pub(super) fn load(&mut self, stored: Option<u64>) {
        self.stored = stored;
        if let Some(from) = stored {
            self.queue(from);
        }
    }

    pub(super) fn is_stored(&self) -> bool {
        self.from == self.stored
    }

    pub(super) fn mark_stored(&mut self) {
        self.stored = self.from;
    }

    pub(super) fn note_ranged_fetch(&mut self, head: u64, lag_window: u64) {
        self.last_ranged = Some(RangedFetch { head, lag_window });
    }

    /// Queues what the nodes' latest records call for. `start` is the deployment's block.
    pub(super) fn queue_for_evidence(&mut self, situation: &Situation, start: u64) {
        for (place, node) in situation.nodes.iter().enumerate() {
            if node.is_unreliable && !self.distrusted.contains(&place) {
                tracing::warn!("{} has lost or altered logs; cross-checking it from now on", node.label);
                self.distrusted.insert(place);
                self.queue(start);
            }
        }
        // A replica that lags by more than was allowed for may have clipped the last ranges.
        let lag_window = situation.primary().lag_window;
        if let Some(RangedFetch { head, .. }) = self.last_ranged.filter(|fetch| lag_window > 2 * fetch.lag_window) {
            self.note_ranged_fetch(head, lag_window);
            self.queue(head.saturating_sub(lag_window).max(start + 1));
        }
    }
}
