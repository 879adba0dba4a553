//! Custodians that are added later, or stopped.

use super::{BOTH, apply, contents, crowded_blocks, new_file, open, seeded_world};
use crate::{
    Error, Result,
    auctions::Auction,
    contracts::{count_activity, shapes::ledger::tests::blocks},
    custody::{
        Account, Custody,
        tables::{held_shape, row_id},
    },
    packs::{Pack, tables::pack},
    shapes::{Activity, ActivityKind, Holder, tables::activity},
    store::{Filter, FromRow, ListQuery, Location, Reader, blocks::EMPTY_BLOCKS_KEPT},
    tests,
    writer::{Discrepancies, Weight, Writer},
};
use alloy_primitives::U256;
use alloy_sol_types::SolEvent;
use proptest::prelude::*;
use shapes_protocol::{
    Ladder,
    abi::{IShapePacks, IShapes},
};
use shapes_rpc::{Block, BlockId, Log};
use shapes_testkit::{AUCTION_HOUSE, Operation, PACKS, SHAPES, World, histories_with_custody, property_config};

fn changed(blocks: &[Block], change: impl Fn(&Log) -> Option<Log>) -> Vec<Block> {
    let block = |block: &Block| Block {
        id: block.id,
        logs: Vec::from_iter(block.logs.iter().filter_map(&change)).into(),
        ..Block::default()
    };
    blocks.iter().map(block).collect()
}

/// A writer that has the first of these blocks as an index without custodians fetches them, and now follows both.
fn added_after(location: &Location, blocks: &[Block], held: usize) -> Writer {
    let mut writer = tests::open(location, blocks);
    let blocks = &blocks[..held];
    apply(&mut writer, &changed(blocks, |log| (![PACKS, AUCTION_HOUSE].contains(&log.address)).then(|| log.clone())));
    writer.follow_custodians(&BOTH).unwrap();
    writer.build_indexes().unwrap();
    writer
}

fn backfill(writer: &mut Writer, blocks: &[Block]) -> Discrepancies {
    writer.backfill(blocks[0].id.number..=blocks[blocks.len() - 1].id.number, blocks).unwrap()
}

fn lags(writer: &Writer) -> Vec<Option<u64>> {
    writer.contracts().custodians().map(|followed| followed.lacks_from).collect()
}

fn count<T: FromRow>(location: &Location, filter: Filter, block: Option<u64>) -> Result<u64> {
    let mut snapshot = Reader::new(location.clone()).snapshot(None)?;
    snapshot.list::<T>(&ListQuery { filter, block, ..ListQuery::default() })?.total_count(&mut snapshot)
}

#[track_caller]
fn refusal(outcome: Result<u64>) -> String {
    let Err(Error::Incomplete(words)) = outcome else { panic!("{outcome:?}") };
    words
}

fn assert_equals_index_from_the_start(location: &Location, blocks: &[Block]) {
    let (_directory, whole) = new_file();
    let mut writer = open(&whole, blocks);
    apply(&mut writer, blocks);
    writer.commit().unwrap();
    assert!(contents(location) == contents(&whole));
}

proptest! {
    #![proptest_config(property_config(12))]

    #[test]
    fn a_backfill_in_any_runs_equals_following_from_the_start(
        history in histories_with_custody(200),
        most in 1..8usize,
        run in 5..60usize,
    ) {
        let mut world = World::new(0, Ladder::MAINNET).with_custody();
        world.play(&history);
        let blocks = crowded_blocks(&world, most);
        let (_directory, location) = new_file();
        let (early, late) = blocks.split_at(blocks.len().div_ceil(2));
        let mut writer = added_after(&location, &blocks, early.len());
        apply(&mut writer, late);
        writer.commit().unwrap();
        let weight = count_activity(writer.wait().unwrap(), 0..=1_000).unwrap();
        for run in blocks.chunks(run) {
            drop(writer);
            writer = open(&location, &blocks);
            prop_assert_eq!(backfill(&mut writer, run), Discrepancies::default());
        }
        prop_assert_eq!(lags(&writer), [None, None]);
        prop_assert_eq!(count_activity(writer.wait().unwrap(), 0..=1_000).unwrap(), weight);
        assert_equals_index_from_the_start(&location, &blocks);
    }
}

#[test]
fn what_a_backfill_has_not_reached_is_refused_and_the_rest_is_served() {
    let blocks = blocks(&seeded_world(1, 200));
    let (_directory, location) = new_file();
    let mut writer = added_after(&location, &blocks, blocks.len());
    backfill(&mut writer, &blocks[..100]);
    let all = || Filter::EVERYTHING;
    assert!(refusal(count::<Pack>(&location, all(), None)).contains(&format!("{PACKS:#x} are incomplete")));
    refusal(count::<Auction>(&location, all(), Some(101)));
    refusal(count::<Account>(&location, all(), None));
    refusal(count::<Custody>(&location, held_shape::CONTRACT.is(PACKS), None));
    refusal(count::<Pack>(&location, pack::ID.is(row_id(PACKS, 1).to_uppercase()), None));
    refusal(count::<Activity>(&location, activity::KIND.is(ActivityKind::Bid), None));
    refusal(count::<Activity>(&location, activity::PACK_ID.is(Some(1)), None));

    assert!(count::<Pack>(&location, all(), Some(100)).unwrap() > 0);
    assert!(count::<Account>(&location, all(), Some(100)).unwrap() > 0);
    assert!(count::<Holder>(&location, all(), None).unwrap() > 0);
    assert!(count::<Activity>(&location, all(), None).unwrap() > 0);
    assert_eq!(count::<Pack>(&location, pack::CONTRACT.is(SHAPES), None).unwrap(), 0);
    assert_eq!(count::<Pack>(&location, pack::ID.is(row_id(SHAPES, 1)), None).unwrap(), 0);

    // Subscribers are told once, when the activity is whole.
    let unwinds = || Reader::new(location.clone()).snapshot(None).unwrap().unwinds().unwrap().len();
    assert_eq!(unwinds(), 0);
    backfill(&mut writer, &blocks[100..]);
    assert_eq!(unwinds(), 1);
    assert_eq!(count::<Pack>(&location, pack::ID.is(row_id(PACKS, 1).to_uppercase()), None).unwrap(), 1);
}

#[test]
fn accounts_wait_only_for_a_custodian_that_holds_something() {
    let mut world = World::new(1, Ladder::MAINNET).with_custody();
    let (seller, pack) = (world.view(IShapes::ownerCall).unwrap(), U256::ONE);
    let counts = vec![3, 0, 0, 0, 0, 0, 0, 0, 0];
    let value = world.view_at(PACKS, IShapePacks::quoteMintCall { mintCounts: counts.clone() }).unwrap().totalWei;
    let create = IShapePacks::createPackCall { shapeIds: Vec::new(), mintCounts: counts };
    world.run(Operation { value, ..Operation::to(PACKS, seller, create) });
    world.run(Operation::to(
        PACKS,
        seller,
        IShapePacks::transferFromCall { from: seller, to: AUCTION_HOUSE, tokenId: pack },
    ));
    let blocks = blocks(&world);
    let [.., before, packed, sent] = &Vec::from_iter(blocks.iter().map(|block| Some(block.id.number)))[..] else {
        panic!()
    };

    // Each in turn lags, while the other is whole. The house only ever holds the pack.
    for ([whole, lagging], last_empty, first_holding) in [(BOTH, packed, sent), ([BOTH[1], BOTH[0]], before, packed)] {
        let (_directory, location) = new_file();
        let mut writer = tests::open(&location, &blocks);
        writer.follow_custodians(&[whole]).unwrap();
        apply(&mut writer, &changed(&blocks, |log| (log.address != lagging.address).then(|| log.clone())));
        writer.follow_custodians(&[lagging]).unwrap();
        assert!(count::<Account>(&location, Filter::EVERYTHING, *last_empty).unwrap() > 0);
        refusal(count::<Account>(&location, Filter::EVERYTHING, *first_holding));
    }
}

#[test]
fn a_backfill_ends_before_a_block_whose_logs_of_shapes_did_not_come_again() {
    let blocks = blocks(&seeded_world(1, 120));
    let (_directory, location) = new_file();
    let mut writer = added_after(&location, &blocks, blocks.len());
    let lost = blocks[60..].iter().find(|block| block.logs[0].address == SHAPES).unwrap().id.number;
    let lossy = changed(&blocks, |log| (log.block_number != lost).then(|| log.clone()));
    assert_eq!(backfill(&mut writer, &lossy).silent, [lost]);
    assert_eq!(lags(&writer), [Some(lost); 2]);
    backfill(&mut writer, &blocks);
    assert_equals_index_from_the_start(&location, &blocks);
}

#[test]
fn a_contradiction_stops_one_custodian_until_its_block_comes_right_or_is_taken_back() {
    let blocks = blocks(&seeded_world(1, 200));
    let is_creation = |log: &Log| log.is(IShapePacks::PackCreated::SIGNATURE_HASH);
    let bad = blocks[100..].iter().find(|block| block.logs.iter().any(is_creation)).unwrap().id.number;
    let spoiled = changed(&blocks, |log| {
        let mut log = log.clone();
        if log.block_number == bad && is_creation(&log) {
            log.data.as_mut().unwrap()[95] ^= 1;
        }
        Some(log)
    });
    for is_taken_back in [false, true] {
        let (_directory, location) = new_file();
        let mut writer = open(&location, &blocks);
        apply(&mut writer, &spoiled);
        writer.commit().unwrap();
        writer.build_indexes().unwrap();
        backfill(&mut writer, &spoiled);
        assert_eq!(lags(&writer), [Some(bad), None]);
        assert!(
            refusal(count::<Pack>(&location, Filter::EVERYTHING, None))
                .contains(&format!("contradiction in block {bad}"))
        );
        assert!(count::<Auction>(&location, Filter::EVERYTHING, None).unwrap() > 0);

        let rest = &blocks[usize::try_from(bad).unwrap() - 1..];
        if is_taken_back {
            writer.begin_draft(bad).unwrap();
            apply(&mut writer, rest);
            writer.keep_draft().unwrap();
        } else {
            backfill(&mut writer, rest);
        }
        assert!(count::<Pack>(&location, Filter::EVERYTHING, None).unwrap() > 0);
        assert_equals_index_from_the_start(&location, &blocks);
    }
}

#[test]
fn a_deep_reorg_takes_back_the_blocks_with_only_a_custodians_logs_that_are_fetched_again() {
    let blocks = blocks(&seeded_world(1, 200));
    let last = blocks.iter().rposition(|block| block.logs.iter().all(|log| log.address == PACKS)).unwrap();
    let (_directory, location) = new_file();
    let mut writer = open(&location, &blocks);
    apply(&mut writer, &blocks[..=last]);
    writer.commit().unwrap();
    let number = blocks[last].id.number + 2 * EMPTY_BLOCKS_KEPT;
    apply(&mut writer, &[Block { id: BlockId { number, ..BlockId::default() }, ..Block::default() }]);
    writer.commit().unwrap();

    writer.begin_draft(number).unwrap();
    let next = usize::try_from(writer.position().unwrap().number).unwrap();
    assert!(next <= last, "the block is still held");
    apply(&mut writer, &blocks[next..]);
    writer.keep_draft().unwrap();
    assert_eq!(lags(&writer), [None, None]);
}

#[test]
fn a_draft_that_lacks_a_block_with_only_a_custodians_logs_has_lost_something() {
    let blocks = blocks(&seeded_world(1, 100));
    let last = blocks.iter().rposition(|block| block.logs.iter().all(|log| log.address == PACKS)).unwrap();
    let number = blocks[last].id.number;
    let (_directory, location) = new_file();
    let mut writer = open(&location, &blocks);
    apply(&mut writer, &blocks[..=last]);
    writer.commit().unwrap();
    for (again, loses) in [(&blocks[last], false), (&Block { id: blocks[last].id, ..Block::default() }, true)] {
        writer.begin_draft(number).unwrap();
        writer.apply(again).unwrap();
        writer.commit().unwrap();
        assert_eq!(writer.weigh_draft(number..=number).unwrap(), Weight { loses, gains: false });
        writer.drop_draft().unwrap();
    }
}
