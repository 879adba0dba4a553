//! Running servers, and their HTTP routes.

use super::{Process, Store, eventually, shapes, wait_until};
use serde_json::{Value as Json, json};
use shapes_testkit::{Http, Reply, Rpc};
use std::{ops::Deref, process::Command};

pub(crate) struct Api {
    pub(crate) url: String,
    pub(crate) http: Http,
}

impl Api {
    fn of(process: &Process) -> Self {
        Self { url: process.url_after("GraphQL"), http: Http::default() }
    }

    pub(crate) fn get(&self, path: &str) -> Reply {
        self.http.send(&format!("{}{path}", self.url), &[], None).unwrap()
    }

    pub(crate) fn post(&self, body: String) -> Reply {
        self.http.send(&format!("{}/graphql", self.url), &[], Some(body)).unwrap()
    }

    /// The whole GraphQL reply.
    pub(crate) fn ask(&self, query: &str) -> Json {
        self.post(json!({ "query": query }).to_string()).json()
    }

    /// The data of a GraphQL reply that must have no errors.
    #[track_caller]
    pub(crate) fn query(&self, query: &str) -> Json {
        let mut reply = self.ask(query);
        assert!(reply["errors"].is_null(), "{query}: {reply}");
        reply["data"].take()
    }

    /// The body of /ready, once it has this phase.
    #[track_caller]
    pub(crate) fn reaches(&self, phase: &str) -> Json {
        eventually(&format!("the index is {phase}"), || {
            Some(self.get("/ready").json()).filter(|ready| ready["phase"] == phase)
        })
    }

    #[track_caller]
    pub(crate) fn catches_up(&self, rpc: &Rpc) {
        let head = rpc.head();
        wait_until("the index is ready at the head", || {
            let ready = self.get("/ready");
            ready.status == 200 && ready.json()["block"] == head
        });
    }
}

/// `shapes index` or `shapes serve`.
pub(crate) struct Index<'store> {
    pub(crate) process: Process,
    api: Api,
    /// The borrow keeps a test from removing a database that it still queries.
    _store: &'store Store,
}

impl Deref for Index<'_> {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

impl<'store> Index<'store> {
    pub(crate) fn start(rpc_url: &str, store: &'store Store, flags: &str) -> Self {
        Self::run(shapes(&format!("index --port 0 --rpc-url {rpc_url} --database {store} {flags}")), store)
    }

    pub(crate) fn serve(store: &'store Store, flags: &str) -> Self {
        Self::run(shapes(&format!("serve --port 0 --database {store} {flags}")), store)
    }

    /// Runs a command that serves this store.
    pub(crate) fn run(command: Command, store: &'store Store) -> Self {
        let process = Process::start(command);
        Self { api: Api::of(&process), process, _store: store }
    }
}

/// `shapes dev`, with its sample history indexed.
pub(crate) struct Dev {
    pub(crate) process: Process,
    pub(crate) api: Api,
    pub(crate) rpc: Rpc,
}

impl Dev {
    pub(crate) fn run(command: Command) -> Self {
        let process = Process::start(command);
        let api = Api::of(&process);
        let rpc = Rpc::new(&process.url_after("JSON-RPC"));
        api.catches_up(&rpc);
        Self { process, api, rpc }
    }
}
