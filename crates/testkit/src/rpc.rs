use crate::{AUCTION_HOUSE, Action, Choice, Http, Operation, PACKS, Traffic, spares};
use alloy_primitives::{Address, Bytes, Log, U64};
use alloy_sol_types::SolCall;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use shapes_chain::{Config, Node, RpcServer};
use shapes_protocol::{Ladder, abi::IShapes};

/// A dev chain's JSON-RPC. It panics on any failure that it does not return.
#[derive(Clone)]
pub struct Rpc {
    http: Http,
    /// The node's URL.
    pub url: String,
    /// The address of the node's Shapes contract.
    pub shapes: Address,
}

impl Rpc {
    /// Asks the node where its contract is.
    pub fn new(url: &str) -> Self {
        let mut rpc = Self { http: Http::default(), url: url.into(), shapes: Address::ZERO };
        rpc.shapes = rpc.deployed("shapes");
        rpc
    }

    /// Serves a new dev chain from this process, until the process ends.
    pub fn of_new_chain() -> Self {
        let router = RpcServer::new(Node::open(&Config::default()).expect("nothing is stored")).into_router();
        let listener = Http::runtime().block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).expect("a free port");
        let url = format!("http://{}", listener.local_addr().expect("the listener is bound"));
        Http::runtime().spawn(async { axum::serve(listener, router).await });
        Self::new(&url)
    }

    fn deployed(&self, contract: &str) -> Address {
        Address::deserialize(&self.call("shapes_deployment", json!([]))[contract]).expect("an address")
    }

    /// Makes a request, and gives the whole reply, which may be an error.
    pub fn ask(&self, method: &str, params: Json) -> Json {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        self.http.send(&self.url, &[], Some(request.to_string())).expect("the node answers").json()
    }

    /// Makes a request that must succeed, and gives its result.
    pub fn call(&self, method: &str, params: Json) -> Json {
        let mut reply = self.ask(method, params);
        assert!(reply.get("result").is_some(), "{method}: {reply}");
        reply["result"].take()
    }

    /// The newest block's number.
    pub fn head(&self) -> u64 {
        U64::deserialize(self.call("eth_blockNumber", json!([]))).expect("a number").to()
    }

    /// The newest block's time.
    pub fn time(&self) -> u64 {
        let block = self.call("eth_getBlockByNumber", json!(["latest", false]));
        U64::deserialize(&block["timestamp"]).expect("a number").to()
    }

    /// A read of the Shapes contract.
    pub fn view<C: SolCall>(&self, call: C) -> C::Return {
        self.view_at(self.shapes, call)
    }

    /// A read of any contract.
    pub fn view_at<C: SolCall>(&self, contract: Address, call: C) -> C::Return {
        let output = self.call("eth_call", json!([{ "to": contract, "data": Bytes::from(call.abi_encode()) }]));
        C::abi_decode_returns(&Bytes::deserialize(output).expect("hex")).expect("the result decodes")
    }

    /// Sends from an unlocked account, and gives the receipt, or null while it waits for a block.
    pub fn send(&self, Operation { from, to, value, data }: &Operation) -> Json {
        let to = to.address(self.shapes);
        let transaction = json!({ "from": from, "to": to, "value": value, "data": data, "gas": "0x1000000" });
        let hash = self.call("eth_sendTransaction", json!([transaction]));
        self.call("eth_getTransactionReceipt", json!([hash]))
    }

    /// Sends the traffic's next operation, and gives the number of logs.
    pub fn step(&self, traffic: &mut Traffic) -> usize {
        let action = traffic.action();
        self.perform(traffic, &action).len()
    }

    /// Sends one operation for each choice, after any approvals that the traffic lacks.
    pub fn play(&self, traffic: &mut Traffic, choices: &[Choice]) {
        while let Some(approval) = traffic.missing_approval() {
            assert!(!self.perform(traffic, &approval).is_empty(), "an approval cannot fail");
        }
        for choice in choices {
            let action = traffic.chosen_action(*choice);
            self.perform(traffic, &action);
        }
    }

    /// Sends an action's operation at its time, unless that has passed, and gives the logs, which the traffic sees too.
    pub fn perform(&self, traffic: &mut Traffic, action: &Action) -> Vec<Log> {
        if let Some(time) = action.time.filter(|time| *time > self.time()) {
            self.call("evm_setNextBlockTimestamp", json!([time]));
        }
        let logs = Vec::<Log>::deserialize(&self.send(&action.operation)["logs"]).expect("a receipt");
        traffic.observe(&logs);
        if traffic.uses_custody() {
            traffic.observe_time(self.time());
        }
        logs
    }

    /// Traffic that starts from the chain as it is now, so a reorg calls for new traffic. This also puts the code of
    /// the spare collections, renderer, pointer targets and smart wallet in place, which mines no block.
    pub fn traffic(&self, seed: u64) -> Traffic {
        let renderer = self.deployed("renderer");
        let collection = self.deployed("collection");
        for (address, code) in spares::contracts(renderer, collection) {
            self.call("anvil_setCode", json!([address, code]));
        }
        let ladder = Ladder::new(self.view(IShapes::unitCall)).expect("a unit");
        let mut traffic = Traffic::new(seed, ladder, self.shapes, renderer, collection);
        traffic.observe_time(self.time());
        let contracts = [self.shapes, PACKS, AUCTION_HOUSE];
        let logs = self.call("eth_getLogs", json!([{ "fromBlock": "0x0", "address": contracts }]));
        traffic.observe(&Vec::<Log>::deserialize(logs).expect("logs"));
        traffic
    }
}
