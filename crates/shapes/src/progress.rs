//! Progress: a bar on a terminal, and a log line now and then elsewhere.

use indicatif::{HumanDuration, MultiProgress, ProgressBar, ProgressStyle};
use shapes_index::{Phase, Status};
use std::{
    sync::OnceLock,
    time::{Duration, Instant},
};
use tokio::sync::watch;

const REDRAW: Duration = Duration::from_millis(100);
const LOG_EVERY: Duration = Duration::from_secs(5);

static BARS: OnceLock<MultiProgress> = OnceLock::new();

pub(crate) fn enable() {
    BARS.get_or_init(MultiProgress::new);
}

/// Lets `write` use the terminal without a bar in the way.
pub(crate) fn suspend<T>(write: impl FnOnce() -> T) -> T {
    match BARS.get() {
        Some(bars) => bars.suspend(write),
        None => write(),
    }
}

pub(crate) struct Progress {
    bar: ProgressBar,
    unit: &'static str,
    logged_at: Instant,
}

impl Progress {
    pub(crate) fn new(unit: &'static str) -> Self {
        let template = format!("{{bar:32}} {{percent:>3}}%  {{human_pos}} of {{human_len}} {unit}  ETA {{eta}}");
        let style = ProgressStyle::with_template(&template).expect("the template is well formed");
        let bar =
            BARS.get().map_or_else(ProgressBar::hidden, |bars| bars.add(ProgressBar::no_length().with_style(style)));
        Self { bar, unit, logged_at: Instant::now() }
    }

    pub(crate) fn set(&mut self, done: u64, total: u64) {
        self.bar.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
        if BARS.get().is_none() && self.logged_at.elapsed() >= LOG_EVERY {
            self.logged_at = Instant::now();
            tracing::info!("{done} of {total} {}, ETA {:#}", self.unit, HumanDuration(self.bar.eta()));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// Shows each sync of an indexer, until the indexer ends.
pub(crate) async fn show_sync(status: watch::Receiver<Status>) {
    let mut sync: Option<(u64, Progress)> = None;
    while status.has_changed().is_ok() {
        let Status { phase, start, block, target, .. } = *status.borrow();
        let next = block.map(|block| block + 1).or(start);
        // At the head, what remains is a backfill.
        let backfill = status.borrow().incomplete.iter().map(|it| it.from_block).min().filter(|_| next > target);
        match (phase, backfill.or(next), target) {
            (Phase::Syncing, Some(next), Some(target)) => {
                sync.take_if(|(first, _)| next < *first);
                let (first, progress) = sync.get_or_insert_with(|| (next, Progress::new("blocks")));
                progress.set(next.saturating_sub(*first), (target + 1).saturating_sub(*first));
            }
            _ => sync = None,
        }
        tokio::time::sleep(REDRAW).await;
    }
}
