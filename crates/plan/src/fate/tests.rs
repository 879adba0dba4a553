//! Endings that generated histories seldom reach. `crates/shapes/tests/cli/fate` has the rest, against an oracle.

use super::*;
use shapes_protocol::Ladder;
use std::{collections::BTreeMap, convert::Infallible};

const STRANDED: u64 = 99;

/// A Shape that is not listed is live. Each survivor has as many records as its id, of which the oldest matters.
struct Listed(BTreeMap<u64, Status>);

impl History for Listed {
    type Error = Infallible;

    fn statuses(&mut self, ids: &[TokenId]) -> Result<Vec<Status>, Infallible> {
        Ok(ids.iter().map(|id| self.0.get(&id.0.to()).cloned().unwrap_or(Status::Live)).collect())
    }

    fn decomposes_to_free(&mut self, _: TokenId, survivor: TokenId) -> Result<Option<u32>, Infallible> {
        Ok(Some(survivor.0.to()))
    }

    fn is_stranded(&mut self, id: TokenId) -> Result<Option<bool>, Infallible> {
        Ok(Some(id == STRANDED.into()))
    }
}

fn ended(units: u64, outcome: Outcome) -> Status {
    Status::Ended(Ending { outcome, units: Some(units), moment: None })
}

fn absorbed(units: u64, survivor: u64) -> Status {
    ended(units, Outcome::Absorbed { survivor: survivor.into() })
}

fn split(first_child: u64, sizes: &[u64]) -> Status {
    let child = |(id, units): (u64, &u64)| Child { id: id.into(), units: Some(*units) };
    ended(sizes.iter().sum(), Outcome::Split { children: (first_child..).zip(sizes).map(child).collect() })
}

fn redeemed(units: u64) -> Status {
    ended(units, Outcome::Redeemed { payee: None })
}

fn fate_of_0(statuses: impl IntoIterator<Item = (u64, Status)>) -> Fate {
    let mut history = Listed(statuses.into_iter().collect());
    let Status::Ended(ending) = history.0[&0].clone() else { panic!("Shape 0 is live") };
    let Ok(fate) = Fate::trace(&mut history, 0.into(), ending);
    fate
}

fn told(statuses: impl IntoIterator<Item = (u64, Status)>) -> String {
    let fate = fate_of_0(statuses);
    let backing = fate.backing_in_words(Ladder::MAINNET).join(" ");
    format!("{}. {} {backing}", fate.outcome_in_words(Ladder::MAINNET), fate.way_back_in_words()).trim_end().into()
}

#[test]
fn an_absorbed_shape_comes_back_only_while_its_line_can_be_decomposed() {
    assert_eq!(
        told([(0, absorbed(1, 1)), (1, absorbed(5, 2))]),
        "absorbed into #1. It can come back, by decomposing #2 twice, then #1. Its 0.01 ETH is in #2."
    );
    for (last, status, words) in [
        (2, redeemed(10), "#2 was redeemed with it inside. Its 0.01 ETH was paid out with #2."),
        (2, Status::Black, "#2 turned Black with it inside. Its 0.01 ETH was burned with #2."),
        (2, redeemed(0), "#2 was redeemed with it inside. Its 0.01 ETH was burned with #2."),
        (STRANDED, Status::Live, "#99 was stranded in a contract with it inside. Its 0.01 ETH is in #99."),
        (2, Status::Unknown, "can be decomposed is not known. Its 0.01 ETH could be followed only as far as #2."),
    ] {
        let told = told([(0, absorbed(1, 1)), (1, absorbed(5, last)), (last, status)]);
        assert!(told.ends_with(words), "{told}");
    }
}

#[test]
fn backing_is_exact_until_it_is_split_among_other_backing() {
    assert_eq!(
        told([(0, split(1, &[5, 5])), (2, split(3, &[1; 5])), (3, redeemed(1))]),
        "split into #1 and #2. It can never come back. Of its 0.1 ETH, 0.09 ETH is in #1, #4, #5, #6 and #7. \
         Of its 0.1 ETH, 0.01 ETH was paid out with #3."
    );
    let mixed = [(0, absorbed(5, 1)), (1, split(2, &[5, 1, 1, 1, 1, 1])), (3, redeemed(1))];
    assert!(told(mixed).ends_with(
        "Of its 0.05 ETH, between 0.04 and 0.05 ETH is somewhere among #2, #4, #5, #6 and #7. \
         Of its 0.05 ETH, up to 0.01 ETH was paid out with #3. \
         It was merged with other backing and then split, and no rule says which child got it."
    ));
    let joined_again = [(0, absorbed(5, 1)), (1, split(2, &[5, 5])), (3, absorbed(5, 2))];
    assert!(told(joined_again).ends_with("#1 was split with it inside. Its 0.05 ETH is in #2."));
}

#[test]
fn a_trace_says_where_it_was_cut() {
    let line = |steps: u64| (0..steps).map(|id| (id, split(id + 1, &[1])));
    assert!(!fate_of_0(line(MOST_STEPS as u64)).backing.is_cut);
    let told = told(line(MOST_STEPS as u64 + 1));
    assert!(told.contains("only as far as #201. A trace stops at 2,000 Shapes or 200 steps"), "{told}");

    let grandchildren = (1..=100).map(|id| (id, split(100 * id + 1, &[1; 100])));
    let wide = fate_of_0(grandchildren.chain([(0, split(1, &[100; 100]))])).backing;
    assert!(wide.is_cut && wide.shapes_reached <= MOST_SHAPES);
    assert_eq!(wide.shares.iter().map(|share| share.least_units).sum::<u64>(), 10_000);

    assert!(!fate_of_0([(0, split(1, &[1; 10_000]))]).backing.is_cut);
}

#[test]
fn a_source_that_runs_in_a_circle_gives_no_answer() {
    for first_of_circle in [0, 1] {
        let fate = fate_of_0([(0, absorbed(1, 1)), (1, absorbed(1, 2)), (2, absorbed(1, first_of_circle))]);
        assert_eq!(fate.way_back.is_open(), None);
        assert_eq!(fate.backing.shares.iter().map(|share| share.status).collect::<Vec<_>>(), [ShareStatus::Unknown]);
    }
}
