//! A driver with a made-up node, database and clock.

use crate::{
    Contradiction, Phase,
    contracts::NamedContract,
    sync::machine::{Action, Blocks, Exit, Goal, Head, HeldBlock, Machine, Node, Question, Seen, Situation},
};
use alloy_primitives::{Address, B256};
use shapes_rpc::{BlockId, Cause, Fault, NEAR_HEAD};
use std::{
    collections::{BTreeMap, VecDeque},
    mem,
    ops::RangeInclusive,
    time::{Duration, Instant},
};

/// The deployment's block.
pub(super) const START: u64 = 5;
/// How many blocks arrive at once.
const BLOCKS_PER_ANSWER: u64 = 40;
const WAIT: Duration = Duration::from_millis(500);
pub(super) const COLLECTION: NamedContract = NamedContract::Collection(Address::ZERO);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Block {
    pub(super) hash: B256,
    pub(super) has_logs: bool,
}

/// What goes wrong with the next action that it can strike.
#[derive(Clone, Debug)]
pub(super) enum Mishap {
    Node(Cause),
    /// The answer takes so many waits.
    Slow(u32),
    /// A search for logs takes so many waits, and a part of its answer comes in each.
    Long(u32),
    Database,
    Locked,
    Stop,
}

pub(super) struct Simulation {
    machine: Machine,
    seen: Seen,
    now: Instant,
    pub(super) chain: Vec<Block>,
    hashes_made: u64,
    /// How far the node's head is behind the chain's.
    pub(super) lag: u64,
    /// A block whose logs the node leaves out until it is distrusted.
    pub(super) lost_block: Option<u64>,
    /// A block that the ledger refuses.
    pub(super) bad_block: Option<u64>,
    /// The block that names [`COLLECTION`], and the first in which that has logs.
    pub(super) naming: Option<(u64, Option<u64>)>,
    pub(super) syncing_toward: Option<u64>,
    pub(super) mishaps: VecDeque<Mishap>,
    pub(super) nodes: Vec<Node>,
    pub(super) primary: usize,
    /// The question that has no answer yet, the waits that it still takes, and what is seen in each.
    pending: Option<(Question, u32, Seen)>,
    fetch: Option<Blocks>,
    arrived: Vec<(u64, Block)>,
    is_open: bool,
    applied: Vec<(u64, Block)>,
    pub(super) committed: BTreeMap<u64, Block>,
    pub(super) stored_recheck: Option<u64>,
    pub(super) stored_phase: Option<Phase>,
    pub(super) is_following_collection: bool,
    pub(super) has_indexes: bool,
    /// Every action so far, with the phase in which it was taken.
    pub(super) log: Vec<(Action, Phase)>,
    pub(super) exit: Option<Exit>,
}

impl Simulation {
    /// Every third block has logs, and so has the deployment's.
    pub(super) fn new(blocks: u64, goal: Goal) -> Self {
        let node = Node { label: "node".into(), is_local: false, is_unreliable: false, lag_window: NEAR_HEAD };
        let mut simulation = Self {
            machine: Machine::new(goal, false),
            seen: Seen::Done,
            now: Instant::now(),
            chain: Vec::new(),
            hashes_made: 0,
            lag: 0,
            lost_block: None,
            bad_block: None,
            naming: None,
            syncing_toward: None,
            mishaps: VecDeque::new(),
            nodes: vec![node],
            primary: 0,
            pending: None,
            fetch: None,
            arrived: Vec::new(),
            is_open: false,
            applied: Vec::new(),
            committed: BTreeMap::new(),
            stored_recheck: None,
            stored_phase: None,
            is_following_collection: false,
            has_indexes: false,
            log: Vec::new(),
            exit: None,
        };
        simulation.mine(blocks + 1);
        simulation
    }

    /// As after a kill: only what is stored remains.
    pub(super) fn restart(&mut self, goal: Goal) {
        self.machine = Machine::new(goal, true);
        self.seen = Seen::Done;
        self.exit = None;
        self.close();
        for node in &mut self.nodes {
            node.is_unreliable = false;
        }
    }

    pub(super) fn mine(&mut self, blocks: u64) {
        for _ in 0..blocks {
            self.hashes_made += 1;
            let number = self.chain.len() as u64;
            let has_logs = number == START || (number > START && self.hashes_made.is_multiple_of(3));
            self.chain.push(Block { hash: B256::left_padding_from(&self.hashes_made.to_be_bytes()), has_logs });
        }
    }

    /// Replaces this block and all after it with so many others.
    pub(super) fn reorg(&mut self, from: u64, blocks: u64) {
        self.chain.truncate(usize::try_from(from).unwrap());
        self.mine(blocks);
    }

    pub(super) fn head(&self) -> u64 {
        (self.chain.len() as u64 - 1).saturating_sub(self.lag)
    }

    pub(super) fn position(&self) -> Option<u64> {
        self.committed.keys().last().copied()
    }

    pub(super) fn phase(&self) -> Phase {
        self.machine.phase().0
    }

    pub(super) fn reason(&self) -> String {
        self.machine.phase().1
    }

    /// Whether the database holds the node's chain: its head, every block with logs, and no block of another chain.
    pub(super) fn is_in_sync(&self) -> bool {
        let is_held = |number| self.committed.contains_key(&number) || !self.block(number).has_logs;
        self.position() == Some(self.head())
            && (START..=self.head()).all(is_held)
            && self.committed.iter().all(|(number, block)| self.block(*number) == *block)
    }

    /// The first block of each unwind so far.
    pub(super) fn unwinds(&self) -> Vec<u64> {
        let unwind = |(action, _): &(Action, Phase)| match action {
            Action::Unwind { from_block } => Some(*from_block),
            _ => None,
        };
        self.log.iter().filter_map(unwind).collect()
    }

    #[track_caller]
    pub(super) fn run_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        for _ in 0..20_000 {
            if is_done(self) {
                return;
            }
            assert!(self.exit.is_none(), "it ended with {:?}", self.exit);
            self.step();
        }
        panic!("it never got there; its last actions were {:#?}", &self.log[self.log.len() - 12..]);
    }

    #[track_caller]
    pub(super) fn run_until_ready(&mut self) {
        self.run_until(|it| it.phase() == Phase::Ready && it.stored_phase == Some(Phase::Ready) && it.is_in_sync());
    }

    pub(super) fn run_for(&mut self, duration: Duration) {
        let end = self.now + duration;
        self.run_until(|it| it.now >= end);
    }

    pub(super) fn step(&mut self) {
        let position = self.committed.last_key_value().filter(|_| self.is_open);
        let situation = Situation {
            now: self.now,
            position: position.map(|(number, block)| BlockId { number: *number, hash: block.hash, timestamp: 0 }),
            has_uncommitted: !self.applied.is_empty(),
            is_full: false,
            nodes: self.nodes.clone(),
            primary: self.primary,
        };
        let action = self.machine.next(mem::replace(&mut self.seen, Seen::Done), &situation);
        self.log.push((action.clone(), self.phase()));
        self.now += Duration::from_millis(1);
        self.seen = self.strike(&action).unwrap_or_else(|| self.perform(action));
    }

    /// What comes of an action that the next mishap strikes.
    fn strike(&mut self, action: &Action) -> Option<Seen> {
        let writes =
            matches!(action, Action::Commit | Action::Unwind { .. } | Action::StoreRecheck(_) | Action::StoreStatus);
        let seen = match (self.mishaps.front()?.clone(), action) {
            (Mishap::Node(cause), Action::Ask(_)) => Seen::NodeFault(Fault { node: "node".into(), cause }),
            (Mishap::Slow(waits), Action::Ask(question)) => {
                self.pending = Some((question.clone(), waits, Seen::NoAnswerYet));
                self.wait()
            }
            (Mishap::Long(waits), Action::Ask(question @ Question::FirstLogs { .. })) => {
                self.pending = Some((question.clone(), waits, Seen::PartOfAnswer));
                self.wait()
            }
            (Mishap::Database, _) if writes => {
                self.close();
                Seen::DatabaseFault("the database failed".into())
            }
            (Mishap::Locked, Action::OpenDatabase) => Seen::Locked,
            (Mishap::Stop, Action::Ask(_) | Action::KeepWaiting | Action::Sleep(_)) => Seen::Stop,
            _ => return None,
        };
        self.mishaps.pop_front();
        Some(seen)
    }

    fn perform(&mut self, action: Action) -> Seen {
        match action {
            Action::Ask(question) => return self.answer(question),
            Action::KeepWaiting => return self.wait(),
            Action::Apply => return self.apply(),
            Action::Compare(range) => return Seen::Difference(self.first_difference(range)),
            Action::OpenDatabase => {
                self.is_open = true;
                return Seen::Opened { start: START, recheck_from: self.stored_recheck };
            }
            Action::Sleep(duration) => self.now += duration,
            Action::Commit | Action::StartCommit => self.committed.extend(self.applied.drain(..)),
            Action::Unwind { from_block } => {
                assert!(self.applied.is_empty(), "an unwind with blocks uncommitted");
                self.committed.retain(|number, _| *number < from_block);
            }
            Action::BuildIndexes => {
                assert!(self.applied.is_empty(), "indexes built with blocks uncommitted");
                self.has_indexes = true;
            }
            Action::Follow(_) => self.is_following_collection = true,
            Action::StoreRecheck(from) => self.stored_recheck = from,
            Action::StoreStatus => self.stored_phase = Some(self.phase()),
            Action::FailOver => self.primary = (self.primary + 1) % self.nodes.len(),
            Action::DistrustPrimary => self.nodes[self.primary].is_unreliable = true,
            Action::DistrustAll => self.nodes.iter_mut().for_each(|node| node.is_unreliable = true),
            Action::Exit(exit) => self.exit = Some(exit),
        }
        Seen::Done
    }

    fn wait(&mut self) -> Seen {
        let (question, waits, seen) = self.pending.take().expect("a wait follows a question");
        if waits == 0 {
            return self.answer(question);
        }
        self.pending = Some((question, waits - 1, seen.clone()));
        self.now += WAIT;
        seen
    }

    fn answer(&mut self, question: Question) -> Seen {
        match question {
            Question::Identity => Seen::Identified,
            Question::Head { .. } => {
                let number = self.head();
                let parent_hash = self.block(number.saturating_sub(1)).hash;
                Seen::Head(Head { number, hash: self.block(number).hash, parent_hash })
            }
            Question::HasHeldBlock { among, .. } => match self.committed.range(among).next_back() {
                Some((&number, _)) if number > self.head() => moved(),
                Some((&number, block)) => {
                    let id = BlockId { number, hash: block.hash, timestamp: 0 };
                    Seen::Held(Some(HeldBlock { id, is_canonical: self.block(number).hash == block.hash }))
                }
                None => Seen::Held(None),
            },
            Question::FirstMint { mut among, .. } => Seen::Found(among.find(|number| self.has_logs(*number))),
            Question::FirstLogs { only: Some(_), .. } => Seen::Found(self.naming.and_then(|(_, first)| first)),
            Question::FirstLogs { blocks, .. } => {
                Seen::Found((blocks.from..=blocks.to).find(|number| self.has_logs(*number)))
            }
            Question::Fetch { blocks, .. } => {
                self.fetch = Some(blocks);
                self.fetch_more()
            }
            Question::MoreBlocks => self.fetch_more(),
            Question::InitialValues { .. } => Seen::InitialValuesStored,
            Question::IsSyncing => Seen::SyncingToward(self.syncing_toward),
        }
    }

    /// Like a real stream, it gives only blocks with logs and the last one, and never mixes two chains.
    fn fetch_more(&mut self) -> Seen {
        let blocks = self.fetch.take().expect("more blocks follow some blocks");
        if blocks.from > blocks.to {
            return Seen::EndOfFetch;
        }
        if blocks.to > self.head() || blocks.parent.is_some_and(|parent| parent != self.block(blocks.from - 1).hash) {
            return moved();
        }
        let through = blocks.to.min(blocks.from + BLOCKS_PER_ANSWER - 1);
        let lost = self.lost_block.filter(|_| !self.nodes[self.primary].is_unreliable);
        let is_given = |number: &u64| *number == through || (self.has_logs(*number) && Some(*number) != lost);
        self.arrived = (blocks.from..=through).filter(is_given).map(|number| (number, self.block(number))).collect();
        self.fetch = Some(Blocks { from: through + 1, parent: Some(self.block(through).hash), ..blocks });
        Seen::Blocks { through }
    }

    fn apply(&mut self) -> Seen {
        for (number, block) in mem::take(&mut self.arrived) {
            if self.naming.is_some_and(|(naming, _)| naming == number) && !self.is_following_collection {
                return Seen::Named(COLLECTION);
            }
            if self.bad_block == Some(number) {
                return Seen::Contradiction(Contradiction {
                    block: number,
                    tx_hash: B256::ZERO,
                    log_index: 0,
                    token: None,
                    expected: "one thing".into(),
                    found: "another".into(),
                });
            }
            let newest = self.applied.last().map(|(number, _)| *number).or(self.position());
            assert!(newest < Some(number), "block {number} was applied twice");
            self.applied.push((number, block));
        }
        Seen::Applied
    }

    fn first_difference(&self, mut range: RangeInclusive<u64>) -> Option<u64> {
        let fetched = BTreeMap::from_iter(self.arrived.iter().copied());
        let with_logs =
            |blocks: &BTreeMap<u64, Block>, number| blocks.get(&number).copied().filter(|block| block.has_logs);
        range.find(|number| with_logs(&self.committed, *number) != with_logs(&fetched, *number))
    }

    fn close(&mut self) {
        self.is_open = false;
        self.applied.clear();
        self.pending = None;
    }

    pub(super) fn block(&self, number: u64) -> Block {
        self.chain[usize::try_from(number).unwrap()]
    }

    fn has_logs(&self, number: u64) -> bool {
        number <= self.head() && self.block(number).has_logs
    }
}

fn moved() -> Seen {
    Seen::NodeFault(Fault { node: "node".into(), cause: Cause::Moved })
}
