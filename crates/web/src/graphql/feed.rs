//! The subscriptions to new activity and movements. They read the database, so they work alike beside the writer and far from it.

use super::{
    SchemaParts,
    definitions::Object,
    filter,
    lists::Item,
    resolver::{argument, child, count_argument, input, object, scalar, type_ref},
};
use crate::{app::App, failure::Failure};
use async_graphql::{
    Result,
    dynamic::{FieldValue, Subscription, SubscriptionField, SubscriptionFieldFuture},
};
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use shapes_index::{
    BlockId, OrderKey,
    shapes::tables::{activity, movement},
    store::{Field, Filter, List, ListQuery, Snapshot, Unwind},
};
use std::{
    sync::{Arc, Weak},
    time::Duration,
};
use tokio::sync::watch;

const POLL: Duration = Duration::from_millis(25);
const MAX_SUBSCRIPTIONS: usize = 1_000;
const ROWS_PER_READ: usize = 100;

/// The index's position and its count of unwinds. One task polls them, and wakes all subscribers when they change.
#[derive(Default)]
pub(crate) struct Changes(watch::Sender<(Option<BlockId>, u64)>);

impl Changes {
    fn announce(&self, now: (Option<BlockId>, u64)) {
        let is_news = *self.0.borrow() != now;
        if is_news {
            self.0.send_replace(now);
        }
    }
}

pub(crate) async fn announce_changes(app: Weak<App>) {
    while let Some(app) = app.upgrade() {
        let mut pause = POLL;
        if app.changes.0.receiver_count() > 0 {
            match app.read(|snapshot| Ok((snapshot.position()?, unwind_count(&snapshot.unwinds()?)))).await {
                Ok(now) => app.changes.announce(now),
                Err(_) => pause = Duration::from_secs(1),
            }
        }
        drop(app);
        tokio::time::sleep(pause).await;
    }
}

fn unwind_count(recent: &[Unwind]) -> u64 {
    recent.last().map_or(0, |unwind| unwind.sequence)
}

/// A list that can be subscribed to.
#[derive(Clone, Copy)]
struct Feed {
    /// The subscription's name.
    name: &'static str,
    event_type: &'static str,
    description: &'static str,
    /// What the subscription's `after` is.
    resumption: &'static str,
    list: &'static List,
    /// It orders the rows as they came, with their block in its upper half.
    key: Field<OrderKey>,
    /// A backfill can replace its rows, and does so without a reorg.
    is_rewritten: bool,
}

const FEEDS: [Feed; 2] = [
    Feed {
        name: "feed",
        event_type: "feedEvent",
        description: "New activity, in order, and reorgs.",
        resumption: "An orderKey to resume after. Without it the feed starts now.",
        list: &activity::LIST,
        key: activity::ORDER_KEY,
        is_rewritten: true,
    },
    Feed {
        name: "movements",
        event_type: "movementEvent",
        description: "New movements, in order, and reorgs.",
        resumption: "A movement's id to resume after. Without it the feed starts now.",
        list: &movement::LIST,
        key: movement::ID,
        is_rewritten: false,
    },
];

enum Event {
    Row(Item),
    Reorg { from_block: u64 },
}

/// What a subscriber wants, and how far it has been told.
struct Subscriber {
    feed: Feed,
    filter: Filter,
    /// `None` until the first read, which starts at the head.
    next_key: Option<OrderKey>,
    unwinds_seen: Option<u64>,
}

impl Subscriber {
    fn read_on(&mut self, snapshot: &mut Snapshot) -> shapes_index::Result<Vec<Event>> {
        let end = OrderKey::first_of(snapshot.position()?.map_or(0, |block| block.number + 1));
        let mut next_key = self.next_key.unwrap_or(end);
        let mut events = Vec::new();
        if let Some(from_block) = self.take_unwinds(snapshot)? {
            next_key = next_key.min(OrderKey::first_of(from_block));
            events.push(Event::Reorg { from_block });
        }
        let Feed { list, key, .. } = self.feed;
        let query = ListQuery {
            filter: self.filter.clone().and(key.at_least(next_key)),
            order_by: Some(key.column),
            limit: Some(ROWS_PER_READ),
            ..ListQuery::default()
        };
        let mut page = snapshot.list_rows(list, &query)?;
        let resume_at = match page.rows.last() {
            Some(last) if page.has_next(snapshot)? => last.get(key)?,
            _ => end.max(next_key),
        };
        // Two rows can share a key, so those with a full page's last key are left for the next read.
        page.rows.retain(|row| row.get(key).is_ok_and(|own| own < resume_at));
        self.next_key = Some(resume_at);
        events.extend(Item::all(page.rows, None, snapshot).into_iter().map(Event::Row));
        Ok(events)
    }

    /// The lowest block that has been taken back since the last read.
    fn take_unwinds(&mut self, snapshot: &mut Snapshot) -> shapes_index::Result<Option<u64>> {
        let recent = snapshot.unwinds()?;
        let seen = self.unwinds_seen.unwrap_or(unwind_count(&recent));
        self.unwinds_seen = Some(unwind_count(&recent));
        // If some have been forgotten, any block may have changed.
        if recent.first().is_some_and(|oldest| oldest.sequence > seen + 1) {
            return Ok(Some(snapshot.deployment().block));
        }
        let is_news = |unwind: &&Unwind| unwind.sequence > seen && (self.feed.is_rewritten || !unwind.is_of_activity);
        Ok(recent.iter().filter(is_news).map(|unwind| unwind.from_block).min())
    }
}

fn events(app: Arc<App>, subscriber: Subscriber) -> impl Stream<Item = Result<Event>> {
    let changes = app.changes.0.subscribe();
    let reads = stream::try_unfold((app, subscriber, changes), async |(app, mut subscriber, mut changes)| {
        changes.mark_unchanged();
        let read = app.read(move |snapshot| {
            let events = subscriber.read_on(snapshot)?;
            Ok((events, subscriber))
        });
        let (events, subscriber) = read.await?;
        if events.is_empty() && changes.changed().await.is_err() {
            return Ok::<_, Failure>(None);
        }
        Ok(Some((stream::iter(events).map(Ok), (app, subscriber, changes))))
    });
    reads.map_err(async_graphql::Error::from).try_flatten()
}

impl SchemaParts {
    pub(super) fn add_feed(self) -> Self {
        let reorg = Object::new("reorg")
            .description("Everything from this block on was taken back. What replaces it follows.")
            .field(scalar("fromBlock", "BigInt!", u64::to_string));
        let subscription =
            FEEDS.into_iter().map(Feed::subscription).fold(Subscription::new("Subscription"), Subscription::field);
        FEEDS.into_iter().map(Feed::event).fold(self, Self::add_type).add_type(reorg).add_type(subscription)
    }
}

impl Feed {
    fn event(self) -> Object {
        let row_type = self.list.type_name;
        Object::new(self.event_type)
            .description("Exactly one field is set.")
            .field(child(row_type, row_type, |event: &Event, _| match event {
                Event::Row(item) => object(item.clone()),
                Event::Reorg { .. } => Ok(None),
            }))
            .field(child("reorg", "reorg", |event: &Event, _| match event {
                Event::Reorg { from_block } => object(*from_block),
                Event::Row(_) => Ok(None),
            }))
    }

    fn subscription(self) -> SubscriptionField {
        SubscriptionField::new(self.name, type_ref(&format!("{}!", self.event_type)), move |context| {
            SubscriptionFieldFuture::new(async move {
                let app = context.data::<Arc<App>>()?;
                if app.changes.0.receiver_count() >= MAX_SUBSCRIPTIONS {
                    return Err(format!("the server has its most subscriptions, {MAX_SUBSCRIPTIONS}").into());
                }
                let next_key = count_argument(&context, "after")?.map(|key| OrderKey(key).next());
                let filter = filter::parse(self.list, &argument(&context, "where")?)?;
                let subscriber = Subscriber { feed: self, filter, next_key, unwinds_seen: None };
                Ok(events(Arc::clone(app), subscriber).map_ok(FieldValue::owned_any))
            })
        })
        .description(self.description)
        .argument(input("where", &format!("{}Filter", self.list.type_name)))
        .argument(input("after", "BigInt").description(self.resumption))
    }
}
