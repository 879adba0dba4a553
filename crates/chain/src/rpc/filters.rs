//! The filters that clients poll.

use super::{
    Answer, Params, RpcError, answer,
    logs::{Found, MOST_LOGS},
};
use crate::{Node, node::Notice};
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
pub(super) enum Interest {
    Logs(Box<Filter>),
    Headers,
    BlockHashes,
    Transactions,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum News {
    Log(Box<Log>),
    Header(Box<Header>),
    Hash(B256),
}

impl Interest {
    pub(super) fn news(&self, notice: &Notice) -> Vec<News> {
        match (self, notice) {
            (Self::Logs(filter), Notice::Mined(block) | Notice::Removed(block)) => {
                let bounds = filter.get_from_block().unwrap_or(0)..=filter.get_to_block().unwrap_or(u64::MAX);
                let removed = matches!(notice, Notice::Removed(_));
                let logs = block.rpc_logs(filter).filter(|_| bounds.contains(&block.header.number));
                logs.map(|log| News::Log(Log { removed, ..log }.into())).collect()
            }
            (Self::Headers, Notice::Mined(block)) => vec![News::Header(block.rpc_header().into())],
            (Self::BlockHashes, Notice::Mined(block)) => vec![News::Hash(block.hash())],
            (Self::Transactions, Notice::Pending(hash)) => vec![News::Hash(*hash)],
            _ => Vec::new(),
        }
    }
}

struct Installed {
    interest: Interest,
    notices: Receiver<Notice>,
    /// As in anvil, a filter that names its first block begins with the logs since then.
    backlog_until: Option<u64>,
    polled_at: Instant,
}

#[derive(Default)]
pub(crate) struct Filters(Mutex<HashMap<U128, Installed>>);

impl Filters {
    fn lock(&self) -> MutexGuard<'_, HashMap<U128, Installed>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn new_id() -> U128 {
    U128::from(fastrand::u128(1 << 127..))
}

pub(super) fn call(node: &Node, method: &str, params: &Params) -> Answer {
    match method {
        "eth_getLogs" => Found::search(node, &params.get(0)?)?.answer(),
        "eth_newFilter" => install(node, Interest::Logs(params.get(0)?)),
        "eth_newBlockFilter" => install(node, Interest::BlockHashes),
        "eth_newPendingTransactionFilter" => install(node, Interest::Transactions),
        "eth_uninstallFilter" => answer(node.filters.lock().remove(&params.get::<U128>(0)?).is_some()),
        "eth_getFilterChanges" => changes(node, params.get(0)?),
        "eth_getFilterLogs" => match node.filters.lock().get(&params.get::<U128>(0)?) {
            Some(Installed { interest: Interest::Logs(filter), .. }) => Found::search(node, filter)?.answer(),
            _ => Err(unknown_filter()),
        },
        _ => Err(RpcError::unknown_method()),
    }
}

fn unknown_filter() -> RpcError {
    RpcError::invalid_input("filter not found")
}

fn install(node: &Node, interest: Interest) -> Answer {
    let mut filters = node.filters.lock();
    if filters.len() >= MOST_FILTERS {
        filters.retain(|_, filter| filter.polled_at.elapsed() < LIFETIME);
    }
    if filters.len() >= MOST_FILTERS {
        return Err(RpcError::over_limit(format!("there are {MOST_FILTERS} filters already; uninstall some")));
    }
    let (chain, id) = (node.read(), new_id());
    let head = chain.head().header.number;
    let backlog_until = match &interest {
        Interest::Logs(filter) => {
            let to = filter.get_to_block().unwrap_or(head).min(head);
            let from = filter.block_option.get_from_block().filter(|from| from.is_number() || from.is_earliest());
            from.is_some_and(|from| chain.number(*from) <= to).then_some(to)
        }
        _ => None,
    };
    filters.insert(
        id,
        Installed { interest, notices: chain.notices.subscribe(), backlog_until, polled_at: Instant::now() },
    );
    answer(id)
}

fn changes(node: &Node, id: U128) -> Answer {
    let mut filters = node.filters.lock();
    let filter = filters.get_mut(&id).ok_or_else(unknown_filter)?;
    filter.polled_at = Instant::now();
    let mut news = Vec::new();
    if let (Interest::Logs(wanted), Some(to)) = (&filter.interest, filter.backlog_until) {
        news.extend(Found::search(node, &wanted.clone().to_block(to))?.logs().map(|log| News::Log(log.into())));
        filter.backlog_until = None;
    }
    while news.len() < MOST_LOGS {
        match filter.notices.try_recv() {
            Ok(notice) => news.extend(filter.interest.news(&notice)),
            // It has missed something, and an answer with a gap would look whole.
            Err(TryRecvError::Lagged(_)) => {
                filters.remove(&id);
                return Err(unknown_filter());
            }
            Err(_) => break,
        }
    }
    answer(news)
}
