//! The subscriptions to new activity and movements.

use super::{
    SchemaParts,
    changes::{Batch, Change, Cursor, Interest},
    definitions::Object,
    filter,
    lists::Item,
    resolver::{argument, child, count_argument, input, object, scalar, type_ref},
    socket::{MAX_OPERATIONS, SocketContext},
};
use crate::{failure::Failure, serving::Hold};
use async_graphql::{
    Result,
    dynamic::{FieldValue, Subscription, SubscriptionField, SubscriptionFieldFuture},
};
use futures_util::{Stream, stream};
use shapes_index::{
    OrderKey,
    shapes::tables::{activity, movement},
    store::{Field, List},
};
use std::{collections::VecDeque, sync::Arc};
use tokio::sync::{OwnedSemaphorePermit, watch};

const MAX_SUBSCRIPTIONS: usize = 2_000;
/// Once half of all subscriptions are taken, a socket may have only this many, so that a few cannot take the rest.
const SHARE_WHEN_SCARCE: usize = 4;
/// About the memory of a row that waits to be sent.
const BYTES_PER_EVENT: usize = 1_024;

/// A list that can be subscribed to.
#[derive(Clone, Copy)]
pub(super) struct Feed {
    /// The subscription's name.
    pub(super) name: &'static str,
    event_type: &'static str,
    description: &'static str,
    /// What the subscription's `after` is.
    resumption: &'static str,
    pub(super) list: &'static List,
    /// It orders the rows as they came, with their block in its upper half.
    pub(super) key: Field<OrderKey>,
    /// A backfill can replace its rows, and does so without a reorg.
    pub(super) is_rewritten: bool,
}

pub(super) const FEEDS: [Feed; 2] = [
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

#[derive(Clone)]
pub(super) enum Event {
    Row(Item),
    Reorg { from_block: u64 },
}

/// It reads on only when its socket has taken the last batch, so a slow one holds no more than that.
struct Subscriber {
    socket: Arc<SocketContext>,
    _place: OwnedSemaphorePermit,
    interest: Interest,
    changes: watch::Receiver<Arc<Change>>,
    cursor: Cursor,
    has_more: bool,
    unsent: VecDeque<Event>,
    /// The memory of the unsent events, and the turn in which they were read.
    batch: Option<(Hold, OwnedSemaphorePermit)>,
}

impl Subscriber {
    fn new(socket: &Arc<SocketContext>, interest: Interest, next_key: Option<OrderKey>) -> Result<Self> {
        let place = Arc::clone(&socket.subscriptions).try_acquire_owned();
        let place = place.map_err(|_| format!("a socket may have {MAX_OPERATIONS} subscriptions"))?;
        let own = MAX_OPERATIONS - socket.subscriptions.available_permits();
        let changes = socket.app.changes.subscribe();
        let all = socket.app.changes.subscribers();
        if all > MAX_SUBSCRIPTIONS {
            return Err(format!("the server has its most subscriptions, {MAX_SUBSCRIPTIONS}").into());
        }
        if all > MAX_SUBSCRIPTIONS / 2 && own > SHARE_WHEN_SCARCE {
            return Err(format!("the server has many subscriptions, so a socket may have {SHARE_WHEN_SCARCE}").into());
        }
        Ok(Self {
            socket: Arc::clone(socket),
            _place: place,
            interest,
            changes,
            cursor: Cursor { next_key, unwinds_seen: None },
            has_more: true,
            unsent: VecDeque::new(),
            batch: None,
        })
    }

    async fn next_event(&mut self) -> Result<Event, Failure> {
        loop {
            if let Some(event) = self.unsent.pop_front() {
                return Ok(event);
            }
            self.unsent.shrink_to_fit();
            self.batch = None;
            if !self.has_more {
                self.changes.changed().await.expect("a subscriber keeps the app alive");
            }
            let turn = self.socket.turn_to_read().await;
            let Batch { events, end, has_more } = self.next_batch().await?;
            self.batch = Some((self.socket.connection.hold(events.len() * BYTES_PER_EVENT), turn));
            (self.unsent, self.cursor, self.has_more) = (events.into(), end, has_more);
        }
    }

    /// A busy server only delays a subscriber.
    async fn next_batch(&mut self) -> Result<Batch, Failure> {
        loop {
            let change = Arc::clone(&self.changes.borrow_and_update());
            if let Some(batch) = change.known_batch(&self.interest, self.cursor).filter(|_| !self.has_more) {
                return Ok(batch);
            }
            match change.read_batch(&self.socket.app, &self.interest, self.cursor).await {
                Err(failure) if failure.is_momentary => {}
                outcome => return outcome,
            }
        }
    }

    fn into_stream<'a>(self) -> impl Stream<Item = Result<FieldValue<'a>>> {
        stream::try_unfold(self, async |mut subscriber| {
            let event = subscriber.next_event().await?;
            Ok(Some((FieldValue::owned_any(event), subscriber)))
        })
    }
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
                let socket = context.data::<Arc<SocketContext>>()?;
                let next_key = count_argument(&context, "after")?.map(|key| OrderKey(key).next());
                let filter = filter::parse(self.list, &argument(&context, "where")?)?;
                let interest = Interest { feed: self, filter: Arc::new(filter) };
                Ok(Subscriber::new(socket, interest, next_key)?.into_stream())
            })
        })
        .description(self.description)
        .argument(input("where", &format!("{}Filter", self.list.type_name)))
        .argument(input("after", "BigInt").description(self.resumption))
    }
}
