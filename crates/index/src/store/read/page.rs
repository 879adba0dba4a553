//! Ordered, filtered pages. A cursor is a row's place in the order, so paging costs the same at any depth.

use super::{Snapshot, filter::Conditions};
use crate::{
    Error, Result,
    error::excerpt,
    store::{Column, Row, Table, sql::Value, tables},
};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde_json::{Value as Json, json};

/// The rows in a page, unless the query says.
pub const DEFAULT_LIMIT: usize = 50;
/// The most rows in a page.
pub const MAX_LIMIT: usize = 1_000;

/// Which way a list runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Direction {
    /// Smallest first, nulls last.
    #[default]
    Ascending,
    /// The reverse.
    Descending,
}

impl Direction {
    fn reversed(self) -> Self {
        if self == Self::Ascending { Self::Descending } else { Self::Ascending }
    }
}

/// What to list. The default is the first 50 rows by id.
#[derive(Clone, Debug, Default)]
pub struct ListQuery {
    /// A GraphQL `where`.
    pub filter: Json,
    /// A field's name.
    pub order_by: Option<String>,
    /// Which way.
    pub direction: Direction,
    /// A cursor to start after.
    pub after: Option<String>,
    /// A cursor to end before.
    pub before: Option<String>,
    /// How many rows.
    pub limit: Option<usize>,
    /// How many to skip.
    pub offset: u64,
    /// Answer as of the end of this block.
    pub block: Option<u64>,
}

impl ListQuery {
    pub(super) fn checked_limit(&self) -> Result<usize> {
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT);
        if limit > MAX_LIMIT {
            return Err(Error::BadQuery(format!(
                "limit is {limit}, but may be at most {MAX_LIMIT}; page with `after`"
            )));
        }
        Ok(limit)
    }
}

/// A row's place in an order: the value ordered by, and its id.
type Place = (Value, Value);

/// One page. What takes another read is worked out only when asked for.
#[derive(Debug)]
pub struct Page {
    /// Its rows.
    pub rows: Vec<Row>,
    list: List,
    cursor: Option<Place>,
    is_backward: bool,
    has_more: bool,
    skipped: bool,
}

#[derive(Debug)]
struct List {
    table: &'static Table,
    /// The source and the filter.
    from: String,
    conditions: Conditions,
    order: (usize, &'static Column),
    direction: Direction,
}

impl List {
    /// Selects rows from a place onward, with `including` the row at that place.
    fn beyond(&self, place: Option<&Place>, direction: Direction, including: bool) -> (String, Vec<Value>) {
        let (mut conditions, Column { name, nullable, unique, .. }) = (self.conditions.clone(), self.order.1);
        let ascending = direction == Direction::Ascending;
        let sign = format!("{}{}", if ascending { ">" } else { "<" }, if including { "=" } else { "" });
        let bound = match place.cloned() {
            None => String::new(),
            Some((value, _)) if *unique => format!(" AND {name} {sign} {}", conditions.bind(value)),
            Some((Value::Null, id)) if ascending => {
                format!(" AND {name} IS NULL AND id {sign} {}", conditions.bind(id))
            }
            Some((Value::Null, id)) => format!(" AND ({name} IS NOT NULL OR id {sign} {})", conditions.bind(id)),
            Some((value, id)) => {
                let nulls = if *nullable && ascending { format!(" OR {name} IS NULL") } else { String::new() };
                format!(" AND (({name}, id) {sign} ({}, {}){nulls})", conditions.bind(value), conditions.bind(id))
            }
        };
        let (way, nulls) = if ascending { ("ASC", " NULLS LAST") } else { ("DESC", " NULLS FIRST") };
        let nulls = if *nullable { nulls } else { "" };
        let tie_breaker = if *unique { String::new() } else { format!(", id {way}") };
        (format!("SELECT * FROM {}{bound} ORDER BY {name} {way}{nulls}{tie_breaker}", self.from), conditions.parameters)
    }

    fn cursor(&self, row: &Row) -> String {
        let (place, column) = self.order;
        let cursor = json!([self.table.type_name, column.field, row.show(place, column), row.get("id")]);
        URL_SAFE_NO_PAD.encode(cursor.to_string())
    }

    fn place(&self, cursor: &str) -> Result<Place> {
        let read = || {
            let (table, field, value, id): (String, String, Json, Json) =
                serde_json::from_slice(&URL_SAFE_NO_PAD.decode(cursor.trim()).ok()?).ok()?;
            let stored = |column: &Column, json: &Json| match json {
                Json::Null => column.nullable.then_some(Value::Null),
                _ => self.conditions.exactly(column.kind, json).ok()?,
            };
            let place = (stored(self.order.1, &value)?, stored(self.table.columns().next()?, &id)?);
            (table == self.table.type_name && field == self.order.1.field).then_some(place)
        };
        read().ok_or_else(|| Error::BadQuery("the cursor is not from this list with this orderBy".into()))
    }
}

impl Snapshot {
    /// The row with this id.
    pub fn row(&mut self, table: &'static Table, id: Json, block: Option<u64>) -> Result<Option<Row>> {
        let list = self.prepare(table, &ListQuery { filter: json!({ "id": id }), block, ..ListQuery::default() })?;
        Ok(self.rows(table, &format!("SELECT * FROM {}", list.from), &list.conditions.parameters)?.pop())
    }

    /// One page of a table.
    pub fn list(&mut self, table: &'static Table, query: &ListQuery) -> Result<Page> {
        let (limit, list) = (query.checked_limit()?, self.prepare(table, query)?);
        let cursor = match (&query.after, &query.before) {
            (None, None) => None,
            (Some(cursor), None) | (None, Some(cursor)) if query.offset == 0 => Some(list.place(cursor)?),
            _ => return Err(Error::BadQuery("give only one of after, before and offset".into())),
        };
        let is_backward = query.before.is_some();
        let direction = if is_backward { query.direction.reversed() } else { query.direction };
        let (select, parameters) = list.beyond(cursor.as_ref(), direction, false);
        let mut rows =
            self.rows(table, &format!("{select} LIMIT {} OFFSET {}", limit + 1, query.offset), &parameters)?;
        let has_more = rows.len() > limit;
        rows.truncate(limit);
        if is_backward {
            rows.reverse();
        }
        Ok(Page { rows, list, cursor, is_backward, has_more, skipped: query.offset > 0 })
    }

    fn prepare(&mut self, table: &'static Table, query: &ListQuery) -> Result<List> {
        self.require_indexed(query.block)?;
        let field = query.order_by.as_deref().unwrap_or("id");
        let order = table.fields().find(|(_, column)| column.field == field).ok_or_else(|| {
            Error::BadQuery(format!("cannot order by {:?}: {} has no such column", excerpt(field, 80), table.type_name))
        })?;
        let mut conditions = Conditions::new(table, self.db()?.dialect(), self.deployment().ladder);
        let filter = conditions.filter(&query.filter, 0)?.unwrap_or_else(|| "1 = 1".into());
        let from = format!("{} WHERE {filter}", tables::source(table, query.block));
        Ok(List { table, from, conditions, order, direction: query.direction })
    }
}

impl Page {
    /// A row's cursor.
    pub fn cursor(&self, row: &Row) -> String {
        self.list.cursor(row)
    }

    /// The last row's cursor.
    pub fn end_cursor(&self) -> Option<String> {
        self.rows.last().map(|row| self.list.cursor(row))
    }

    /// Whether rows follow it.
    pub fn has_next(&self, snapshot: &mut Snapshot) -> Result<bool> {
        if self.is_backward { self.has_rows_behind(snapshot, self.list.direction) } else { Ok(self.has_more) }
    }

    /// Whether rows come before it.
    pub fn has_previous(&self, snapshot: &mut Snapshot) -> Result<bool> {
        if self.is_backward {
            Ok(self.has_more)
        } else {
            self.has_rows_behind(snapshot, self.list.direction.reversed())
        }
    }

    /// How many rows pass the filter.
    pub fn total_count(&self, snapshot: &mut Snapshot) -> Result<u64> {
        let row = snapshot
            .db()?
            .first(&format!("SELECT count(*) FROM {}", self.list.from), &self.list.conditions.parameters)?;
        row.map_or(Ok(0), |row| row[0].int())
    }

    fn has_rows_behind(&self, snapshot: &mut Snapshot, direction: Direction) -> Result<bool> {
        if self.cursor.is_none() {
            return Ok(self.skipped);
        }
        let (select, parameters) = self.list.beyond(self.cursor.as_ref(), direction, true);
        Ok(snapshot.db()?.first(&format!("{select} LIMIT 1"), &parameters)?.is_some())
    }
}
