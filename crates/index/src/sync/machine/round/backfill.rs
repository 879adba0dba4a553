//! Fetching held blocks again for the rows that lack them, a slice in each round, so that the head is followed
//! meanwhile. Each run is committed, so a fault or a kill loses little.

use super::{Rounds, Step};
use crate::{
    sync::machine::{
        Action, Blocks, Purpose, Seen, Situation, Source,
        backfills::BackfillFailure,
        context::Context,
        fetch::Fetch,
        health::{Backlog, Obstacle},
    },
    writer::Discrepancies,
};
use shapes_rpc::{Cause, Fault, Route};
use std::time::Duration;

/// Work on old blocks makes way for the head after this long.
pub(super) const SLICE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug)]
pub(super) struct Backfill {
    /// Those that have not been gone through.
    blocks: Blocks,
    fetch: Fetch,
}

impl Backfill {
    pub(super) fn action(self) -> Action {
        match self.fetch {
            Fetch::Arrived { through } => Action::Backfill(self.blocks.from..=through),
            fetch => Action::Ask(fetch.question(Purpose::Backfill)),
        }
    }
}

impl Rounds {
    /// The backfill that is due before new blocks are fetched, if one is.
    pub(super) fn plan_backfill(&mut self, context: &mut Context, situation: &Situation) -> Option<Step> {
        let now = situation.now;
        let tip = situation.position?.number;
        let is_free = self.draft.is_none() && self.is_same_chain && tip <= self.head.number;
        let due = context.backfills.due(now).filter(|_| is_free)?;
        if *self.slice_ends_at.get_or_insert(now + SLICE) < now {
            return None;
        }
        if !context.health.is_ready() {
            context.health.work_on(Backlog::Backfilling);
        }
        // A token's past is looked up by an index.
        self.build_indexes(context);
        let (to, source) = match due.archived_through {
            Some(last) => (last.min(tip), Source::Archive),
            None => (if due.is_stop { due.from } else { tip }, Source::Node(Route::Usual)),
        };
        if due.is_stop {
            context.follow_ups.push_back(Action::Doubt(vec![due.from]));
        }
        let blocks = Blocks { from: due.from, to, parent: None, source };
        Some(Step::Backfilling(Backfill { blocks, fetch: Fetch::Starting(blocks) }))
    }

    pub(super) fn take_in_backfill(
        &mut self,
        backfill: Backfill,
        seen: Seen,
        context: &mut Context,
        situation: &Situation,
    ) -> Step {
        let Blocks { from, to, source, .. } = backfill.blocks;
        match (backfill.fetch, seen) {
            (_, Seen::Blocks { through }) => {
                return Step::Backfilling(Backfill { fetch: Fetch::Arrived { through }, ..backfill });
            }
            (Fetch::Arrived { through }, Seen::Compared(found)) => {
                after_run(from, through, source, found, context, situation);
                let has_time = self.slice_ends_at.is_some_and(|end| situation.now <= end);
                if through < to && has_time && context.backfills.needs(through + 1) {
                    let blocks = Blocks { from: through + 1, ..backfill.blocks };
                    return Step::Backfilling(Backfill { blocks, fetch: Fetch::Continuing });
                }
            }
            (_, Seen::NodeFault(fault)) => after_fault(from, fault, context, situation),
            // Shapes' own logs passed when they came, so the rows that they are checked against are at fault.
            (_, Seen::Contradiction(contradiction)) => {
                context.backfills.put_off(
                    from..=from,
                    &BackfillFailure::Logs(contradiction.to_string()),
                    situation.now,
                );
            }
            (_, seen) => unreachable!("{seen:?} does not answer {backfill:?}"),
        }
        Step::Planning
    }
}

fn after_run(
    from: u64,
    through: u64,
    source: Source,
    found: Discrepancies,
    context: &mut Context,
    situation: &Situation,
) {
    // A custodian that has met a contradiction is left behind too, but that speaks for itself.
    let (block, words) = match found.first() {
        Some(block) => (block, format!("block {block} now comes with other logs than the index holds")),
        None => (through, "the archive lacks its later logs".into()),
    };
    let is_from_receipts = context.backfills.has_doubted(block);
    context.backfills.put_off(from..=block, &BackfillFailure::Logs(words), situation.now);
    if matches!(context.health.obstacle(), Some(Obstacle::SlowNode(_))) {
        context.health.make_progress();
    }
    if !context.backfills.has_work() {
        context.audits.hurry();
    }
    if source == Source::Archive || found.first().is_none() {
        return;
    }
    // One reply is no evidence against held rows, since a node may drop some of a block's logs.
    if is_from_receipts && found.changed.contains(&block) {
        context.rechecks.queue(block);
    }
    // It may as well lose a block that has logs of custodians alone, which nothing held would show.
    context.follow_ups.push_back(Action::DistrustPrimary);
    context.follow_ups.push_back(Action::Doubt([found.changed, found.silent].concat()));
    context.fail_over(situation);
}

/// The fault may be one of old blocks alone, so it does not stall the index. If it is not, the next step meets it too.
fn after_fault(from: u64, fault: Fault, context: &mut Context, situation: &Situation) {
    let (last, setback) = match fault.cause {
        Cause::Lacks { to, .. } => (to.max(from), BackfillFailure::Lack(Obstacle::NodeFault(fault).to_string())),
        _ => {
            context.fail_over(situation);
            (from, BackfillFailure::Fault(fault.to_string()))
        }
    };
    context.backfills.put_off(from..=last, &setback, situation.now);
}
