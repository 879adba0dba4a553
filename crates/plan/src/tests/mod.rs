//! The planner's tests, and the wallets that they share.

mod brute_force;
mod checks;
mod complete;
mod custody;
mod goals;
mod payments;
mod rounds;
mod steps;

use crate::{Plan, Step, Wallet, gas};
use alloy_primitives::{Address, keccak256};
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::{TestCaseResult, TestRunner},
};
use shapes_protocol::{Denomination, Ladder, Shape, TokenId};
use shapes_testkit::property_config;

const PAYEE: Address = Address::repeat_byte(9);
/// The units of the five smallest rungs.
const UNITS: [u64; 5] = [1, 5, 10, 50, 100];

fn rung(units: u64) -> Denomination {
    Denomination::from_units(units).unwrap()
}

fn id(number: u64) -> TokenId {
    number.into()
}

/// Minted Shapes of so many units each, with ids from 0.
fn wallet_of(seed: u64, units: &[u64]) -> Wallet {
    let mut wallet = Wallet::new(Ladder::MAINNET, None, id(units.len() as u64));
    for (number, units) in (0u64..).zip(units) {
        let seed = keccak256([seed.to_be_bytes(), number.to_be_bytes()].concat());
        wallet.shapes.insert(id(number), Shape::minted(seed, rung(*units)));
    }
    wallet
}

/// Shapes of so many units and origins each, without records, with ids from 0.
fn wallet_with_origins(shapes: &[(u64, u32)]) -> Wallet {
    let mut wallet = wallet_of(0, &shapes.iter().map(|(units, _)| *units).collect::<Vec<_>>());
    for (shape, (_, origins)) in wallet.shapes.values_mut().zip(shapes) {
        shape.origin_count = *origins;
    }
    wallet
}

/// The wallet after a plan's first transactions.
fn after_transactions(plan: &Plan, count: usize) -> Wallet {
    let mut wallet = plan.before.clone();
    for effect in plan.transactions[..count].iter().flatten() {
        wallet.foresee(effect.step.clone()).unwrap();
    }
    wallet
}

/// Gas caps from one that forces many stages up to Ethereum's.
fn gas_caps() -> impl Strategy<Value = u64> {
    select(&[1_300_000, 2_000_000, 4_000_000, gas::CAP][..])
}

/// Minted Shapes, some of them composed, and perhaps the owner token.
fn wallets(most_shapes: usize) -> impl Strategy<Value = Wallet> {
    let minted = vec(select(&[1, 1, 1, 1, 5, 5, 5, 10, 10, 10, 50][..]), 1..=most_shapes);
    let composes = vec(vec(any::<Index>(), 2..=6), 0..40);
    (any::<u64>(), minted, any::<bool>(), composes).prop_map(|(seed, minted, has_owner_token, composes)| {
        let mut wallet = wallet_of(seed, &minted);
        wallet.owner_token = has_owner_token.then_some(id(0));
        for picks in composes {
            compose_if_allowed(&mut wallet, &picks);
        }
        wallet
    })
}

fn compose_if_allowed(wallet: &mut Wallet, picks: &[Index]) {
    let mut unpicked: Vec<TokenId> = wallet.shapes.keys().copied().collect();
    let mut picked = Vec::new();
    for pick in picks.iter().take(unpicked.len()) {
        let place = pick.index(unpicked.len());
        picked.push(unpicked.remove(place));
    }
    let survivor = picked.remove(0);
    // Most picks do not add up to a rung, and a refused step changes nothing.
    drop(wallet.apply(Step::Compose { survivor, inputs: picked }));
}

/// Runs a property, for a test that goes on to check that its cases covered enough.
fn run_property<S: Strategy>(cases: u32, strategy: S, property: impl Fn(S::Value) -> TestCaseResult) {
    if let Err(failure) = TestRunner::new(property_config(cases)).run(&strategy, property) {
        panic!("{failure}");
    }
}
