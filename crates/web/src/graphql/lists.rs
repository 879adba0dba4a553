//! A table's type, filter, page and two queries, all from its columns.

use super::{
    Parts,
    resolver::{
        argument, block_input, child, count_argument, field, input, object, objects, read, spend, text_argument, value,
    },
};
use async_graphql::{
    Error, Result,
    dynamic::{Field, InputObject, Object, ResolverContext},
};
use shapes_index::store::{Direction, Kind, ListQuery, Operand, Page, Row, Snapshot, Table};
use std::{mem, sync::Arc};

/// A row, and the block as of which it was read.
#[derive(Clone)]
pub(super) struct Item {
    pub(super) row: Arc<Row>,
    pub(super) block: Option<u64>,
}

pub(super) fn items(rows: Vec<Row>, block: Option<u64>) -> Vec<Item> {
    rows.into_iter().map(|row| Item { row: Arc::new(row), block }).collect()
}

type Question = Box<dyn Fn(&mut Snapshot) -> shapes_index::Result<bool> + Send + Sync>;

pub(super) struct PageInfo {
    pub(super) start_cursor: Option<String>,
    pub(super) end_cursor: Option<String>,
    pub(super) has_next: Question,
    pub(super) has_previous: Question,
}

pub(super) fn page_info() -> Object {
    Object::new("PageInfo")
        .field(child("hasNextPage", "Boolean!", |info: &PageInfo, context| value(read(context, &info.has_next)?)))
        .field(child("hasPreviousPage", "Boolean!", |info: &PageInfo, context| {
            value(read(context, &info.has_previous)?)
        }))
        .field(child("startCursor", "String", |info: &PageInfo, _| value(info.start_cursor.clone())))
        .field(child("endCursor", "String", |info: &PageInfo, _| value(info.end_cursor.clone())))
}

struct Listing {
    items: Vec<Item>,
    page: Arc<Page>,
}

fn scalar_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Int => "Int",
        Kind::BigInt | Kind::Wei | Kind::Ids => "BigInt",
        Kind::Boolean => "Boolean",
        Kind::Hex | Kind::Text => "String",
    }
}

impl Parts {
    pub(super) fn add_table(self, table: &'static Table, has_history: bool, extra_fields: Vec<Field>) -> Self {
        let name = table.type_name;
        let id_type = table.fields().next().map_or("String", |(_, id)| scalar_name(id.kind));
        let mut one = field(name, name, move |context| {
            let (id, block) = (argument(context, "id")?, count_argument(context, "block")?);
            let row = read(context, |snapshot| snapshot.row(table, id, block))?;
            row.map_or(Ok(None), |row| object(Item { row: Arc::new(row), block }))
        })
        .argument(input("id", &format!("{id_type}!")));

        let mut many = field(&format!("{name}s"), &format!("{name}Page!"), move |context| {
            let query = list_query(context)?;
            let mut page = read(context, |snapshot| snapshot.list(table, &query))?;
            object(Listing { items: items(mem::take(&mut page.rows), query.block), page: Arc::new(page) })
        })
        .argument(input("where", &format!("{name}Filter")));
        for text in ["orderBy", "orderDirection", "before", "after"] {
            many = many.argument(input(text, "String"));
        }
        many = many.argument(input("limit", "Int")).argument(input("offset", "Int"));
        if has_history {
            (one, many) = (one.argument(block_input()), many.argument(block_input()));
        }
        let row_type = extra_fields.into_iter().fold(row_type(table), Object::field);
        self.add_query(one).add_query(many).add_type(row_type).add_type(page_type(name)).add_type(filter_type(table))
    }
}

fn row_type(table: &'static Table) -> Object {
    table.fields().fold(Object::new(table.type_name), |object, (place, column)| {
        let kind = if column.kind == Kind::Ids { "[BigInt!]" } else { scalar_name(column.kind) };
        let kind = format!("{kind}{}", if column.nullable { "" } else { "!" });
        object.field(child(column.field, &kind, move |item: &Item, context| {
            let shown = item.row.show(place, column);
            if let Some(ids) = shown.as_array() {
                spend(context, ids.len() / 4)?;
            }
            value(shown)
        }))
    })
}

fn page_type(name: &str) -> Object {
    Object::new(format!("{name}Page"))
        .field(child("items", &format!("[{name}!]!"), |listing: &Listing, _| objects(listing.items.iter().cloned())))
        .field(child("pageInfo", "PageInfo!", |Listing { items, page }: &Listing, _| {
            let (ahead, behind) = (Arc::clone(page), Arc::clone(page));
            object(PageInfo {
                start_cursor: items.first().map(|item| page.cursor(&item.row)),
                end_cursor: items.last().map(|item| page.cursor(&item.row)),
                has_next: Box::new(move |snapshot| ahead.has_next(snapshot)),
                has_previous: Box::new(move |snapshot| behind.has_previous(snapshot)),
            })
        }))
        .field(child("totalCount", "Int!", |listing: &Listing, context| {
            value(read(context, |snapshot| listing.page.total_count(snapshot))?)
        }))
}

fn filter_type(table: &Table) -> InputObject {
    let name = format!("{}Filter", table.type_name);
    let mut filter =
        InputObject::new(&name).field(input("AND", &format!("[{name}]"))).field(input("OR", &format!("[{name}]")));
    for (_, column) in table.fields() {
        let scalar = scalar_name(column.kind);
        for (name, operand) in column.filters() {
            filter = filter
                .field(input(&name, &if operand == Operand::List { format!("[{scalar}]") } else { scalar.into() }));
        }
    }
    filter
}

/// Reads whichever of a list's arguments the field has.
pub(super) fn list_query(context: &ResolverContext<'_>) -> Result<ListQuery> {
    let direction =
        match text_argument(context, "orderDirection")?.map(|text| text.trim().to_ascii_lowercase()).as_deref() {
            None | Some("asc") => Direction::Ascending,
            Some("desc") => Direction::Descending,
            Some(_) => return Err(Error::new("orderDirection must be \"asc\" or \"desc\"")),
        };
    Ok(ListQuery {
        filter: argument(context, "where")?,
        order_by: text_argument(context, "orderBy")?,
        direction,
        after: text_argument(context, "after")?.filter(|cursor| !cursor.is_empty()),
        before: text_argument(context, "before")?.filter(|cursor| !cursor.is_empty()),
        limit: count_argument(context, "limit")?.map(|limit| usize::try_from(limit).unwrap_or(usize::MAX)),
        offset: count_argument(context, "offset")?.unwrap_or(0),
        block: count_argument(context, "block")?,
    })
}
