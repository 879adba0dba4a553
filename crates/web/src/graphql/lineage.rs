use super::{
    SchemaParts,
    definitions::Object,
    lists::{Item, PageInfo, list_query},
    resolver::{ResolverContext, block_input, child, count_argument, field, input, object, objects, read, value},
};
use async_graphql::Result;
use shapes_index::shapes::{Lineage, tables::edge};
use shapes_protocol::TokenId;
use std::{
    mem,
    sync::{Mutex, MutexGuard, PoisonError},
};

struct LineagePage {
    items: Vec<Item>,
    lineage: Mutex<Lineage>,
}

impl LineagePage {
    fn lineage(&self) -> MutexGuard<'_, Lineage> {
        self.lineage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn count(&self, context: &ResolverContext<'_>) -> Result<(usize, bool)> {
        read(context, |snapshot| self.lineage().total_count(snapshot))
    }
}

impl SchemaParts {
    pub(super) fn add_lineage(self) -> Self {
        let page = Object::new("lineagePage")
            .field(child("items", "[lineageEdge!]!", |page: &LineagePage, _| objects(page.items.iter().cloned())))
            .field(child("pageInfo", "PageInfo!", |page: &LineagePage, context| {
                let lineage = page.lineage();
                let Lineage { has_next, has_previous, .. } = *lineage;
                let cursors = read(context, |snapshot| lineage.cursors(snapshot))?;
                let (start_cursor, end_cursor) = cursors.map(<(String, String)>::from).unzip();
                object(PageInfo {
                    start_cursor,
                    end_cursor,
                    has_next: Box::new(move |_| Ok(has_next)),
                    has_previous: Box::new(move |_| Ok(has_previous)),
                })
            }))
            .field(child("totalCount", "Int!", |page: &LineagePage, context| value(page.count(context)?.0)))
            .field(
                child("truncated", "Boolean!", |page: &LineagePage, context| value(page.count(context)?.1))
                    .description("Whether the family has more edges than a lineage can hold."),
            );
        let query = field("lineage", "lineagePage!", |context| {
            let id = TokenId::from(count_argument(context, "id")?.unwrap_or_default());
            let query = list_query(&edge::LIST, context)?;
            object(read(context, |snapshot| {
                let mut lineage = snapshot.lineage(id, &query)?;
                let items = Item::all(mem::take(&mut lineage.rows), query.block, snapshot);
                Ok(LineagePage { items, lineage: lineage.into() })
            })?)
        })
        .description("The edges along which backing reached this token and left it, nearest first.");
        let inputs = [input("id", "BigInt!"), input("limit", "Int"), input("after", "String"), block_input()];
        self.add_type(page).add_query(inputs.into_iter().fold(query, |query, input| query.argument(input)))
    }
}
