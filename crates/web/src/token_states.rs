//! Reads of many tokens at once, where a read each would be slow.

use alloy_primitives::Address;
use shapes_index::{
    Result,
    shapes::{TokenState, tables::token},
    store::{Cell, Direction, Filter, ListQuery, MAX_LIMIT, Operand, Snapshot, Test},
};
use shapes_protocol::TokenId;

/// Ids in one statement.
const IDS_PER_READ: usize = 512;

/// The tokens with these ids, in no set order.
pub(crate) fn by_ids(snapshot: &mut Snapshot, ids: &[TokenId], block: Option<u64>) -> Result<Vec<TokenState>> {
    let mut states = Vec::new();
    for ids in ids.chunks(IDS_PER_READ) {
        let ids = ids.iter().map(|id| Operand::Stored(id.into_value())).collect();
        let filter = Filter::Passes(token::ID.column, Test::In(ids));
        let query = ListQuery { filter, block, limit: Some(IDS_PER_READ), ..ListQuery::default() };
        states.extend(snapshot.list::<TokenState>(&query)?.rows);
    }
    Ok(states)
}

/// An account's live Shapes.
pub(crate) fn held_by(account: Address) -> Filter {
    token::HOLDER.is(account).and(token::LIVE.is(true))
}

/// At most so many of the tokens that pass a filter, the highest id first.
pub(crate) fn newest(snapshot: &mut Snapshot, filter: &Filter, most: usize) -> Result<Vec<TokenState>> {
    let mut states: Vec<TokenState> = Vec::new();
    while states.len() < most {
        let limit = MAX_LIMIT.min(most - states.len());
        let older = states.last().map_or(Filter::EVERYTHING, |last| token::ID.below(last.id));
        let filter = filter.clone().and(older);
        let query = ListQuery { filter, direction: Direction::Descending, limit: Some(limit), ..ListQuery::default() };
        let page = snapshot.list::<TokenState>(&query)?.rows;
        let is_last = page.len() < limit;
        states.extend(page);
        if is_last {
            break;
        }
    }
    Ok(states)
}
