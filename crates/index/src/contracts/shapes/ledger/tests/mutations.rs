//! Every way to lose or alter one log or one transaction of a history, and what catches each: the rules, or an audit.

use super::{Event, Memory, blocks, seeded_world, topics};
use crate::{
    Error, Provider,
    contracts::audit::{Difference, Scope, Step, Witness},
    tests::{apply, new_file, open},
    writer::Writer,
};
use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::SolEvent;
use shapes_protocol::{Ladder, abi::IShapes as I};
use shapes_rpc::{Block, Log};
use shapes_testkit::{Operation, Target, World};
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

/// What may stand in a log's place: nothing, the log twice, or the log with the lowest bit of one word flipped.
fn mutations(log: &Log) -> Vec<(&'static str, Vec<Log>)> {
    let mut all = vec![("removed", Vec::new()), ("repeated", vec![log.clone(); 2])];
    for at in 0..log.topics.len() {
        let mut words = log.topics.to_vec();
        words[at][31] ^= 1;
        all.push(("altered", vec![Log { topics: topics(&words), ..log.clone() }]));
    }
    let data = log.data.clone().unwrap();
    // The last word of a module list is padded on the right, so its content is at its start.
    let is_modules = |end: usize| log.is(I::ModulesSampled::SIGNATURE_HASH) && end == 96;
    for end in (32..=data.len()).step_by(32) {
        let mut data = data.clone();
        data[if is_modules(end) { end - 32 } else { end - 1 }] ^= 1;
        all.push(("altered", vec![Log { data: Some(data), ..log.clone() }]));
    }
    all
}

/// Each way to spoil a block, which is one transaction: its kind, the log that it strikes, and the logs that are left.
pub(crate) fn spoilings(block: &Block) -> Vec<(&'static str, &Log, Vec<Log>)> {
    let mut all = vec![("transaction removed", &block.logs[0], Vec::new())];
    for (at, log) in block.logs.iter().enumerate() {
        for (how, replacement) in mutations(log) {
            let logs = [&block.logs[..at], &replacement, &block.logs[at + 1..]].concat();
            // A repeat under the same index would never get past the transport.
            all.push((how, log, (0..).zip(logs).map(|(index, log)| Log { index, ..log }).collect()));
        }
    }
    all
}

/// A real index of the true history, and the contract that made it.
struct Auditor {
    writer: Writer,
    world: World,
    witness: Witness,
}

impl Auditor {
    /// Whether an index that had these as its last blocks would differ from the contract.
    fn catches(&mut self, spoiled: &Block, later: &[Block]) -> bool {
        let Self { writer, world, witness } = self;
        writer.begin_draft(spoiled.id.number).unwrap();
        writer.apply(spoiled).unwrap();
        apply(writer, later);
        writer.commit().unwrap();
        let (deployment, tip) = (writer.deployment(), writer.position().unwrap().number);
        let step = Step::read(writer.wait().unwrap(), deployment, witness, tip, Scope::ManyFrom(0)).unwrap();
        writer.drop_draft().unwrap();
        !differences(world, &step).is_empty()
    }
}

/// What an audit of these contracts finds.
pub(crate) fn differences(world: &mut World, step: &Step) -> Vec<Difference> {
    let answer = |(to, input): (Address, &Bytes)| {
        let outcome =
            world.run(Operation { from: Address::ZERO, to: Target::Other(to), value: U256::ZERO, data: input.clone() });
        outcome.ok.then_some(outcome.output)
    };
    let answers: Vec<_> = step.claims().calls().map(answer).collect();
    step.claims().judge(&answers)
}

/// Who holds which Shape, with all that it can be decomposed into, and the totals.
fn holdings(memory: &Memory) -> impl PartialEq + use<> {
    let live = memory.tokens.values().filter(|token| token.live);
    (memory.totals, Vec::from_iter(live.map(|token| (token.id, token.holder, token.shape, memory.stack(token)))))
}

#[derive(Default)]
pub(crate) struct Outcomes {
    pub(crate) by_rules: u32,
    pub(crate) by_audit: u32,
    /// Not caught, but without effect on any answer.
    pub(crate) harmless: u32,
    pub(crate) missed: u32,
}

#[track_caller]
pub(crate) fn assert_documented(outcomes: &BTreeMap<&str, Outcomes>) {
    let rows = outcomes.iter().map(|(how, Outcomes { by_rules, by_audit, harmless, missed })| {
        let cases = by_rules + by_audit + harmless + missed;
        format!("| {how} | {cases} | {by_rules} | {by_audit} | {harmless} | {missed} |\n")
    });
    let table: String = rows.collect();
    let documented = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/correctness.md"));
    assert!(documented.unwrap_or_default().contains(&table), "docs/correctness.md should hold:\n{table}");
}

#[test]
fn nothing_that_changes_a_holder_a_shape_or_a_total_is_missed() {
    let world = seeded_world(7, 250);
    let blocks = blocks(&world);
    let truth = Memory::after(&blocks, Ladder::MAINNET);
    let (_directory, location) = new_file();
    let mut writer = open(&location, &blocks);
    apply(&mut writer, &blocks);
    writer.commit().unwrap();
    // The witness is never asked: it only sizes the step.
    let witness = Witness::new(Arc::new(Provider::new("http://node.invalid").unwrap()));
    let mut auditor = Auditor { writer, world, witness };
    assert!(!auditor.catches(&blocks[0], &blocks[1..]), "the true history fails its audit");

    let mut before = Memory::following(&blocks, Ladder::MAINNET);
    let mut outcomes = BTreeMap::<&str, Outcomes>::new();
    let mut missed_events = BTreeSet::new();
    for (number, block) in blocks.iter().enumerate() {
        let later = &blocks[number + 1..];
        for (how, log, logs) in spoilings(block) {
            let spoiled = Block { id: block.id, logs: logs.into(), ..Block::default() };
            let mut memory = before.clone();
            let counts = outcomes.entry(how).or_default();
            match [&spoiled].into_iter().chain(later).try_for_each(|block| memory.take(block)) {
                Err(Error::Contradiction(_)) => counts.by_rules += 1,
                Err(other) => panic!("{other}"),
                Ok(()) if memory.answers() == truth.answers() => counts.harmless += 1,
                Ok(()) if auditor.catches(&spoiled, later) => counts.by_audit += 1,
                Ok(()) => {
                    let event = Event::name_by_selector(log.topics[0].0).unwrap_or("MetadataCopySet");
                    assert!(holdings(&memory) == holdings(&truth), "{event} {how} in block {}", block.id.number);
                    counts.missed += 1;
                    missed_events.insert(event);
                }
            }
        }
        before.take(block).unwrap();
    }

    assert_documented(&outcomes);
    assert_eq!(Vec::from_iter(missed_events), ["ShapeMinted", "ShapeRedeemed", "Transfer"]);
}
