//! The ways in which providers differ from an honest node that holds everything.

use super::{Answer, Layers, Refusal, crowd, hex, is_block_read, logs, quantity};
use alloy_primitives::{B256, Bloom};
use serde_json::{Value as Json, json};
use std::{
    collections::HashMap,
    sync::Mutex,
    time::{Duration, Instant},
};

const MULTICALL: &str = "0xca11bde05977b3631167028862be2a173976ca11";

#[derive(Clone, Copy, Debug)]
pub(crate) enum Quirk {
    /// Receipts before this block are gone, and a range leaves their logs out without an error.
    PrunedBefore(u64),
    /// Logs and receipts further than this below the head get 403.
    RecentOnly(u64),
    /// An `eth_getLogs` over more blocks than this gets 400.
    Range(u64),
    /// A batch of more calls than this gets 500, with an error for each.
    Batch(usize),
    /// Calls a second. A request that does not fit gets 429 as a whole.
    Rate(usize),
    /// After this many calls, all get 402.
    Quota(usize),
    FullBlooms,
    ZeroBlooms,
    /// `eth_getLogs` lacks a new block's logs for this long after they are first asked for.
    LateLogs(Duration),
    /// `eth_getLogs` gives null for an empty list.
    NullLogs,
    /// The head stays where it was when the quirk was set.
    Frozen,
    /// No transaction is found by `eth_getTransactionByHash`.
    NoTransactionIndex,
    /// One read of state in this many reaches a replica that is a block behind.
    Stale(usize),
    /// A send is taken, but answered with 502. For this long it is then "already known", and cannot be looked up.
    LostReply(Duration),
    /// Estimates are this many per cent of what they should be.
    GasPercent(u64),
    /// The suggested tip, in wei.
    Tip(u64),
    /// There is no `eth_call`.
    NoCalls,
    /// `eth_call` works only in this many of the newest blocks.
    RecentState(u64),
    NoMulticall,
    /// `eth_getLogs` lacks this transaction's logs, but its receipt has them.
    HiddenFromLogs(B256),
    /// Neither `eth_getLogs` nor the receipt has this transaction's logs.
    Hidden(B256),
    /// `logIndex` starts from 0 in each transaction.
    LogIndexPerTransaction,
    /// This transaction, which must be its block's last, ends with an event that is not in the ABI.
    UnknownEvent(B256),
    /// Each block also has two hundred transactions of other people, as on Ethereum.
    Crowded,
    /// The chain has this id, and none of a dev chain's methods.
    PublicChain(u64),
    /// Every block is this many seconds older.
    Aged(u64),
}

/// What a quirk remembers from call to call.
pub(super) struct Memory {
    head_when_set: u64,
    set_at: Instant,
    /// Calls by the second in which they came. A quirk that knows no time counts them all under 0.
    calls: Mutex<HashMap<u64, usize>>,
    /// When each block's logs were first asked for.
    first_asked: Mutex<HashMap<u64, Instant>>,
    /// When each transaction was first sent, by the request's parameters.
    sent: Mutex<HashMap<String, Instant>>,
}

impl Memory {
    pub(super) fn new(head: u64) -> Self {
        Self {
            head_when_set: head,
            set_at: Instant::now(),
            calls: Mutex::default(),
            first_asked: Mutex::default(),
            sent: Mutex::default(),
        }
    }

    /// Counts these calls if they stay within the limit, and gives the new count.
    fn spend(&self, second: u64, calls: usize, limit: usize) -> Option<usize> {
        let mut counts = self.calls.lock().unwrap();
        let count = counts.entry(second).or_default();
        *count = Some(*count + calls).filter(|count| *count <= limit)?;
        Some(*count)
    }

    fn is_late(&self, block: u64, delay: Duration) -> bool {
        let mut first_asked = self.first_asked.lock().unwrap();
        block > self.head_when_set && first_asked.entry(block).or_insert_with(Instant::now).elapsed() < delay
    }
}

impl Quirk {
    /// Lets in, or refuses as a whole, a request of this many calls.
    pub(super) fn admit(self, memory: &Memory, calls: usize) -> Result<(), Refusal> {
        match self {
            Self::Batch(most) if calls > most => Err(Refusal::new(500, 31, "the batch is too long for a free plan")),
            Self::Rate(most) if memory.spend(memory.set_at.elapsed().as_secs(), calls, most).is_none() => {
                Err(Refusal::new(429, 429, "over the allowance for this second"))
            }
            // The message avoids the words that an index is expected to find for itself.
            Self::Quota(most) if memory.spend(0, calls, most).is_none() => {
                Err(Refusal::new(402, 402, "payment required"))
            }
            _ => Ok(()),
        }
    }

    /// Answers a call with the help of the node behind this quirk.
    pub(super) fn answer(self, memory: &Memory, node: Layers, method: &str, params: &Json) -> Answer {
        match (self, method) {
            (Self::PrunedBefore(horizon), _) => pruned(horizon, node, method, params),
            (Self::RecentOnly(depth), _) => match node.oldest_receipts(method, params)? {
                Some(oldest) if oldest + depth < node.head()? => {
                    Err(Refusal::new(403, -32602, "history is for paying customers"))
                }
                _ => node.ask(method, params),
            },
            (Self::Range(most), "eth_getLogs") if is_range(params) => capped(most, node, params),
            (Self::Frozen, _) => frozen(memory.head_when_set, node, method, params),
            (Self::NoTransactionIndex, "eth_getTransactionByHash") => Ok(Json::Null),
            (Self::Stale(period), "eth_call" | "eth_estimateGas" | "eth_getTransactionCount" | "eth_getBalance")
                if memory.spend(0, 1, usize::MAX).unwrap().is_multiple_of(period) =>
            {
                one_block_behind(node, method, params)
            }
            (Self::LostReply(delay), _) => lost_reply(delay, memory, node, method, params),
            (Self::Tip(wei), "eth_maxPriorityFeePerGas") => Ok(hex(wei)),
            (Self::NoCalls, "eth_call") => Err(no_such_method()),
            (Self::RecentState(depth), "eth_call") if node.number_of(&params[1])? + depth <= node.head()? => {
                Err(Refusal::new(200, -32000, "missing trie node"))
            }
            (Self::NoMulticall, "eth_call") if is_multicall(&params[0]["to"]) => Ok("0x".into()),
            (Self::NoMulticall, "eth_getCode") if is_multicall(&params[0]) => Ok("0x".into()),
            (Self::Crowded, _) => crowd::answer(node, method, params),
            (Self::PublicChain(id), "eth_chainId") => Ok(hex(id)),
            (Self::PublicChain(_), _) if !method.starts_with("eth_") => Err(no_such_method()),
            _ => {
                let mut result = node.ask(method, params)?;
                self.alter(memory, method, params, &mut result);
                Ok(result)
            }
        }
    }

    fn alter(self, memory: &Memory, method: &str, params: &Json, result: &mut Json) {
        let is_logs = method == "eth_getLogs";
        let is_block = is_block_read(method) && result.is_object();
        match self {
            Self::FullBlooms if is_block => result["logsBloom"] = json!(Bloom::repeat_byte(0xff)),
            Self::ZeroBlooms if is_block => result["logsBloom"] = json!(Bloom::ZERO),
            Self::NullLogs if is_logs && *result == json!([]) => *result = Json::Null,
            Self::LateLogs(delay) if is_logs => {
                logs::edit(method, result, |logs| logs.retain(|log| !memory.is_late(logs::block_of(log), delay)));
            }
            Self::HiddenFromLogs(transaction) if is_logs => logs::hide(method, result, transaction),
            Self::Hidden(transaction) => logs::hide(method, result, transaction),
            Self::LogIndexPerTransaction => logs::edit(method, result, |logs| logs::number_by_transaction(logs)),
            // A filter with topics asks for some known event.
            Self::UnknownEvent(transaction) if params[0]["topics"][0].is_null() => {
                logs::edit(method, result, |logs| logs::add_unknown_event(logs, transaction));
            }
            Self::GasPercent(percent) if method == "eth_estimateGas" => *result = hex(quantity(result) * percent / 100),
            Self::Aged(seconds) => age(result, seconds),
            _ => {}
        }
    }
}

fn is_range(params: &Json) -> bool {
    params[0].get("blockHash").is_none()
}

fn is_multicall(address: &Json) -> bool {
    address.as_str().is_some_and(|address| address.eq_ignore_ascii_case(MULTICALL))
}

fn no_such_method() -> Refusal {
    Refusal::new(200, -32601, "method not found")
}

fn pruned(horizon: u64, node: Layers, method: &str, params: &Json) -> Answer {
    if method == "eth_getLogs" && is_range(params) {
        let mut result = node.ask(method, params)?;
        logs::edit(method, &mut result, |logs| logs.retain(|log| logs::block_of(log) >= horizon));
        return Ok(result);
    }
    let is_gone = node.oldest_receipts(method, params)?.is_some_and(|oldest| oldest < horizon);
    match (is_gone, method) {
        (false, _) => node.ask(method, params),
        (true, "eth_getLogs") => Err(Refusal::new(200, -32001, "block not found")),
        (true, _) => Ok(Json::Null),
    }
}

fn capped(most: u64, node: Layers, params: &Json) -> Answer {
    let first = node.number_of(&params[0]["fromBlock"])?;
    let last_allowed = first + most - 1;
    if node.number_of(&params[0]["toBlock"])? > last_allowed {
        let message = format!("a free plan gets {most} blocks at a time, such as [{first:#x}, {last_allowed:#x}]");
        return Err(Refusal::new(400, -32600, &message));
    }
    node.ask("eth_getLogs", params)
}

fn frozen(head: u64, node: Layers, method: &str, params: &Json) -> Answer {
    match method {
        "eth_blockNumber" => Ok(hex(head)),
        "eth_getBlockByNumber" if node.number_of(&params[0])? > head => {
            let is_tag = !params[0].as_str().unwrap().starts_with("0x");
            if is_tag { node.ask(method, &json!([hex(head), params[1]])) } else { Ok(Json::Null) }
        }
        _ => node.ask(method, params),
    }
}

fn one_block_behind(node: Layers, method: &str, params: &Json) -> Answer {
    let replica_head = node.head()? - 1;
    if params[1].is_null() || params[1] == "latest" || params[1] == "pending" {
        node.ask(method, &json!([params[0], hex(replica_head)]))
    } else if node.number_of(&params[1])? > replica_head {
        Err(Refusal::new(200, -32000, "header not found"))
    } else {
        node.ask(method, params)
    }
}

fn lost_reply(delay: Duration, memory: &Memory, node: Layers, method: &str, params: &Json) -> Answer {
    let mut sent = memory.sent.lock().unwrap();
    let is_hidden = sent.values().any(|at| at.elapsed() < delay);
    match method {
        "eth_sendRawTransaction" | "eth_sendTransaction" if !sent.contains_key(&params.to_string()) => {
            node.ask(method, params)?;
            sent.insert(params.to_string(), Instant::now());
            Err(Refusal::new(502, -32603, "bad gateway"))
        }
        "eth_sendRawTransaction" | "eth_sendTransaction" if is_hidden => {
            Err(Refusal::new(200, -32000, "already known"))
        }
        "eth_getTransactionByHash" | "eth_getTransactionReceipt" if is_hidden => Ok(Json::Null),
        _ => node.ask(method, params),
    }
}

fn age(value: &mut Json, seconds: u64) {
    match value {
        Json::Array(items) => items.iter_mut().for_each(|item| age(item, seconds)),
        Json::Object(fields) => {
            for (name, field) in fields {
                match name.as_str() {
                    "timestamp" | "blockTimestamp" => *field = hex(quantity(field) - seconds),
                    _ => age(field, seconds),
                }
            }
        }
        _ => {}
    }
}
