use super::{Archive, ArchiveFlaw, Contents, codec, write::FrameWriter};
use crate::{
    Error, Refusal, Result,
    contracts::{InitialValues, needs_sender, shapes::ledger::tests::seeded_blocks},
    tests::DEPLOYMENT,
};
use alloy_primitives::{Address, B256};
use proptest::{prelude::*, sample::Index};
use shapes_rpc::{Block, LogFilter, LogSelector};
use shapes_testkit::{SHAPES, property_config};
use std::{fs, ops::RangeInclusive};
use tempfile::NamedTempFile;

fn history() -> Vec<Block> {
    let mut blocks = seeded_blocks(1, 40);
    for block in &mut blocks {
        block.senders = needs_sender(&block.logs).then(|| (block.logs[0].tx_hash, Address::ZERO)).into_iter().collect();
    }
    blocks
}

/// A file with a right checksum, whatever its frames hold.
fn file_of(frames: &[Vec<u8>], last_block: u64) -> Vec<u8> {
    let initial_values = InitialValues::default();
    let contents =
        Contents { deployment: DEPLOYMENT, last_block, last_hash: B256::ZERO, initial_values, custodians: Vec::new() };
    let mut bytes = Vec::new();
    let mut writer = FrameWriter::start(&mut bytes, &contents).unwrap();
    for frame in frames {
        writer.add(frame).unwrap();
    }
    writer.finish().unwrap();
    bytes
}

fn frames() -> Vec<Vec<u8>> {
    history().iter().map(codec::encode).collect()
}

fn read(bytes: &[u8], wanted: RangeInclusive<u64>) -> Result<Vec<Block>> {
    let file = NamedTempFile::new().unwrap();
    fs::write(file.path(), bytes).unwrap();
    let filter = LogFilter::new(vec![LogSelector { address: SHAPES, topics: Vec::new() }]);
    let mut reader = Archive::open(file.path())?.blocks(wanted, filter)?;
    let mut blocks = Vec::new();
    while let Some(more) = reader.next()? {
        blocks.extend(more);
    }
    Ok(blocks)
}

#[track_caller]
fn flaw_of(bytes: &[u8]) -> ArchiveFlaw {
    match read(bytes, 0..=1_000) {
        Err(Error::Refused(Refusal::Archive { flaw, .. })) => flaw,
        other => panic!("{:?}", other.map(|blocks| blocks.len())),
    }
}

#[test]
fn the_wanted_blocks_come_back_with_the_wanted_logs() {
    let blocks = read(&file_of(&frames()[..30], 30), 10..=20).unwrap();
    assert_eq!(Vec::from_iter(blocks.iter().map(|block| block.id.number)), Vec::from_iter(10..=20));
    for (read, written) in blocks.iter().zip(&history()[9..]) {
        let content = |block: &Block| {
            let logs = block.logs.iter().filter(|log| log.address == SHAPES);
            Vec::from_iter(logs.map(|log| (log.index, log.tx_hash, log.topics.clone(), log.data.clone())))
        };
        assert_eq!((content(read), &read.senders), (content(written), &written.senders));
    }
}

#[test]
fn blocks_that_are_missing_or_out_of_place_are_refused_whatever_the_checksum() {
    let frames = frames();
    let swapped = [&frames[0], &frames[2], &frames[1], &frames[3]].map(Vec::clone);
    let without_senders: Vec<_> = seeded_blocks(1, 40).iter().map(codec::encode).collect();
    for (frames, last) in [(&frames[..3], 4), (&frames[1..4], 4), (&swapped, 4), (&without_senders[..30], 30)] {
        assert!(matches!(flaw_of(&file_of(frames, last)), ArchiveFlaw::Damaged(_)));
    }
}

#[test]
fn a_newer_format_is_named() {
    assert!(matches!(flaw_of(b"shapes-archive 2\nanything"), ArchiveFlaw::NewerFormat(2)));
    assert!(matches!(flaw_of(b""), ArchiveFlaw::NotAnArchive));
}

proptest! {
    #![proptest_config(property_config(64))]

    #[test]
    fn any_cut_or_flipped_bit_is_refused(at in any::<Index>(), bit in 0..8u8) {
        let mut bytes = file_of(&frames()[..30], 30);
        let at = at.index(bytes.len());
        flaw_of(&bytes[..at]);
        bytes[at] ^= 1 << bit;
        flaw_of(&bytes);
    }

    /// A forger can put the checksum right. What still reads is left to the ledger and the audit.
    #[test]
    fn a_forged_frame_is_read_or_refused_as_damage(frame in 0..30usize, at in any::<Index>(), byte in any::<u8>()) {
        let mut frames = frames();
        *at.get_mut(&mut frames[frame]) = byte;
        let outcome = read(&file_of(&frames[..30], 30), 0..=30).map(drop);
        let is_damage = matches!(outcome, Err(Error::Refused(Refusal::Archive { flaw: ArchiveFlaw::Damaged(_), .. })));
        prop_assert!(outcome.is_ok() || is_damage);
    }
}
