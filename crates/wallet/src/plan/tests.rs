use super::*;
use alloy_primitives::{Address, B256, keccak256};
use fastrand::Rng;
use shapes_protocol::{Denomination, Gene, Ladder, Shape, compose};
use std::collections::{HashSet, VecDeque};

const PAYEE: Address = Address::repeat_byte(9);
const UNITS: [u64; 5] = [1, 5, 10, 50, 100];

fn rung(units: u64) -> Denomination {
    Denomination::from_units(units).unwrap()
}

fn wallet_of(seed: u64, units: &[u64]) -> Wallet {
    let mut wallet = Wallet::new(Ladder::MAINNET, None, units.len() as u64);
    for (id, units) in (0u64..).zip(units) {
        let seed: B256 = keccak256([seed.to_be_bytes(), id.to_be_bytes()].concat());
        wallet.shapes.insert(id, Shape::minted(seed, rung(*units)));
    }
    wallet
}

/// Minted Shapes, some of them composed, and perhaps the owner token.
fn random_wallet(rng: &mut Rng, most: usize) -> Wallet {
    let units: Vec<u64> =
        (0..rng.usize(1..=most)).map(|_| [1, 1, 1, 1, 5, 5, 5, 10, 10, 10, 50][rng.usize(..11)]).collect();
    let mut wallet = wallet_of(rng.u64(..), &units);
    wallet.owner_token = rng.bool().then_some(0);
    for _ in 0..rng.usize(..40) {
        let mut ids: Vec<u64> = wallet.shapes.keys().copied().collect();
        rng.shuffle(&mut ids);
        ids.truncate(rng.usize(2..=6));
        drop(wallet.apply(Step::Compose { survivor: ids[0], inputs: ids[1..].to_vec() }));
    }
    wallet
}

fn anything_goes() -> Policy {
    Policy { may_use_owner_token: true, may_break_complete: true, ..Policy::default() }
}

/// Counts per entry of `UNITS`.
type Counts = [u8; 5];

/// The wallet with every record undone, which costs no split and can be composed again.
fn atoms(wallet: &Wallet) -> Counts {
    let mut draft = Draft::new(wallet, gas::CAP);
    for id in wallet.shapes.keys().filter(|id| !wallet.stack(**id).is_empty()) {
        draft.decompose(*id, Depth::Tree, None).unwrap();
    }
    counts(draft.wallet.shapes.values().map(|shape| shape.denomination))
}

fn counts(rungs: impl Iterator<Item = Denomination>) -> Counts {
    let mut counts = [0; 5];
    rungs.for_each(|rung| counts[usize::from(rung.index())] += 1);
    counts
}

/// Every way to make `amount` from the rungs below `below`.
fn partitions(amount: u64, below: usize) -> Vec<Counts> {
    let Some(top) = below.checked_sub(1) else { return if amount == 0 { vec![[0; 5]] } else { Vec::new() } };
    let with = |count: u64| {
        partitions(amount - count * UNITS[top], top).into_iter().map(move |mut rest| {
            rest[top] = u8::try_from(count).unwrap();
            rest
        })
    };
    (0..=amount / UNITS[top]).flat_map(with).collect()
}

/// Tries every compose and every split, in order of the number of splits.
fn brute_force(start: Counts, is_goal: impl Fn(&Counts) -> bool) -> Option<usize> {
    let moves: Vec<(usize, Counts)> =
        (1..4).flat_map(|big| partitions(UNITS[big], big).into_iter().map(move |small| (big, small))).collect();
    let (mut queue, mut seen) = (VecDeque::from([(start, 0)]), HashSet::new());
    while let Some((state, splits)) = queue.pop_front() {
        if !seen.insert(state) {
            continue;
        }
        if is_goal(&state) {
            return Some(splits);
        }
        for (big, small) in &moves {
            if covers(&state, small) {
                let mut composed: Counts = std::array::from_fn(|at| state[at] - small[at]);
                composed[*big] += 1;
                queue.push_front((composed, splits));
            }
            if state[*big] > 0 {
                let mut split: Counts = std::array::from_fn(|at| state[at] + small[at]);
                split[*big] -= 1;
                queue.push_back((split, splits + 1));
            }
        }
    }
    None
}

fn covers(state: &Counts, wanted: &Counts) -> bool {
    state.iter().zip(wanted).all(|(held, wanted)| held >= wanted)
}

/// Under 100 units, with nothing guarded: no owner token, and no Shape that is Complete.
fn small_wallets(seed: u64) -> impl Iterator<Item = (Rng, Wallet)> {
    let wallets = (seed..).map(Rng::with_seed).map(|mut rng| {
        let wallet = random_wallet(&mut rng, 9);
        (rng, Wallet { owner_token: None, ..wallet })
    });
    wallets.filter(|(_, wallet)| wallet.units() < 100 && !wallet.shapes.values().any(wallet::is_complete))
}

#[test]
fn reshape_has_as_few_splits_as_brute_force() {
    let mut seen = HashSet::new();
    for (mut rng, wallet) in small_wallets(0).take(400) {
        let size = rng.u64(1..=wallet.units() + 3).min(99);
        let options = partitions(size, rng.usize(1..=4));
        let wanted = options[rng.usize(..options.len())];
        let targets: Vec<_> = (0..5).flat_map(|at| std::iter::repeat_n(rung(UNITS[at]), wanted[at].into())).collect();
        let planned = reshape(&wallet, &targets, &Policy::default()).ok().map(|plan| plan.splits());
        assert_eq!(planned, brute_force(atoms(&wallet), |state| covers(state, &wanted)), "{wanted:?} from {wallet:?}");
        seen.insert(planned);
    }
    assert!([None, Some(0), Some(1), Some(2), Some(3)].iter().all(|splits| seen.contains(splits)), "{seen:?}");
}

#[test]
fn pay_has_as_few_splits_as_brute_force() {
    for (mut rng, wallet) in small_wallets(1 << 20).take(300) {
        let amount = rng.u64(1..=wallet.units() + 2);
        let ways = partitions(amount, 4);
        let planned = pay(&wallet, amount, PAYEE, &Policy::default()).ok().map(|plan| plan.splits());
        assert_eq!(
            planned,
            brute_force(atoms(&wallet), |state| ways.iter().any(|way| covers(state, way))),
            "{amount} from {wallet:?}"
        );
    }
}

#[test]
fn a_plan_is_found_whenever_the_wallet_holds_enough_and_loses_no_wei() {
    for seed in 0..500 {
        let mut rng = Rng::with_seed(seed);
        let wallet = random_wallet(&mut rng, 60);
        let policy =
            Policy { keep: wallet.shapes.keys().copied().filter(|_| rng.u8(..5) == 0).collect(), ..anything_goes() };
        let usable =
            wallet.units() - policy.keep.iter().map(|id| u64::from(wallet.shapes[id].backing_units())).sum::<u64>();
        let targets: Vec<_> = (0..rng.usize(1..30)).map(|_| rung(UNITS[rng.usize(..5).min(rng.usize(..5))])).collect();
        let amount: u64 = targets.iter().map(|target| u64::from(target.units())).sum();

        let (reshaped, paid) = (reshape(&wallet, &targets, &policy), pay(&wallet, amount, PAYEE, &policy));
        assert_eq!((reshaped.is_ok(), paid.is_ok()), (amount <= usable, amount <= usable), "{seed}: {reshaped:?}");
        for (plan, spent) in [(reshaped, 0), (paid, amount), (fewest(&wallet, &policy), 0)] {
            let Ok(plan) = plan else { continue };
            assert_eq!(plan.after.units() + spent, wallet.units());
            assert!(policy.keep.iter().all(|id| plan.after.shapes.get(id) == wallet.shapes.get(id)));
        }
    }
}

#[test]
fn without_flags_the_owner_token_and_complete_shapes_are_safe() {
    let mut advised = 0;
    for seed in 0..500 {
        let mut rng = Rng::with_seed(seed);
        let mut wallet = wallet_of(seed, &[&[1; 27][..], &[5, 10]].concat());
        wallet.owner_token = Some(rng.u64(..29));
        for first in (0..25).step_by(5).filter(|_| rng.u8(..4) > 0) {
            wallet.apply(Step::Compose { survivor: first, inputs: (first + 1..first + 5).collect() }).unwrap();
        }
        let targets: Vec<_> = (0..rng.usize(1..30)).map(|_| rung(UNITS[rng.usize(..16).saturating_sub(13)])).collect();
        let policy = Policy::default();
        for plan in [
            reshape(&wallet, &targets, &policy),
            pay(&wallet, rng.u64(1..43), PAYEE, &policy),
            fewest(&wallet, &policy),
        ] {
            match plan {
                Ok(plan) => {
                    let owner = wallet.owner_token.unwrap();
                    assert_eq!(
                        (plan.after.owner_token, plan.after.shapes[&owner]),
                        (Some(owner), wallet.shapes[&owner])
                    );
                    let was_complete = |id: &u64| wallet.shapes.get(id).is_some_and(wallet::is_complete);
                    for effect in plan.effects().filter(|effect| effect.step.ids().iter().any(was_complete)) {
                        assert!(effect.results.len() == 1 && wallet::is_complete(&effect.results[0].shape), "{seed}");
                    }
                }
                Err(error) => {
                    let error = error.to_string();
                    assert!(
                        error.contains("allow it with --") || error.contains("mint more, or ask"),
                        "{seed}: {error}"
                    );
                    advised += usize::from(error.contains("--break-complete"));
                }
            }
        }
    }
    assert!(advised > 10);
}

#[test]
fn a_record_gives_the_change_before_a_split_does() {
    let mut wallet = wallet_of(0, &[5, 5, 10]);
    wallet.apply(Step::Compose { survivor: 0, inputs: vec![1] }).unwrap();
    let plan = pay(&wallet, 5, PAYEE, &Policy::default()).unwrap();
    assert_eq!(plan.effects().map(|effect| effect.step.name()).collect::<Vec<_>>(), ["decompose", "transfer"]);
}

#[test]
fn large_jobs_are_staged_and_batched_under_the_cap() {
    let wallet = wallet_of(0, &[10_000]);
    let apart = reshape(&wallet, &[Denomination::MIN; 10_000], &Policy::default()).unwrap();
    let together = fewest(&apart.after, &Policy::default()).unwrap();
    assert_eq!((apart.splits(), apart.after.shapes.len(), together.after.shapes.len()), (101, 10_000, 1));
    let mut draft = Draft::new(&together.after, gas::CAP);
    draft.decompose(*together.after.shapes.keys().next().unwrap(), Depth::Tree, None).unwrap();
    let undone = draft.finish().unwrap();
    assert_eq!(undone.after.shapes, apart.after.shapes);
    assert!(undone.transactions.len() < undone.effects().count());
    for batch in [apart, together, undone].iter().flat_map(|plan| &plan.transactions) {
        assert!(batch.iter().map(|effect| effect.gas).sum::<u64>() < gas::CAP);
    }
}

#[test]
fn an_exhaustive_breed_agrees_with_trying_everything() {
    let mut found = 0;
    for seed in 0..40 {
        let wallet = wallet_of(seed, &[1, 1, 1, 1, 1, 1, 1, 5, 5]);
        let tokens: Vec<_> = wallet.shapes.iter().map(|(id, shape)| Token::new(*id, *shape)).collect();
        let mut fewest_inputs = [None::<usize>; 7];
        for (survivor, set) in tokens.iter().flat_map(|survivor| (0..1 << 9).map(move |set| (survivor, set))) {
            let inputs: Vec<_> = tokens.iter().filter(|token| set >> number(token) & 1 == 1).copied().collect();
            if let Some(child) = compose(survivor, &inputs).ok().filter(|child| child.denomination == rung(10)) {
                let best = &mut fewest_inputs[usize::from(child.gene.index())];
                *best = Some(best.map_or(inputs.len(), |best| best.min(inputs.len())));
            }
        }
        for (ink, expected) in Gene::ALL.into_iter().zip(fewest_inputs) {
            let search = breed(&wallet, rung(10), ink, &Policy::default()).unwrap();
            assert!(search.is_exhaustive);
            assert_eq!(
                search.plan.map(|plan| wallet.shapes.len() - plan.after.shapes.len()),
                expected,
                "{seed} {ink:?}"
            );
            found += usize::from(expected.is_some());
        }
    }
    assert!((40..280).contains(&found));
}

#[test]
fn the_last_check_can_fire() {
    let wallet = Wallet { owner_token: Some(0), ..wallet_of(0, &[1_000]) };
    let split = |outputs| vec![Step::Split { id: 0, outputs, to: None }];
    assert!(
        Plan::check(&wallet, split(vec![Denomination::MIN; 1_000]), gas::CAP).unwrap_err().to_string().contains("gas")
    );
    assert!(
        Plan::check(&wallet, split(vec![rung(500); 3]), gas::CAP).unwrap_err().to_string().contains("take away 5 ETH")
    );
    let plan = Plan::check(&wallet, split(vec![rung(500); 2]), gas::CAP).unwrap();
    let no_leave = Policy::default().leaves().next().unwrap();
    assert!(Policy::default().require_kept(&plan, no_leave).is_err());
}
