//! Ordered, filtered pages. A cursor is a row's place in the order, so paging costs the same at any depth.

use super::{Direction, Filter, FromRow, List, ListQuery, Operand, Snapshot, conditions::Conditions, list::Source};
use crate::{
    Error, Result,
    store::{Column, ColumnSet, Lead, Row, Value, table::each},
};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde_json::{Value as Json, json};
use shapes_protocol::Ladder;

/// One page. What takes another read is worked out only when asked for.
#[derive(Debug)]
pub struct Page<T = Row> {
    /// Its rows.
    pub rows: Vec<T>,
    selection: Selection,
    /// The places of the first row and the last.
    ends: Option<(Place, Place)>,
    /// The cursor that the page was asked for by.
    cursor: Option<Place>,
    /// The page ends before its cursor, so its rows were read in reverse.
    is_backward: bool,
    /// More rows lie in the direction in which it was read.
    has_more: bool,
    has_offset: bool,
}

/// A row's place in an order.
#[derive(Clone, Debug)]
struct Place {
    /// The row's value in the column that is ordered by.
    value: Value,
    id: Value,
}

/// The rows of a list that pass a filter, in an order.
#[derive(Debug)]
struct Selection {
    list: &'static List,
    ladder: Ladder,
    /// The source and the filter, as they follow `FROM`.
    from: String,
    conditions: Conditions,
    order: Column,
    direction: Direction,
}

impl Selection {
    /// What follows `FROM` to select the rows beyond a place, and its parameters.
    fn beyond(&self, place: Option<&Place>, direction: Direction, includes_place: bool) -> (String, Vec<Value>) {
        let Column { name, is_nullable, is_unique, .. } = self.order;
        let mut conditions = self.conditions.clone();
        let is_ascending = direction == Direction::Ascending;
        let sign = format!("{}{}", if is_ascending { ">" } else { "<" }, if includes_place { "=" } else { "" });
        let on_lead = place.map(|place| conditions.lead_beyond(&self.order, &place.value, is_ascending));
        let on_lead = on_lead.unwrap_or_default();
        let bound = match place.cloned() {
            None => String::new(),
            Some(Place { value, .. }) if is_unique => format!(" AND {on_lead}{name} {sign} {}", conditions.bind(value)),
            Some(Place { value: Value::Null, id }) if is_ascending => {
                format!(" AND {name} IS NULL AND id {sign} {}", conditions.bind(id))
            }
            Some(Place { value: Value::Null, id }) => {
                format!(" AND ({name} IS NOT NULL OR id {sign} {})", conditions.bind(id))
            }
            Some(Place { value, id }) => {
                let value = conditions.bind(value);
                let id = conditions.bind(id);
                let nulls = if is_nullable && is_ascending { format!(" OR {name} IS NULL") } else { String::new() };
                format!(" AND {on_lead}(({name}, id) {sign} ({value}, {id}){nulls})")
            }
        };
        let way = if is_ascending { "ASC" } else { "DESC" };
        let nulls = match (is_nullable, is_ascending) {
            (false, _) => "",
            (true, true) => " NULLS LAST",
            (true, false) => " NULLS FIRST",
        };
        let tie_breaker = if is_unique { String::new() } else { format!(", id {way}") };
        let order = match conditions.lead(&self.order) {
            None => format!("{name} {way}{nulls}{tie_breaker}"),
            Some(lead) => format!("{} {way}, id {way}", lead.name()),
        };
        (format!("{}{bound} ORDER BY {order}", self.from), conditions.parameters)
    }

    /// Adds the columns that cursors are made of. SQLite also needs the lead, to read a union in the order of an index.
    fn with_order(&self, columns: ColumnSet) -> ColumnSet {
        let lead = self.conditions.lead(&self.order).map(Lead::name);
        let lead = each(self.list.columns).find(|column| Some(column.name) == lead);
        let needed = [self.list.id(), &self.order].into_iter().chain(lead);
        needed.fold(columns, |columns, column| columns.with_column(self.list.columns, column))
    }

    fn place_of(&self, row: &Row) -> Place {
        Place { value: row.value(&self.order).clone(), id: row.value(self.list.id()).clone() }
    }

    fn write_cursor(&self, place: &Place) -> String {
        let value = self.order.show(&place.value, self.ladder);
        let id = self.list.id().show(&place.id, self.ladder);
        URL_SAFE_NO_PAD.encode(json!([self.list.type_name, self.order.field, value, id]).to_string())
    }

    fn read_cursor(&self, cursor: &str) -> Option<Place> {
        let (list, field, value, id): (String, String, Json, Json) =
            serde_json::from_slice(&URL_SAFE_NO_PAD.decode(cursor.trim()).ok()?).ok()?;
        if list != self.list.type_name || field != self.order.field {
            return None;
        }
        let stored = |column: &Column, json: &Json| {
            let value = Operand::parse(column.kind, json).ok()?.exactly(self.ladder)?;
            (column.is_nullable || value != Value::Null).then_some(value)
        };
        Some(Place { value: stored(&self.order, &value)?, id: stored(self.list.id(), &id)? })
    }
}

impl Snapshot {
    /// One page of typed rows.
    pub fn list<T: FromRow>(&mut self, query: &ListQuery) -> Result<Page<T>> {
        let Page { rows, selection, ends, cursor, is_backward, has_more, has_offset } =
            self.list_rows(T::LIST, query)?;
        let rows = rows.iter().map(T::from_row).collect::<Result<_>>()?;
        Ok(Page { rows, selection, ends, cursor, is_backward, has_more, has_offset })
    }

    /// The typed row that passes a filter on its id.
    pub fn find<T: FromRow>(&mut self, filter: Filter, block: Option<u64>) -> Result<Option<T>> {
        let query = ListQuery { filter, block, ..ListQuery::default() };
        self.find_row(T::LIST, &query)?.as_ref().map(T::from_row).transpose()
    }

    /// The row that passes a filter on its id, for a caller that shows every list alike.
    pub fn find_row(&mut self, list: &'static List, query: &ListQuery) -> Result<Option<Row>> {
        let Selection { from, conditions, .. } = self.selection(list, query)?;
        let columns = query.columns.with_column(list.columns, list.id());
        Ok(self.db()?.select_some(list.columns, columns, &from, &conditions.parameters)?.into_iter().next())
    }

    /// One page, for a caller that shows every list alike.
    pub fn list_rows(&mut self, list: &'static List, query: &ListQuery) -> Result<Page> {
        let limit = query.checked_limit()?;
        let selection = self.selection(list, query)?;
        let foreign = || Error::BadQuery("the cursor is not from this list with this orderBy".into());
        let cursor = match (&query.after, &query.before) {
            (None, None) => None,
            (Some(cursor), None) | (None, Some(cursor)) if query.offset == 0 => {
                Some(selection.read_cursor(cursor).ok_or_else(foreign)?)
            }
            _ => return Err(Error::BadQuery("give only one of after, before and offset".into())),
        };
        let is_backward = query.before.is_some();
        let direction = if is_backward { query.direction.reversed() } else { query.direction };
        let (from, parameters) = selection.beyond(cursor.as_ref(), direction, false);
        let from = format!("{from} LIMIT {} OFFSET {}", limit + 1, query.offset);
        let columns = selection.with_order(query.columns);
        let mut rows = self.db()?.select_some(list.columns, columns, &from, &parameters)?;
        let has_more = rows.len() > limit;
        rows.truncate(limit);
        if is_backward {
            rows.reverse();
        }
        let ends =
            rows.first().zip(rows.last()).map(|(first, last)| (selection.place_of(first), selection.place_of(last)));
        Ok(Page { rows, selection, ends, cursor, is_backward, has_more, has_offset: query.offset > 0 })
    }

    fn selection(&mut self, list: &'static List, query: &ListQuery) -> Result<Selection> {
        self.require_indexed(query.block)?;
        (list.guard)(self, query)?;
        let ladder = self.deployment().ladder;
        let mut conditions = Conditions::new(self.db()?.dialect(), ladder, self.format());
        let (source, filter) = match (list.source, list.source_in_format_1) {
            (_, Some(source)) if self.format() == 1 => (source(), conditions.filter(&query.filter)?),
            (Source::Rows(source), _) => (source(query.block), conditions.filter(&query.filter)?),
            (Source::WithValue(source, read), _) => {
                let value = match read(self)? {
                    // As a parameter, PostgreSQL would take it for a number.
                    Value::Null => "NULL".into(),
                    value => conditions.bind(value),
                };
                (source(query.block, &value), conditions.filter(&query.filter)?)
            }
            (Source::Sums(source), _) => {
                let (on_id, rest) = query.filter.split(list.id());
                (source(query.block, &conditions.filter(&on_id)?), conditions.filter(&rest)?)
            }
        };
        let from = format!("{source} WHERE {filter}");
        let order = query.order_by.unwrap_or(*list.id());
        Ok(Selection { list, ladder, from, conditions, order, direction: query.direction })
    }
}

impl<T> Page<T> {
    /// The first row's cursor.
    pub fn start_cursor(&self) -> Option<String> {
        self.ends.as_ref().map(|(first, _)| self.selection.write_cursor(first))
    }

    /// The last row's cursor.
    pub fn end_cursor(&self) -> Option<String> {
        self.ends.as_ref().map(|(_, last)| self.selection.write_cursor(last))
    }

    /// Whether rows follow the page.
    pub fn has_next(&self, snapshot: &mut Snapshot) -> Result<bool> {
        if self.is_backward { self.has_rows_behind(snapshot, self.selection.direction) } else { Ok(self.has_more) }
    }

    /// Whether rows come before the page.
    pub fn has_previous(&self, snapshot: &mut Snapshot) -> Result<bool> {
        if self.is_backward {
            Ok(self.has_more)
        } else {
            self.has_rows_behind(snapshot, self.selection.direction.reversed())
        }
    }

    /// How many rows pass the filter.
    pub fn total_count(&self, snapshot: &mut Snapshot) -> Result<u64> {
        let sql = format!("SELECT count(*) FROM {}", self.selection.from);
        Ok(snapshot.db()?.scalar(&sql, &self.selection.conditions.parameters)?.unwrap_or(0))
    }

    /// Whether rows lie on the side that the page was read from.
    fn has_rows_behind(&self, snapshot: &mut Snapshot, direction: Direction) -> Result<bool> {
        if self.cursor.is_none() {
            return Ok(self.has_offset);
        }
        let (from, parameters) = self.selection.beyond(self.cursor.as_ref(), direction, true);
        let columns = self.selection.with_order(ColumnSet::NONE);
        let rows = snapshot.db()?.select_some(
            self.selection.list.columns,
            columns,
            &format!("{from} LIMIT 1"),
            &parameters,
        )?;
        Ok(!rows.is_empty())
    }
}
