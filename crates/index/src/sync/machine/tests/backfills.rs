use super::{InjectedFault, MINUTE, START, Simulation, count, phases, synced};
use crate::{
    Phase,
    custody::{Custodian, CustodianKind, Followed, Stop},
    shapes::MovementGap,
    sync::machine::{Action, Blocks, Exit, Goal, Purpose, Question, Source, Tracked},
};
use alloy_primitives::Address;
use shapes_rpc::{Cause, Route};
use std::time::Duration;

/// Restarts with a new custodian for each of these first blocks.
fn add(it: &mut Simulation, first_blocks: &[u64], goal: Goal) {
    for (byte, first) in (1..).zip(first_blocks) {
        let custodian = Custodian::new(CustodianKind::Packs, Address::repeat_byte(byte), *first);
        let followed = Followed { custodian, lacks_from: Some(*first), stop: None, rewritten_from: None };
        it.custodians.push(Tracked { followed, archive_end: 0 });
    }
    it.restart(goal);
}

fn lags(it: &Simulation) -> Vec<Option<u64>> {
    it.custodians.iter().map(|tracked| tracked.followed.lacks_from).collect()
}

fn fetches(it: &Simulation, is_counted: impl Fn(&Blocks, Purpose) -> bool) -> usize {
    count(
        it,
        |action| matches!(action, Action::Ask(Question::Fetch { blocks, purpose }) if is_counted(blocks, *purpose)),
    )
}

#[test]
fn a_short_backfill_comes_before_ready_and_one_fetch_serves_all() {
    let mut it = synced(500);
    add(&mut it, &[START, 300], Goal::default());
    it.run_until(|it| it.phase() == Phase::Ready);
    assert_eq!(lags(&it), [None, None]);
    assert_eq!(fetches(&it, |_, purpose| purpose == Purpose::Backfill), 1);
    assert!(it.unwinds().is_empty());
}

#[test]
fn a_long_backfill_makes_way_for_the_head_and_for_ready() {
    let mut it = synced(20_000);
    add(&mut it, &[START], Goal::default());
    it.injected_faults.extend(std::iter::repeat_n(InjectedFault::Slow(1), 2_000));
    it.mine(3);
    it.run_until(|it| it.position() == Some(20_003));
    assert!(lags(&it)[0] < Some(2_000) && it.phase() == Phase::Syncing);
    it.run_until(|it| it.phase() == Phase::Ready);
    assert!(it.reason().ends_with("are incomplete: its history is being fetched"), "{}", it.reason());
    it.log.clear();
    it.run_until(|it| lags(it) == [None]);
    assert_eq!(phases(&it), [Phase::Ready]);
}

#[test]
fn a_pruned_node_serves_the_custodians_that_it_can_and_is_asked_again_seldom() {
    let mut it = synced(500);
    it.pruned_before = 200;
    add(&mut it, &[START, 100, 300], Goal::default());
    it.run_until_ready();
    assert_eq!(lags(&it), [Some(START), Some(100), None]);
    assert!(it.reason().contains("no node has the logs of blocks 5 to 199"), "{}", it.reason());
    it.log.clear();
    it.run_for(30 * MINUTE);
    assert_eq!(phases(&it), [Phase::Ready]);
    assert!((3..8).contains(&fetches(&it, |_, purpose| purpose == Purpose::Backfill)));
    it.pruned_before = 0;
    it.run_until(|it| lags(it) == [None; 3]);
}

#[test]
fn a_fault_in_a_backfill_neither_stalls_nor_ends_it() {
    let mut it = synced(500);
    add(&mut it, &[START], Goal { until_block: Some(500), ..Goal::default() });
    it.run_until(|it| lags(it)[0] > Some(START));
    it.injected_faults.push_back(InjectedFault::Node(Cause::TimedOut));
    it.run_until(|it| it.exit.is_some());
    assert!(matches!(it.exit, Some(Exit::Finished { .. })) && lags(&it) == [None]);
    assert!(!phases(&it).contains(&Phase::Stalled));
}

#[test]
fn a_block_that_comes_clipped_puts_the_node_in_doubt_and_takes_no_row_back() {
    let mut it = synced(500);
    it.clipped_block = (0..).zip(&it.chain).skip(100).find(|(_, block)| block.has_logs).map(|(number, _)| number);
    add(&mut it, &[START], Goal::default());
    it.run_until(|it| lags(it) == [None]);
    assert!(count(&it, |action| matches!(action, Action::DistrustPrimary)) > 0 && it.unwinds().is_empty());
}

#[test]
fn a_backfill_mends_a_block_that_was_held_clipped() {
    let mut it = Simulation::new(500, Goal::default());
    it.clipped_block = (0..).zip(&it.chain).skip(100).find(|(_, block)| block.has_logs).map(|(number, _)| number);
    it.run_until(|it| it.phase() == Phase::Ready);
    it.clipped_block = None;
    add(&mut it, &[START], Goal::default());
    it.run_until(|it| lags(it) == [None]);
    assert_eq!(it.unwinds().len(), 1);
}

#[test]
fn a_lasting_contradiction_costs_one_review_and_never_readiness() {
    let mut it = synced(500);
    it.custodians_bad_block = Some(300);
    add(&mut it, &[START], Goal::default());
    it.run_until_ready();
    it.log.clear();
    it.mining = Some((Duration::from_secs(12), it.now));
    it.run_for(60 * MINUTE);
    assert_eq!((phases(&it), lags(&it)), (vec![Phase::Ready], vec![Some(300)]));
    assert!(it.position() > Some(790));
    assert_eq!(fetches(&it, |blocks, _| blocks.source == Source::Node(Route::Thrifty)), 1);
    assert!(fetches(&it, |_, purpose| purpose == Purpose::Backfill) < 20);
    it.custodians_bad_block = None;
    it.run_until(|it| lags(it) == [None]);
}

#[test]
fn a_job_ends_though_a_custodian_is_stopped() {
    let mut it = synced(500);
    it.custodians_bad_block = Some(300);
    add(&mut it, &[START], Goal { until_block: Some(500), ..Goal::default() });
    it.run_until(|it| it.exit.is_some());
    assert!(it.reason().contains("up to block 500, but the rows of"), "{}", it.reason());
}

#[test]
fn an_archive_whose_logs_stop_a_custodian_is_refused() {
    let goal = Goal { archive_tip: Some(400), ..Goal::default() };
    let mut it = Simulation::new(500, goal);
    add(&mut it, &[START], goal);
    it.custodians[0].followed.lacks_from = Some(20);
    it.custodians[0].followed.stop = Some(Stop { words: "a contradiction".into(), holding: None });
    it.run_until(|it| it.exit.is_some());
    assert!(matches!(it.exit, Some(Exit::BadArchive(_))) && it.served().is_empty());
}

#[test]
fn movements_that_no_node_has_hold_up_neither_ready_nor_a_custodian() {
    let mut it = synced(500);
    it.pruned_before = 200;
    it.movement_gap = Some(MovementGap { from: START, to: 500 });
    add(&mut it, &[300], Goal::default());
    it.run_until(|it| it.phase() == Phase::Ready);
    assert_eq!(lags(&it), [None]);
    assert!(it.reason().contains(&format!("the movements of blocks {START} to 500 are incomplete")), "{}", it.reason());
    it.pruned_before = 0;
    it.run_until(|it| it.movement_gap.is_none());
}
