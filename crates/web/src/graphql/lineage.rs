use super::{
    Parts,
    lists::{Item, PageInfo, items, list_query},
    resolver::{block_input, child, count_argument, field, input, object, objects, read, value},
};
use async_graphql::{
    Result,
    dynamic::{Object, ResolverContext},
};
use shapes_index::store::Lineage;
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

impl Parts {
    pub(super) fn add_lineage(self) -> Self {
        let page = Object::new("lineagePage")
            .field(child("items", "[lineageEdge!]!", |page: &LineagePage, _| objects(page.items.iter().cloned())))
            .field(child("pageInfo", "PageInfo!", |page: &LineagePage, _| {
                let lineage = page.lineage();
                let (has_next, has_previous) = (lineage.has_next, lineage.has_previous);
                object(PageInfo {
                    start_cursor: lineage.start_cursor.clone(),
                    end_cursor: lineage.end_cursor.clone(),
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
            let (id, query) = (count_argument(context, "id")?.unwrap_or_default(), list_query(context)?);
            let mut lineage = read(context, |snapshot| snapshot.lineage(id, &query))?;
            object(LineagePage { items: items(mem::take(&mut lineage.rows), query.block), lineage: lineage.into() })
        })
        .description("The edges along which backing reached this token and left it, nearest first.");
        let inputs = [input("id", "BigInt!"), input("limit", "Int"), input("after", "String"), block_input()];
        self.add_type(page).add_query(inputs.into_iter().fold(query, |query, input| query.argument(input)))
    }
}
