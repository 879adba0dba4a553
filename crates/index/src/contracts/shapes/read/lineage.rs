//! A token's ancestry and descent.
//!
//! Backing flows along every edge: from an input into its survivor, and from a parent to a split or revived child.
//! Ancestry is what flowed into the token, what had flowed into those by then, and so on. Descent is the reverse.

use super::{
    links::{Link, read_edges},
    lookup,
};
use crate::{
    Error, Result,
    shapes::{
        Edge, EdgeKind,
        tables::edge::{self, BLOCK, KIND, SEQUENCE},
    },
    store::{Cell, ColumnSet, FromRow, ListQuery, Row, Snapshot, Value},
};
use alloy_primitives::map::{HashMap, HashSet};
use shapes_protocol::TokenId;
use std::{
    collections::{BTreeMap, VecDeque},
    mem,
};

/// The walk stops after this many edges.
const MAX_EDGES: usize = 100_000;
/// Tokens whose edges are read in one statement.
const TOKENS_PER_READ: usize = 256;
/// Up to so many edges are read with the columns of the page, in case they are on it. That spares a last statement.
const MOST_ROWS_KEPT: usize = 1_024;

/// Which way to follow the flow of backing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Way {
    /// Against the flow, to where the backing came from.
    Ancestry,
    /// With the flow, to where the backing went.
    Descent,
}

/// A token one edge away from another.
#[derive(Clone, Copy, Debug)]
pub struct Relative {
    /// Its id.
    pub id: TokenId,
    /// The token whose relative it is.
    pub of: TokenId,
    /// Which way the edge leads from that token.
    pub way: Way,
    /// The edge's kind.
    pub kind: EdgeKind,
    /// The edge's block.
    pub block: u64,
}

/// A token that the walk has reached.
#[derive(Clone, Copy, Debug)]
struct Visit {
    way: Way,
    token: TokenId,
    /// The edge that led to it. Only edges beyond that one in time lead on.
    reached_by: Option<u64>,
}

/// A breadth-first walk that goes only as far as it is asked to.
#[derive(Debug)]
struct Walk {
    /// Edges from this one on are newer than the first page. With `None`, no edge is.
    horizon: Option<u64>,
    queue: VecDeque<Visit>,
    /// The links of each token that was read, oldest first, less those followed.
    unfollowed: HashMap<(Way, TokenId), VecDeque<Link>>,
    seen: HashSet<u64>,
    edges: Vec<u64>,
    /// The columns of the page, for as long as edges are read with them.
    page_columns: Option<ColumnSet>,
    /// The edges that were read with those columns.
    rows: HashMap<u64, Row>,
}

impl Walk {
    fn from(token: TokenId, horizon: Option<u64>, page_columns: ColumnSet) -> Self {
        Self {
            horizon,
            queue: [Way::Ancestry, Way::Descent].map(|way| Visit { way, token, reached_by: None }).into(),
            unfollowed: HashMap::default(),
            seen: HashSet::default(),
            edges: Vec::new(),
            page_columns: Some(page_columns),
            rows: HashMap::default(),
        }
    }

    fn extend_to(&mut self, snapshot: &mut Snapshot, wanted: usize) -> Result<()> {
        while self.edges.len() < wanted.min(MAX_EDGES + 1) {
            let Some(&Visit { way, token, reached_by }) = self.queue.front() else { break };
            let Some(links) = self.unfollowed.get_mut(&(way, token)) else {
                self.read_links(snapshot)?;
                continue;
            };
            let link = match way {
                Way::Ancestry => links.pop_front_if(|link| reached_by.is_none_or(|edge| link.sequence < edge)),
                Way::Descent => links.pop_back_if(|link| reached_by.is_none_or(|edge| link.sequence > edge)),
            };
            let Some(Link { sequence, other, .. }) = link else {
                self.queue.pop_front();
                continue;
            };
            self.queue.push_back(Visit { way, token: other, reached_by: Some(sequence) });
            if self.seen.insert(sequence) {
                self.edges.push(sequence);
            }
        }
        Ok(())
    }

    /// Reads the links of the tokens at the front of the queue.
    fn read_links(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        let ends = self.queue.iter().take(TOKENS_PER_READ).map(|visit| (visit.way, visit.token));
        let unread: HashSet<_> = ends.filter(|end| !self.unfollowed.contains_key(end)).collect();
        let rows = self.read_rows(snapshot, &unread)?;
        self.unfollowed.extend(unread.iter().map(|end| (*end, VecDeque::new())));
        for link in Link::all(&rows, &unread, self.horizon)? {
            self.unfollowed.entry((link.way, link.token)).or_default().push_back(link);
        }
        self.seen.reserve(rows.len());
        if self.page_columns.is_some() {
            self.rows.reserve(rows.len());
            for row in rows {
                self.rows.insert(row.get(SEQUENCE)?, row);
            }
        }
        Ok(())
    }

    fn read_rows(&mut self, snapshot: &mut Snapshot, ends: &HashSet<(Way, TokenId)>) -> Result<Vec<Row>> {
        if let Some(columns) = self.page_columns.filter(|_| self.rows.len() < MOST_ROWS_KEPT) {
            let rows = read_edges(snapshot.db()?, ends, columns, Some(MOST_ROWS_KEPT))?;
            if rows.len() < MOST_ROWS_KEPT {
                return Ok(rows);
            }
        }
        self.page_columns = None;
        read_edges(snapshot.db()?, ends, ColumnSet::NONE, None)
    }
}

/// Pads a list to a power of two, so that few distinct statements are prepared.
fn padded(mut values: Vec<Value>) -> Vec<Value> {
    values.resize(values.len().next_power_of_two(), Value::Null);
    values
}

fn placeholders(values: &[Value]) -> String {
    (1..=values.len()).map(|number| format!("?{number}")).collect::<Vec<_>>().join(",")
}

/// One page of a token's lineage, nearest edges first.
#[derive(Debug)]
pub struct Lineage {
    /// Its edges, for a caller that shows every list alike.
    pub rows: Vec<Row>,
    /// Whether edges follow the page.
    pub has_next: bool,
    /// Whether edges come before the page.
    pub has_previous: bool,
    /// How many edges come before the page.
    pub skipped: usize,
    token: TokenId,
    /// How many edges the page has.
    length: usize,
    walk: Walk,
}

impl Lineage {
    /// The page's edges, typed.
    pub fn edges(&self) -> Result<Vec<Edge>> {
        self.rows.iter().map(Edge::from_row).collect()
    }

    /// The cursors of the first edge and the last.
    pub fn cursors(&self, snapshot: &mut Snapshot) -> Result<Option<[String; 2]>> {
        if self.length == 0 {
            return Ok(None);
        }
        let horizon = self.walk.horizon.map_or_else(|| snapshot.edge_count(u64::MAX), Ok)?;
        Ok(Some([1, self.length].map(|passed| format!("{}.{horizon}.{}", self.token, self.skipped + passed))))
    }

    /// How many edges there are, and whether the walk was cut short at that many.
    pub fn total_count(&mut self, snapshot: &mut Snapshot) -> Result<(usize, bool)> {
        self.count_up_to(snapshot, MAX_EDGES)
    }

    /// How many edges there are, counting no further than `most`, and whether there are more than that.
    pub fn count_up_to(&mut self, snapshot: &mut Snapshot, most: usize) -> Result<(usize, bool)> {
        let most = most.min(MAX_EDGES);
        self.walk.extend_to(snapshot, most + 1)?;
        Ok((self.walk.edges.len().min(most), self.walk.edges.len() > most))
    }
}

impl Snapshot {
    /// The tokens one edge away from each of these, each by the newest edge between the two.
    ///
    /// So a compose is a `Continuation` only while it stands, and a `Revival` once it has been undone.
    pub fn relatives(&mut self, ids: &[TokenId], block: Option<u64>) -> Result<Vec<Relative>> {
        let horizon = block.map(|block| self.edge_count(block)).transpose()?;
        let columns = ColumnSet::NONE.with_column(&[edge::COLUMNS], &BLOCK.column);
        let mut newest = BTreeMap::new();
        for ids in ids.chunks(TOKENS_PER_READ) {
            let ends = ids.iter().flat_map(|id| [(Way::Ancestry, *id), (Way::Descent, *id)]).collect();
            let rows = read_edges(self.db()?, &ends, columns, None)?;
            for Link { way, token, other, row, .. } in Link::all(&rows, &ends, horizon)? {
                let (kind, block) = (rows[row].get(KIND)?, rows[row].get(BLOCK)?);
                newest.insert((token, other), Relative { id: other, of: token, way, kind, block });
            }
        }
        Ok(newest.into_values().collect())
    }

    /// The number of edges at the end of a block.
    fn edge_count(&mut self, block: u64) -> Result<u64> {
        Ok(lookup::totals(self.db()?, block)?.map_or(0, |(_, totals)| totals.edges))
    }

    /// Takes `limit`, `block`, `columns`, and `after` or `offset` from the query. A cursor leaves out the edges that are newer
    /// than the first page.
    pub fn lineage(&mut self, id: TokenId, query: &ListQuery) -> Result<Lineage> {
        let limit = query.checked_limit()?;
        self.require_indexed(query.block)?;
        let foreign = || Error::BadQuery("the cursor is not from this lineage".into());
        let (horizon, start) = match &query.after {
            None => {
                let horizon = query.block.map(|block| self.edge_count(block)).transpose()?;
                (horizon, usize::try_from(query.offset).unwrap_or(MAX_EDGES).min(MAX_EDGES))
            }
            Some(cursor) => read_cursor(cursor, id).ok_or_else(foreign)?,
        };
        let mut walk = Walk::from(id, horizon, query.columns);
        walk.extend_to(self, start + limit + 1)?;
        walk.page_columns = None;
        let found = walk.edges.len().min(MAX_EDGES);
        let page = &walk.edges[start.min(found)..(start + limit).min(found)];
        Ok(Lineage {
            rows: self.edges_in_order(page, mem::take(&mut walk.rows), query.columns)?,
            has_next: found > start + limit,
            has_previous: start > 0,
            skipped: start,
            token: id,
            length: page.len(),
            walk,
        })
    }

    /// Reads those that are not among the rows.
    fn edges_in_order(
        &mut self,
        sequences: &[u64],
        mut rows: HashMap<u64, Row>,
        columns: ColumnSet,
    ) -> Result<Vec<Row>> {
        let lacking: Vec<_> = sequences.iter().filter(|it| !rows.contains_key(*it)).map(|it| it.into_value()).collect();
        if !lacking.is_empty() {
            let wanted = padded(lacking);
            let from = format!("lineage_edge WHERE sequence IN ({})", placeholders(&wanted));
            let columns = columns.with_column(&[edge::COLUMNS], &SEQUENCE.column);
            for row in self.db()?.select_some(&[edge::COLUMNS], columns, &from, &wanted)? {
                rows.insert(row.get(SEQUENCE)?, row);
            }
        }
        Ok(sequences.iter().filter_map(|sequence| rows.remove(sequence)).collect())
    }
}

/// Gives the horizon, and how many edges earlier pages have passed.
fn read_cursor(cursor: &str, id: TokenId) -> Option<(Option<u64>, usize)> {
    let (horizon, passed) = cursor.trim().strip_prefix(&format!("{id}."))?.split_once('.')?;
    Some((Some(horizon.parse().ok()?), passed.parse().ok().filter(|passed| *passed <= MAX_EDGES)?))
}
