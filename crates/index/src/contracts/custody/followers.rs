//! The writer's part: every custodian's ledger, how far each has come, and the rows that wait to be written.

use super::{Custodian, Followed, Reach, Roster, Stop, ledger::Ledger, tables::custodian_block};
use crate::{
    Contradiction, Error, Result,
    contradiction::likely_id,
    digest::Digest,
    shapes::ledger::{Effects, Move},
    store::{Deployment, Job, NewRows, meta, sql::Connection},
    writer::Discrepancies,
};
use alloy_primitives::Address;
use shapes_rpc::{Block, Log};
use std::{mem, ops::Range};

pub(crate) struct Followers {
    deployment: Deployment,
    followers: Vec<Follower>,
    /// The newest block applied to Shapes.
    tip: Option<u64>,
    rows: NewRows,
    /// The roster differs from the stored one.
    has_changed: bool,
    /// The first block of finished backfills' changes to activity, until it is stored for subscribers.
    rewritten_from: Option<u64>,
}

struct Follower {
    followed: Followed,
    ledger: Ledger,
}

impl Followers {
    /// Starts from what is committed, whose newest block is `tip`.
    pub(crate) fn load(db: &mut dyn Connection, deployment: Deployment, tip: Option<u64>) -> Result<Self> {
        let mut followers = Vec::new();
        for followed in meta::get::<Roster>(db)?.unwrap_or_default().0 {
            followers.push(Follower { ledger: Ledger::load(db, deployment, &followed.custodian)?, followed });
        }
        let mut loaded =
            Self { deployment, followers, tip, rows: NewRows::default(), has_changed: false, rewritten_from: None };
        // All blocks that a custodian lacked may have been taken back.
        loaded.end_lags();
        loaded.take_roster()(db)?;
        Ok(loaded)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Followed> {
        self.followers.iter().map(|follower| &follower.followed)
    }

    fn is_followed(&self, address: Address) -> bool {
        self.all().any(|followed| followed.custodian.address == address)
    }

    /// Adds those that are new, and stores the roster. No block may be uncommitted.
    pub(crate) fn follow(&mut self, db: &mut dyn Connection, custodians: &[Custodian]) -> Result<()> {
        for custodian in custodians {
            if self.is_followed(custodian.address) {
                continue;
            }
            let is_primary = self.all().all(|followed| followed.custodian.kind != custodian.kind);
            let first_block = custodian.first_block.max(self.deployment.block);
            let custodian = Custodian { is_primary, first_block, ..*custodian };
            tracing::info!(is_primary, "following {custodian}");
            let lacks_from = Some(first_block).filter(|first| Some(*first) <= self.tip);
            let followed = Followed { custodian, lacks_from, stop: None, rewritten_from: None };
            self.followers.push(Follower { ledger: Ledger::load(db, self.deployment, &custodian)?, followed });
        }
        self.has_changed = true;
        self.take_roster()(db)
    }

    /// Runs the ledgers that do not lag over the next block. `true` if the primary packs contract's has taken it.
    pub(crate) fn apply(&mut self, block: &Block, effects: &Effects, reach: &Reach) -> Result<bool> {
        let next = self.tip.map_or(0, |tip| tip + 1);
        self.tip = Some(block.id.number);
        let mut has_dealt = false;
        for follower in self.followers.iter_mut().filter(|follower| follower.followed.lacks_from.is_none()) {
            let end = reach.end_for(&follower.followed.custodian);
            if end <= block.id.number {
                follower.followed.lacks_from = Some(end.max(next));
            } else if follower.apply(block, effects, self.deployment, &mut self.rows)? {
                has_dealt |= follower.followed.custodian.is_dealer();
            }
            self.has_changed |= follower.followed.lacks_from.is_some();
        }
        Ok(has_dealt)
    }

    /// Runs the ledgers that lack a block among `run` over the next block of that run with logs. `true` if the
    /// primary packs contract's has taken it.
    pub(crate) fn backfill(
        &mut self,
        run: &Range<u64>,
        block: &Block,
        effects: &Effects,
        reach: &Reach,
    ) -> Result<bool> {
        let number = block.id.number;
        let mut has_dealt = false;
        for follower in &mut self.followers {
            let is_lacking = follower.lacking(run, reach).is_some_and(|lacking| lacking.contains(&number));
            if is_lacking
                && follower.followed.stop.is_none()
                && follower.apply(block, effects, self.deployment, &mut self.rows)?
            {
                has_dealt |= follower.followed.custodian.is_dealer();
                let followed = &mut follower.followed;
                followed.rewritten_from = followed.rewritten_from.or(followed.custodian.is_primary.then_some(number));
            }
        }
        Ok(has_dealt)
    }

    /// Forgets the contradictions among these blocks, before they are tried again.
    pub(crate) fn begin_backfill(&mut self, run: &Range<u64>, reach: &Reach) {
        for follower in self.followers.iter_mut().filter(|follower| follower.lacking(run, reach).is_some()) {
            follower.followed.stop = None;
        }
    }

    /// Moves those that have met no contradiction in these blocks on past them.
    pub(crate) fn end_backfill(&mut self, run: &Range<u64>, reach: &Reach) {
        for follower in self.followers.iter_mut().filter(|follower| follower.followed.stop.is_none()) {
            if let Some(lacking) = follower.lacking(run, reach) {
                follower.followed.lacks_from = Some(lacking.end);
            }
        }
        self.end_lags();
        self.has_changed = true;
    }

    fn end_lags(&mut self) {
        for Follower { followed, .. } in &mut self.followers {
            if followed.lacks_from.take_if(|first| Some(*first) > self.tip).is_some() {
                followed.stop = None;
                self.rewritten_from = self.rewritten_from.into_iter().chain(followed.rewritten_from.take()).min();
                self.has_changed = true;
            }
        }
    }

    /// Adds how the custodians' logs in a second fetch of these blocks differ from those that their rows came from.
    pub(crate) fn compare(
        &self,
        db: &mut dyn Connection,
        run: Range<u64>,
        fetched: &[Block],
        reach: &Reach,
        found: &mut Discrepancies,
    ) -> Result<()> {
        for Followed { custodian, lacks_from, .. } in self.all() {
            let end = run.end.min(reach.end_for(custodian)).min(lacks_from.unwrap_or(u64::MAX));
            let blocks = run.start.max(custodian.first_block)..end;
            let mut held = custodian_block::digests(db, custodian.address, &blocks)?;
            for block in fetched.iter().filter(|block| blocks.contains(&block.id.number)) {
                let digest = digest_of(custodian, block, self.deployment);
                if digest != Digest::NONE && held.remove(&block.id.number) != Some(digest) {
                    found.changed.push(block.id.number);
                }
            }
            found.silent.extend(held.into_keys());
        }
        Ok(())
    }

    pub(crate) fn waiting_rows(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn take_rows(&mut self) -> Job {
        let rows = mem::take(&mut self.rows);
        Box::new(move |db| rows.write(db))
    }

    /// Gives the job that stores the roster, if that has changed.
    pub(crate) fn take_roster(&mut self) -> Job {
        let roster = mem::take(&mut self.has_changed).then(|| Roster(self.all().cloned().collect()));
        let rewritten_from = self.rewritten_from.take();
        Box::new(move |db| {
            rewritten_from.map_or(Ok(()), |block| meta::add_rewrite_of_activity(db, block))?;
            roster.map_or(Ok(()), |roster| meta::set(db, &roster))
        })
    }
}

impl Follower {
    /// The blocks of a run that it lacks and can take from this source. It cannot if it also lacks earlier ones.
    fn lacking(&self, run: &Range<u64>, reach: &Reach) -> Option<Range<u64>> {
        let first = self.followed.lacks_from.filter(|first| run.contains(first))?;
        Some(first..run.end.min(reach.end_for(&self.followed.custodian))).filter(|blocks| !blocks.is_empty())
    }

    /// Whether the block has given rows. A contradiction stops this custodian at the block, and is no error.
    fn apply(&mut self, block: &Block, effects: &Effects, deployment: Deployment, rows: &mut NewRows) -> Result<bool> {
        let custodian = self.followed.custodian;
        let is_own = |it: &&Move| it.from == custodian.address || it.to == custodian.address;
        let moves: Vec<Move> = effects.moves.iter().filter(is_own).copied().collect();
        let digest = digest_of(&custodian, block, deployment);
        if block.id.number < custodian.first_block || (moves.is_empty() && digest == Digest::NONE) {
            return Ok(false);
        }
        match self.ledger.apply(&custodian, block, &moves) {
            Ok(new_rows) => rows.append(new_rows),
            Err(Error::Contradiction(contradiction)) => {
                self.stop(block, *contradiction);
                return Ok(false);
            }
            Err(error) => return Err(error),
        }
        let rows_saved = if custodian.is_dealer() { effects.dealings.rows_saved() } else { 0 };
        rows.add(&custodian_block::TABLE, custodian_block::row(block.id, custodian.address, digest, rows_saved));
        Ok(true)
    }

    fn stop(&mut self, block: &Block, contradiction: Contradiction) {
        let address = self.followed.custodian.address;
        let own_log = block.logs.iter().find(|log| log.index == contradiction.log_index && log.address == address);
        self.followed.lacks_from = Some(block.id.number);
        self.followed.stop = Some(Stop { words: contradiction.to_string(), holding: own_log.and_then(likely_id) });
    }
}

fn digest_of(custodian: &Custodian, block: &Block, deployment: Deployment) -> Digest {
    let logs: Vec<Log> = block.logs.iter().filter(|log| log.address == custodian.address).cloned().collect();
    Digest::of(&logs, deployment.address)
}
