//! Movements against the contract's own answers, and in a database that was made without them.

use super::{
    apply, contents,
    custody::{crowded_blocks, open, seeded_world},
    new_file,
};
use crate::{
    Error, OrderKey, Result,
    contracts::shapes::ledger::tests::blocks,
    shapes::{Activity, Movement, MovementCause as Cause, MovementGap, tables::movement},
    store::{Filter, ListQuery, Location, MAX_LIMIT, Reader, Snapshot, meta},
    writer::{Discrepancies, Writer},
};
use alloy_primitives::{Address, U256};
use proptest::{prelude::*, sample::Index};
use shapes_protocol::{Ladder, TokenId, abi::IShapes as I};
use shapes_rpc::Block;
use shapes_testkit::{Choice, World, histories_with_custody, property_config};
use std::collections::{BTreeMap, BTreeSet};

type Holdings = BTreeMap<(Address, TokenId), i64>;

fn movements(location: &Location, filter: Filter, block: Option<u64>) -> Result<Vec<Movement>> {
    let mut snapshot = Reader::new(location.clone()).snapshot(None)?;
    let mut query = ListQuery { filter, block, limit: Some(MAX_LIMIT), ..ListQuery::default() };
    let mut rows = Vec::new();
    loop {
        let page = snapshot.list::<Movement>(&query)?;
        rows.extend(&page.rows);
        if !page.has_next(&mut snapshot)? {
            return Ok(rows);
        }
        query.after = page.end_cursor();
    }
}

/// No account may at any moment have less than nothing in a Shape.
fn summed(movements: &[Movement]) -> Holdings {
    let mut holdings = Holdings::new();
    for movement in movements {
        let held = holdings.entry((movement.account, movement.token)).or_default();
        *held += movement.delta_units;
        assert!(movement.delta_units != 0 && *held >= 0, "{movement:?}");
    }
    holdings.retain(|_, units| *units != 0);
    holdings
}

fn by_the_contract(world: &mut World) -> Holdings {
    let minted: u64 = world.view(I::totalMintedCall).unwrap().to();
    let mut holding = |id: u64| {
        let holder = world.view(I::ownerOfCall { tokenId: U256::from(id) })?;
        let wei = world.view(I::backingOfCall { tokenId: U256::from(id) }).unwrap();
        Some(((holder, id.into()), (wei / Ladder::MAINNET.unit()).to())).filter(|(_, units)| *units != 0)
    };
    (0..minted).filter_map(&mut holding).collect()
}

fn played(parts: &[&[Choice]]) -> World {
    let mut world = World::new(0, Ladder::MAINNET).with_custody();
    for part in parts {
        world.play(part);
    }
    world
}

/// A writer on these blocks as the migration leaves them: held, and without movements.
fn migrated(location: &Location, all: &[Block], held: usize) -> Writer {
    let mut writer = open(location, all);
    apply(&mut writer, &all[..held]);
    writer.commit().unwrap();
    writer.build_indexes().unwrap();
    let db = writer.wait().unwrap();
    db.script("DELETE FROM movement_run; DELETE FROM moved_shape").unwrap();
    meta::set(db, &MovementGap { from: 1, to: held as u64 }).unwrap();
    drop(writer);
    open(location, all)
}

proptest! {
    #![proptest_config(property_config(12))]

    #[test]
    fn each_accounts_rows_sum_to_its_holdings_at_any_block_through_a_reorg(
        shared in histories_with_custody(150),
        orphaned in histories_with_custody(60),
        later in histories_with_custody(100),
    ) {
        let mut at_fork = played(&[&shared]);
        let fork = at_fork.history.len();
        let (_directory, location) = new_file();
        for branch in [&orphaned, &later] {
            let mut world = played(&[&shared, branch]);
            let blocks = blocks(&world);
            let mut writer = open(&location, &blocks);
            writer.begin_draft(fork as u64 + 1).unwrap();
            let held = writer.position().map_or(0, |_| fork);
            apply(&mut writer, &blocks[held..]);
            writer.keep_draft().unwrap();
            let sums = |block| summed(&movements(&location, Filter::EVERYTHING, block).unwrap());
            prop_assert_eq!(sums(None), by_the_contract(&mut world));
            prop_assert_eq!(sums(Some(fork as u64)), by_the_contract(&mut at_fork));
        }
    }

    #[test]
    fn a_backfill_in_any_runs_with_a_reorg_into_the_gap_equals_a_fresh_sync(
        history in histories_with_custody(200),
        most in 1..8usize,
        run in 5..60usize,
        fork in any::<Index>(),
    ) {
        let blocks = crowded_blocks(&played(&[&history]), most);
        let (_directory, location) = new_file();
        let held = blocks.len().div_ceil(2);
        let mut writer = migrated(&location, &blocks, held);
        let kept = fork.index(held) + 1;
        writer.begin_draft(kept as u64 + 1).unwrap();
        apply(&mut writer, &blocks[kept..]);
        writer.keep_draft().unwrap();
        for run in blocks.chunks(run) {
            drop(writer);
            writer = open(&location, &blocks);
            let range = run[0].id.number..=run[run.len() - 1].id.number;
            prop_assert_eq!(writer.backfill(range, run).unwrap(), Discrepancies::default());
        }
        prop_assert_eq!(writer.contracts().movement_gap(), None);

        let (_directory, fresh) = new_file();
        let mut writer = open(&fresh, &blocks);
        apply(&mut writer, &blocks);
        writer.commit().unwrap();
        prop_assert!(contents(&location) == contents(&fresh));
    }
}

#[test]
fn what_one_account_gives_another_gets_and_fees_and_payouts_are_the_events() {
    let mut world = seeded_world(1, 1_500);
    let blocks = crowded_blocks(&world, 5);
    let (_directory, location) = new_file();
    let mut writer = open(&location, &blocks);
    apply(&mut writer, &blocks);
    writer.commit().unwrap();
    let all = movements(&location, Filter::EVERYTHING, None).unwrap();
    assert_eq!(summed(&all), by_the_contract(&mut world));
    for cause in [Cause::Split, Cause::Decompose] {
        assert!(all.iter().any(|it| it.cause == cause && it.counterparty.is_some()), "no {cause:?} to another");
    }

    let mut between = BTreeMap::<_, i64>::new();
    for it in all.iter().filter(|it| ![Cause::Mint, Cause::Redeem, Cause::BurnBacking].contains(&it.cause)) {
        let other = it.counterparty.unwrap_or(it.account);
        *between.entry((it.tx_hash, it.cause.name(), it.account.min(other), it.account.max(other))).or_default() +=
            it.delta_units;
    }
    assert!(between.values().all(|sum| *sum == 0));

    let logs = || blocks.iter().flat_map(|block| block.logs.iter());
    let events = logs().filter_map(|log| crate::contradiction::decode_strictly(log).ok());
    let (mut accrued, mut paid) = (U256::ZERO, Vec::new());
    for event in events {
        match event {
            I::IShapesEvents::MintFeeAccrued(fee) => accrued += fee.amountWei,
            I::IShapesEvents::ShapeRedeemed(it) if !it.amountWei.is_zero() => {
                paid.push((it.tokenId, it.to, it.amountWei))
            }
            _ => {}
        }
    }
    assert_eq!(all.iter().filter_map(|it| it.fee).sum::<U256>(), accrued);
    let payout = |it: &Movement| {
        (it.token.0, it.counterparty.unwrap(), Ladder::MAINNET.units_to_wei(it.delta_units.unsigned_abs()))
    };
    assert_eq!(Vec::from_iter(all.iter().filter(|it| it.cause == Cause::Redeem).map(payout)), paid);
    assert!(!accrued.is_zero() && !paid.is_empty());

    for transaction in all.chunk_by(|a, b| a.tx_hash == b.tx_hash).take(60) {
        assert_eq!(movements(&location, movement::TX_HASH.is(transaction[0].tx_hash), None).unwrap(), transaction);
    }
    for token in (0..60).map(TokenId::from) {
        let expected = Vec::from_iter(all.iter().filter(|it| it.token == token).copied());
        assert_eq!(movements(&location, movement::TOKEN.is(token), None).unwrap(), expected);
    }
}

#[test]
fn only_a_query_that_may_want_the_gap_is_refused() {
    let blocks = blocks(&seeded_world(1, 200));
    let (_directory, location) = new_file();
    let mut writer = migrated(&location, &blocks, 120);
    apply(&mut writer, &blocks[120..]);
    writer.commit().unwrap();
    writer.backfill(1..=50, &blocks[..50]).unwrap();
    // A run that does not begin at the gap would leave a hole before it.
    writer.backfill(60..=70, &blocks[59..70]).unwrap();

    let is_answered = |filter, block| match movements(&location, filter, block) {
        Err(Error::Incomplete(words)) if words.contains("the movements of blocks 51 to 120 are incomplete") => false,
        rows => {
            assert!(!rows.unwrap().is_empty());
            true
        }
    };
    let (block, time) = (movement::BLOCK, movement::TIME);
    let after_the_gap = blocks[119].id.timestamp + 1;
    for filter in [
        block.at_most(50),
        block.at_least(121),
        block.is(1),
        block.below(51).or(block.at_least(121)),
        time.at_least(after_the_gap),
        movement::ID.at_least(OrderKey::first_of(121)),
    ] {
        assert!(is_answered(filter.clone(), None), "{filter:?}");
    }
    for filter in [
        Filter::EVERYTHING,
        block.at_most(51),
        block.at_least(120),
        block.is(80),
        block.at_least(121).or(movement::CAUSE.is(Cause::Mint)),
        time.at_least(after_the_gap - 1),
    ] {
        assert!(!is_answered(filter.clone(), None), "{filter:?}");
    }
    assert!(is_answered(Filter::EVERYTHING, Some(50)) && !is_answered(Filter::EVERYTHING, Some(51)));
}

#[test]
fn an_accounts_activity_has_every_operation_that_moved_its_shapes() {
    let blocks = crowded_blocks(&seeded_world(2, 400), 5);
    let (_directory, location) = new_file();
    let mut writer = open(&location, &blocks);
    apply(&mut writer, &blocks);
    writer.commit().unwrap();
    writer.build_indexes().unwrap();
    let all = movements(&location, Filter::EVERYTHING, None).unwrap();
    let mut snapshot = Reader::new(location).snapshot(None).unwrap();
    let activity = |snapshot: &mut Snapshot, filter| {
        snapshot.list::<Activity>(&ListQuery { filter, limit: Some(MAX_LIMIT), ..ListQuery::default() }).unwrap().rows
    };
    let mut of_shapes = activity(&mut snapshot, Filter::EVERYTHING);
    of_shapes.retain(|row| row.kind.source().is_none());
    let mut counts = Vec::new();
    for account in BTreeSet::from_iter(all.iter().map(|it| it.account)) {
        let concerns = |row: &&Activity| {
            let is_of_row = |it: &Movement| (it.tx_hash, it.cause.name()) == (row.tx_hash, row.kind.name());
            let has_moved =
                all.iter().any(|it| it.account == account && is_of_row(it) && row.token_ids.contains(&it.token));
            row.actor == account || row.counterparty == Some(account) || (has_moved && row.counterparty.is_none())
        };
        let filter = snapshot.activity_involving(account).unwrap();
        let mut found = activity(&mut snapshot, filter);
        found.retain(|row| row.kind.source().is_none());
        assert_eq!(Vec::from_iter(&found), Vec::from_iter(of_shapes.iter().filter(concerns)));
        counts.push(found.iter().filter(|row| row.actor != account && row.counterparty.is_none()).count());
    }
    // Tests list few keys, so both ways of finding them are taken.
    assert!(counts.iter().any(|count| (1..=6).contains(count)) && counts.iter().any(|count| *count > 20), "{counts:?}");
}
