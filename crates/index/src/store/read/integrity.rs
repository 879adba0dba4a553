//! Whether a database is damaged in a part that most reads never touch.

use super::Reader;
use crate::{Error, store::sql::sqlite::Stamp};
use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, Instant},
};

/// A damaged database is checked again after this long, or as soon as its file changes.
const RETRY: Duration = Duration::from_secs(30);
/// A sound file that keeps changing is checked for at most one part in this many of the time.
const REST_FACTOR: u32 = 200;

/// Watches a database for damage. Clones share what they know.
#[derive(Clone, Default)]
pub struct Integrity(Arc<Mutex<Option<Verdict>>>);

struct Verdict {
    is_damaged: bool,
    /// The file as it was then, unless the database is a server's.
    stamp: Option<Stamp>,
    given_at: Instant,
    /// How long the last check took.
    took: Duration,
    /// The last failed read that it takes into account.
    failed_at: Option<Instant>,
    is_being_checked: bool,
}

impl Integrity {
    /// What is known now. `failed_at` is when a read last met damage. A check that is due starts in the background.
    pub fn is_damaged(&self, reader: &Reader, failed_at: Option<Instant>) -> bool {
        let (stamp, now) = (reader.location().stamp(), Instant::now());
        let mut verdict = self.verdict();
        let verdict = verdict.get_or_insert(Verdict {
            is_damaged: false,
            stamp,
            given_at: now,
            took: Duration::ZERO,
            failed_at: None,
            is_being_checked: false,
        });
        if failed_at > verdict.failed_at {
            *verdict = Verdict { is_damaged: true, stamp, given_at: now, failed_at, ..*verdict };
        }
        let (has_changed, age) = (stamp != verdict.stamp, now.saturating_duration_since(verdict.given_at));
        let is_due = if verdict.is_damaged {
            has_changed || age > RETRY
        } else {
            has_changed && age > verdict.took * REST_FACTOR
        };
        if is_due && !verdict.is_being_checked {
            let (this, reader, failed_at) = (self.clone(), reader.clone(), verdict.failed_at);
            let checking = thread::Builder::new().name("integrity".into());
            verdict.is_being_checked = checking.spawn(move || this.check(&reader, stamp, failed_at)).is_ok();
        }
        verdict.is_damaged
    }

    fn check(&self, reader: &Reader, stamp: Option<Stamp>, failed_at: Option<Instant>) {
        let started_at = Instant::now();
        let damage = reader.check_integrity().err().filter(Error::is_damage);
        let mut verdict = self.verdict();
        let Some(verdict) = verdict.as_mut() else { return };
        if let Some(damage) = damage.as_ref().filter(|_| !verdict.is_damaged) {
            tracing::error!("{damage}; restore it, or index again into a new one");
        }
        *verdict = Verdict {
            // A read that failed meanwhile counts for more.
            is_damaged: damage.is_some() || verdict.failed_at != failed_at,
            stamp,
            given_at: Instant::now(),
            took: started_at.elapsed(),
            is_being_checked: false,
            ..*verdict
        };
    }

    fn verdict(&self) -> MutexGuard<'_, Option<Verdict>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
