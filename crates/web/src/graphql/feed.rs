//! The subscription to new activity. It reads the database, so it works alike beside the writer and far from it.

use super::{
    Parts,
    lists::{Item, items},
    resolver::{argument, child, count_argument, input, object, scalar, type_ref},
};
use crate::{app::App, failure::Failure};
use async_graphql::{
    Result,
    dynamic::{FieldValue, Object, Subscription, SubscriptionField, SubscriptionFieldFuture},
};
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use serde_json::{Value as Json, json};
use shapes_index::{
    BlockId, first_order_key,
    store::{ListQuery, Snapshot, tables::ACTIVITY},
};
use std::{
    sync::{Arc, Weak},
    time::Duration,
};
use tokio::sync::watch;

const POLL: Duration = Duration::from_millis(25);
const MAX_SUBSCRIPTIONS: usize = 1_000;
const ROWS_PER_READ: usize = 100;

/// The index's position and its count of unwinds. One task polls them for all subscribers.
#[derive(Default)]
pub(crate) struct Changes(watch::Sender<(Option<BlockId>, u64)>);

pub(crate) async fn announce_changes(app: Weak<App>) {
    while let Some(app) = app.upgrade() {
        let mut pause = POLL;
        if app.changes.0.receiver_count() > 0 {
            match app.read(|snapshot| Ok((snapshot.position()?, unwind_count(snapshot)?))).await {
                Ok(now) => drop(app.changes.0.send_if_modified(|before| std::mem::replace(before, now) != now)),
                Err(_) => pause = Duration::from_secs(1),
            }
        }
        drop(app);
        tokio::time::sleep(pause).await;
    }
}

fn unwind_count(snapshot: &mut Snapshot) -> shapes_index::Result<u64> {
    Ok(snapshot.unwinds()?.last().map_or(0, |unwind| unwind.sequence))
}

enum Event {
    Activity(Item),
    Reorg { from_block: u64 },
}

/// What a subscriber has been sent.
#[derive(Clone)]
struct Place {
    filter: Json,
    /// `None` until the first read, which starts at the head.
    next_key: Option<u64>,
    unwinds: Option<u64>,
}

impl Place {
    fn read_on(&mut self, snapshot: &mut Snapshot) -> shapes_index::Result<Vec<Event>> {
        let end = snapshot.position()?.map_or(0, |block| first_order_key(block.number + 1));
        let (mut next_key, mut events) = (self.next_key.unwrap_or(end), Vec::new());
        let (unwinds, count) = (snapshot.unwinds()?, unwind_count(snapshot)?);
        let seen = self.unwinds.replace(count).unwrap_or(count);
        let missed = unwinds.iter().filter(|unwind| unwind.sequence > seen);
        if let Some(lowest) = missed.map(|unwind| unwind.from_block).min() {
            // If some have been forgotten, any block may have changed.
            let from_block = if unwinds[0].sequence > seen + 1 { snapshot.deployment().block } else { lowest };
            next_key = next_key.min(first_order_key(from_block));
            events.push(Event::Reorg { from_block });
        }
        let filter = json!({ "AND": [self.filter, { "orderKey_gte": next_key }] });
        let query =
            ListQuery { filter, order_by: Some("orderKey".into()), limit: Some(ROWS_PER_READ), ..ListQuery::default() };
        let page = snapshot.list(&ACTIVITY, &query)?;
        let last_key = page.rows.last().and_then(|row| row.get("orderKey").as_str()?.parse::<u64>().ok());
        let has_more = page.has_next(snapshot)?;
        self.next_key = Some(last_key.filter(|_| has_more).map_or(end.max(next_key), |key| key + 1));
        events.extend(items(page.rows, None).into_iter().map(Event::Activity));
        Ok(events)
    }
}

fn events(app: Arc<App>, place: Place) -> impl Stream<Item = Result<Event>> {
    let changes = app.changes.0.subscribe();
    let reads = stream::try_unfold((app, place, changes), async |(app, mut place, mut changes)| {
        changes.mark_unchanged();
        let (events, place) = app.read(move |snapshot| Ok((place.read_on(snapshot)?, place))).await?;
        if events.is_empty() && changes.changed().await.is_err() {
            return Ok::<_, Failure>(None);
        }
        Ok(Some((stream::iter(events).map(Ok), (app, place, changes))))
    });
    reads.map_err(async_graphql::Error::from).try_flatten()
}

impl Parts {
    pub(super) fn add_feed(self) -> Self {
        let reorg = Object::new("reorg")
            .description("Everything from this block on was taken back. What replaces it follows.")
            .field(scalar("fromBlock", "BigInt!", u64::to_string));
        let event = Object::new("feedEvent")
            .description("Exactly one field is set.")
            .field(child("activity", "activity", |event: &Event, _| match event {
                Event::Activity(item) => object(item.clone()),
                Event::Reorg { .. } => Ok(None),
            }))
            .field(child("reorg", "reorg", |event: &Event, _| match event {
                Event::Reorg { from_block } => object(*from_block),
                Event::Activity(_) => Ok(None),
            }));
        let feed = SubscriptionField::new("feed", type_ref("feedEvent!"), |context| {
            SubscriptionFieldFuture::new(async move {
                let app = context.data::<Arc<App>>()?;
                if app.changes.0.receiver_count() >= MAX_SUBSCRIPTIONS {
                    return Err(format!("the server has its most subscriptions, {MAX_SUBSCRIPTIONS}").into());
                }
                let next_key = count_argument(&context, "after")?.map(|key| key + 1);
                let place = Place { filter: argument(&context, "where")?, next_key, unwinds: None };
                Ok(events(Arc::clone(app), place).map_ok(FieldValue::owned_any))
            })
        })
        .description("New activity, in order, and reorgs.")
        .argument(input("where", "activityFilter"))
        .argument(input("after", "BigInt").description("An orderKey to resume after. Without it the feed starts now."));
        self.add_type(reorg).add_type(event).add_type(Subscription::new("Subscription").field(feed))
    }
}
