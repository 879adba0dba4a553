//! Micro-benchmarks of the rules, the art and the planner, each beside one Keccak-256 of 64 bytes.

use alloy_primitives::{Address, keccak256};
use shapes_plan::{Policy, Wallet, breed, fewest, pay, reshape};
use shapes_protocol::{
    ComposeRecord, Denomination, Gene, Ladder, Shape, Token,
    art::{self, Metadata, MetadataText},
    compose, split,
};
use std::{
    hint::black_box,
    time::{Duration, Instant},
};

/// The median of five samples, in microseconds.
fn time<T>(mut work: impl FnMut() -> T) -> f64 {
    let mut samples = [0.0; 5].map(|_| {
        let started = Instant::now();
        let mut rounds = 0;
        while rounds == 0 || started.elapsed() < Duration::from_millis(100) {
            black_box(work());
            rounds += 1;
        }
        started.elapsed().as_secs_f64() * 1e6 / f64::from(rounds)
    });
    samples.sort_by(f64::total_cmp);
    samples[2]
}

fn minted(id: u64, rung: usize) -> Token {
    Token::new(id, Shape::minted(keccak256(id.to_be_bytes()), Denomination::ALL[rung]))
}

fn main() {
    let singles: Vec<Token> = (0..10_000).map(|id| minted(id, 0)).collect();
    let composed = Token::new(0, compose(&singles[0], &singles[1..100]).expect("100 units are a rung"));
    let record = ComposeRecord::new(singles[0].shape, singles[1..100].to_vec(), None);
    let text = MetadataText::default();
    let modules = singles[0].shape.effective_modules();
    let metadata = Metadata {
        ladder: Ladder::MAINNET,
        text: &text,
        token: singles[0],
        compose_depth: 0,
        is_owner_token: false,
        split_from: None,
    };
    let shapes = (0..10_000)
        .zip([0, 0, 0, 0, 1, 1, 2, 3].into_iter().cycle())
        .map(|(id, rung)| (id.into(), minted(id, rung).shape))
        .collect();
    let wallet = Wallet { shapes, ..Wallet::new(Ladder::MAINNET, None, 10_000.into()) };
    let policy = Policy::default();
    let targets = [&[Denomination::MIN; 6_000][..], &[Denomination::MAX; 5]].concat();

    let hash = time(|| (0..100).map(|byte| black_box(keccak256(black_box([byte; 64]))).0[0]).max()) / 100.0;
    println!("\n### Rules, art and plans\n\n| | µs | Hashes |\n| --- | --- | --- |");
    for (name, microseconds) in [
        ("Keccak-256 of 64 bytes", hash),
        (
            "A mint's gene and modules",
            time(|| Shape::minted(black_box(singles[0].shape.seed), Denomination::MIN).effective_modules()),
        ),
        ("Compose 5", time(|| compose(&singles[0], black_box(&singles[1..5])))),
        ("Compose 10,000", time(|| compose(&singles[0], black_box(&singles[1..])))),
        ("Split into 100", time(|| split(&composed, Some(&record), black_box(&[Denomination::MIN; 100])))),
        ("SVG of 25 cells", time(|| art::svg(black_box(&modules), false))),
        ("Metadata", time(|| black_box(metadata).json())),
        (
            "`pay` from 10,000 holdings",
            time(|| pay(&wallet, 43_217, Address::repeat_byte(1), &policy).expect("it holds enough")),
        ),
        ("`reshape --into`, likewise", time(|| reshape(&wallet, &targets, &policy).expect("it holds enough"))),
        ("`reshape --fewest`, likewise", time(|| fewest(&wallet, &policy).expect("it always has a plan"))),
        (
            "`breed`, likewise",
            time(|| breed(&wallet, Denomination::ALL[4], Gene::Solid, &policy).expect("a search ends")),
        ),
    ] {
        println!(
            "| {name} | {microseconds:.*} | {:.0} |",
            if microseconds < 100.0 { 2 } else { 0 },
            microseconds / hash
        );
    }
}
