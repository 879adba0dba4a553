//! Running servers, and their HTTP routes.

use super::{Process, Store, assert_has_the_chains_history, eventually, keep_checking, shapes, wait_until};
use serde_json::{Value as Json, json};
use shapes_testkit::{Http, Reply, Rpc};
use std::{
    ops::{Deref, RangeInclusive},
    process::Command,
};

/// The flag for a test that is not about calls, and so need not wait for the chain's rhythm.
pub(crate) const QUICK: &str = "--poll-interval 25";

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

    /// Every row of a list, with these fields. `arguments` may be empty.
    #[track_caller]
    pub(crate) fn all(&self, list: &str, arguments: &str, fields: &str) -> Vec<Json> {
        let mut rows = Vec::new();
        let mut after = Json::Null;
        loop {
            let selection = format!("items {{ {fields} }} pageInfo {{ endCursor hasNextPage }}");
            let mut data =
                self.query(&format!("{{ {list}(limit: 1000, after: {after}, {arguments}) {{ {selection} }} }}"));
            rows.append(data[list]["items"].as_array_mut().unwrap());
            if data[list]["pageInfo"]["hasNextPage"] != true {
                return rows;
            }
            after = data[list]["pageInfo"]["endCursor"].take();
        }
    }

    /// The body of /ready, once it has this phase.
    #[track_caller]
    pub(crate) fn reaches(&self, phase: &str) -> Json {
        eventually(&format!("the index is {phase}"), || {
            Some(self.get("/ready").json()).filter(|ready| ready["phase"] == phase)
        })
    }

    /// The reason that /ready gives, once it has this phase and the reason holds this text.
    #[track_caller]
    pub(crate) fn reaches_because(&self, phase: &str, text: &str) -> String {
        eventually(&format!("the index is {phase} because of {text:?}"), || {
            let ready = self.get("/ready").json();
            let reason = ready["reason"].as_str()?;
            (ready["phase"] == phase && reason.contains(text)).then(|| reason.into())
        })
    }

    /// Waits until the index has committed this block or a later one, and gives that.
    #[track_caller]
    pub(crate) fn passes(&self, block: u64) -> u64 {
        eventually(&format!("the index has block {block}"), || {
            self.get("/ready").json()["block"].as_u64().filter(|held| *held >= block)
        })
    }

    #[track_caller]
    pub(crate) fn assert_phase(&self, phase: &str) {
        let ready = self.get("/ready").json();
        assert_eq!(ready["phase"], phase, "{ready}");
    }

    /// The sum of the series in /metrics whose name and labels begin with this text, if there are any.
    pub(crate) fn metric(&self, series: &str) -> Option<u64> {
        let page = self.get("/metrics").text;
        let lines = page.lines().filter(|line| line.starts_with(series));
        lines.map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).reduce(|sum, value| sum + value)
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
    pub(crate) store: &'store Store,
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
        Self { api: Api::of(&process), process, store }
    }

    /// Checks that the index is right as soon as it says that it is ready at the head.
    #[track_caller]
    pub(crate) fn ends_right(&self, rpc: &Rpc) {
        self.catches_up(rpc);
        assert_has_the_chains_history(self.store, rpc);
    }

    /// Checks that the index stalls, without flapping, and names a range with these blocks and the ways out.
    #[track_caller]
    pub(crate) fn stalls_for_lack_of(&self, lacking: RangeInclusive<u64>) {
        let reason = self.reaches_because("stalled", "--archive");
        assert!(reason.contains("--rpc-url"), "{reason}");
        let named = range_in(&reason).unwrap_or_else(|| panic!("no blocks are named: {reason}"));
        assert!(named.contains(lacking.start()) && named.contains(lacking.end()), "{lacking:?}: {reason}");
        keep_checking(|| assert_eq!(self.get("/ready").status, 503));
        let log = self.process.log();
        let since_the_stall = log.split_once("--archive").expect("the stall is logged").1;
        assert!(!since_the_stall.contains(r#"phase="syncing""#), "{log}");
    }
}

/// The first "blocks A to B" in a text.
fn range_in(text: &str) -> Option<RangeInclusive<u64>> {
    let number = |word: &str| word.replace([',', ';', ':', '.'], "").parse().ok();
    let words: Vec<&str> = text.split_whitespace().collect();
    words.windows(4).find_map(|words| match words {
        ["blocks", first, "to", last] => Some(number(first)?..=number(last)?),
        _ => None,
    })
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
