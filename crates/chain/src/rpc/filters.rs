//! The filters that clients poll.

use super::{
    Answer, Params, RpcError, RpcServer, answer,
    logs::{LogSearch, MOST_LOGS},
};
use crate::node::ChainEvent;
use alloy_primitives::{B256, U128, map::HashMap};
use alloy_rpc_types_eth::{Filter, Header, Log};
use serde::Serialize;
use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};
use tokio::sync::broadcast::{Receiver, error::TryRecvError};

const MOST_FILTERS: usize = 10_000;
/// A filter that is not polled for this long may be removed.
const LIFETIME: Duration = Duration::from_secs(300);

/// What a filter or a subscription waits for.
pub(super) enum FilterKind {
    Logs(Box<Filter>),
    Headers,
    BlockHashes,
    Transactions,
}

/// One item of a filter's changes, or one message of a subscription.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Notification {
    Log(Box<Log>),
    Header(Box<Header>),
    Hash(B256),
}

impl FilterKind {
    pub(super) fn notifications(&self, event: &ChainEvent) -> Vec<Notification> {
        match (self, event) {
            (Self::Logs(filter), ChainEvent::Mined(block) | ChainEvent::Removed(block)) => {
                let bounds = filter.get_from_block().unwrap_or(0)..=filter.get_to_block().unwrap_or(u64::MAX);
                let removed = matches!(event, ChainEvent::Removed(_));
                let logs = block.rpc_logs(filter).filter(|_| bounds.contains(&block.header.number));
                logs.map(|log| Notification::Log(Log { removed, ..log }.into())).collect()
            }
            (Self::Headers, ChainEvent::Mined(block)) => vec![Notification::Header(block.rpc_header().into())],
            (Self::BlockHashes, ChainEvent::Mined(block)) => vec![Notification::Hash(block.hash())],
            (Self::Transactions, ChainEvent::Pending(hash)) => vec![Notification::Hash(*hash)],
            _ => Vec::new(),
        }
    }
}

struct InstalledFilter {
    kind: FilterKind,
    events: Receiver<ChainEvent>,
    /// As in anvil, a filter that names its first block begins with the logs since then.
    backlog_until: Option<u64>,
    polled_at: Instant,
}

#[derive(Default)]
pub(super) struct Filters(Mutex<HashMap<U128, InstalledFilter>>);

impl Filters {
    fn lock(&self) -> MutexGuard<'_, HashMap<U128, InstalledFilter>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn new_id() -> U128 {
    U128::from(fastrand::u128(1 << 127..))
}

pub(super) fn call(server: &RpcServer, method: &str, params: &Params) -> Answer {
    match method {
        "eth_getLogs" => LogSearch::search(&server.node, &params.get(0)?)?.answer(),
        "eth_newFilter" => install(server, FilterKind::Logs(params.get(0)?)),
        "eth_newBlockFilter" => install(server, FilterKind::BlockHashes),
        "eth_newPendingTransactionFilter" => install(server, FilterKind::Transactions),
        "eth_uninstallFilter" => {
            let removed = server.filters.lock().remove(&params.get::<U128>(0)?);
            answer(removed.is_some())
        }
        "eth_getFilterChanges" => changes(server, params.get(0)?),
        "eth_getFilterLogs" => match server.filters.lock().get(&params.get::<U128>(0)?) {
            Some(InstalledFilter { kind: FilterKind::Logs(filter), .. }) => {
                LogSearch::search(&server.node, filter)?.answer()
            }
            _ => Err(unknown_filter()),
        },
        _ => Err(RpcError::unknown_method()),
    }
}

fn unknown_filter() -> RpcError {
    RpcError::invalid_input("filter not found")
}

fn install(server: &RpcServer, kind: FilterKind) -> Answer {
    let mut filters = server.filters.lock();
    if filters.len() >= MOST_FILTERS {
        filters.retain(|_, filter| filter.polled_at.elapsed() < LIFETIME);
    }
    if filters.len() >= MOST_FILTERS {
        return Err(RpcError::over_limit(format!("there are {MOST_FILTERS} filters already; uninstall some")));
    }
    let chain = server.node.read();
    let head = chain.head().header.number;
    let backlog_until = match &kind {
        FilterKind::Logs(filter) => {
            let to = filter.get_to_block().unwrap_or(head).min(head);
            let from = filter.block_option.get_from_block().filter(|from| from.is_number() || from.is_earliest());
            from.is_some_and(|from| chain.number(*from) <= to).then_some(to)
        }
        _ => None,
    };
    let id = new_id();
    let events = chain.events.subscribe();
    filters.insert(id, InstalledFilter { kind, events, backlog_until, polled_at: Instant::now() });
    answer(id)
}

fn changes(server: &RpcServer, id: U128) -> Answer {
    let mut filters = server.filters.lock();
    let filter = filters.get_mut(&id).ok_or_else(unknown_filter)?;
    filter.polled_at = Instant::now();
    let mut notifications = Vec::new();
    if let (FilterKind::Logs(wanted), Some(to)) = (&filter.kind, filter.backlog_until) {
        let backlog = wanted.clone().to_block(to);
        let found = LogSearch::search(&server.node, &backlog)?;
        notifications.extend(found.logs().map(|log| Notification::Log(log.into())));
        filter.backlog_until = None;
    }
    while notifications.len() < MOST_LOGS {
        match filter.events.try_recv() {
            Ok(event) => notifications.extend(filter.kind.notifications(&event)),
            // The filter has missed something, and an answer with a gap would look whole.
            Err(TryRecvError::Lagged(_)) => {
                filters.remove(&id);
                return Err(unknown_filter());
            }
            Err(_) => break,
        }
    }
    answer(notifications)
}
