//! What a command and its tabs share: the open request, the progress, and which tabs are still there.

use super::{
    SigningError,
    request::{Answer, Question, Request, TabId},
};
use serde::Serialize;
use std::{
    collections::HashMap,
    time::{Duration, Instant},
};
use tokio::sync::watch;

/// A tab with no poll open for this long is gone. Polls show presence because browsers slow a hidden tab's timers.
const LONGEST_ABSENCE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(super) struct Board {
    /// Rises whenever the tabs have something new to see.
    version: u64,
    request: Option<Request>,
    progress: Vec<String>,
    ended: bool,
    tabs: HashMap<TabId, Presence>,
}

struct Presence {
    open_polls: usize,
    last_seen: Instant,
}

impl Presence {
    fn is_there(&self, now: Instant) -> bool {
        self.open_polls > 0 || now.duration_since(self.last_seen) < LONGEST_ABSENCE
    }
}

/// The board as a tab sees it.
#[derive(Serialize)]
pub(super) struct View {
    version: u64,
    request: Option<Offer>,
    /// The lines that the tab does not have yet.
    progress: Vec<String>,
    pub(super) ended: bool,
}

#[derive(Serialize)]
struct Offer {
    id: u64,
    #[serde(flatten)]
    question: Question,
}

impl Board {
    pub(super) fn tell(&mut self, text: &str) {
        self.progress.push(text.into());
        self.version += 1;
    }

    pub(super) fn end(&mut self) {
        self.ended = true;
        self.version += 1;
    }

    pub(super) fn offer(&mut self, question: Question) {
        self.version += 1;
        self.request = Some(Request::new(self.version, question));
    }

    /// The open request, if it has this id.
    pub(super) fn request(&mut self, id: u64) -> Option<&mut Request> {
        self.request.as_mut().filter(|request| request.id == id)
    }

    /// Withdraws the open request if it is over, and gives its result. No tab can claim it or hand it over afterwards.
    pub(super) fn conclude(&mut self, timed_out: bool, now: Instant) -> Option<Result<Answer, SigningError>> {
        let request = self.request.as_ref()?;
        let result = request.result(now).or_else(|| {
            let reason = match request.claimant() {
                Some(tab) if !self.has_tab(tab, now) => "the page was closed or reloaded",
                _ if !timed_out => return None,
                Some(_) => "the wallet did not answer in time",
                None if self.has_tabs(now) => "the page found no wallet, or none was chosen in time",
                None => "the page was not opened in time",
            };
            Some(request.give_up(reason))
        })?;
        self.request = None;
        self.version += 1;
        Some(result)
    }

    pub(super) fn view(&self, lines_known: usize) -> View {
        View {
            version: self.version,
            request: self.request.as_ref().map(|request| Offer { id: request.id, question: request.question.clone() }),
            progress: self.progress.iter().skip(lines_known).cloned().collect(),
            ended: self.ended,
        }
    }

    pub(super) fn see_tab(&mut self, tab: TabId, now: Instant) {
        self.tabs.retain(|_, presence| presence.is_there(now));
        self.tabs.entry(tab).or_insert(Presence { open_polls: 0, last_seen: now }).last_seen = now;
    }

    pub(super) fn open_poll(&mut self, tab: TabId, now: Instant) {
        self.tabs.entry(tab).or_insert(Presence { open_polls: 0, last_seen: now }).open_polls += 1;
    }

    pub(super) fn close_poll(&mut self, tab: TabId, now: Instant) {
        if let Some(presence) = self.tabs.get_mut(&tab) {
            presence.open_polls = presence.open_polls.saturating_sub(1);
            presence.last_seen = now;
        }
    }

    pub(super) fn forget_tab(&mut self, tab: TabId) {
        self.tabs.remove(&tab);
    }

    fn has_tab(&self, tab: TabId, now: Instant) -> bool {
        self.tabs.get(&tab).is_some_and(|presence| presence.is_there(now))
    }

    pub(super) fn has_tabs(&self, now: Instant) -> bool {
        self.tabs.values().any(|presence| presence.is_there(now))
    }
}

/// The board behind a lock. A change that tabs can see wakes their polls.
#[derive(Clone)]
pub(super) struct SharedBoard(watch::Sender<Board>);

impl SharedBoard {
    pub(super) fn new(board: Board) -> Self {
        Self(watch::Sender::new(board))
    }

    pub(super) fn read<T>(&self, read: impl FnOnce(&Board) -> T) -> T {
        read(&self.0.borrow())
    }

    pub(super) fn change<T>(&self, change: impl FnOnce(&mut Board) -> T) -> T {
        let mut result = None;
        self.0.send_if_modified(|board| {
            let before = board.version;
            result = Some(change(board));
            board.version != before
        });
        result.expect("the channel runs the change")
    }

    /// Waits until the board is not the one that a tab has seen.
    pub(super) async fn changed_from(&self, version: Option<u64>) {
        let mut changes = self.0.subscribe();
        changes.wait_for(|board| Some(board.version) != version).await.expect("this sender keeps the channel open");
    }
}
