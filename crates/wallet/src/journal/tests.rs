use super::*;
use crate::chain::BlockRef;
use shapes_plan::Step;
use std::fs;
use tempfile::TempDir;

/// Each kind of record, as version 1 has it. This file is never changed.
const VERSION_1: &str = include_str!("version-1.jsonl");

fn file_with(text: &str) -> (TempDir, PathBuf) {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("journal.jsonl");
    fs::write(&path, text).unwrap();
    (directory, path)
}

fn lock(path: &Path) -> Journal {
    Journal::lock(path, Duration::ZERO).unwrap()
}

fn unfinished(journal: &Journal) -> Vec<&str> {
    journal.unfinished_jobs().map(|job| &*job.command).collect()
}

#[test]
fn version_1_opens_whole() {
    let (_directory, path) = file_with(VERSION_1);
    let (records, _) = file::read(&path).unwrap();
    let written = records.iter().map(|record| serde_json::to_value(record).unwrap());
    assert!(written.eq(VERSION_1.lines().skip(1).map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap())));

    let journal = lock(&path);
    assert_eq!(unfinished(&journal), ["mint 5"]);
    assert_eq!(Vec::from_iter(journal.intents().keys().copied()), [0, 1, 2, 4]);
    let transfer = &journal.intents()[&2];
    assert!(matches!(transfer.landed_attempt().unwrap().steps[..], [Step::Transfer { .. }]));
    assert_eq!(transfer.landing.as_ref().unwrap().units, 5);
    assert_eq!(journal.newest_attempt(4).unwrap().hash, Some(B256::repeat_byte(0x44)));
}

#[test]
fn a_journal_that_is_cut_anywhere_opens_and_goes_on() {
    for length in (0..VERSION_1.len()).step_by(97) {
        let (_directory, path) = file_with(&VERSION_1[..length]);
        let whole_records = VERSION_1[..length].matches('\n').count().saturating_sub(1);
        lock(&path).write(Record::Ended { job: 9 }).unwrap();
        assert_eq!(file::read(&path).unwrap().0.len(), whole_records + 1);
    }
}

#[test]
fn one_writer_at_a_time_and_any_number_of_readers() {
    let (_directory, path) = file_with(VERSION_1);
    let writer = lock(&path);
    assert!(matches!(Journal::lock(&path, Duration::ZERO), Err(JournalError::Locked)));
    assert!(Journal::read(&path).is_ok());
    drop(writer);
    lock(&path);
}

#[test]
fn compaction_keeps_payments_unfinished_jobs_and_the_newest_nonce() {
    let (_directory, path) = file_with(VERSION_1);
    let before = lock(&path);
    let (job, attempt) = (before.job(0).unwrap().clone(), before.intents()[&0].attempts[0].clone());
    drop(before);
    let mut text = VERSION_1.to_string();
    for id in 10..610 {
        for record in [
            Record::Began(Job { id, ..job.clone() }),
            Record::Signed { nonce: id, attempt: Attempt { job: Some(id), ..attempt.clone() }.into() },
            Record::Landed { nonce: id, landing: Landing::without_effect(BlockRef::default(), None) },
            Record::Ended { job: id },
        ] {
            text += &format!("{}\n", serde_json::to_string(&record).unwrap());
        }
    }
    fs::write(&path, text).unwrap();
    drop(lock(&path));
    let after = Journal::read(&path).unwrap();
    assert_eq!(Vec::from_iter(after.intents().keys().copied()), [1, 2, 4, 609]);
    assert_eq!((unfinished(&after), after.next_job_id()), (vec!["mint 5"], 610));
    assert!(after.job(1).unwrap().has_ended && after.intents()[&2].landed_attempt().is_some());
}
