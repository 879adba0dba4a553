use super::{apply, contents, custody, new_file, open};
use crate::{
    contracts::shapes::ledger::tests::{blocks, seeded_blocks},
    writer::Discrepancies,
};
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
    let blocks = blocks(&custody::seeded_world(1, 600));
    let (_directory, location) = new_file();
    let mut writer = custody::open(&location, &blocks);
    apply(&mut writer, &blocks);
    writer.commit().unwrap();
    for (table, rows) in contents(&location) {
        assert!(!rows.is_empty(), "the history has no row in {table}");
    }
    writer.begin_draft(1).unwrap();
    writer.keep_draft().unwrap();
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

        writer.begin_draft(undone[0].id.number).unwrap();
        writer.keep_draft().unwrap();
        prop_assert!(contents(&location) == before);
        prop_assert_eq!(writer.position(), kept.last().map(|block| block.id));
        apply(&mut writer, undone);
        writer.commit().unwrap();
        prop_assert!(contents(&location) == after);
    }
}

#[test]
fn a_second_fetch_tells_silent_blocks_from_added_or_changed_ones() {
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
    for (blocks, changed, silent) in [
        (&all[..15], vec![], vec![]),
        (&all[..14], vec![], vec![15]),
        (&all[..17], vec![16, 17], vec![]),
        (&lossy[..14], vec![], vec![10]),
        (&readdressed[..15], vec![5], vec![]),
        (&rehashed[..15], vec![7], vec![]),
    ] {
        assert_eq!(writer.compare(1..=20, blocks).unwrap(), Discrepancies { changed, silent });
    }
}

#[test]
fn a_draft_is_unseen_until_it_is_kept_and_can_be_dropped_after_commits() {
    let blocks = seeded_blocks(1, 300);
    let (_directory, location) = new_file();
    let mut writer = open(&location, &blocks);
    apply(&mut writer, &blocks[..200]);
    writer.commit().unwrap();
    let before = contents(&location);

    writer.begin_draft(100).unwrap();
    apply(&mut writer, &blocks[99..150]);
    writer.commit().unwrap();
    assert_eq!((writer.position().unwrap().number, writer.served()), (150, Some(200)));
    assert!(contents(&location) == before);
    assert!(writer.weigh_draft(100..=200).unwrap().loses && !writer.weigh_draft(100..=150).unwrap().loses);
    writer.drop_draft().unwrap();
    assert!(contents(&location) == before);

    // The ledger has gone back too, or these blocks would contradict it.
    writer.begin_draft(201).unwrap();
    apply(&mut writer, &blocks[200..]);
    assert_eq!(writer.keep_draft().unwrap(), 0);
    assert_eq!(writer.served(), Some(blocks.len() as u64));
}
