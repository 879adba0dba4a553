//! Packs and lots as small pictures, made of their cards.

use super::parts::picture;
use crate::failure::Failure;
use maud::{Markup, html};
use shapes_index::store::Snapshot;
use shapes_protocol::{Token, TokenId};

/// As many cards as a fan has room for.
pub(super) const CARDS_IN_A_FAN: usize = 4;

pub(super) fn tokens<'a>(
    snapshot: &mut Snapshot,
    ids: impl IntoIterator<Item = &'a TokenId>,
    block: Option<u64>,
) -> Result<Vec<Token>, Failure> {
    let found = ids.into_iter().filter_map(|id| snapshot.token(*id, block).transpose());
    found.map(|token| Ok(token?.token())).collect()
}

/// The first few cards, overlapping. Without any, it is the outline of one, with `blank` written in it.
pub(super) fn fan(cards: &[Token], blank: &str) -> Markup {
    html! {
        span.fan aria-hidden="true" {
            @if cards.is_empty() { span.card.blank { (blank) } }
            @for card in cards.iter().take(CARDS_IN_A_FAN) { (picture(&card.shape)) }
        }
    }
}

pub(super) fn tile(href: &str, fan: &Markup, name: &str, amount: Option<String>, details: &Markup) -> Markup {
    html! {
        a href=(href) {
            (fan)
            span.name { strong { (name) } @if let Some(amount) = amount { " " span { (amount) } } }
            " "
            (details)
        }
    }
}

pub(super) fn grid<T>(rows: &[T], mut draw: impl FnMut(&T) -> Result<Markup, Failure>) -> Result<Markup, Failure> {
    Ok(html! { ul.tiles { @for row in rows { li { (draw(row)?) } } } })
}
