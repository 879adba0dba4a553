//! A driver with a made-up node, database and clock.

use crate::{
    Audit, Contradiction, Phase, Status,
    contracts::{
        NamedContract,
        audit::{Outcome, Scope},
    },
    custody::Stop,
    shapes::MovementGap,
    status::Finding,
    sync::machine::{
        Action, Blocks, Exit, Goal, Head, HeldBlock, Machine, Node, Opened, Question, Seen, Situation, Source, Tracked,
    },
    writer::{Discrepancies, Weight},
};
use alloy_primitives::{Address, B256};
use shapes_rpc::{BlockId, Cause, Fault, NEAR_HEAD, Route};
use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    mem,
    ops::RangeInclusive,
    time::{Duration, Instant},
};

/// The deployment's block.
pub(super) const START: u64 = 5;
/// How many blocks arrive at once.
const BLOCKS_PER_ANSWER: u64 = 40;
const WAIT: Duration = Duration::from_millis(500);
/// The clock at the start. Blocks that are mined at once have the time 0, like those of a recording.
const EPOCH: Duration = Duration::from_secs(1_000_000);
pub(super) const COLLECTION: NamedContract = NamedContract::Collection(Address::ZERO);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Block {
    pub(super) hash: B256,
    pub(super) has_logs: bool,
    is_clipped: bool,
    timestamp: u64,
}

/// What goes wrong with the next action that it can strike.
#[derive(Clone, Debug)]
pub(super) enum InjectedFault {
    Node(Cause),
    /// A fault that strikes only questions to the contract.
    Call(Cause),
    /// One step of an audit reaches a replica that lags.
    StaleReplica,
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
    began_at: Instant,
    pub(super) now: Instant,
    pub(super) chain_id: u64,
    /// The time between blocks while the chain mines by itself, and when the next is due.
    pub(super) mining: Option<(Duration, Instant)>,
    pub(super) mines_on_demand: bool,
    pub(super) chain: Vec<Block>,
    hashes_made: u64,
    /// How far the node's head is behind the chain's.
    pub(super) lag: u64,
    /// A block whose logs the node leaves out until it is distrusted.
    pub(super) lost_block: Option<u64>,
    /// A block whose logs only its receipts show.
    pub(super) hidden_block: Option<u64>,
    /// A block whose logs only its receipts show in full.
    pub(super) clipped_block: Option<u64>,
    /// A block whose logs nothing shows.
    pub(super) erased_block: Option<u64>,
    /// The node has no logs before this block.
    pub(super) pruned_before: u64,
    /// How many of its newest blocks the node has the state of.
    pub(super) states: u64,
    pub(super) supply: u64,
    doubts: BTreeSet<u64>,
    /// Each question counts as one.
    pub(super) calls: u64,
    pub(super) unknown_events: u64,
    /// A block that the ledger refuses.
    pub(super) bad_block: Option<u64>,
    /// The block that names [`COLLECTION`], and the first in which that has logs.
    pub(super) naming: Option<(u64, Option<u64>)>,
    pub(super) syncing_toward: Option<u64>,
    pub(super) injected_faults: VecDeque<InjectedFault>,
    pub(super) custodians: Vec<Tracked>,
    pub(super) movement_gap: Option<MovementGap>,
    /// A block whose logs break a custodian's rules.
    pub(super) custodians_bad_block: Option<u64>,
    pub(super) nodes: Vec<Node>,
    pub(super) primary: usize,
    /// The question that has no answer yet, the waits that it still takes, and what is seen in each.
    pending: Option<(Question, u32, Seen)>,
    fetch: Option<Blocks>,
    arrived: Vec<(u64, Block)>,
    is_open: bool,
    applied: Vec<(u64, Block)>,
    pub(super) committed: BTreeMap<u64, Block>,
    /// While a draft is open: what readers see, and the recheck that was stored.
    before_draft: Option<(BTreeMap<u64, Block>, Option<u64>)>,
    stored_audit: Audit,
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
        let node = Node { label: "node".into(), is_subscribed: false, is_unreliable: false, lag_window: NEAR_HEAD };
        let now = Instant::now();
        let mut simulation = Self {
            machine: Machine::new(goal, false),
            seen: Seen::Done,
            began_at: now,
            now,
            chain_id: 7,
            mining: None,
            mines_on_demand: false,
            chain: Vec::new(),
            hashes_made: 0,
            lag: 0,
            lost_block: None,
            hidden_block: None,
            clipped_block: None,
            erased_block: None,
            pruned_before: 0,
            states: 0,
            supply: 50,
            doubts: BTreeSet::new(),
            calls: 0,
            unknown_events: 0,
            bad_block: None,
            naming: None,
            syncing_toward: None,
            injected_faults: VecDeque::new(),
            custodians: Vec::new(),
            movement_gap: None,
            custodians_bad_block: None,
            nodes: vec![node],
            primary: 0,
            pending: None,
            fetch: None,
            arrived: Vec::new(),
            is_open: false,
            applied: Vec::new(),
            committed: BTreeMap::new(),
            before_draft: None,
            stored_audit: Audit::default(),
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
        self.doubts.clear();
        for node in &mut self.nodes {
            node.is_unreliable = false;
        }
    }

    pub(super) fn mine(&mut self, blocks: u64) {
        for _ in 0..blocks {
            self.hashes_made += 1;
            let number = self.chain.len() as u64;
            let has_logs = number == START || (number > START && self.hashes_made.is_multiple_of(3));
            let hash = B256::left_padding_from(&self.hashes_made.to_be_bytes());
            let timestamp = self.mining.map_or(0, |(_, due)| (EPOCH + (due - self.began_at)).as_secs());
            self.chain.push(Block { hash, has_logs, is_clipped: false, timestamp });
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

    /// The blocks that readers see.
    pub(super) fn served(&self) -> &BTreeMap<u64, Block> {
        self.before_draft.as_ref().map_or(&self.committed, |(served, _)| served)
    }

    pub(super) fn is_draft(&self) -> bool {
        self.before_draft.is_some()
    }

    pub(super) fn audit(&self) -> Audit {
        self.machine.describe(Status::default()).audit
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
        self.before_draft.is_none()
            && self.position() == Some(self.head())
            && (START..=self.head()).all(is_held)
            && self.committed.iter().all(|(number, block)| self.block(*number) == *block)
    }

    /// The first block of each unwind so far.
    pub(super) fn unwinds(&self) -> Vec<u64> {
        let unwind = |(action, _): &(Action, Phase)| match action {
            Action::BeginDraft { from_block } => Some(*from_block),
            _ => None,
        };
        self.log.iter().filter_map(unwind).collect()
    }

    #[track_caller]
    pub(super) fn run_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        for _ in 0..200_000 {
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
        while let Some((interval, due)) = self.mining.filter(|(_, due)| *due <= self.now) {
            self.mine(1);
            self.mining = Some((interval, due + interval));
        }
        let newest = self.committed.iter().rev().filter(|_| self.is_open).take(9);
        let mut recent: Vec<BlockId> = newest.map(|(number, block)| block.id(*number)).collect();
        recent.reverse();
        let situation = Situation {
            now: self.now,
            clock: EPOCH + (self.now - self.began_at),
            position: recent.last().copied(),
            recent,
            is_draft: self.before_draft.is_some(),
            calls: self.calls,
            unknown_events: self.unknown_events,
            has_uncommitted: !self.applied.is_empty(),
            is_full: false,
            custodians: self.custodians.clone(),
            movement_gap: self.movement_gap,
            archive_end: 0,
            nodes: self.nodes.clone(),
            primary: self.primary,
        };
        let action = self.machine.next(mem::replace(&mut self.seen, Seen::Done), &situation);
        self.log.push((action.clone(), self.phase()));
        self.now += Duration::from_millis(1);
        self.seen = self.strike(&action).unwrap_or_else(|| self.perform(action));
    }

    /// What comes of an action that the next injected fault strikes.
    fn strike(&mut self, action: &Action) -> Option<Seen> {
        let writes = matches!(
            action,
            Action::Commit
                | Action::BeginDraft { .. }
                | Action::KeepDraft
                | Action::StoreRecheck(_)
                | Action::StoreStatus
        );
        let seen = match (self.injected_faults.front()?.clone(), action) {
            (InjectedFault::Node(cause), Action::Ask(_))
            | (InjectedFault::Call(cause), Action::Ask(Question::Audit { .. } | Question::InitialValues { .. })) => {
                Seen::NodeFault(Fault { node: "node".into(), cause })
            }
            (InjectedFault::Slow(waits), Action::Ask(question)) => {
                self.pending = Some((question.clone(), waits, Seen::NoAnswerYet));
                self.wait()
            }
            (InjectedFault::Long(waits), Action::Ask(question @ Question::FirstLogs { .. })) => {
                self.pending = Some((question.clone(), waits, Seen::PartOfAnswer));
                self.wait()
            }
            (InjectedFault::Database, _) if writes => {
                self.close();
                Seen::DatabaseFault("the database failed".into())
            }
            (InjectedFault::StaleReplica, Action::Ask(Question::Audit { .. })) => Seen::Audited(Outcome::Unavailable),
            (InjectedFault::Locked, Action::OpenDatabase) => Seen::Locked,
            (InjectedFault::Stop, Action::Ask(_) | Action::KeepWaiting | Action::Sleep(_) | Action::Listen(_)) => {
                Seen::Stop
            }
            _ => return None,
        };
        self.injected_faults.pop_front();
        Some(seen)
    }

    fn perform(&mut self, action: Action) -> Seen {
        match action {
            Action::Ask(question) => return self.answer(question),
            Action::KeepWaiting => return self.wait(),
            Action::Apply => return self.apply(),
            Action::Compare(range) => return Seen::Compared(self.compare(range)),
            Action::Backfill(range) => return Seen::Compared(self.backfill(range)),
            Action::WeighDraft(range) => {
                let is_lost = |(number, block): (&u64, &Block)| block.has_logs && !holds_logs(&self.committed, *number);
                let is_new = |(number, block): (&u64, &Block)| block.has_logs && !holds_logs(self.served(), *number);
                let loses = self.served().range(range.clone()).any(is_lost);
                return Seen::Weighed(Weight { loses, gains: self.committed.range(range).any(is_new) });
            }
            Action::OpenDatabase => {
                self.is_open = true;
                let (recheck_from, audit) = (self.stored_recheck, self.stored_audit.clone());
                return Seen::Opened(Opened { chain_id: self.chain_id, start: START, recheck_from, audit });
            }
            Action::Sleep(duration) => self.now += duration,
            Action::Listen(duration) => {
                self.now += duration;
                if let Some((_, due)) = self.mining.filter(|(_, due)| *due <= self.now && self.nodes[0].is_subscribed) {
                    self.now = due;
                    return Seen::Announcement;
                }
            }
            Action::Commit | Action::StartCommit => self.committed.extend(self.applied.drain(..)),
            Action::BeginDraft { from_block } => {
                assert!(self.applied.is_empty(), "a draft begun with blocks uncommitted");
                self.before_draft.get_or_insert_with(|| (self.committed.clone(), self.stored_recheck));
                self.committed.retain(|number, _| *number < from_block);
            }
            Action::KeepDraft => self.before_draft = None,
            Action::DropDraft => self.drop_draft(),
            Action::Doubt(blocks) => self.doubts.extend(blocks),
            Action::MarkLate => {}
            Action::BuildIndexes => {
                assert!(self.applied.is_empty() && self.before_draft.is_none(), "indexes built in a transaction");
                self.has_indexes = true;
            }
            Action::Follow(_) => self.is_following_collection = true,
            Action::StoreRecheck(from) => self.stored_recheck = from,
            Action::StoreStatus => {
                self.stored_phase = Some(self.phase());
                self.stored_audit = self.audit();
            }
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
        self.calls += u64::from(question != Question::MoreBlocks);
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
                    let id = block.id(number);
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
            Question::MinesOnDemand => Seen::MinesOnDemand(self.mines_on_demand),
            Question::Audit { block, scope } => Seen::Audited(self.audit_step(block, scope)),
        }
    }

    /// The index differs from the contract at any block after one whose logs it lacks.
    fn audit_step(&self, block: u64, scope: Scope) -> Outcome {
        if self.states == 0 {
            return Outcome::Unsupported;
        }
        if block > self.head() || block + self.states <= self.head() {
            return Outcome::Unavailable;
        }
        let held = self.committed.range(..=block).next_back();
        if held.is_some_and(|(number, held)| self.block(*number).hash != held.hash) {
            return Outcome::Unavailable;
        }
        if (START..=block).any(|number| self.has_logs(number) && !holds_logs(&self.committed, number)) {
            return Outcome::Differs(Finding { block, token: Some(1), words: "token 1".into() });
        }
        let next_id = match scope {
            Scope::Totals | Scope::Token(_) | Scope::Holding(..) => 0,
            Scope::FewFrom(id) => id + 100,
            Scope::ManyFrom(id) => id + 1_000,
        };
        Outcome::Agrees {
            supply: self.supply,
            next_id: Some(next_id).filter(|id| *id < self.supply),
            disputes: BTreeMap::new(),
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
        if blocks.source != Source::Archive && blocks.from < self.pruned_before {
            let cause = Cause::Lacks { from: blocks.from, to: self.pruned_before - 1 };
            return Seen::NodeFault(Fault { node: "node".into(), cause });
        }
        let is_from_receipts = |number| blocks.source == Source::Node(Route::Receipts) || self.doubts.contains(&number);
        let lost = self.lost_block.filter(|_| !self.nodes[self.primary].is_unreliable);
        let left_out = [lost, self.hidden_block.filter(|number| !is_from_receipts(*number)), self.erased_block];
        let as_given = |number| {
            let block = self.block(number);
            let is_clipped = self.clipped_block == Some(number) && !is_from_receipts(number);
            (number, Block { has_logs: block.has_logs && !left_out.contains(&Some(number)), is_clipped, ..block })
        };
        let is_given = |(number, block): &(u64, Block)| *number == through || block.has_logs;
        self.arrived = (blocks.from..=through).map(as_given).filter(is_given).collect();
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

    fn compare(&self, range: RangeInclusive<u64>) -> Discrepancies {
        let fetched = BTreeMap::from_iter(self.arrived.iter().copied());
        let is_changed =
            |number: &u64| holds_logs(&fetched, *number) && self.committed.get(number) != fetched.get(number);
        let is_silent = |number: &u64| holds_logs(&self.committed, *number) && !holds_logs(&fetched, *number);
        Discrepancies { changed: range.clone().filter(is_changed).collect(), silent: range.filter(is_silent).collect() }
    }

    fn backfill(&mut self, range: RangeInclusive<u64>) -> Discrepancies {
        assert!(self.applied.is_empty() && !self.is_draft() && self.has_indexes);
        let found = self.compare(range.clone());
        let end = found.first().unwrap_or(range.end() + 1);
        let tip = self.position();
        self.movement_gap = self.movement_gap.and_then(|gap| gap.filled_by(&(*range.start()..end)).1);
        for Tracked { followed, .. } in &mut self.custodians {
            let Some(first) = followed.lacks_from.filter(|first| (*range.start()..end).contains(first)) else {
                continue;
            };
            let bad_block = self.custodians_bad_block.filter(|block| (first..end).contains(block));
            followed.stop = bad_block.map(|_| Stop { words: "a contradiction".into(), holding: None });
            followed.lacks_from = bad_block.or(Some(end)).filter(|first| Some(*first) <= tip);
        }
        found
    }

    fn drop_draft(&mut self) {
        if let Some(before) = self.before_draft.take() {
            (self.committed, self.stored_recheck) = before;
        }
    }

    fn close(&mut self) {
        self.drop_draft();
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

impl Block {
    fn id(self, number: u64) -> BlockId {
        BlockId { number, hash: self.hash, timestamp: self.timestamp }
    }
}

fn holds_logs(blocks: &BTreeMap<u64, Block>, number: u64) -> bool {
    blocks.get(&number).is_some_and(|block| block.has_logs)
}

fn moved() -> Seen {
    Seen::NodeFault(Fault { node: "node".into(), cause: Cause::Moved })
}
