//! A node at which faults strike at chosen points of a command's run.

use super::super::{ME, UNIT};
use crate::support::{Proxy, quantity};
use alloy_primitives::{Bytes, U256};
use alloy_sol_types::SolCall;
use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde_json::{Value as Json, json};
use shapes_chain::ACCOUNTS;
use shapes_protocol::abi::IShapes as I;
use shapes_testkit::Rpc;
use std::sync::{Arc, Mutex};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    /// The process dies, and the node never gets the request.
    Kill,
    /// The node does what it is asked, and the reply is a gateway's error.
    LostReply,
    /// This request and the next two reach a replica that is a block behind.
    Stale,
    /// From here on no logs are found and no transaction by its hash, and the next receipt lacks its logs.
    Lossy,
    /// The newest block is replaced by one in which a stranger mints, and its transactions are lost.
    ReorgThatDrops,
    /// The newest block is replaced by one in which a stranger mints before its transactions, which shifts their ids.
    ReorgThatShifts,
    /// The newest block is replaced by one in which another program uses its transactions' nonces for nothing.
    ReorgThatCancels,
    /// The same command is started a second time.
    SecondProcess,
    /// The process dies once the transaction is mined.
    KillWhenMined,
    /// The process dies, and the transaction waits in the pool until well into the next run.
    KillWhenPending,
    /// The process dies, and the transaction is in no pool until it turns up in the middle of the next run.
    KillWhenHidden,
    /// The transaction waits in the pool until the command has given up, and well into the next run.
    Stuck,
    /// The node takes the transaction, and forgets it.
    Dropped,
    /// Another program sends the same call under the same nonce, with higher fees.
    SpedUp,
    /// Another program uses the nonce for nothing.
    Cancelled,
    /// Before the transaction arrives, a reorg deeper than the confirmations loses what it builds on.
    DeepReorg,
}

pub(super) const AT_ANY_CALL: [Fault; 8] = [
    Fault::Kill,
    Fault::LostReply,
    Fault::Stale,
    Fault::Lossy,
    Fault::ReorgThatDrops,
    Fault::ReorgThatShifts,
    Fault::ReorgThatCancels,
    Fault::SecondProcess,
];
pub(super) const AT_A_SEND: [Fault; 8] = [
    Fault::KillWhenMined,
    Fault::KillWhenPending,
    Fault::KillWhenHidden,
    Fault::Stuck,
    Fault::Dropped,
    Fault::SpedUp,
    Fault::Cancelled,
    Fault::DeepReorg,
];
pub(super) const DEEP_REORG: u64 = 3;

/// A fault, and when it strikes: at this call, or for those of [`AT_A_SEND`] at this send, counted over all runs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Strike {
    pub(super) fault: Fault,
    pub(super) at: usize,
}

/// What the node can do to the command that is calling it.
pub(super) trait Victim: Send + Sync + 'static {
    fn kill(&self);
    fn start_twin(&self);
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub(super) calls: usize,
    pub(super) sends: usize,
    pub(super) strikes: usize,
}

/// What happens to a transaction that is held back.
enum Release {
    Mine,
    Resend(Json),
}

#[derive(Default)]
struct State {
    strikes: Vec<Strike>,
    tally: Tally,
    stale_calls: usize,
    is_lossy: bool,
    loses_receipts_logs: bool,
    was_asked_for_head: bool,
    has_seen_it_waiting: bool,
    /// Due once the next run has made so many calls.
    held: Option<(Release, usize)>,
    is_next_run: bool,
}

pub(super) struct Saboteur {
    pub(super) url: String,
    rpc: Rpc,
    state: Arc<Mutex<State>>,
    _server: Proxy,
}

impl Saboteur {
    pub(super) fn start(rpc: &Rpc, strikes: &[Strike], victim: Arc<dyn Victim>) -> Self {
        let state = Arc::new(Mutex::new(State { strikes: strikes.into(), ..State::default() }));
        let (served, node) = (Arc::clone(&state), rpc.clone());
        let server = Proxy::serve(move |body| {
            served.lock().unwrap().respond(&node, &*victim, &serde_json::from_str(&body).unwrap())
        });
        Self { url: server.url.clone(), rpc: rpc.clone(), state, _server: server }
    }

    pub(super) fn tally(&self) -> Tally {
        self.state.lock().unwrap().tally
    }

    /// Waits until the call in progress, if there is one, has had all its effects.
    pub(super) fn run_has_ended(&self) {
        self.state.lock().unwrap().is_next_run = true;
    }

    /// Lets what is held back reach the chain.
    pub(super) fn release(&self) {
        self.state.lock().unwrap().release(&self.rpc);
    }
}

fn hex(number: u64) -> Json {
    format!("{number:#x}").into()
}

fn is_send(call: &Json) -> bool {
    matches!(call["method"].as_str(), Some("eth_sendRawTransaction" | "eth_sendTransaction"))
}

fn relay(rpc: &Rpc, call: &Json) -> Json {
    let mut reply = rpc.ask(call["method"].as_str().unwrap(), call["params"].clone());
    reply["id"] = call["id"].clone();
    reply
}

fn mine(rpc: &Rpc) {
    rpc.call("evm_mine", json!([]));
}

/// A transaction as the node shows it, in the form in which it can be sent again with its fees multiplied.
fn again(seen: &Json, times: u64) -> Json {
    let mut request = json!({ "data": seen["input"] });
    for field in ["from", "to", "value", "nonce", "gas"] {
        request[field] = seen[field].clone();
    }
    for fee in ["maxFeePerGas", "maxPriorityFeePerGas"] {
        request[fee] = hex(quantity(&seen[fee]) * times);
    }
    request
}

fn cancellation(seen: &Json) -> Json {
    let mut request = again(seen, 2);
    request["to"] = json!(ME);
    request["value"] = hex(0);
    request["data"] = json!("0x");
    request
}

fn strangers_mint(rpc: &Rpc) -> Json {
    let call = I::mintCall { amountWei: U256::from(UNIT) };
    let data = Bytes::from(call.abi_encode());
    json!({ "from": ACCOUNTS[2].address, "to": rpc.shapes, "value": hex(UNIT + UNIT / 10), "data": data, "gas": "0x100000" })
}

/// `fate` gives what takes the place of each of the account's transactions in the newest block.
fn reorg(rpc: &Rpc, depth: u64, fate: fn(&Json) -> Option<Json>) {
    let newest = rpc.call("eth_getBlockByNumber", json!(["latest", true]));
    let own = newest["transactions"].as_array().unwrap().iter().filter(|seen| seen["from"] == json!(ME));
    let transactions = [strangers_mint(rpc)].into_iter().chain(own.filter_map(fate));
    rpc.ask("anvil_reorg", json!([depth, transactions.map(|transaction| json!([transaction, 0])).collect::<Json>()]));
}

/// The reply of a replica that lacks the newest block.
fn behind(rpc: &Rpc, call: &Json) -> Json {
    let known = rpc.head() - 1;
    let mut call = call.clone();
    let place = match call["method"].as_str().unwrap() {
        "eth_getBlockByNumber" | "eth_getBlockReceipts" => 0,
        "eth_call"
        | "eth_estimateGas"
        | "eth_getBalance"
        | "eth_getCode"
        | "eth_getTransactionCount"
        | "eth_feeHistory" => 1,
        _ => {
            let mut reply = relay(rpc, &call);
            if reply["result"]["blockNumber"] == hex(known + 1) {
                reply["result"] = Json::Null;
            }
            return reply;
        }
    };
    let block = &mut call["params"][place];
    if matches!(block.as_str(), Some("latest" | "pending")) {
        *block = hex(known);
    }
    match (quantity(block) > known, place) {
        (false, _) => relay(rpc, &call),
        (true, 0) => json!({ "jsonrpc": "2.0", "id": call["id"], "result": null }),
        (true, _) => {
            json!({ "jsonrpc": "2.0", "id": call["id"], "error": { "code": -32000, "message": "header not found" } })
        }
    }
}

impl State {
    fn respond(&mut self, rpc: &Rpc, victim: &dyn Victim, request: &Json) -> Response {
        let reply = match request.as_array() {
            Some(calls) => calls.iter().map(|call| self.answer(rpc, victim, call)).collect(),
            None => self.answer(rpc, victim, request),
        };
        reply.map_or_else(|| StatusCode::BAD_GATEWAY.into_response(), |reply: Json| axum::Json(reply).into_response())
    }

    fn next_fault(&mut self, call: &Json) -> Option<Fault> {
        let Tally { calls, sends, .. } = self.tally;
        self.tally.calls += 1;
        self.tally.sends += usize::from(is_send(call));
        let is_due = |strike: &Strike| {
            if AT_A_SEND.contains(&strike.fault) { is_send(call) && strike.at <= sends } else { strike.at <= calls }
        };
        let strike = self.strikes.remove(self.strikes.iter().position(is_due)?);
        self.tally.strikes += 1;
        Some(strike.fault)
    }

    /// `None` if no reply reaches the caller.
    fn answer(&mut self, rpc: &Rpc, victim: &dyn Victim, call: &Json) -> Option<Json> {
        self.let_time_pass(rpc, call);
        match self.next_fault(call) {
            None => {}
            Some(Fault::Kill) => {
                victim.kill();
                return None;
            }
            Some(Fault::LostReply) => {
                relay(rpc, call);
                return None;
            }
            Some(Fault::Stale) => self.stale_calls = 3,
            Some(Fault::Lossy) => {
                self.is_lossy = true;
                self.loses_receipts_logs = true;
            }
            Some(Fault::ReorgThatDrops) => reorg(rpc, 1, |_| None),
            Some(Fault::ReorgThatShifts) => reorg(rpc, 1, |seen| Some(again(seen, 1))),
            Some(Fault::ReorgThatCancels) => reorg(rpc, 1, |seen| Some(cancellation(seen))),
            Some(Fault::DeepReorg) => reorg(rpc, DEEP_REORG, |_| None),
            Some(Fault::SecondProcess) => victim.start_twin(),
            Some(fault) => return Some(self.strike_send(rpc, victim, call, fault)),
        }
        let mut reply = if self.stale_calls > 0 { behind(rpc, call) } else { relay(rpc, call) };
        self.stale_calls = self.stale_calls.saturating_sub(1);
        match (call["method"].as_str().unwrap(), reply.get_mut("result")) {
            ("eth_getLogs", Some(logs)) if self.is_lossy => *logs = json!([]),
            ("eth_getTransactionByHash", Some(found)) if self.is_lossy => *found = Json::Null,
            ("eth_getTransactionReceipt", Some(receipt)) if self.loses_receipts_logs && receipt.is_object() => {
                receipt["logs"] = json!([]);
                self.loses_receipts_logs = false;
            }
            _ => {}
        }
        Some(reply)
    }

    /// A block comes when a command looks at the head for the second time with a transaction waiting, or twice in a row.
    fn let_time_pass(&mut self, rpc: &Rpc, call: &Json) {
        let asks_for_head = call["method"] == "eth_getBlockByNumber" && call["params"][0] == "latest";
        if asks_for_head && !matches!(self.held, Some((Release::Mine, _))) {
            let is_waiting = rpc.call("txpool_status", json!([]))["pending"] != "0x0";
            let is_due = self.was_asked_for_head || (is_waiting && self.has_seen_it_waiting);
            if is_due {
                mine(rpc);
            }
            self.has_seen_it_waiting = is_waiting && !is_due;
        }
        self.was_asked_for_head = asks_for_head;
        match &mut self.held {
            Some((_, 0)) => self.release(rpc),
            Some((_, calls)) if self.is_next_run => *calls -= 1,
            _ => {}
        }
    }

    fn release(&mut self, rpc: &Rpc) {
        match self.held.take() {
            Some((Release::Mine, _)) => mine(rpc),
            Some((Release::Resend(transaction), _)) => drop(rpc.ask("eth_sendTransaction", json!([transaction]))),
            None => {}
        }
    }

    fn strike_send(&mut self, rpc: &Rpc, victim: &dyn Victim, call: &Json, fault: Fault) -> Json {
        self.release(rpc);
        let reply = relay(rpc, call);
        let seen = rpc.ask("eth_getTransactionByHash", json!([reply["result"]]))["result"].take();
        // The next run is met at a different point for each send.
        let delay = 6 + 7 * (self.tally.calls % 5);
        self.is_next_run = false;
        if matches!(fault, Fault::Dropped | Fault::KillWhenHidden) && seen.is_object() {
            rpc.call("anvil_dropTransaction", json!([seen["hash"]]));
        }
        match fault {
            _ if !seen.is_object() => {}
            Fault::KillWhenMined => mine(rpc),
            Fault::KillWhenPending | Fault::Stuck => self.held = Some((Release::Mine, delay)),
            Fault::KillWhenHidden => self.held = Some((Release::Resend(again(&seen, 1)), delay)),
            Fault::SpedUp => drop(rpc.ask("eth_sendTransaction", json!([again(&seen, 2)]))),
            Fault::Cancelled => drop(rpc.ask("eth_sendTransaction", json!([cancellation(&seen)]))),
            _ => {}
        }
        if matches!(fault, Fault::KillWhenMined | Fault::KillWhenPending | Fault::KillWhenHidden) {
            victim.kill();
        }
        reply
    }
}
