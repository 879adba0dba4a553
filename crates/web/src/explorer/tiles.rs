//! Packs and lots as small pictures, made of their cards.

use super::parts::picture;
use crate::failure::Failure;
use maud::{Markup, html};
use shapes_index::{
    shapes::{TokenState, tables::token},
    store::{Cell, Filter, ListQuery, Operand, Snapshot, Test},
};
use shapes_protocol::{Token, TokenId};

/// Ids in one statement.
const IDS_PER_READ: usize = 512;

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

/// The tokens with these ids, in no set order. It suits long lists, for which a read each would be slow.
pub(super) fn states(snapshot: &mut Snapshot, ids: &[TokenId], block: Option<u64>) -> Result<Vec<TokenState>, Failure> {
    let mut states = Vec::new();
    for ids in ids.chunks(IDS_PER_READ) {
        let ids = ids.iter().map(|id| Operand::Stored(id.into_value())).collect();
        let filter = Filter::Passes(token::ID.column, Test::In(ids));
        states.extend(
            snapshot
                .list::<TokenState>(&ListQuery { filter, block, limit: Some(IDS_PER_READ), ..ListQuery::default() })?
                .rows,
        );
    }
    Ok(states)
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
