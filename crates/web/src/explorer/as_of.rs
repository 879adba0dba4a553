//! `?block=`: the block that a page is of, the form that chooses it, and the notice that states it.

use super::{
    activity,
    form::error_beside,
    parts::{count, time},
    query::Query,
};
use crate::failure::Failure;
use maud::{Markup, html};
use shapes_index::{
    BlockId,
    store::{Filter, Snapshot},
};
use shapes_plan::ids;

pub(super) enum AsOf {
    Now,
    Block {
        number: u64,
        /// The block whose time stands for it.
        timed: BlockId,
    },
    /// Why the block that was asked for cannot be shown. The page is then of the newest.
    Refused(String),
}

impl AsOf {
    pub(super) fn read(snapshot: &mut Snapshot, query: &Query) -> Result<Self, Failure> {
        let Some(typed) = query.get("block").filter(|typed| !typed.eq_ignore_ascii_case("latest")) else {
            return Ok(Self::Now);
        };
        let first = snapshot.deployment().block;
        let newest = snapshot.position()?.ok_or_else(Failure::nothing_indexed)?.number;
        Ok(match ids::one(&typed.replace([',', '_', ' '], "")).map(|number| number.0.saturating_to::<u64>()) {
            Err(_) => Self::Refused(format!("that is no block's number; write it like {}", count(newest))),
            Ok(number) if number < first => {
                Self::Refused(format!("block {} is before the deployment, in block {}", count(number), count(first)))
            }
            Ok(number) if number > newest => Self::Refused(format!(
                "block {} is not indexed yet; the newest is block {}",
                count(number),
                count(newest)
            )),
            Ok(number) => Self::Block { number, timed: timed_block(snapshot, number)? },
        })
    }

    pub(super) const fn block(&self) -> Option<u64> {
        match self {
            Self::Block { number, .. } => Some(*number),
            Self::Now | Self::Refused(_) => None,
        }
    }

    /// It keeps the page's filters, and starts its lists anew.
    pub(super) fn form(&self, query: &Query) -> Markup {
        let is_refused = matches!(self, Self::Refused(_));
        html! {
            form #as-of action=(query.path()) autocomplete="off" {
                label for="block" { "As of block" }
                input #block name="block" value=[query.get("block")] placeholder="latest" inputmode="numeric"
                    aria-invalid=[is_refused.then_some("true")] aria-describedby=[is_refused.then_some("block-error")];
                button { "Show" }
                @for (name, value) in query.filters() { input type="hidden" name=(name) value=(value); }
                @if let Self::Refused(reason) = self {
                    (error_beside("block", &format!("{reason}. The page is shown as it is now")))
                }
            }
        }
    }

    pub(super) fn notice(&self, query: &Query) -> Markup {
        html! {
            @if let Self::Block { number, timed } = self {
                p #past .notice {
                    strong { "As of block " (count(*number)) }
                    @if timed.number == *number { ", made at " (time(timed.timestamp)) ". " }
                    @else { ". Its time is not kept, so auctions go by that of block " (count(timed.number)) ", " (time(timed.timestamp)) ". " }
                    a href=(query.as_it_is_now()) { "See it as it is now" }
                }
            }
        }
    }
}

/// The newest block up to this one whose time the index has. It keeps none for an old block without events.
pub(super) fn timed_block(snapshot: &mut Snapshot, number: u64) -> Result<BlockId, Failure> {
    let held = snapshot.held_block(number)?.ok_or_else(Failure::nothing_indexed)?;
    if held.number == number {
        return Ok(held);
    }
    // Packs and auctions that were fetched after the rest have events in blocks that are not held.
    let event = activity::newest(snapshot, activity::up_to(Filter::EVERYTHING, Some(number)), 1)?.pop();
    let later = event.filter(|event| event.block > held.number);
    Ok(later.map_or(held, |event| BlockId { number: event.block, timestamp: event.timestamp, ..BlockId::default() }))
}
