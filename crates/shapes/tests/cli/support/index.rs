use super::{Postgres, Process, eventually, shapes, succeeds};
use serde_json::{Value as Json, json};
use shapes_testkit::{Http, Reply, Rpc};
use std::{fmt, ops::Deref};
use tempfile::TempDir;

/// An empty database. It displays as the value of `--database`.
pub(crate) enum Store {
    Sqlite(TempDir),
    Postgres(Postgres),
}

impl Store {
    pub(crate) fn sqlite() -> Self {
        Self::Sqlite(TempDir::new().unwrap())
    }

    pub(crate) fn both() -> impl Iterator<Item = Self> {
        [Self::sqlite, || Self::Postgres(Postgres::start())].into_iter().map(|open| open())
    }

    /// A new SQLite index of the chain up to this block.
    pub(crate) fn synced(rpc: &Rpc, block: u64) -> Self {
        let store = Self::sqlite();
        succeeds(&format!("index --port 0 --rpc-url {} --database {store} --until-block {block}", rpc.url));
        store
    }
}

impl fmt::Display for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(directory) => directory.path().join("index.db").display().fmt(f),
            Self::Postgres(server) => server.url().fmt(f),
        }
    }
}

/// Every token, edge and activity row.
pub(crate) fn rows(store: &Store) -> String {
    ["tokens", "edges", "activity"].map(|table| succeeds(&format!("export {table} --database {store}"))).concat()
}

pub(crate) struct Api {
    pub(crate) url: String,
    pub(crate) http: Http,
}

impl Api {
    pub(crate) fn get(&self, path: &str) -> Reply {
        self.http.send(&format!("{}{path}", self.url), &[], None).unwrap()
    }

    pub(crate) fn post(&self, body: String) -> Reply {
        self.http.send(&format!("{}/graphql", self.url), &[], Some(body)).unwrap()
    }

    pub(crate) fn ask(&self, query: &str) -> Json {
        self.post(json!({ "query": query }).to_string()).json()
    }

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
        eventually("the index is ready at the head", || {
            let ready = self.get("/ready");
            (ready.status == 200 && ready.json()["block"] == head).then_some(())
        });
    }
}

pub(crate) struct Index {
    pub(crate) process: Process,
    api: Api,
}

impl Deref for Index {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

impl Index {
    pub(crate) fn start(rpc_url: &str, store: &Store, flags: &str) -> Self {
        Self::from(Process::start(shapes(&format!("index --port 0 --rpc-url {rpc_url} --database {store} {flags}"))))
    }

    pub(crate) fn serve(store: &Store, flags: &str) -> Self {
        Self::from(Process::start(shapes(&format!("serve --port 0 --database {store} {flags}"))))
    }
}

impl From<Process> for Index {
    fn from(process: Process) -> Self {
        Self { api: Api { url: process.url_after("GraphQL"), http: Http::default() }, process }
    }
}
