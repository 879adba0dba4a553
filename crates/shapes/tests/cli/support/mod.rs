mod chain;
mod index;
mod oracle;
mod process;
mod proxy;
mod store;

pub(crate) use chain::{Chain, LOCKS, PRESENTATION_CHANGES, quantity};
pub(crate) use index::{Api, Dev, Index};
pub(crate) use oracle::{Rows, assert_equals_fresh_sync, exports, fresh_sync};
pub(crate) use process::{Process, Run, fails, shapes, shapes_after, succeeds};
pub(crate) use proxy::{Proxy, Verdict};
pub(crate) use shapes_testkit::{Postgres, ReservedPort, eventually};
pub(crate) use store::{Row, Store, json_column};

use std::path::{Path, PathBuf};

/// Waits for a condition that must come true.
#[track_caller]
pub(crate) fn wait_until(what: &str, mut is_true: impl FnMut() -> bool) {
    eventually(what, || is_true().then_some(()));
}

/// A path that is given from the root of the repository.
pub(crate) fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}
