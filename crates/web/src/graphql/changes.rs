//! What subscribers share: one task reads each change of the index for all of them.
//!
//! Subscribers read the database, so they work alike beside the writer and far from it.

use super::{
    feed::{Event, FEEDS, Feed},
    lists::Item,
};
use crate::{app::App, failure::Failure};
use prometheus_client::{
    metrics::{counter::Counter, gauge::ConstGauge},
    registry::Registry,
};
use shapes_index::{
    BlockId, OrderKey,
    store::{Filter, ListQuery, Snapshot, Unwind},
};
use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, PoisonError, Weak},
    time::Duration,
};
use tokio::sync::{OnceCell, watch};

const POLL: Duration = Duration::from_millis(25);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);
const ROWS_PER_READ: usize = 100;
const READS_KEPT: usize = 32;

/// How far a subscriber has been told.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Cursor {
    /// `None` until the first read, which starts at the head.
    pub(super) next_key: Option<OrderKey>,
    pub(super) unwinds_seen: Option<u64>,
}

/// What follows a cursor.
#[derive(Clone)]
pub(super) struct Batch {
    pub(super) events: Vec<Event>,
    pub(super) end: Cursor,
    pub(super) has_more: bool,
}

/// What a subscriber wants.
#[derive(Clone)]
pub(super) struct Interest {
    pub(super) feed: Feed,
    pub(super) filter: Arc<Filter>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Version {
    position: Option<BlockId>,
    unwinds: u64,
}

/// The index's newest version, and what has been read since it was seen.
#[derive(Default)]
pub(super) struct Change {
    version: Version,
    /// For each feed that had only a few, all rows from the version before, whose end is the key.
    new_rows: Vec<(&'static str, OrderKey, Batch)>,
    reads: Mutex<VecDeque<SharedRead>>,
}

struct SharedRead {
    feed: &'static str,
    filter: Weak<Filter>,
    start: Cursor,
    batch: Arc<OnceCell<Batch>>,
}

#[derive(Default)]
pub(crate) struct Changes {
    newest: watch::Sender<Arc<Change>>,
    reads: Counter,
}

impl Changes {
    pub(super) fn subscribe(&self) -> watch::Receiver<Arc<Change>> {
        self.newest.subscribe()
    }

    pub(super) fn subscribers(&self) -> usize {
        self.newest.receiver_count()
    }

    pub(crate) fn register_metrics(&self, registry: &mut Registry) {
        registry.register("subscriptions", "Open subscriptions", ConstGauge::new(self.subscribers() as u64));
        registry.register("subscription_reads", "Reads that subscribers needed for themselves", self.reads.clone());
    }
}

pub(crate) async fn announce_changes(app: Weak<App>) {
    while let Some(app) = app.upgrade() {
        let mut pause = POLL;
        if app.changes.subscribers() > 0 {
            let before = app.changes.newest.borrow().version;
            match app.read_vital(move |snapshot| Ok(Change::read(snapshot, before)?)).await {
                Ok(Some(change)) => drop(app.changes.newest.send_replace(Arc::new(change))),
                Ok(None) => {}
                Err(_) => pause = PAUSE_AFTER_FAILURE,
            }
        }
        drop(app);
        tokio::time::sleep(pause).await;
    }
}

fn unwind_count(recent: &[Unwind]) -> u64 {
    recent.last().map_or(0, |unwind| unwind.sequence)
}

fn end_of(position: Option<BlockId>) -> OrderKey {
    OrderKey::first_of(position.map_or(0, |block| block.number + 1))
}

impl Change {
    fn read(snapshot: &mut Snapshot, before: Version) -> shapes_index::Result<Option<Self>> {
        let version = Version { position: snapshot.position()?, unwinds: unwind_count(&snapshot.unwinds()?) };
        if version == before {
            return Ok(None);
        }
        let from = end_of(before.position);
        let start = Cursor { next_key: Some(from), unwinds_seen: Some(version.unwinds) };
        // Where this read fails, each subscriber learns why from its own.
        let new_rows = FEEDS.into_iter().filter_map(|feed| {
            let batch = Interest { feed, filter: Arc::default() }.read(snapshot, start).ok()?;
            (!batch.has_more).then_some((feed.name, from, batch))
        });
        Ok(Some(Self { version, new_rows: new_rows.collect(), reads: Mutex::default() }))
    }

    /// What follows the cursor, if the new rows tell without a read.
    pub(super) fn known_batch(&self, interest: &Interest, start: Cursor) -> Option<Batch> {
        let (_, from, batch) = self.new_rows.iter().find(|(feed, ..)| *feed == interest.feed.name)?;
        let next_key = start.next_key.filter(|key| key >= from && start.unwinds_seen == batch.end.unwinds_seen)?;
        let mut events = Vec::new();
        for event in &batch.events {
            let Event::Row(item) = event else { return None };
            if item.row().get(interest.feed.key).ok()? < next_key || interest.filter.rules_out(item.row()) {
                continue;
            }
            // Only the database says that a row passes a filter.
            if *interest.filter != Filter::EVERYTHING {
                return None;
            }
            events.push(event.clone());
        }
        let end = Cursor { next_key: batch.end.next_key.max(start.next_key), ..batch.end };
        Some(Batch { events, end, has_more: false })
    }

    /// Reads what follows the cursor, once for all subscribers who want the same.
    pub(super) async fn read_batch(&self, app: &App, interest: &Interest, start: Cursor) -> Result<Batch, Failure> {
        let read = || {
            app.changes.reads.inc();
            let interest = interest.clone();
            app.read(move |snapshot| Ok(interest.read(snapshot, start)?))
        };
        // A first read must be of the present, and a change may be old if nobody was subscribed.
        if start.unwinds_seen.is_none() {
            return read().await;
        }
        self.shared_read(interest, start).get_or_try_init(read).await.cloned()
    }

    fn shared_read(&self, interest: &Interest, start: Cursor) -> Arc<OnceCell<Batch>> {
        let mut reads = self.reads.lock().unwrap_or_else(PoisonError::into_inner);
        let is_same = |read: &&SharedRead| {
            (read.feed, read.start) == (interest.feed.name, start)
                && read.filter.upgrade().is_some_and(|filter| filter == interest.filter)
        };
        if let Some(read) = reads.iter().find(is_same) {
            return Arc::clone(&read.batch);
        }
        let batch = Arc::default();
        let filter = Arc::downgrade(&interest.filter);
        reads.truncate(READS_KEPT - 1);
        reads.push_front(SharedRead { feed: interest.feed.name, filter, start, batch: Arc::clone(&batch) });
        batch
    }
}

impl Interest {
    fn read(&self, snapshot: &mut Snapshot, start: Cursor) -> shapes_index::Result<Batch> {
        let end = end_of(snapshot.position()?);
        let recent = snapshot.unwinds()?;
        let mut next_key = start.next_key.unwrap_or(end);
        let mut events = Vec::new();
        if let Some(from_block) = start.unwinds_seen.and_then(|seen| self.lowest_unwound(snapshot, &recent, seen)) {
            next_key = next_key.min(OrderKey::first_of(from_block));
            events.push(Event::Reorg { from_block });
        }
        let Feed { list, key, .. } = self.feed;
        let query = ListQuery {
            filter: Filter::clone(&self.filter).and(key.at_least(next_key)),
            order_by: Some(key.column),
            limit: Some(ROWS_PER_READ),
            ..ListQuery::default()
        };
        let mut page = snapshot.list_rows(list, &query)?;
        let has_more = page.has_next(snapshot)?;
        let resume_at = match page.rows.last() {
            Some(last) if has_more => last.get(key)?,
            _ => end.max(next_key),
        };
        // Two rows can share a key, so those with a full page's last key are left for the next read.
        page.rows.retain(|row| row.get(key).is_ok_and(|own| own < resume_at));
        events.extend(Item::all(page.rows, None, snapshot).into_iter().map(Event::Row));
        let end = Cursor { next_key: Some(resume_at), unwinds_seen: Some(unwind_count(&recent)) };
        Ok(Batch { events, end, has_more })
    }

    /// The lowest block that has been taken back since the unwind with this number.
    fn lowest_unwound(&self, snapshot: &Snapshot, recent: &[Unwind], seen: u64) -> Option<u64> {
        // If some have been forgotten, any block may have changed.
        if recent.first().is_some_and(|oldest| oldest.sequence > seen + 1) {
            return Some(snapshot.deployment().block);
        }
        let is_news = |unwind: &&Unwind| unwind.sequence > seen && (self.feed.is_rewritten || !unwind.is_of_activity);
        recent.iter().filter(is_news).map(|unwind| unwind.from_block).min()
    }
}
