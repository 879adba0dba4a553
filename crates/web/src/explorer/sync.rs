//! The line that tops every page and says how the index stands. `live.js` asks for it to learn when a page is old.

use super::{layout::sentence, parts::count};
use crate::{app::App, failure::Failure};
use alloy_primitives::{hex, keccak256};
use axum::{
    extract::State,
    http::header,
    response::{Html, IntoResponse},
};
use maud::{Markup, Render, html};
use shapes_index::{AuditState, Phase, Status, store::Snapshot};
use std::sync::Arc;

/// Names what a snapshot holds. A page is current for as long as the index has the version that it was made from.
pub(super) struct Version {
    block: Option<u64>,
    tag: String,
}

impl Version {
    pub(super) fn read(snapshot: &mut Snapshot, phase: Phase) -> Result<Self, Failure> {
        let position = snapshot.position()?;
        // Mending replaces rows under the same newest block, and so does a backfill.
        let unwind = snapshot.unwinds()?.pop();
        let lacks =
            snapshot.custodians().ok().map(|all| all.iter().map(|it| it.incomplete.clone()).collect::<Vec<_>>());
        let gap = snapshot.incomplete_movements()?;
        let do_clocks_run = phase == Phase::Ready;
        let digest = keccak256(format!("{:?}", (position, unwind, lacks, gap, do_clocks_run)));
        Ok(Self { block: position.map(|block| block.number), tag: hex::encode(&digest[..8]) })
    }
}

pub(super) struct SyncLine {
    status: Status,
    /// `None` if the database was not read.
    version: Option<String>,
}

impl SyncLine {
    /// The block is the snapshot's, since the writer may have moved on since it gave its status.
    pub(super) fn new(mut status: Status, version: Result<Version, Failure>) -> Self {
        status.block = version.as_ref().ok().and_then(|version| version.block);
        match version {
            Err(failure) if status.phase.is_ready() => Self::unversioned(Status::stalled(failure.message)),
            version => Self { status, version: version.ok().map(|version| version.tag) },
        }
    }

    pub(super) const fn unversioned(status: Status) -> Self {
        Self { status, version: None }
    }
}

impl Render for SyncLine {
    fn render(&self) -> Markup {
        let Self { status, version } = self;
        let name = match status.phase {
            Phase::Ready => "Live",
            Phase::Finished => "Finished",
            Phase::Syncing | Phase::Standby => "Syncing",
            Phase::Stalled => "Stalled",
            Phase::Halted => "Halted",
        };
        html! {
            p #sync .trouble[!status.phase.is_ready()] data-block=[status.block] data-version=[version] {
                strong { (name) }
                @if let Some(block) = status.block { " at block " (count(block)) }
                @if !status.phase.is_ready() {
                    @if let Some((block, target)) = status.block.zip(status.target) { " of " (count(target.max(block))) }
                    ". " (sentence(&status.reason)) " What is shown may be out of date."
                } @else if let Some(audit) = audit_state(status) {
                    ". " (audit)
                }
            }
        }
    }
}

fn audit_state(status: &Status) -> Option<String> {
    match (status.audit.state, status.audit.block.map(count)) {
        (AuditState::Unavailable, None) => Some("The node allows no audit.".into()),
        (AuditState::Unavailable, Some(block)) => {
            Some(format!("The node allows no audit; the last was at block {block}."))
        }
        (_, Some(block)) => Some(format!("Audited in full at block {block}.")),
        (AuditState::Agreed, None) => Some("The totals have been audited, and the tokens come next.".into()),
        (_, None) => None,
    }
}

pub(super) async fn live(State(app): State<Arc<App>>) -> impl IntoResponse {
    let status = app.status().await;
    let phase = status.phase;
    let version = app.read(move |snapshot| Version::read(snapshot, phase)).await;
    ([(header::CACHE_CONTROL, "no-store")], Html(SyncLine::new(status, version).render().into_string()))
}
