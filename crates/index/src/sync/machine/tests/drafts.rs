//! No row goes before what replaces it has come, and an archive is shown only once it has passed.

use super::{InjectedFault, MINUTE, Simulation, count, phases, simulation::START, synced, with_logs_from};
use crate::{
    ArchiveFlaw, Phase,
    sync::machine::{Action, Exit, Goal, Question, Source},
};

#[test]
fn missed_blocks_that_no_node_has_are_a_steady_stall() {
    let mut it = synced(100);
    it.mine(500);
    it.pruned_before = 400;
    it.run_until(|it| it.phase() == Phase::Stalled);
    it.log.clear();
    it.run_for(10 * MINUTE);
    assert_eq!((phases(&it), it.position()), (vec![Phase::Stalled], Some(100)));
    assert!(it.reason().starts_with("no node has the logs of blocks 101 to 399"), "{}", it.reason());
    it.pruned_before = 0;
    it.run_until_ready();
}

#[test]
fn a_reorg_that_no_node_can_replace_leaves_every_row() {
    let mut it = synced(300);
    let held = it.committed.clone();
    it.reorg(100, 400);
    it.pruned_before = 350;
    it.run_for(MINUTE);
    assert_eq!((it.served(), it.stored_phase), (&held, Some(Phase::Stalled)));
    it.pruned_before = 0;
    it.run_until_ready();
}

#[test]
fn a_recheck_passes_over_blocks_that_no_node_has() {
    let mut it = synced(300);
    it.pruned_before = 200;
    it.nodes[0].is_unreliable = true;
    it.run_until(|it| it.stored_recheck.is_some());
    it.run_for(MINUTE);
    assert!(it.is_in_sync() && it.phase() == Phase::Ready);
    assert_eq!((it.unwinds(), it.stored_recheck), (vec![], None));
}

#[test]
fn a_mend_that_would_lose_rows_is_given_up() {
    for states in [0, 1_000] {
        let mut it = Simulation::new(300, Goal::default());
        it.lost_block = Some(with_logs_from(&it, 100));
        it.run_until(|it| it.phase() == Phase::Ready);
        let held = it.committed.clone();

        // The second fetch brings one block back, and leaves a later one out.
        it.states = states;
        it.erased_block = Some(with_logs_from(&it, 200));
        it.nodes[0].is_unreliable = true;
        it.run_for(10 * MINUTE);
        assert!(it.served() == &held && !it.phase().is_ready(), "{}", it.reason());
        assert!(it.unwinds().len() < 15, "{} tries", it.unwinds().len());
        it.erased_block = None;
        it.run_until_ready();
    }
}

#[test]
fn a_mend_is_not_cut_short_by_a_node_that_is_behind() {
    let mut it = Simulation::new(1_000, Goal::default());
    it.lost_block = Some(with_logs_from(&it, 100));
    it.run_until(|it| it.phase() == Phase::Ready);
    it.states = 1_000;
    it.nodes[0].is_unreliable = true;
    it.run_until(Simulation::is_draft);
    it.lag = 400;
    it.run_for(MINUTE);
    assert_eq!((it.served().keys().last(), it.phase()), (Some(&1_000), Phase::Stalled));
    it.lag = 0;
    it.run_until_ready();
}

#[test]
fn blocks_of_an_archive_that_a_reorg_has_replaced_are_not_read_again() {
    let mut it = with_archive(498);
    it.pruned_before = 0;
    it.run_until(|it| it.position() == Some(498));
    it.reorg(495, 10);
    it.run_until_ready();
    let is_read = |action: &Action| matches!(action, Action::Ask(Question::Fetch { blocks, .. }) if blocks.source == Source::Archive);
    assert_eq!(count(&it, is_read), 1);
}

fn with_archive(tip: u64) -> Simulation {
    let mut it = Simulation::new(500, Goal { archive_tip: Some(tip), ..Goal::default() });
    it.pruned_before = tip + 1;
    it.states = 8;
    it
}

#[test]
fn an_archive_is_shown_only_with_the_blocks_after_it() {
    let mut it = with_archive(400);
    it.run_until(|it| !it.served().is_empty());
    assert!(it.is_in_sync());
    it.run_until_ready();
    assert_eq!(it.unwinds(), [START]);
}

#[test]
fn an_archive_that_the_rules_or_the_contract_refute_leaves_nothing() {
    let spoilers: [fn(&mut Simulation, u64); 2] =
        [|it, block| it.erased_block = Some(block), |it, block| it.bad_block = Some(block)];
    for spoil in spoilers {
        let mut it = with_archive(400);
        let block = with_logs_from(&it, 200);
        spoil(&mut it, block);
        it.injected_faults.extend([InjectedFault::StaleReplica, InjectedFault::StaleReplica]);
        it.run_until(|it| it.exit.is_some());
        assert!(matches!(it.exit, Some(Exit::BadArchive(ArchiveFlaw::Refuted(_)))), "{:?}", it.exit);
        assert_eq!(count(&it, |action| matches!(action, Action::KeepDraft)), 0);
    }
}

#[test]
fn a_loss_after_the_archive_is_mended_and_not_blamed_on_it() {
    let mut it = with_archive(400);
    it.hidden_block = Some(with_logs_from(&it, 420));
    it.run_until_ready();
}
