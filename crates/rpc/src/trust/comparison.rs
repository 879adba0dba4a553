//! Comparing several answers about the same blocks. Nothing here does I/O.

use crate::{
    Cause,
    logs::{FetchedLogs, Log, by_block},
};
use std::{cmp::Ordering, collections::BTreeMap};

/// Answers about the same blocks, numbered from 0 in the order in which they were added.
///
/// Nodes lose logs far more often than they invent them, so the fullest version of a block is taken to be right.
pub(super) struct Comparison {
    through: u64,
    answers: usize,
    fullest: BTreeMap<u64, Version>,
}

/// One block's logs, and the answers that have exactly these.
#[derive(Default)]
struct Version {
    logs: Vec<Log>,
    answers: Vec<usize>,
}

impl Comparison {
    pub(super) fn new(through: u64) -> Self {
        Self { through, answers: 0, fullest: BTreeMap::new() }
    }

    /// Fails for an answer whose difference from the others no loss of logs explains.
    pub(super) fn add(&mut self, answer: FetchedLogs) -> Result<(), Cause> {
        self.through = self.through.min(answer.through);
        self.fullest.retain(|number, _| *number <= self.through);
        for logs in by_block(&answer.logs).filter(|logs| logs[0].block_number <= self.through) {
            let number = logs[0].block_number;
            let fullest = self.fullest.entry(number).or_default();
            if fullest.logs.first().is_some_and(|log| log.block_hash != logs[0].block_hash) {
                return Err(Cause::Moved);
            }
            match logs.len().cmp(&fullest.logs.len()) {
                Ordering::Less => {}
                Ordering::Equal if logs.iter().zip(&fullest.logs).all(|(a, b)| is_same_log(a, b)) => {
                    fullest.answers.push(self.answers);
                }
                Ordering::Equal => return Err(Cause::Disagreement(number)),
                Ordering::Greater => *fullest = Version { logs: logs.to_vec(), answers: vec![self.answers] },
            }
        }
        self.answers += 1;
        Ok(())
    }

    /// The last block that every answer covers.
    pub(super) fn through(&self) -> u64 {
        self.through
    }

    /// How many blocks have logs.
    pub(super) fn busy_blocks(&self) -> usize {
        self.fullest.len()
    }

    /// The first block that only one answer has in full.
    pub(super) fn unconfirmed_block(&self) -> Option<u64> {
        self.fullest.iter().find(|(_, version)| version.answers.len() < 2).map(|(number, _)| *number)
    }

    /// Whether the answer with this number lacks a log that another answer has.
    pub(super) fn is_lossy(&self, answer: usize) -> bool {
        self.fullest.values().any(|version| !version.answers.contains(&answer))
    }

    pub(super) fn into_fullest(self) -> FetchedLogs {
        let logs = self.fullest.into_values().flat_map(|version| version.logs).collect();
        FetchedLogs { logs, through: self.through }
    }
}

/// Compares every field but the time, which honest nodes may leave out, and which is checked against headers.
fn is_same_log(a: &Log, b: &Log) -> bool {
    let Log { address, topics, data, block_number, block_hash, timestamp: _, tx_hash, index } = a;
    *index == b.index
        && *address == b.address
        && *topics == b.topics
        && *data == b.data
        && *block_number == b.block_number
        && *block_hash == b.block_hash
        && *tx_hash == b.tx_hash
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloy_primitives::{Address, B256};
    use proptest::{collection::vec, prelude::*, sample::subsequence};

    fn log(block_number: u64, index: u32) -> Log {
        Log { block_number, index, ..Log::default() }
    }

    fn compare(answers: &[Vec<Log>]) -> Result<Comparison, Cause> {
        let mut comparison = Comparison::new(9);
        for logs in answers {
            comparison.add(FetchedLogs { logs: logs.clone(), through: 9 })?;
        }
        Ok(comparison)
    }

    #[test]
    fn logs_that_differ_in_any_content_disagree() {
        let mut with_topic = log(3, 0);
        with_topic.topics.push(B256::ZERO).unwrap();
        for altered in [
            Log { address: Address::repeat_byte(1), ..log(3, 0) },
            Log { data: Some(vec![1]), ..log(3, 0) },
            Log { tx_hash: B256::repeat_byte(1), ..log(3, 0) },
            log(3, 1),
            with_topic,
        ] {
            let outcome = compare(&[vec![log(3, 0)], vec![altered.clone()]]);
            assert!(matches!(outcome, Err(Cause::Disagreement(3))), "{altered:?}");
        }
    }

    #[test]
    fn another_block_hash_is_a_reorg() {
        let forked = Log { block_hash: B256::repeat_byte(1), ..log(3, 0) };
        assert!(matches!(compare(&[vec![log(3, 0)], vec![forked]]), Err(Cause::Moved)));
    }

    #[test]
    fn a_node_without_log_times_agrees_with_one_that_has_them() {
        let timed = Log { timestamp: Some(1), ..log(3, 0) };
        let comparison = compare(&[vec![timed], vec![log(3, 0)]]).unwrap();
        assert_eq!(comparison.unconfirmed_block(), None);
    }

    #[test]
    fn a_shorter_answer_shortens_the_range_and_is_no_loss() {
        let mut comparison = compare(&[vec![log(3, 0), log(7, 0)]]).unwrap();
        comparison.add(FetchedLogs { logs: vec![log(3, 0)], through: 5 }).unwrap();
        assert!(!comparison.is_lossy(1));
        let fullest = comparison.into_fullest();
        assert_eq!(fullest.through, 5);
        assert_eq!(fullest.logs, [log(3, 0)]);
    }

    /// One log in each of four blocks.
    fn all_logs() -> Vec<Log> {
        (0..4).map(|block| log(block, 0)).collect()
    }

    proptest! {
        #![proptest_config(crate::property_config(128))]

        #[test]
        fn lost_blocks_are_restored_and_blamed_on_the_answers_that_lack_them(
            answers in vec(subsequence(all_logs(), 0..=4), 1..5),
        ) {
            let comparison = compare(&answers).unwrap();
            let copies = |log: &Log| answers.iter().filter(|answer| answer.contains(log)).count();
            let seen: Vec<Log> = all_logs().into_iter().filter(|log| copies(log) > 0).collect();
            for (number, answer) in answers.iter().enumerate() {
                prop_assert_eq!(comparison.is_lossy(number), *answer != seen);
            }
            let seen_once = seen.iter().find(|log| copies(log) == 1);
            prop_assert_eq!(comparison.unconfirmed_block(), seen_once.map(|log| log.block_number));
            prop_assert_eq!(comparison.into_fullest().logs, seen);
        }
    }
}
