//! JSON-RPC 2.0 over HTTP and WebSocket.

mod blocks;
mod controls;
mod error;
mod eth;
mod fees;
mod filters;
mod hardhat;
mod http;
mod logs;
mod params;
mod simulate;
mod socket;
mod traces;
mod txpool;

pub use error::RpcError;

use crate::Node;
use filters::Filters;
use params::Params;
use serde::Serialize;
use serde_json::Value;
use std::sync::Arc;

/// The largest request body or WebSocket message.
const MAX_REQUEST: usize = 8 << 20;
const MAX_BATCH: usize = 10_000;
/// Once a batch's reply is this long, its remaining calls are refused.
const MAX_REPLY: usize = 256 << 20;

/// A call's result as JSON text, or its error.
type Answer = Result<String, RpcError>;

fn answer(result: impl Serialize) -> Answer {
    serde_json::to_string(&result).map_err(RpcError::internal)
}

/// A dev chain's JSON-RPC. Clones share the filters that clients have installed.
#[derive(Clone)]
pub struct RpcServer {
    node: Node,
    filters: Arc<Filters>,
}

impl RpcServer {
    /// Answers for this node.
    pub fn new(node: Node) -> Self {
        Self { node, filters: Arc::default() }
    }

    /// Answers one call, without a network in between. It blocks.
    pub fn request(&self, method: &str, params: Value) -> Result<Value, RpcError> {
        let result = self.dispatch(method, &Params::new(params)?)?;
        serde_json::from_str(&result).map_err(RpcError::internal)
    }

    fn dispatch(&self, method: &str, params: &Params) -> Answer {
        let answer = match method.split_once('_') {
            Some(("evm", "mine")) => controls::evm_mine(&self.node, params),
            Some(("anvil" | "evm", control)) => controls::call(&mut self.node.write(), control, params),
            Some(("hardhat", control)) => hardhat::call(&mut self.node.write(), control, params),
            Some(("debug" | "trace", _)) => traces::call(&self.node, method, params),
            _ => eth::call(self, method, params),
        };
        answer.map_err(|error| error.name_unknown_method(method))
    }
}

/// Answers a message: one call or a batch. `None` when it holds only notifications.
fn reply(message: &[u8], mut dispatch: impl FnMut(&str, &Params) -> Answer) -> Option<String> {
    match serde_json::from_slice(message.strip_prefix("\u{feff}".as_bytes()).unwrap_or(message)) {
        Err(error) => Some(RpcError::unparsable(error).to_reply(&Value::Null)),
        Ok(Value::Array(calls)) if calls.is_empty() || calls.len() > MAX_BATCH => {
            Some(RpcError::invalid_request(format!("a batch holds 1 to {MAX_BATCH} calls")).to_reply(&Value::Null))
        }
        Ok(Value::Array(calls)) => {
            let mut replies = String::new();
            for call in calls {
                let is_full = replies.len() > MAX_REPLY;
                let full = || RpcError::over_limit("the batch's reply is too large; send fewer calls");
                let reply =
                    reply_to(call, |method, params| if is_full { Err(full()) } else { dispatch(method, params) });
                if let Some(reply) = reply {
                    replies.push(if replies.is_empty() { '[' } else { ',' });
                    replies.push_str(&reply);
                }
            }
            (!replies.is_empty()).then(|| replies + "]")
        }
        Ok(call) => reply_to(call, dispatch),
    }
}

/// Runs one call. `None` for a notification, which is a call without an id.
fn reply_to(mut call: Value, dispatch: impl FnOnce(&str, &Params) -> Answer) -> Option<String> {
    let params = call.get_mut("params").map(Value::take).unwrap_or_default();
    let id = call.get("id");
    let has_valid_id = id.is_none_or(|id| id.is_null() || id.is_number() || id.is_string());
    let is_well_formed = has_valid_id && call["jsonrpc"] == "2.0";
    let Some(method) = call["method"].as_str().filter(|_| is_well_formed) else {
        let error = RpcError::invalid_request(r#"a call is like {"jsonrpc":"2.0","id":1,"method":"eth_chainId"}"#);
        return Some(error.to_reply(id.filter(|_| has_valid_id).unwrap_or(&Value::Null)));
    };
    let outcome = Params::new(params).and_then(|params| dispatch(method, &params));
    id.map(|id| match outcome {
        // The reply is built around the result in place, since a result can be many megabytes.
        Ok(mut result) => {
            result.insert_str(0, &format!(r#"{{"jsonrpc":"2.0","id":{id},"result":"#));
            result + "}"
        }
        Err(error) => error.to_reply(id),
    })
}
