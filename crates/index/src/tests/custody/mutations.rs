//! Every way to lose or alter one log of a custodian, and what catches each: the rules, or an audit.

use super::{apply, new_file, open, seeded_world};
use crate::{
    Provider,
    contracts::{
        audit::{Scope, Step, Witness},
        shapes::ledger::tests::{
            blocks,
            mutations::{Outcomes, assert_documented, differences, spoilings},
        },
    },
    store::Value,
    writer::Writer,
};
use shapes_rpc::Block;
use shapes_testkit::{AUCTION_HOUSE, PACKS};
use std::{collections::BTreeMap, sync::Arc};

/// Who has which Shape, pack or lot now.
const HOLDINGS: [&str; 3] = [
    "id, contract, holding_id, bidder, list_position, backing_units, place FROM held_shape",
    "id, owner, claimant, backing_units FROM pack",
    "id, lot_recipient, lot_claimed, highest_bidder, highest_units FROM auction",
];
/// All that any answer rests on.
const EVERYTHING: [&str; 5] = [
    "* FROM held_shape",
    "* FROM pack",
    "* FROM auction",
    "kind, actor, counterparty, amount_units, auction_id, auction_units, token_ids, pack_id FROM custody_activity",
    "bidder, units, card_ids, end_time, block_number FROM bid",
];

fn rows(writer: &mut Writer, queries: &[&str], condition: &str) -> Vec<Vec<Vec<Value>>> {
    let db = writer.wait().unwrap();
    queries
        .iter()
        .map(|query| {
            db.query(&format!("SELECT {query} it {}", condition.replace('%', query.rsplit(' ').next().unwrap())), &[])
                .unwrap()
        })
        .collect()
}

fn state(writer: &mut Writer) -> [Vec<Vec<Vec<Value>>>; 2] {
    let newest = "WHERE since_block = (SELECT max(since_block) FROM % WHERE id = it.id AND contract = it.contract)";
    [rows(writer, &HOLDINGS, newest), rows(writer, &EVERYTHING, "")]
}

#[test]
fn nothing_that_changes_whose_a_shape_is_is_missed() {
    let mut world = seeded_world(3, 80);
    let blocks = blocks(&world);
    let (_directory, location) = new_file();
    let mut writer = open(&location, &blocks);
    apply(&mut writer, &blocks);
    writer.commit().unwrap();
    writer.build_indexes().unwrap();
    let [holdings, everything] = state(&mut writer);
    // The witness is never asked: it only sizes the step.
    let witness = Witness::new(Arc::new(Provider::new("http://node.invalid").unwrap()));
    let mut fails_audit = |writer: &mut Writer| {
        let deployment = writer.deployment();
        let step = Step::read(writer.wait().unwrap(), deployment, &witness, blocks.len() as u64, Scope::ManyFrom(0));
        !differences(&mut world, &step.unwrap()).is_empty()
    };
    assert!(!fails_audit(&mut writer), "the true history fails its audit");

    let mut outcomes = BTreeMap::<&str, Outcomes>::new();
    let is_custodians = |log: &shapes_rpc::Log| [PACKS, AUCTION_HOUSE].contains(&log.address);
    for (place, block) in blocks.iter().enumerate() {
        for (how, log, logs) in spoilings(block) {
            // A transaction that Shapes has a part in is the other test's.
            if !is_custodians(log) || (logs.is_empty() && !block.logs.iter().all(is_custodians)) {
                continue;
            }
            writer.begin_draft(block.id.number).unwrap();
            writer.apply(&Block { id: block.id, logs: logs.into(), ..Block::default() }).unwrap();
            let is_stopped = |writer: &Writer| writer.contracts().custodians().any(|it| it.stop.is_some());
            if !is_stopped(&writer) {
                apply(&mut writer, &blocks[place + 1..]);
            }
            writer.commit().unwrap();
            let counts = outcomes.entry(how).or_default();
            if is_stopped(&writer) {
                counts.by_rules += 1;
            } else if state(&mut writer)[1] == everything {
                counts.harmless += 1;
            } else if fails_audit(&mut writer) {
                counts.by_audit += 1;
            } else {
                assert!(state(&mut writer)[0] == holdings, "{how}: {log:?}");
                counts.missed += 1;
            }
            writer.drop_draft().unwrap();
        }
    }
    assert_documented(&outcomes);
}
