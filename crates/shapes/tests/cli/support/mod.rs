mod chain;
mod index;
mod oracle;
mod process;
mod provider;
mod proxy;
mod relay;
mod store;
mod story;

pub(crate) use chain::{Chain, LOCKS, PRESENTATION_CHANGES, Transfer, quantity};
pub(crate) use index::{Api, Dev, Index, QUICK};
pub(crate) use oracle::{Rows, assert_equals_fresh_sync, assert_has_the_chains_history, exports, fresh_sync};
pub(crate) use process::{Process, Run, fails, shapes, shapes_after, shapes_unprivileged, succeeds};
pub(crate) use provider::{Provider, Quirk};
pub(crate) use proxy::{Proxy, Verdict};
pub(crate) use relay::Relay;
pub(crate) use shapes_testkit::{Postgres, ReservedPort, eventually};
pub(crate) use store::{Row, Store, json_column};
pub(crate) use story::{ALICE, BOB, CAROL, Story, wei};

use std::{
    path::{Path, PathBuf},
    thread::sleep,
    time::{Duration, Instant},
};

/// Long enough for an index to have tried again several times.
const WATCH: Duration = Duration::from_secs(2);

/// Waits for a condition that must come true.
#[track_caller]
pub(crate) fn wait_until(what: &str, mut is_true: impl FnMut() -> bool) {
    eventually(what, || is_true().then_some(()));
}

/// Makes the same assertions for a while. A slow machine makes this see less, but never makes it fail.
pub(crate) fn keep_checking(mut check: impl FnMut()) {
    let started = Instant::now();
    while started.elapsed() < WATCH {
        check();
        sleep(Duration::from_millis(50));
    }
    check();
}

/// A path that is given from the root of the repository.
pub(crate) fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}
