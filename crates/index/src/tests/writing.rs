use super::{apply, contents, new_file, open};
use crate::contracts::shapes::ledger::tests::{blocks, seeded_blocks};
use alloy_primitives::Address;
use proptest::{prelude::*, sample::Index};
use shapes_protocol::Ladder;
use shapes_rpc::{Block, Log};
use shapes_testkit::{World, histories, property_config};

#[test]
fn rows_written_ahead_of_a_commit_are_seen_only_with_it() {
    let blocks = seeded_blocks(1, 3_000);
    let (_directory, whole) = new_file();
    let mut writer = open(&whole, &blocks);
    apply(&mut writer, &blocks);
    writer.commit().unwrap();

    let (_directory, broken) = new_file();
    let mut writer = open(&broken, &blocks);
    apply(&mut writer, &blocks[..500]);
    writer.commit().unwrap();
    let committed = contents(&broken);
    apply(&mut writer, &blocks[500..]);
    assert!(writer.newest_held(0..=u64::MAX).unwrap().unwrap().number > 500, "no rows were written ahead");
    assert!(contents(&broken) == committed);
    drop(writer);

    let mut writer = open(&broken, &blocks);
    assert_eq!(writer.position().unwrap().number, 500);
    for blocks in blocks[500..].chunks(900) {
        apply(&mut writer, blocks);
        writer.start_commit().unwrap();
    }
    writer.commit().unwrap();
    assert!(contents(&broken) == contents(&whole));
}

#[test]
fn an_unwind_to_the_start_empties_every_table() {
    let blocks = seeded_blocks(1, 300);
    let (_directory, location) = new_file();
    let mut writer = open(&location, &blocks);
    apply(&mut writer, &blocks);
    writer.commit().unwrap();
    for (table, rows) in contents(&location) {
        assert!(!rows.is_empty(), "the history has no row in {table}");
    }
    writer.unwind(1).unwrap();
    for (table, rows) in contents(&location) {
        assert_eq!(rows.len(), 0, "in {table}");
    }
}

proptest! {
    #![proptest_config(property_config(16))]

    #[test]
    fn an_unwind_leaves_every_table_as_it_was_and_the_writer_able_to_go_on(
        history in histories(200),
        fork in any::<Index>(),
    ) {
        let mut world = World::new(0, Ladder::MAINNET);
        world.play(&history);
        let blocks = blocks(&world);
        let (kept, undone) = blocks.split_at(fork.index(blocks.len()));
        let (_directory, location) = new_file();
        let mut writer = open(&location, &blocks);
        apply(&mut writer, kept);
        writer.commit().unwrap();
        let before = contents(&location);
        apply(&mut writer, undone);
        writer.commit().unwrap();
        let after = contents(&location);

        writer.unwind(undone[0].id.number).unwrap();
        prop_assert!(contents(&location) == before);
        prop_assert_eq!(writer.position(), kept.last().map(|block| block.id));
        apply(&mut writer, undone);
        writer.commit().unwrap();
        prop_assert!(contents(&location) == after);
    }
}

#[test]
fn a_second_fetch_differs_at_its_first_lost_added_or_changed_block() {
    let fetched = |change: &dyn Fn(&mut Vec<Block>)| {
        let mut blocks = seeded_blocks(1, 30);
        blocks.truncate(20);
        change(&mut blocks);
        blocks
    };
    let lossy = fetched(&|blocks| drop(blocks.remove(9)));
    let all = fetched(&|_| {});
    let (_directory, location) = new_file();
    let mut writer = open(&location, &all);
    apply(&mut writer, &all[..15]);
    writer.commit().unwrap();

    let readdressed = fetched(&|blocks| {
        let logs: Vec<Log> = blocks[4].logs.iter().map(|log| Log { address: Address::ZERO, ..log.clone() }).collect();
        blocks[4].logs = logs.into();
    });
    let rehashed = fetched(&|blocks| blocks[6].id.hash[0] = 1);
    for (blocks, expected) in [
        (&all[..15], None),
        (&all[..14], Some(15)),
        (&all[..], Some(16)),
        (&lossy[..14], Some(10)),
        (&readdressed[..15], Some(5)),
        (&rehashed[..15], Some(7)),
    ] {
        assert_eq!(writer.first_difference(1..=20, blocks).unwrap(), expected);
    }
}
