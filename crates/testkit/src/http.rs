use crate::{Operation, Traffic};
use alloy_primitives::{Address, Bytes, Log};
use alloy_sol_types::SolCall;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use std::{sync::LazyLock, time::Duration};
use tokio::runtime::Runtime;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().expect("threads can start"));

/// A blocking HTTP client.
#[derive(Clone)]
pub struct Http(reqwest::Client);

/// An HTTP response.
#[derive(Debug)]
pub struct Reply {
    /// Its status.
    pub status: u16,
    /// Its headers.
    pub headers: reqwest::header::HeaderMap,
    /// Its body.
    pub text: String,
}

impl Reply {
    /// The body, or null if it is not JSON.
    pub fn json(&self) -> Json {
        serde_json::from_str(&self.text).unwrap_or_default()
    }
}

impl Default for Http {
    fn default() -> Self {
        #[allow(deprecated, reason = "the client needs some provider, though it never uses TLS")]
        drop(rustls::crypto::ring::default_provider().install_default());
        let builder = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(Duration::from_secs(120));
        Self(builder.build().expect("the settings are valid"))
    }
}

impl Http {
    /// The runtime on which requests run.
    pub fn runtime() -> &'static Runtime {
        &RUNTIME
    }

    /// A POST if there is a body, or else a GET. `None` if nothing answers.
    pub fn send(&self, url: &str, headers: &[(&str, &str)], body: Option<String>) -> Option<Reply> {
        let request = match body {
            Some(body) => self.0.post(url).header("content-type", "application/json").body(body),
            None => self.0.get(url),
        };
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        RUNTIME.block_on(async {
            let response = request.send().await.ok()?;
            Some(Reply {
                status: response.status().as_u16(),
                headers: response.headers().clone(),
                text: response.text().await.ok()?,
            })
        })
    }
}

/// A dev chain's JSON-RPC. It panics on any failure that it does not return.
#[derive(Clone)]
pub struct Rpc {
    http: Http,
    /// The node.
    pub url: String,
    /// Its Shapes contract.
    pub shapes: Address,
}

impl Rpc {
    /// Asks the node where its contract is.
    pub fn new(url: &str) -> Self {
        let rpc = Self { http: Http::default(), url: url.into(), shapes: Address::ZERO };
        Self {
            shapes: Address::deserialize(&rpc.call("shapes_deployment", json!([]))["shapes"]).expect("an address"),
            ..rpc
        }
    }

    /// The whole reply.
    pub fn ask(&self, method: &str, params: Json) -> Json {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        self.http.send(&self.url, &[], Some(request.to_string())).expect("the node answers").json()
    }

    /// The result.
    pub fn call(&self, method: &str, params: Json) -> Json {
        let mut reply = self.ask(method, params);
        assert!(reply.get("result").is_some(), "{method}: {reply}");
        reply["result"].take()
    }

    /// The newest block's number.
    pub fn head(&self) -> u64 {
        alloy_primitives::U64::deserialize(self.call("eth_blockNumber", json!([]))).expect("a number").to()
    }

    /// A read of the contract.
    pub fn view<C: SolCall>(&self, call: C) -> C::Return {
        let output = self.call("eth_call", json!([{ "to": self.shapes, "data": Bytes::from(call.abi_encode()) }]));
        C::abi_decode_returns(&Bytes::deserialize(output).expect("hex")).expect("the result decodes")
    }

    /// Sends from an unlocked account, and gives the receipt, or null while it waits for a block.
    pub fn send(&self, Operation { from, value, data }: &Operation) -> Json {
        let transaction = json!({ "from": from, "to": self.shapes, "value": value, "data": data, "gas": "0x1000000" });
        self.call("eth_getTransactionReceipt", json!([self.call("eth_sendTransaction", json!([transaction]))]))
    }

    /// Sends the traffic's next operation, and gives the number of logs.
    pub fn step(&self, traffic: &mut Traffic) -> usize {
        let logs = Vec::<Log>::deserialize(&self.send(&traffic.operation())["logs"]).expect("a receipt");
        traffic.observe(&logs);
        logs.len()
    }

    /// Traffic that starts from the chain as it is now.
    pub fn traffic(&self, seed: u64) -> Traffic {
        let mut traffic = Traffic::new(
            seed,
            shapes_protocol::Ladder::new(self.view(shapes_protocol::abi::IShapes::unitCall)).expect("a unit"),
        );
        let logs = self.call("eth_getLogs", json!([{ "fromBlock": "0x0", "address": self.shapes }]));
        traffic.observe(&Vec::<Log>::deserialize(logs).expect("logs"));
        traffic
    }
}
