//! A list's type, page and two queries, all from its columns.

use super::{
    SchemaParts,
    definitions::{Field, Object, Output},
    filter,
    resolver::{
        Resolved, ResolverContext, argument, block_input, child, count_argument, field, input, object, objects, read,
        spend, text_argument, type_ref, value,
    },
    selection::SelectedField,
};
use async_graphql::{Error, Result};
use shapes_index::{
    custody::Custody,
    excerpt,
    store::{Column, ColumnSet, Direction, Kind, List, ListQuery, Page, Row, Snapshot, Value},
};
use shapes_protocol::{Ladder, TokenId};
use std::{
    any::Any,
    collections::HashMap,
    mem,
    sync::{Arc, OnceLock},
};

/// One of the rows that were read together.
#[derive(Clone)]
pub(super) struct Item {
    pub(super) batch: Arc<Batch>,
    index: usize,
    /// The block as of which it was read.
    pub(super) block: Option<u64>,
}

/// Rows that were read together.
pub(super) struct Batch {
    pub(super) rows: Vec<Row>,
    ladder: Ladder,
    /// If the rows are tokens, the custody of all, once one has been asked for its own.
    pub(super) custody: OnceLock<Result<HashMap<TokenId, Custody>>>,
}

impl Item {
    pub(super) fn all(rows: impl IntoIterator<Item = Row>, block: Option<u64>, snapshot: &Snapshot) -> Vec<Self> {
        let ladder = snapshot.deployment().ladder;
        let batch = Arc::new(Batch { rows: rows.into_iter().collect(), ladder, custody: OnceLock::new() });
        (0..batch.rows.len()).map(|index| Self { batch: Arc::clone(&batch), index, block }).collect()
    }

    pub(super) fn row(&self) -> &Row {
        &self.batch.rows[self.index]
    }
}

/// The columns that these fields of a row need. One that is worked out from the row needs all.
fn columns_for<'a>(fields: impl IntoIterator<Item = &'a SelectedField<'a>>) -> ColumnSet {
    let mut definitions = fields.into_iter().filter_map(|field| field.definition);
    definitions.try_fold(ColumnSet::NONE, |set, field| Some(set.with(field.place?))).unwrap_or(ColumnSet::ALL)
}

/// Whether a list can be asked for as of a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum History {
    Kept,
    None,
}

/// An answer that may take another read, and so is worked out only if it is asked for.
type Deferred = Box<dyn Fn(&mut Snapshot) -> shapes_index::Result<bool> + Send + Sync>;

pub(super) struct PageInfo {
    pub(super) start_cursor: Option<String>,
    pub(super) end_cursor: Option<String>,
    pub(super) has_next: Deferred,
    pub(super) has_previous: Deferred,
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

pub(super) fn scalar_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Int => "Int",
        Kind::BigInt | Kind::Word | Kind::Wei | Kind::Ids => "BigInt",
        Kind::Boolean => "Boolean",
        Kind::Hex | Kind::Text => "String",
    }
}

impl SchemaParts {
    pub(super) fn add_list(self, list: &'static List, history: History, extra_fields: Vec<Field>) -> Self {
        let mut parts = self;
        for query in [query_for_one(list), query_for_page(list)] {
            parts = parts.add_query(if history == History::Kept { query.argument(block_input()) } else { query });
        }
        let row_type = extra_fields.into_iter().fold(row_type(list), Object::field);
        parts.add_type(row_type).add_type(page_type(list.type_name)).add_type(filter::input_type(list))
    }
}

fn query_for_one(list: &'static List) -> Field {
    let query = field(list.type_name, list.type_name, move |context| {
        let query = ListQuery {
            filter: filter::by_id(list, &argument(context, "id")?)?,
            block: count_argument(context, "block")?,
            columns: columns_for(context.inner_fields()),
            ..ListQuery::default()
        };
        let mut found = read(context, |snapshot| {
            let row = snapshot.find_row(list, &query)?;
            Ok(Item::all(row, query.block, snapshot))
        })?;
        found.pop().map_or(Ok(None), object)
    });
    query.argument(input("id", &format!("{}!", scalar_name(list.id().kind))))
}

fn query_for_page(list: &'static List) -> Field {
    let name = list.type_name;
    let mut query = field(&format!("{name}s"), &format!("{name}Page!"), move |context| {
        let query = list_query(list, context)?;
        object(read(context, |snapshot| {
            let mut page = snapshot.list_rows(list, &query)?;
            let items = Item::all(mem::take(&mut page.rows), query.block, snapshot);
            Ok(Listing { items, page: Arc::new(page) })
        })?)
    });
    query = query.argument(input("where", &format!("{name}Filter")));
    for text in ["orderBy", "orderDirection", "before", "after"] {
        query = query.argument(input(text, "String"));
    }
    query.argument(input("limit", "Int")).argument(input("offset", "Int"))
}

fn row_type(list: &List) -> Object {
    list.fields().fold(Object::new(list.type_name), |object, (place, column)| {
        let mut field = Field::new::<Item>(column.field, type_ref(&column_type(column)), move |item, context| {
            let cell = item.row().cell(place);
            match cell {
                Value::Null => return Ok(None),
                // An id has 8 bytes, and four of them cost as much as a record's input.
                Value::Bytes(ids) if column.kind == Kind::Ids => spend(context, ids.len() / 32)?,
                _ => {}
            }
            Ok(Some(Output::Cell(column, cell, &item.batch.ladder)))
        });
        field.place = Some(place);
        object.field(described(field, column))
    })
}

/// A field with a column's name, type and description.
pub(super) fn column_field<Parent: Any>(
    column: &Column,
    resolve: impl Fn(&Parent, &ResolverContext<'_>) -> Resolved + Send + Sync + 'static,
) -> Field {
    described(child(column.field, &column_type(column), resolve), column)
}

fn column_type(column: &Column) -> String {
    let kind = if column.kind == Kind::Ids { "[BigInt!]" } else { scalar_name(column.kind) };
    format!("{kind}{}", if column.is_nullable { "" } else { "!" })
}

fn described(field: Field, column: &Column) -> Field {
    let names = column.names.join(", ");
    if names.is_empty() { field } else { field.description(format!("One of {names}.")) }
}

fn page_type(name: &str) -> Object {
    Object::new(format!("{name}Page"))
        .field(child("items", &format!("[{name}!]!"), |listing: &Listing, _| objects(listing.items.iter().cloned())))
        .field(child("pageInfo", "PageInfo!", |Listing { page, .. }: &Listing, _| {
            let ahead = Arc::clone(page);
            let behind = Arc::clone(page);
            object(PageInfo {
                start_cursor: page.start_cursor(),
                end_cursor: page.end_cursor(),
                has_next: Box::new(move |snapshot| ahead.has_next(snapshot)),
                has_previous: Box::new(move |snapshot| behind.has_previous(snapshot)),
            })
        }))
        .field(child("totalCount", "Int!", |listing: &Listing, context| {
            value(read(context, |snapshot| listing.page.total_count(snapshot))?)
        }))
}

/// Reads whichever of a list's arguments the field has.
pub(super) fn list_query(list: &List, context: &ResolverContext<'_>) -> Result<ListQuery> {
    let direction =
        match text_argument(context, "orderDirection")?.map(|text| text.trim().to_ascii_lowercase()).as_deref() {
            None | Some("asc") => Direction::Ascending,
            Some("desc") => Direction::Descending,
            Some(_) => return Err(Error::new("orderDirection must be \"asc\" or \"desc\"")),
        };
    let column = |name: String| {
        let unknown = || format!("cannot order by {:?}: {} has no such column", excerpt(&name, 80), list.type_name);
        list.field(&name).copied().ok_or_else(unknown)
    };
    let items = context.inner_fields().iter().filter(|field| field.name() == "items");
    Ok(ListQuery {
        columns: columns_for(items.flat_map(|items| &items.inner.fields)),
        order_by: text_argument(context, "orderBy")?.map(column).transpose()?,
        filter: filter::parse(list, &argument(context, "where")?)?,
        direction,
        after: text_argument(context, "after")?.filter(|cursor| !cursor.is_empty()),
        before: text_argument(context, "before")?.filter(|cursor| !cursor.is_empty()),
        limit: count_argument(context, "limit")?.map(|limit| usize::try_from(limit).unwrap_or(usize::MAX)),
        offset: count_argument(context, "offset")?.unwrap_or(0),
        block: count_argument(context, "block")?,
    })
}
