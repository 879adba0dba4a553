//! What became of a Shape that is not live.

use super::parts::{account_at, as_of, count, time, token_url};
use crate::{failure::Failure, fate::IndexedHistory};
use maud::{Markup, html};
use shapes_index::{shapes::TokenState, store::Snapshot};
use shapes_plan::fate::{Fate, Moment};

pub(super) fn notice(snapshot: &mut Snapshot, token: &TokenState, block: Option<u64>) -> Result<Markup, Failure> {
    let ladder = snapshot.deployment().ladder;
    let mut history = IndexedHistory { snapshot, block };
    let Some(ending) = history.ending(token)? else { return Ok(html! {}) };
    let fate = Fate::trace(&mut history, token.id, ending)?;
    Ok(html! {
        div.notice #fate {
            "This Shape is not live, and holds no ETH. It is shown as it last was."
            ul {
                li {
                    "It was " (with_links(&fate.outcome_in_words(ladder), block))
                    @if let Some(payee) = fate.ending.outcome.payee() { ", paid to " (account_at(payee, block)) "," }
                    @if let Some(moment) = fate.ending.moment { (when(moment, block)) }
                    "."
                }
                li { (with_links(&fate.way_back_in_words(), block)) }
                @for sentence in fate.backing_in_words(ladder) { li { (with_links(&sentence, block)) } }
            }
        }
    })
}

fn when(moment: Moment, block: Option<u64>) -> Markup {
    html! {
        " in block " (count(moment.block)) ", on "
        @match moment.transaction {
            Some(hash) => a href=(as_of(format!("/tx/{hash}"), block)) { (time(moment.time)) },
            None => (time(moment.time)),
        }
    }
}

/// A sentence of a fate, with each `#12` as a link.
fn with_links(sentence: &str, block: Option<u64>) -> Markup {
    let mut pieces = sentence.split('#');
    html! {
        (pieces.next().unwrap_or_default())
        @for piece in pieces {
            @let (digits, rest) = piece.split_at(piece.find(|it: char| !it.is_ascii_digit()).unwrap_or(piece.len()));
            @if let Ok(id) = digits.parse::<u64>() { a href=(token_url(id.into(), block)) { "#" (id) } }
            (rest)
        }
    }
}
