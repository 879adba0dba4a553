//! JSON-RPC 2.0 over HTTP and WebSocket.

mod controls;
mod error;
mod eth;
mod fees;
mod filters;
mod http;
mod logs;
mod params;
mod socket;

pub use error::RpcError;
pub(crate) use filters::Filters;

use crate::Node;
use params::Params;
use serde::Serialize;
use serde_json::Value;

/// The largest request body or WebSocket message.
const MAX_REQUEST: usize = 8 << 20;
const MAX_BATCH: usize = 10_000;
/// Once a batch's reply is this long, its remaining calls are refused.
const MAX_REPLY: usize = 256 << 20;

/// A result is JSON text.
type Answer = Result<String, RpcError>;

fn answer(result: impl Serialize) -> Answer {
    serde_json::to_string(&result).map_err(RpcError::internal)
}

impl Node {
    /// One call, without a server in between. It blocks.
    pub fn request(&self, method: &str, params: Value) -> Result<Value, RpcError> {
        serde_json::from_str(&self.dispatch(method, &Params::new(params)?)?).map_err(RpcError::internal)
    }

    fn dispatch(&self, method: &str, params: &Params) -> Answer {
        match method.split_once('_') {
            Some(("evm", "mine")) => controls::evm_mine(self, params),
            Some(("anvil" | "evm" | "hardhat", control)) => controls::call(self, control, params),
            _ => eth::call(self, method, params),
        }
        .map_err(|error| error.naming(method))
    }
}

/// Answers a message: one call or a batch. `None` when it holds only notifications.
fn reply(message: &[u8], mut dispatch: impl FnMut(&str, &Params) -> Answer) -> Option<String> {
    match serde_json::from_slice(message.strip_prefix("\u{feff}".as_bytes()).unwrap_or(message)) {
        Err(error) => Some(RpcError::unparsable(error).envelope(&Value::Null)),
        Ok(Value::Array(calls)) if calls.is_empty() || calls.len() > MAX_BATCH => {
            Some(RpcError::invalid_request(format!("a batch holds 1 to {MAX_BATCH} calls")).envelope(&Value::Null))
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

fn reply_to(mut call: Value, dispatch: impl FnOnce(&str, &Params) -> Answer) -> Option<String> {
    let params = call.get_mut("params").map(Value::take).unwrap_or_default();
    let id = call.get("id");
    let has_valid_id = id.is_none_or(|id| id.is_null() || id.is_number() || id.is_string());
    let (Some(method), true) = (call["method"].as_str(), has_valid_id && call["jsonrpc"] == "2.0") else {
        let error = RpcError::invalid_request(r#"a call is like {"jsonrpc":"2.0","id":1,"method":"eth_chainId"}"#);
        return Some(error.envelope(id.filter(|_| has_valid_id).unwrap_or(&Value::Null)));
    };
    let outcome = Params::new(params).and_then(|params| dispatch(method, &params));
    id.map(|id| match outcome {
        // In place, since a result can be many megabytes.
        Ok(mut result) => {
            result.insert_str(0, &format!(r#"{{"jsonrpc":"2.0","id":{id},"result":"#));
            result + "}"
        }
        Err(error) => error.envelope(id),
    })
}
