//! The contracts that are followed. Each has a folder with its log filter, its ledger, its tables and its reads.
//!
//! The writer and the sync know them only through this file. A new one is added here, and its tables in `schema`.

pub mod auctions;
pub mod custody;
pub mod packs;
pub mod shapes;

// The deployment of Shapes is what a database is an index of, and only Shapes has values that no log announces.
pub(crate) use shapes::{Discovery, InitialCalls, InitialValues, audit, discover, first_mint_in};

use crate::{
    Result,
    store::{Deployment, Job, LockedDatabase, Value, meta, sql::Connection},
    writer::Discrepancies,
};
use alloy_primitives::{Address, B256};
use custody::{Custodian, CustodianKind, Followed, Followers, Reach, Roster, tables::custodian_block};
use serde::{Deserialize, Serialize};
use shapes::{MovementGap, ledger::Effects};
use shapes_rpc::{Block, Log, LogFilter};
use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
    mem,
    ops::{Range, RangeInclusive},
};

/// A contract that came to be followed because a log named it, and whose earlier logs Shapes' own rows rest on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NamedContract {
    /// A collection of Shapes, which holds the metadata text.
    Collection(Address),
}

impl NamedContract {
    /// Says that the contract has logs from before it was named.
    pub(crate) fn describe_earlier_logs(self) -> &'static str {
        match self {
            Self::Collection(_) => "a new collection had changed its text before",
        }
    }

    /// The logs that are wanted from this contract alone.
    pub(crate) fn log_filter(self) -> LogFilter {
        match self {
            Self::Collection(address) => LogFilter::new(vec![shapes::logs::text_changes(address)]),
        }
    }
}

/// Every [`NamedContract`] so far. It is stored, and never shrinks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct NamedContracts {
    collections: BTreeSet<Address>,
}

/// Whether a row made from a transaction's logs names its sender, which costs a call to learn.
pub(crate) fn needs_sender(logs: &[Log]) -> bool {
    logs.iter().any(shapes::logs::needs_sender) || packs::needs_sender(logs)
}

/// How many rows of activity the logs of Shapes give in these blocks, whether or not some have been left out.
pub(crate) fn count_activity(db: &mut dyn Connection, blocks: RangeInclusive<u64>) -> Result<u64> {
    Ok(shapes::count_activity(db, blocks.clone())? + custodian_block::rows_saved(db, blocks)?)
}

/// What every followed contract's ledger knows, with the changes that are not yet written.
pub(crate) struct Contracts {
    shapes: shapes::WriteBuffer,
    custodians: Followers,
    movement_gap: Option<MovementGap>,
}

/// The columns that the contracts add to a block's row.
pub(crate) struct BlockTotals(shapes::Totals);

impl BlockTotals {
    pub(crate) fn values(&self) -> impl IntoIterator<Item = Value> + use<> {
        shapes::codec::totals(&self.0)
    }
}

impl Contracts {
    /// Starts from what is committed, whose newest block is `tip`.
    pub(crate) fn load(
        db: &mut dyn Connection,
        deployment: Deployment,
        named: &NamedContracts,
        tip: Option<u64>,
    ) -> Result<Self> {
        let addresses = shapes::Addresses::new(deployment.address, named.collections.clone());
        let shapes = shapes::WriteBuffer::load(db, addresses, deployment.ladder)?;
        let custodians = Followers::load(db, deployment, tip)?;
        let mut contracts = Self { shapes, custodians, movement_gap: MovementGap::load(db, tip)? };
        contracts.watch_custodians();
        Ok(contracts)
    }

    fn watch_custodians(&mut self) {
        let all = || self.custodians.all().map(|followed| followed.custodian);
        self.shapes.addresses.custodians = all().map(|custodian| custodian.address).collect();
        self.shapes.addresses.dealer = all().find(Custodian::is_dealer).map(|custodian| custodian.address);
    }

    pub(crate) fn custodians(&self) -> impl Iterator<Item = &Followed> {
        self.custodians.all()
    }

    pub(crate) fn movement_gap(&self) -> Option<MovementGap> {
        self.movement_gap
    }

    /// Adds those that are not followed yet. No block may be uncommitted.
    pub(crate) fn follow_custodians(&mut self, db: &mut dyn Connection, custodians: &[Custodian]) -> Result<()> {
        let mut custodians = custodians.to_vec();
        if meta::get::<Roster>(db)?.is_none() {
            // The blocks of an older database may have named markets.
            let markets = shapes::settings_history(db)?.into_iter().filter_map(|(_, settings)| settings.market);
            custodians.extend(markets.map(market));
        }
        self.custodians.follow(db, &custodians)?;
        self.watch_custodians();
        Ok(())
    }

    /// A house that this block names as the market, and that is not followed yet.
    pub(crate) fn new_market(&self, block: &Block) -> Option<Custodian> {
        self.shapes.addresses.unfollowed_market(block).map(market)
    }

    /// The logs that a block's own digest covers: all but the custodians'.
    pub(crate) fn logs_of_shapes<'a>(&self, block: &'a Block) -> Cow<'a, [Log]> {
        let is_custodians = |log: &Log| self.shapes.addresses.custodians.contains(&log.address);
        if !block.logs.iter().any(is_custodians) {
            return Cow::Borrowed(&block.logs);
        }
        block.logs.iter().filter(|log| !is_custodians(log)).cloned().collect()
    }

    /// See [`Followers::compare`].
    pub(crate) fn compare_custodians(
        &self,
        db: &mut dyn Connection,
        run: Range<u64>,
        fetched: &[Block],
        reach: &Reach,
        found: &mut Discrepancies,
    ) -> Result<()> {
        self.custodians.compare(db, run, fetched, reach, found)
    }

    pub(crate) fn named(&self) -> NamedContracts {
        NamedContracts { collections: self.shapes.addresses.collections.clone() }
    }

    /// The logs that are wanted from all of them.
    pub(crate) fn log_filter(&self) -> LogFilter {
        let custodians = self.shapes.addresses.custodians.iter().copied().map(shapes::logs::all_of);
        LogFilter::new(self.shapes.addresses.selectors().into_iter().chain(custodians).collect())
    }

    /// A contract that this block names and that is not followed yet. The block was fetched without its logs.
    pub(crate) fn newly_named(&self, block: &Block) -> Option<NamedContract> {
        self.shapes.addresses.unfollowed_collection(block).map(NamedContract::Collection)
    }

    pub(crate) fn follow(&mut self, contract: NamedContract) {
        match contract {
            NamedContract::Collection(address) => self.shapes.addresses.collections.insert(address),
        };
    }

    /// Runs each ledger over the next block. A contradiction in Shapes leaves everything as it was. One in a custodian
    /// stops that alone, and is no error.
    pub(crate) fn apply(&mut self, database: &mut LockedDatabase, block: &Block, reach: &Reach) -> Result<BlockTotals> {
        let mut effects = self.shapes.check(database, block)?;
        if self.custodians.apply(block, &effects, reach)? {
            mem::take(&mut effects.dealings).apply_to(&mut effects.activity);
        }
        self.shapes.absorb(database, block.id.number, effects).map(BlockTotals)
    }

    /// Takes the custodians and movements that lag through a run of committed blocks, and gives the job that writes what changes.
    pub(crate) fn backfill(
        &mut self,
        db: &mut dyn Connection,
        run: &Range<u64>,
        blocks: &[Block],
        reach: &Reach,
    ) -> Result<Job> {
        let (filled, gap) = self.movement_gap.map(|gap| gap.filled_by(run)).unwrap_or_default();
        // This comes first, so that a failure changes no ledger.
        let mut checked = Vec::new();
        let mut movements = Vec::new();
        for block in blocks.iter().filter(|block| run.contains(&block.id.number)) {
            let is_in_gap = filled.contains(&block.id.number) && !block.logs.is_empty();
            let is_needed = is_in_gap || self.shapes.addresses.has_moves(block);
            let effects = if is_needed { self.shapes.check_again(db, block)? } else { Effects::default() };
            if is_in_gap {
                movements.extend(effects.movements);
            }
            checked.push((block, Effects { moves: effects.moves, dealings: effects.dealings, ..Effects::default() }));
        }
        self.movement_gap = gap;
        self.custodians.begin_backfill(run, reach);
        let mut dealings = Vec::new();
        for (block, effects) in checked {
            if self.custodians.backfill(run, block, &effects, reach)? {
                dealings.push(effects.dealings);
            }
        }
        self.custodians.end_backfill(run, reach);
        let write_rows = self.custodians.take_rows();
        let write_roster = self.custodians.take_roster();
        Ok(Box::new(move |db| {
            dealings.into_iter().try_for_each(|dealings| dealings.write(db))?;
            if !filled.is_empty() {
                shapes::write_movements(db, &movements)?;
                meta::set_or_remove(db, gap.as_ref())?;
            }
            write_rows(db)?;
            write_roster(db)
        }))
    }

    /// The events of blocks applied since this was last asked, that no ledger knows: a signature and a block for each.
    pub(crate) fn take_unknown_events(&mut self) -> BTreeMap<B256, u64> {
        mem::take(&mut self.shapes.unknown_events)
    }

    /// How many rows wait that can be written ahead of a commit.
    pub(crate) fn waiting_rows(&self) -> usize {
        self.shapes.waiting_rows() + self.custodians.waiting_rows()
    }

    /// Gives the job that writes the waiting rows.
    pub(crate) fn take_rows(&mut self) -> Job {
        both(self.shapes.take_rows(), self.custodians.take_rows())
    }

    /// Whether so much waits for a commit that it is time for one.
    pub(crate) fn is_full(&self) -> bool {
        self.shapes.is_full()
    }

    /// Gives the job that writes all else that has changed, up to the end of block `tip`.
    pub(crate) fn take_commit(&mut self, tip: u64) -> Job {
        both(self.shapes.take_commit(tip), self.custodians.take_roster())
    }

    /// The job of [`Self::take_commit`] has been committed.
    pub(crate) fn committed(&mut self, tip: u64) {
        self.shapes.committed(tip);
    }

    /// The calls that would tell values which no log announces, and which are not known yet.
    pub(crate) fn unknown_initial_values(&self, db: &mut dyn Connection, tip: u64) -> Result<InitialCalls> {
        InitialCalls::plan(db, &self.shapes.addresses, tip)
    }
}

/// Only a house can be set as the market, and nothing tells since when it has had logs.
fn market(address: Address) -> Custodian {
    Custodian::new(CustodianKind::AuctionHouse, address, 0)
}

fn both(first: Job, second: Job) -> Job {
    Box::new(move |db| first(db).and_then(|()| second(db)))
}
