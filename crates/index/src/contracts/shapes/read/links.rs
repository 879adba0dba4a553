//! The edges that lead from many tokens, each in its own way, in one statement.

use super::Way;
use crate::{
    Result,
    shapes::{
        EdgeKind,
        tables::edge::{self, CHILD, KIND, PARENT, SEQUENCE},
    },
    store::{
        ColumnSet, Columns, Row, Value,
        sql::{Connection, Dialect},
    },
};
use alloy_primitives::map::HashSet;
use shapes_protocol::TokenId;

const COLUMNS: Columns = &[edge::COLUMNS];

/// An edge as seen from one of its ends.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub(super) sequence: u64,
    /// Which way it leads from `token` to `other`.
    pub(super) way: Way,
    pub(super) token: TokenId,
    pub(super) other: TokenId,
    /// Its place among the rows that it was read from.
    pub(super) row: usize,
}

impl Link {
    /// The links from these ends along the rows of [`read_edges`], oldest first, and short of the horizon.
    pub(super) fn all(rows: &[Row], ends: &HashSet<(Way, TokenId)>, horizon: Option<u64>) -> Result<Vec<Self>> {
        let mut links = Vec::with_capacity(rows.len());
        for (row, edge) in rows.iter().enumerate() {
            let (sequence, parent, child) = (edge.get(SEQUENCE)?, edge.get(PARENT)?, edge.get(CHILD)?);
            let (from, to) = if edge.get(KIND)? == EdgeKind::Continuation { (child, parent) } else { (parent, child) };
            for (way, token, other) in [(Way::Ancestry, to, from), (Way::Descent, from, to)] {
                if ends.contains(&(way, token)) && horizon.is_none_or(|horizon| sequence < horizon) {
                    links.push(Self { sequence, way, token, other, row });
                }
            }
        }
        // An edge is read twice if both of its ends were asked for.
        let key = |link: &Self| (link.sequence, link.way == Way::Descent);
        links.sort_unstable_by_key(key);
        links.dedup_by_key(|link| key(link));
        Ok(links)
    }
}

/// The edges that lead from these ends, in no order, with at least these columns.
pub(super) fn read_edges(
    db: &mut dyn Connection,
    ends: &HashSet<(Way, TokenId)>,
    columns: ColumnSet,
    limit: Option<usize>,
) -> Result<Vec<Row>> {
    let own = [SEQUENCE.column, KIND.column, PARENT.column, CHILD.column];
    let columns = own.iter().fold(columns, |columns, column| columns.with_column(COLUMNS, column));
    // One parameter lists them all, so that one statement serves for any number. A descent's id has its bits inverted.
    let number = |&(way, token): &(Way, TokenId)| {
        let id: i64 = token.0.saturating_to();
        if way == Way::Ancestry { id } else { !id }.to_string()
    };
    let numbers = ends.iter().map(number).collect::<Vec<_>>().join(",");
    let (source, list) = match db.dialect() {
        Dialect::Sqlite => (edges_after("json_each(?1) CROSS JOIN "), format!("[{numbers}]")),
        // The subquery hides the list's length, for which the statement would be planned anew each time.
        Dialect::Postgres => (
            format!("unnest((SELECT CAST(?1 AS BIGINT[]))) AS ends (value), LATERAL {}", edges_after("")),
            format!("{{{numbers}}}"),
        ),
    };
    let limit = limit.map(|limit| format!(" LIMIT {limit}")).unwrap_or_default();
    db.select_some(COLUMNS, columns, &format!("{source}{limit}"), &[Value::Text(list)])
}

/// A subquery for the edges that lead from the end that `value` stands for. `join` goes before the table.
fn edges_after(join: &str) -> String {
    let compose = EdgeKind::Continuation.name();
    let by = |end: &str, is_compose: &str| {
        format!(
            "SELECT edge.* FROM {join}lineage_edge edge \
             WHERE {end} = CASE WHEN value < 0 THEN ~value ELSE value END AND (kind = '{compose}') = ({is_compose})"
        )
    };
    format!("({} UNION ALL {}) edges", by("parent_id", "value >= 0"), by("child_id", "value < 0"))
}
