//! When the contract is asked, and what follows from a difference.

use super::{InjectedFault, MINUTE, Simulation, count, phases, with_logs_from};
use crate::{
    AuditState, Phase,
    sync::machine::{Action, Exit, Goal, Question},
};
use shapes_rpc::Cause;
use std::time::Duration;

const ALL_STATES: u64 = 1_000_000;

fn with_states(blocks: u64, states: u64) -> Simulation {
    let mut it = Simulation::new(blocks, Goal::default());
    it.states = states;
    it
}

fn audits(it: &Simulation) -> usize {
    count(it, |action| matches!(action, Action::Ask(Question::Audit { .. })))
}

#[test]
fn some_thousands_of_tokens_are_audited_before_it_is_ready_and_more_soon_after() {
    for (supply, audited_block) in [(4_000, Some(100)), (20_000, None)] {
        let mut it = with_states(100, 1);
        it.supply = supply;
        it.run_until(|it| it.phase() == Phase::Ready);
        assert_eq!((it.audit().state, it.audit().block), (AuditState::Agreed, audited_block));
        it.run_for(Duration::from_secs(25));
        assert_eq!(it.audit().block, Some(100));
    }
}

#[test]
fn a_node_that_allows_no_audit_is_asked_ever_more_rarely() {
    let mut it = with_states(100, 0);
    it.run_for(60 * MINUTE);
    assert_eq!((phases(&it), it.audit().state), (vec![Phase::Syncing, Phase::Ready], AuditState::Unavailable));
    assert!((8..=14).contains(&audits(&it)), "{}", audits(&it));
}

#[test]
fn calls_that_keep_failing_count_as_a_refusal() {
    let mut it = with_states(100, 1);
    it.injected_faults.extend(vec![InjectedFault::Call(Cause::TimedOut); 100]);
    it.run_until_ready();
    assert_eq!((it.audit().state, audits(&it)), (AuditState::Unavailable, 3));
}

#[test]
fn a_loss_is_found_in_receipts_with_old_state_or_near_the_head_without() {
    for (states, depth) in [(ALL_STATES, 1_900), (8, 40), (8, 400)] {
        let mut it = with_states(2_000, states);
        let hidden = with_logs_from(&it, 2_000 - depth);
        it.hidden_block = Some(hidden);
        it.run_until(|it| it.phase() == Phase::Ready);
        assert!(it.is_in_sync() && phases(&it).contains(&Phase::Halted), "{states} {depth}");
        assert_eq!((it.unwinds(), it.audit().block), (vec![hidden], Some(2_000)));
    }
}

#[test]
fn a_loss_that_cannot_be_found_halts_it_across_restarts_while_it_follows_the_head() {
    let mut it = with_states(300, ALL_STATES);
    it.erased_block = Some(with_logs_from(&it, 100));
    it.run_for(MINUTE);
    it.states = 0;
    it.restart(Goal::default());
    it.log.clear();
    it.mine(10);
    it.run_for(60 * MINUTE);
    assert_eq!((it.phase(), it.position()), (Phase::Halted, Some(310)));
    assert!(!phases(&it).contains(&Phase::Ready));
    let hunts = count(&it, |action| matches!(action, Action::DistrustPrimary));
    assert!((5..30).contains(&hunts), "{hunts} hunts");

    it.erased_block = None;
    it.states = ALL_STATES;
    it.run_until_ready();
}

#[test]
fn a_loss_at_the_head_is_caught_by_the_rolling_audit() {
    let mut it = with_states(100, ALL_STATES);
    it.run_until_ready();
    it.mine(5);
    it.erased_block = Some(with_logs_from(&it, 101));
    it.run_for(Duration::from_secs(6));
    assert_eq!(it.phase(), Phase::Halted);
}

#[test]
fn an_unknown_event_brings_the_next_audit_forward() {
    let mut it = with_states(100, 1);
    it.run_until_ready();
    it.log.clear();
    it.mine(1);
    it.unknown_events = 1;
    it.run_for(Duration::from_secs(1));
    assert_eq!((it.audit().block, phases(&it)), (Some(101), vec![Phase::Ready]));
}

#[test]
fn a_job_that_must_end_gives_up_on_a_difference() {
    let mut it = Simulation::new(300, Goal { is_one_off: true, ..Goal::default() });
    it.states = 1;
    it.erased_block = Some(with_logs_from(&it, 100));
    it.run_until(|it| it.exit.is_some());
    assert!(matches!(&it.exit, Some(Exit::GaveUp(cause)) if cause.contains("token 1")), "{:?}", it.exit);
}

#[test]
fn every_token_is_audited_before_it_finishes() {
    for until in [90, 110] {
        let mut it = Simulation::new(100, Goal { until_block: Some(until), ..Goal::default() });
        (it.states, it.supply) = (ALL_STATES, 20_000);
        it.run_until(|it| it.phase().is_ready());
        it.mine(10);
        it.run_until(|it| it.exit.is_some());
        assert_eq!(it.audit().block, Some(until));
    }
}

#[test]
fn a_fault_does_not_lose_a_hunts_lead() {
    let mut it = Simulation::new(500, Goal { is_one_off: true, ..Goal::default() });
    it.states = ALL_STATES;
    it.hidden_block = Some(with_logs_from(&it, 100));
    it.run_until(|it| it.phase() == Phase::Halted);
    it.injected_faults.push_back(InjectedFault::Call(Cause::TimedOut));
    it.run_until(|it| it.exit.is_some());
    assert!(it.is_in_sync(), "{:?}", it.exit);
}
