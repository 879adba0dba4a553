//! Packs and auctions: their lists, what their rows have beyond their columns, and the contracts that are followed.

use super::{
    SchemaParts,
    definitions::{Field, Object},
    lists::{History, Item},
    resolver::{Resolved, ResolverContext, child, field, objects, read, scalar, spend, value},
};
use crate::failure::Failure;
use alloy_primitives::Address;
use shapes_index::{
    auctions::{Bid, tables as auctions},
    custody::{Coverage, Custody, tables as custody},
    packs::{Pack, tables as packs},
    shapes::tables::token,
    store::{FromRow, ListQuery, MAX_LIMIT},
};
use shapes_protocol::TokenId;
use std::collections::HashMap;

/// It allows a request 5,000 tokens in packs and bids.
const COST_OF_A_TOKEN: usize = 50;

fn hex(address: Address) -> String {
    format!("{address:#x}")
}

fn contents(item: &Item, context: &ResolverContext<'_>) -> async_graphql::Result<Vec<TokenId>> {
    let pack = Pack::from_row(item.row()).map_err(Failure::from)?;
    spend(context, usize::try_from(pack.shape_count / 4)?)?;
    read(context, |snapshot| snapshot.pack_contents(&pack, item.block))
}

fn tokens(ids: &[TokenId], block: Option<u64>, context: &ResolverContext<'_>) -> Resolved {
    // The limits on a query's cost cannot know how long this list is, and each token may bring its picture.
    spend(context, ids.len() * COST_OF_A_TOKEN)?;
    objects(read(context, |snapshot| {
        let mut rows = HashMap::new();
        for ids in ids.chunks(MAX_LIMIT) {
            let filter = token::ID.is_among(ids.iter().copied());
            let query = ListQuery { filter, block, limit: Some(MAX_LIMIT), ..ListQuery::default() };
            for row in snapshot.list_rows(&token::LIST, &query)?.rows {
                rows.insert(row.get(token::ID)?, row);
            }
        }
        Ok(Item::all(ids.iter().filter_map(|id| rows.remove(id)), block, snapshot))
    })?)
}

fn pack_fields() -> Vec<Field> {
    let ids = child("shapeIds", "[BigInt!]!", |item: &Item, context| {
        value(contents(item, context)?.iter().map(ToString::to_string).collect::<Vec<_>>())
    });
    let shapes =
        child("shapes", "[token!]!", |item: &Item, context| tokens(&contents(item, context)?, item.block, context));
    vec![ids.description("What contentsOf returns."), shapes.description("The same Shapes, in full.")]
}

fn bid_fields() -> Vec<Field> {
    let cards = child("cards", "[token!]!", |item: &Item, context| {
        let bid = Bid::from_row(item.row()).map_err(Failure::from)?;
        tokens(&bid.card_ids, Some(bid.block), context)
    });
    vec![cards.description("The cards that this bid added, as of the end of its block.")]
}

impl SchemaParts {
    pub(super) fn add_custody(self) -> Self {
        let custody = Object::new("custody")
            .description("Why a packs contract or an auction house holds a Shape, and for whom.")
            .field(scalar("kind", "String!", |it: &Custody| it.kind.name()))
            .field(scalar("contract", "String!", |it: &Custody| hex(it.contract)))
            .field(scalar("id", "BigInt", |it: &Custody| it.holding.map(|id| id.to_string())))
            .field(scalar("beneficiary", "String", |it: &Custody| it.beneficiary.map(hex)));
        let custodian = Object::new("custodian")
            .description("A packs contract or an auction house that the index follows.")
            .field(scalar("address", "String!", |it: &Coverage| hex(it.custodian.address)))
            .field(scalar("kind", "String!", |it: &Coverage| it.custodian.kind.name()))
            .field(scalar("primary", "Boolean!", |it: &Coverage| it.custodian.is_primary))
            .field(scalar("complete", "Boolean!", |it: &Coverage| it.incomplete.is_none()))
            .field(scalar("incompleteFromBlock", "BigInt", |it: &Coverage| {
                it.incomplete.as_ref().map(|incomplete| incomplete.from_block.to_string())
            }))
            .field(scalar("reason", "String", |it: &Coverage| it.incomplete.as_ref().map(|it| it.reason.clone())));
        let custodians = field("custodians", "[custodian!]!", |context| {
            objects(read(context, |snapshot| snapshot.custodians())?.iter().cloned())
        });
        self.add_list(&packs::pack_holding::LIST, History::None, Vec::new())
            .add_list(&auctions::auction_lot::LIST, History::None, Vec::new())
            .add_list(&auctions::escrowed_card::LIST, History::None, Vec::new())
            .add_list(&packs::pack::LIST, History::Kept, pack_fields())
            .add_list(&auctions::auction::LIST, History::Kept, Vec::new())
            .add_list(&auctions::bid::LIST, History::Kept, bid_fields())
            .add_list(&custody::held_shape::LIST, History::Kept, Vec::new())
            .add_list(&custody::account::LIST, History::Kept, Vec::new())
            .add_type(custody)
            .add_type(custodian)
            .add_query(custodians)
    }
}
