//! The machine, driven without a network, a database or a real clock.

mod audits;
mod backfills;
mod drafts;
mod rhythm;
mod simulation;

use super::{Action, Exit, Goal, Purpose, Question};
use crate::{Phase, error::OtherChain};
use proptest::prelude::*;
use shapes_rpc::Cause;
use shapes_testkit::property_config;
use simulation::{InjectedFault, START, Simulation};
use std::time::Duration;

const MINUTE: Duration = Duration::from_secs(60);

/// Ready at the head of a chain this long, with an empty log.
fn synced(blocks: u64) -> Simulation {
    let mut it = Simulation::new(blocks, Goal::default());
    it.run_until_ready();
    it.log.clear();
    it
}

/// The phases so far, without repeats.
fn phases(it: &Simulation) -> Vec<Phase> {
    let mut phases: Vec<Phase> = it.log.iter().map(|(_, phase)| *phase).collect();
    phases.dedup();
    phases
}

fn count(it: &Simulation, is_counted: impl Fn(&Action) -> bool) -> usize {
    it.log.iter().filter(|(action, _)| is_counted(action)).count()
}

fn with_logs_from(it: &Simulation, from: u64) -> u64 {
    (from..).find(|number| it.block(*number).has_logs).unwrap()
}

#[test]
fn it_is_ready_only_at_the_head_with_its_indexes_built() {
    let mut it = Simulation::new(500, Goal::default());
    it.run_until(|it| it.position() == Some(500));
    // The head moves on during a long fetch.
    it.mine(3);
    it.run_until(|it| it.phase() == Phase::Ready);
    assert!(it.is_in_sync() && it.has_indexes);
    assert_eq!(phases(&it), [Phase::Syncing, Phase::Ready]);
}

#[test]
fn a_quiet_chain_keeps_the_status_fresh() {
    let mut it = synced(100);
    it.run_for(MINUTE);
    assert_eq!(count(&it, |action| matches!(action, Action::StoreStatus)), 11);
}

#[test]
fn a_few_new_blocks_leave_it_ready_and_many_do_not() {
    let mut it = synced(100);
    it.mine(64);
    it.run_until_ready();
    assert_eq!(phases(&it), [Phase::Ready]);
    it.mine(65);
    it.run_until_ready();
    assert_eq!(phases(&it), [Phase::Ready, Phase::Syncing, Phase::Ready]);
}

#[test]
fn after_a_lapse_it_is_ready_only_once_it_has_seen_the_head_again() {
    let mut it = synced(100);
    it.now += Duration::from_secs(60);
    it.run_for(Duration::from_secs(3));
    assert_eq!(phases(&it), [Phase::Syncing, Phase::Ready]);
}

#[test]
fn it_finishes_at_its_last_block() {
    let mut it = Simulation::new(300, Goal { until_block: Some(200), ..Goal::default() });
    it.run_until(|it| it.exit.is_some());
    assert!(matches!(it.exit, Some(Exit::Finished { block: 200 })));
    assert_eq!((it.position(), it.stored_phase, it.has_indexes), (Some(200), Some(Phase::Finished), true));
}

#[test]
fn waiting_commits_only_when_the_machine_says_so() {
    let mut it = Simulation::new(500, Goal::default());
    it.run_until(|it| count(it, |action| matches!(action, Action::Apply)) == 2);
    it.injected_faults.push_back(InjectedFault::Slow(30));
    it.step();
    assert_eq!(it.position(), None);
    it.step();
    assert!(matches!(it.log.last(), Some((Action::Commit, _))));
    assert_eq!(it.position(), Some(START + 79));

    it.run_until(|it| it.stored_phase == Some(Phase::Stalled));
    assert_eq!(it.reason(), "node is slow to answer; waiting for it");
    assert_eq!(count(&it, |action| matches!(action, Action::Commit)), 1);
    it.run_until_ready();
    assert_eq!(count(&it, |action| matches!(action, Action::Ask(Question::Fetch { .. }))), 1, "the fetch started over");
}

#[test]
fn a_long_fetch_commits_as_it_goes() {
    let mut it = Simulation::new(60_000, Goal::default());
    it.run_until(|it| it.position().is_some());
    assert!(matches!(it.log.last(), Some((Action::StartCommit, _))));
    assert!(it.position() < Some(60_000));
}

#[test]
fn a_stop_keeps_what_was_applied() {
    let mut it = Simulation::new(500, Goal::default());
    it.run_until(|it| count(it, |action| matches!(action, Action::Apply)) == 1);
    it.injected_faults.push_back(InjectedFault::Stop);
    it.run_until(|it| it.exit.is_some());
    assert!(matches!(it.exit, Some(Exit::Stopped)));
    assert_eq!(it.position(), Some(START + 39));
}

#[test]
fn two_faults_pass_and_the_third_is_a_stall() {
    let mut it = synced(100);
    it.nodes.push(it.nodes[0].clone());
    it.injected_faults.extend([InjectedFault::Node(Cause::Moved), InjectedFault::Node(Cause::TimedOut)]);
    it.run_for(Duration::from_secs(3));
    assert_eq!(phases(&it), [Phase::Ready]);
    assert_eq!(it.primary, 1, "only the second fault is the node's");

    it.injected_faults.extend(vec![InjectedFault::Node(Cause::TimedOut); 3]);
    it.run_until(|it| it.stored_phase == Some(Phase::Stalled));
    assert_eq!(it.reason(), "node did not answer in time; trying again");
    it.run_until_ready();
}

#[test]
fn a_node_that_turns_us_away_ends_only_a_new_index() {
    let mut it = Simulation::new(100, Goal::default());
    it.injected_faults.push_back(InjectedFault::Node(Cause::Denied(401)));
    it.run_until(|it| it.exit.is_some());
    assert!(matches!(it.exit, Some(Exit::Denied(_))));

    it.restart(Goal::default());
    it.injected_faults.push_back(InjectedFault::Node(Cause::Denied(401)));
    it.run_until_ready();
}

#[test]
fn a_standby_waits_for_the_lock_and_a_lost_database_is_opened_again() {
    let mut it = Simulation::new(100, Goal::default());
    it.injected_faults.extend([InjectedFault::Locked, InjectedFault::Locked]);
    it.run_until_ready();
    it.mine(3);
    it.injected_faults.push_back(InjectedFault::Database);
    it.run_until_ready();
    use Phase::{Ready, Stalled, Standby, Syncing};
    assert_eq!(phases(&it), [Syncing, Standby, Syncing, Ready, Stalled, Syncing, Ready]);
}

#[test]
fn a_node_behind_is_waited_for_and_costs_no_block() {
    let mut it = synced(300);
    it.lag = 10;
    it.run_for(Duration::from_secs(9));
    assert_eq!(it.phase(), Phase::Ready);
    it.run_for(Duration::from_secs(4));
    assert_eq!(it.reason(), "node is behind the index; waiting for it");
    it.lag = 0;
    it.run_until_ready();
    it.lag = 65;
    it.run_for(Duration::from_secs(2));
    assert_eq!(it.phase(), Phase::Stalled);
    assert_eq!((it.position(), it.unwinds()), (Some(300), vec![]));
}

#[test]
fn our_own_nodes_lower_head_is_a_revert() {
    let mut it = Simulation::new(100, Goal { owns_node: true, ..Goal::default() });
    it.run_until_ready();
    it.reorg(90, 0);
    it.run_until_ready();
    assert_eq!(it.position(), Some(89));
}

#[test]
fn a_node_that_is_itself_syncing_does_not_make_it_ready() {
    let mut it = Simulation::new(100, Goal::default());
    it.syncing_toward = Some(1_000);
    it.run_for(MINUTE);
    assert_eq!(phases(&it), [Phase::Syncing, Phase::Stalled]);
    it.syncing_toward = None;
    it.run_until_ready();
}

#[test]
fn another_chain_ends_it_before_anything_is_written() {
    let mut it = synced(100);
    let held = it.committed.clone();
    it.restart(Goal::default());
    it.reorg(1, 120);
    it.chain[usize::try_from(START).unwrap()].has_logs = false;
    it.run_until(|it| it.exit.is_some());
    assert!(matches!(it.exit, Some(Exit::OtherChain(OtherChain::NoDeployment { stored: START }))));
    assert_eq!(it.committed, held);
    assert_eq!(count(&it, |action| matches!(action, Action::StoreStatus)), 0);
}

#[test]
fn a_contradiction_halts_at_the_last_good_block_until_it_is_gone() {
    let mut it = Simulation::new(300, Goal::default());
    let bad_block = with_logs_from(&it, 150);
    it.bad_block = Some(bad_block);
    it.run_for(10 * MINUTE);
    assert_eq!(phases(&it), [Phase::Syncing, Phase::Halted]);
    assert_eq!((it.stored_phase, it.position(), it.has_indexes), (Some(Phase::Halted), Some(bad_block - 3), true));
    let tries = count(&it, |action| matches!(action, Action::Ask(Question::Fetch { purpose: Purpose::Apply, .. })));
    let rechecks =
        count(&it, |action| matches!(action, Action::Ask(Question::Fetch { purpose: Purpose::Compare, .. })));
    assert!((50..150).contains(&tries) && (2..40).contains(&rechecks), "{tries} tries and {rechecks} rechecks");
    it.bad_block = None;
    it.run_until_ready();
}

#[test]
fn a_node_found_unreliable_has_all_its_answers_checked_even_across_a_kill() {
    let mut it = Simulation::new(300, Goal::default());
    let lost_block = with_logs_from(&it, 100);
    it.lost_block = Some(lost_block);
    it.run_until(|it| it.phase() == Phase::Ready);
    assert!(!it.is_in_sync());

    it.nodes[0].is_unreliable = true;
    it.run_until(|it| it.stored_recheck.is_some());
    it.restart(Goal::default());
    it.run_until_ready();
    assert_eq!((it.unwinds(), it.stored_recheck), (vec![lost_block], None));
}

#[test]
fn a_longer_lag_than_was_allowed_for_puts_the_last_ranges_in_doubt() {
    let mut it = synced(1_000);
    it.nodes[0].lag_window = 200;
    it.run_until(|it| it.stored_recheck.is_some());
    assert_eq!(it.stored_recheck, Some(800));
    it.run_until(|it| it.stored_recheck.is_none());
    assert_eq!(it.unwinds(), Vec::<u64>::new());
}

#[test]
fn a_newly_named_contracts_earlier_logs_are_indexed() {
    for first_logs in [None, Some(50)] {
        let mut it = Simulation::new(300, Goal::default());
        it.naming = Some((with_logs_from(&it, 200), first_logs));
        it.run_until_ready();
        assert!(it.is_following_collection);
        assert_eq!(it.unwinds(), Vec::from_iter(first_logs));
    }
}

#[test]
fn a_long_search_of_the_past_is_no_stall_while_the_node_answers() {
    let mut it = synced(300);
    it.mine(10);
    it.naming = Some((with_logs_from(&it, 301), None));
    it.injected_faults.push_back(InjectedFault::Long(200));
    it.run_until_ready();
    assert_eq!(count(&it, |action| matches!(action, Action::KeepWaiting)), 200);
    assert_eq!(phases(&it), [Phase::Ready]);
}

#[derive(Clone, Debug)]
enum Event {
    Mine(u64),
    /// The newest `depth` blocks are replaced by that many and `growth` more.
    Reorg {
        depth: u64,
        growth: u64,
    },
    Lag(u64),
    InjectedFault(InjectedFault),
    Distrust,
    Kill,
}

fn event() -> impl Strategy<Value = Event> {
    prop_oneof![
        3 => (1..150u64).prop_map(Event::Mine),
        3 => (1..200u64, 0..5u64).prop_map(|(depth, growth)| Event::Reorg { depth, growth }),
        1 => (0..100u64).prop_map(Event::Lag),
        2 => prop_oneof![Just(Cause::Moved), Just(Cause::TimedOut)].prop_map(|cause| Event::InjectedFault(InjectedFault::Node(cause))),
        2 => (1..40u32).prop_map(|waits| Event::InjectedFault(InjectedFault::Slow(waits))),
        1 => Just(Event::InjectedFault(InjectedFault::Database)),
        1 => Just(Event::Distrust),
        1 => Just(Event::Kill),
    ]
}

proptest! {
    #![proptest_config(property_config(512))]

    #[test]
    fn a_reorg_takes_back_every_stale_block_and_no_other(length in 20..2_000u64, fork in 0..2_000u64, growth in 0..3u64) {
        let mut it = synced(length);
        let fork = START + fork % (length - START + 1);
        let first_stale = *it.committed.range(fork..).next().unwrap().0;
        let last_shared = it.committed.range(..fork).next_back().map(|(number, _)| *number);
        it.reorg(fork, length + 1 - fork + growth);
        it.run_until_ready();
        prop_assert_eq!(it.unwinds(), [last_shared.map_or(START, |shared| shared + 1)]);
        prop_assert!(it.unwinds()[0] <= first_stale);
        let probes = count(&it, |action| matches!(action, Action::Ask(Question::HasHeldBlock { .. })));
        prop_assert!(probes <= 24, "{probes} probes");
    }

    /// Each event comes after some number of actions, so it can fall anywhere in a round.
    #[test]
    fn whatever_happens_it_ends_ready_with_the_nodes_chain(
        events in prop::collection::vec((0..25usize, event()), 0..30),
        states in prop::sample::select(vec![0, 16, 10_000]),
    ) {
        // Blocks that come at random may seem steady, and their end is not in question here.
        let goal = Goal { max_head_age: Some(Duration::ZERO), ..Goal::default() };
        let mut it = Simulation::new(200, goal);
        it.states = states;
        for (actions, event) in events {
            for _ in 0..actions {
                it.step();
            }
            match event {
                Event::Mine(blocks) => it.mine(blocks),
                Event::Reorg { depth, growth } => {
                    let length = it.chain.len() as u64;
                    let from = length.saturating_sub(depth).max(START);
                    it.reorg(from, length - from + growth);
                }
                Event::Lag(blocks) => it.lag = blocks,
                Event::InjectedFault(injected) => it.injected_faults.push_back(injected),
                Event::Distrust => it.nodes[0].is_unreliable = true,
                Event::Kill => it.restart(goal),
            }
        }
        it.lag = 0;
        it.injected_faults.clear();
        it.run_until_ready();
        it.run_for(Duration::from_secs(10));
        prop_assert_eq!((it.phase(), it.stored_recheck, it.is_in_sync()), (Phase::Ready, None, true));
    }
}
