mod chain;
mod index;
mod oracle;
mod port;
mod postgres;
mod process;
mod proxy;
mod store;

pub(crate) use chain::{Chain, LOCKS, PRESENTATION_CHANGES, quantity};
pub(crate) use index::{Api, Dev, Index};
pub(crate) use oracle::{Rows, assert_equals_fresh_sync, exports, fresh_sync};
pub(crate) use port::ReservedPort;
pub(crate) use postgres::Postgres;
pub(crate) use process::{Process, Run, fails, shapes, shapes_after, succeeds};
pub(crate) use proxy::{Proxy, Verdict};
pub(crate) use store::{Row, Store, json_column};

use std::{
    path::{Path, PathBuf},
    thread::sleep,
    time::{Duration, Instant},
};

/// Waits for something that must happen. The limit only keeps a failure from hanging.
#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        sleep(Duration::from_millis(15));
    }
}

/// Waits for a condition that must come true.
#[track_caller]
pub(crate) fn wait_until(what: &str, mut is_true: impl FnMut() -> bool) {
    eventually(what, || is_true().then_some(()));
}

/// A path that is given from the root of the repository.
pub(crate) fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}
