//! Every sending command under faults. Reruns must end with the intended holdings, and report exactly what happened.
//!
//! By default each command gets a seeded sample. `SHAPES_ALL_SCHEDULES=1` strikes with each fault at each point, and
//! adds seeded schedules of several faults; `--nocapture` then shows the counts. `SHAPES_SEED` gives other schedules.

mod saboteur;
mod trial;

use saboteur::{AT_A_SEND, AT_ANY_CALL, Fault, Strike, Tally};
use trial::{Holdings, Stage};

/// How many schedules of one fault, and of several, a command gets by default.
const SAMPLE: usize = 2;
const ALL_OF_SEVERAL: usize = 40;

struct Scenario {
    set_up: &'static [&'static str],
    /// A command whose transaction is left stuck before each trial, and that is run again after it.
    stuck: Option<&'static str>,
    command: &'static str,
    /// Whether the command, asked for twice, does its work twice.
    is_repeatable: bool,
    /// Takes the holdings, how often the work was asked for, and how many transactions took effect.
    is_intended: fn(&Holdings, u64, usize) -> bool,
}

#[derive(Debug)]
struct Schedule {
    strikes: Vec<Strike>,
    is_signed_by_node: bool,
}

impl Schedule {
    fn has(&self, fault: Fault) -> bool {
        self.strikes.iter().any(|strike| strike.fault == fault)
    }
}

/// Each fault at each point of a run without faults.
fn every_strike(clean: Tally) -> Vec<Strike> {
    let at_each = |fault, points| (0..points).map(move |at| Strike { fault, at });
    let at_calls = AT_ANY_CALL.into_iter().flat_map(|fault| at_each(fault, clean.calls));
    at_calls.chain(AT_A_SEND.into_iter().flat_map(|fault| at_each(fault, clean.sends))).collect()
}

/// Each kind of fault is as likely as any other, and it may strike in a rerun.
fn random_strike(random: &mut fastrand::Rng, clean: Tally) -> Strike {
    match random.bool() {
        true => Strike { fault: random.choice(AT_ANY_CALL).unwrap(), at: random.usize(..clean.calls * 3 / 2) },
        false => Strike { fault: random.choice(AT_A_SEND).unwrap(), at: random.usize(..=clean.sends) },
    }
}

fn withstands(scenario: &Scenario) {
    let seed = std::env::var("SHAPES_SEED").map_or(0, |seed| seed.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(scenario.command.bytes().map(u64::from).sum::<u64>() + (seed << 16));
    let stage = Stage::set_up(scenario);
    let clean = stage.try_out(&Schedule { strikes: Vec::new(), is_signed_by_node: false });
    let mut singles = every_strike(clean);
    let mut several = ALL_OF_SEVERAL;
    if std::env::var_os("SHAPES_ALL_SCHEDULES").is_none() {
        singles = random.choose_multiple(singles, SAMPLE);
        several = SAMPLE;
    }
    let mut schedules: Vec<Vec<Strike>> = singles.into_iter().map(|strike| vec![strike]).collect();
    schedules
        .extend((0..several).map(|_| (0..random.usize(2..=4)).map(|_| random_strike(&mut random, clean)).collect()));
    let (count, mut struck) = (schedules.len(), 0);
    for mut strikes in schedules {
        // A deep reorg could undo what the other process has reported, which nothing can prevent.
        if strikes.iter().any(|strike| strike.fault == Fault::SecondProcess) {
            strikes.retain(|strike| strike.fault != Fault::DeepReorg);
        }
        let schedule = Schedule { strikes, is_signed_by_node: random.u8(..4) == 0 };
        struck += usize::from(stage.try_out(&schedule).strikes > 0);
    }
    println!(
        "{}: {} calls and {} sends; faults struck in {struck} of {count} schedules",
        scenario.command, clean.calls, clean.sends
    );
    assert!(struck * 2 > count);
}

const ONCE: Scenario =
    Scenario { set_up: &[], stuck: None, command: "", is_repeatable: false, is_intended: |_, _, _| false };
const REPEATABLE: Scenario = Scenario { is_repeatable: true, ..ONCE };

fn sum(units: &[u64]) -> u64 {
    units.iter().sum()
}

fn repeated(units: &[u64], times: u64) -> Vec<u64> {
    units.iter().flat_map(|units| (0..times).map(|_| *units)).collect()
}

macro_rules! scenarios {
    ($($name:ident: $scenario:expr,)*) => {
        $(#[test]
        fn $name() {
            withstands(&$scenario);
        })*
    };
}

scenarios! {
    mint: Scenario {
        set_up: &["mint 1"],
        command: "mint 0.05,0.01x2",
        is_intended: |held, times, _| held.mine == [repeated(&[1, 1, 5], times), vec![100]].concat(),
        ..REPEATABLE
    },
    mint_complete: Scenario {
        command: "mint 0.05,0.01 --complete --to PAYEE",
        is_intended: |held, times, _| held.mine.is_empty() && held.payees[0] == repeated(&[1, 5], times),
        ..REPEATABLE
    },
    compose_in_stages: Scenario {
        set_up: &["mint 0.01x10"],
        command: "compose 1-10 --gas-cap 1200000",
        is_intended: |held, _, sent| held.mine == [10] && sent > 1,
        ..ONCE
    },
    decompose_one_record_of_two: Scenario {
        set_up: &["mint 0.01x5,0.05", "compose 1-5", "compose 1 6"],
        command: "decompose 1",
        is_intended: |held, times, _| held.mine == if times == 1 { &[5, 5][..] } else { &[1, 1, 1, 1, 1, 5] },
        ..REPEATABLE
    },
    decompose_a_tree_in_stages: Scenario {
        set_up: &["mint 0.05,0.01x5", "compose 2-6", "compose 1 2"],
        command: "decompose 1 --tree --gas-cap 500000",
        is_intended: |held, _, sent| held.mine == [1, 1, 1, 1, 1, 5] && sent == 2,
        ..ONCE
    },
    split_in_stages: Scenario {
        set_up: &["mint 0.1"],
        command: "split 1 --into 0.05,0.01x5 --to PAYEE --gas-cap 1000000",
        is_intended: |held, _, sent| held.mine.is_empty() && held.payees[0] == [1, 1, 1, 1, 1, 5] && sent == 3,
        ..ONCE
    },
    transfer: Scenario {
        set_up: &["mint 0.01,0.05,0.1"],
        command: "transfer 1 2 --to PAYEE",
        is_intended: |held, _, _| held.mine == [10] && held.payees[0] == [1, 5],
        ..ONCE
    },
    redeem: Scenario {
        set_up: &["mint 0.01,0.05,0.1"],
        command: "redeem 1 2 --to PAYEE",
        is_intended: |held, _, _| held.mine == [10] && held.redeemed == 6,
        ..ONCE
    },
    redeem_all: Scenario {
        set_up: &["mint 0.01,0.05"],
        command: "redeem --all --to PAYEE",
        is_intended: |held, _, _| held.mine.is_empty() && held.redeemed == 6,
        ..ONCE
    },
    burn_backing: Scenario {
        set_up: &["mint 100 --complete"],
        command: "burn-backing 1",
        is_intended: |held, _, sent| held.mine == [0] && sent == 1,
        ..ONCE
    },
    reshape: Scenario {
        set_up: &["mint 0.5"],
        command: "reshape --into 0.01x5,0.05,0.1x4 --gas-cap 1200000",
        is_intended: |held, _, sent| held.mine == [1, 1, 1, 1, 1, 5, 10, 10, 10, 10] && sent > 1,
        ..ONCE
    },
    breed: Scenario {
        set_up: &["mint 0.1", "split 1 --into 0.05x2"],
        command: "breed --into 0.1 --ink INK",
        is_intended: |held, _, sent| held.mine == [10] && sent == 1,
        ..ONCE
    },
    pay: Scenario {
        set_up: &["mint 0.1x2"],
        command: "pay 0.06 --to PAYEE",
        is_intended: |held, times, _| sum(&held.payees[0]) == 6 * times && sum(&held.mine) == 20 - 6 * times,
        ..REPEATABLE
    },
    pay_new: Scenario {
        set_up: &["mint 0.01x4"],
        command: "pay 0.02 --to PAYEE --new",
        is_intended: |held, times, _| sum(&held.payees[0]) == 2 * times && sum(&held.mine) == 4 - 2 * times,
        ..REPEATABLE
    },
    pay_with_an_id: Scenario {
        set_up: &["mint 0.1x2"],
        command: "pay 0.06 --to PAYEE --id invoice-7",
        is_intended: |held, _, _| sum(&held.payees[0]) == 6 && sum(&held.mine) == 14,
        ..ONCE
    },
    pay_a_list: Scenario {
        set_up: &["mint 0.1x2"],
        command: "pay --csv list.csv",
        is_intended: |held, _, _| held.payees.each_ref().map(|held| sum(held)) == [6, 1] && sum(&held.mine) == 13,
        ..ONCE
    },
    approve: Scenario {
        set_up: &["mint 0.01x2"],
        command: "approve 1 2 --to PAYEE",
        is_intended: |held, times, sent| held.mine == [1, 1] && sent as u64 == 2 * times,
        ..REPEATABLE
    },
    admin: Scenario {
        set_up: &["admin transfer MYSELF --unlocked"],
        command: "admin set-mint-fee 0.002",
        is_intended: |_, times, sent| sent as u64 == times,
        ..REPEATABLE
    },
    pack_create_in_stages: Scenario {
        command: "pack create --mint 0.01x5 --to PAYEE --gas-cap 900000",
        is_intended: |held, times, sent| {
            held.packs == [0, times] && held.packed == repeated(&[1; 5], times) && sent as u64 == 3 * times
        },
        ..REPEATABLE
    },
    pack_add: Scenario {
        set_up: &["mint 0.1", "pack create --mint 0.1"],
        command: "pack add 1 --amount 0.05",
        is_intended: |held, times, _| sum(&held.packed) == 10 + 5 * times && sum(&held.mine) == 10 - 5 * times,
        ..REPEATABLE
    },
    pack_merge_in_stages: Scenario {
        set_up: &["pack create --mint 0.05", "pack create --mint 0.05", "pack create --mint 0.05"],
        command: "pack merge 1-3 --gas-cap 300000",
        is_intended: |held, _, sent| held.packs == [1, 0] && held.packed == [5, 5, 5] && sent == 2,
        ..ONCE
    },
    pack_open_in_stages: Scenario {
        set_up: &["pack create --mint 0.01x8"],
        command: "pack open 1 --gas-cap 400000",
        is_intended: |held, _, sent| held.mine == [1; 8] && sent == 3,
        ..ONCE
    },
    pack_redeem_in_stages: Scenario {
        set_up: &["pack create --mint 0.01x8"],
        command: "pack redeem 1 --to PAYEE --gas-cap 550000",
        is_intended: |held, _, sent| held.packed.is_empty() && held.redeemed == 8 && sent == 3,
        ..ONCE
    },
    pack_transfer: Scenario {
        set_up: &["pack create --mint 0.05"],
        command: "pack transfer 1 --to PAYEE",
        is_intended: |held, _, sent| held.packs == [0, 1] && sent == 1,
        ..ONCE
    },
    auction_create: Scenario {
        set_up: &["mint 0.05"],
        command: "auction create 1",
        is_intended: |held, _, sent| held.in_house == [5] && sent == 2,
        ..ONCE
    },
    auction_bid: Scenario {
        set_up: &["auction create 0 --unlocked", "mint 0.1"],
        command: "auction bid 0 0.05",
        is_intended: |held, _, _| held.in_house == [1, 5] && held.mine == [5],
        ..ONCE
    },
    auction_bid_by_minting: Scenario {
        set_up: &["auction create 0 --unlocked"],
        command: "auction bid 0 0.05 --mint",
        is_intended: |held, _, sent| held.in_house == [1, 5] && sent == 1,
        ..ONCE
    },
    auction_settle: Scenario {
        set_up: &["auction create 0 --duration 1s --unlocked", "auction bid 0 0.05 --mint"],
        command: "auction settle 0",
        is_intended: |held, _, sent| held.in_house == [1, 5] && sent == 1,
        ..ONCE
    },
    auction_cancel: Scenario {
        set_up: &["mint 0.05", "auction create 1"],
        command: "auction cancel 0",
        is_intended: |held, _, sent| held.mine == [5] && sent == 2,
        ..ONCE
    },
    auction_collect: Scenario {
        set_up: &["auction create 0 --duration 1s --unlocked", "auction bid 0 0.05 --mint"],
        command: "auction collect",
        is_intended: |held, _, sent| held.mine == [1] && held.in_house == [5] && sent == 2,
        ..ONCE
    },
    pending_speed_up: Scenario {
        stuck: Some("mint 1"),
        command: "pending --speed-up",
        is_intended: |held, _, _| held.mine == [100],
        ..ONCE
    },
    pending_cancel: Scenario {
        stuck: Some("mint 1"),
        command: "pending --cancel",
        is_intended: |held, _, _| held.mine == [100],
        ..ONCE
    },
}
