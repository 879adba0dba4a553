//! A token's ancestry and descent.
//!
//! Backing flows along every edge: from an input into its survivor, and from a parent to a split or revived child.
//! Ancestry is what flowed into the token, what had flowed into those by then, and so on. Descent is the reverse.

use super::lookup;
use crate::{
    Error, Result,
    shapes::{
        Edge, EdgeKind,
        tables::edge::{self, BLOCK, KIND, SEQUENCE},
    },
    store::{Cell, Columns, Field, FromRow, ListQuery, Row, Snapshot, Value},
};
use alloy_primitives::map::{Entry, HashMap, HashSet};
use shapes_protocol::TokenId;
use std::collections::{BTreeMap, VecDeque};

/// The walk stops after this many edges.
const MAX_EDGES: usize = 100_000;
/// Tokens whose edges are read in one statement.
const TOKENS_PER_READ: usize = 256;

/// An edge's two ends, as seen from the token that it was looked up by.
const TOKEN: Field<TokenId> = Field::hidden("token");
const OTHER: Field<TokenId> = Field::hidden("other");
const LINK: Columns = &[&[SEQUENCE.column, TOKEN.column, OTHER.column]];
const RELATIVE: Columns = &[&[SEQUENCE.column, TOKEN.column, OTHER.column, KIND.column, BLOCK.column]];

/// Which way to follow the flow of backing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Way {
    /// Against the flow, to where the backing came from.
    Ancestry,
    /// With the flow, to where the backing went.
    Descent,
}

impl Way {
    /// A subquery for the edges that lead this way from the tokens that `ids` lists.
    fn edges(self, ids: &str) -> String {
        let (as_parent, as_child) = if self == Self::Ancestry { ("=", "<>") } else { ("<>", "=") };
        let compose = EdgeKind::Continuation.name();
        format!(
            "(SELECT sequence, kind, block_number, parent_id AS token, child_id AS other FROM lineage_edge \
             WHERE parent_id IN ({ids}) AND kind {as_parent} '{compose}' UNION ALL \
             SELECT sequence, kind, block_number, child_id, parent_id FROM lineage_edge \
             WHERE child_id IN ({ids}) AND kind {as_child} '{compose}') edges"
        )
    }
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

impl Relative {
    fn from_row(row: &Row, way: Way) -> Result<Self> {
        Ok(Self { id: row.get(OTHER)?, of: row.get(TOKEN)?, way, kind: row.get(KIND)?, block: row.get(BLOCK)? })
    }
}

/// An edge as seen from one of its ends.
#[derive(Clone, Copy, Debug)]
struct Link {
    sequence: u64,
    other: TokenId,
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
    /// Edges from this one on are newer than the first page.
    horizon: u64,
    queue: VecDeque<Visit>,
    /// The links of each token that was read, oldest first, less those followed.
    unfollowed: HashMap<(Way, TokenId), VecDeque<Link>>,
    seen: HashSet<u64>,
    edges: Vec<u64>,
}

impl Walk {
    fn from(token: TokenId, horizon: u64) -> Self {
        let queue = [Way::Ancestry, Way::Descent].map(|way| Visit { way, token, reached_by: None }).into();
        Self { horizon, queue, unfollowed: HashMap::default(), seen: HashSet::default(), edges: Vec::new() }
    }

    fn extend_to(&mut self, snapshot: &mut Snapshot, wanted: usize) -> Result<()> {
        while self.edges.len() < wanted.min(MAX_EDGES + 1) {
            let Some(&Visit { way, token, reached_by }) = self.queue.front() else { break };
            let Some(links) = self.unfollowed.get_mut(&(way, token)) else {
                self.read_links(snapshot, way)?;
                continue;
            };
            let link = match way {
                Way::Ancestry => links.pop_front_if(|link| reached_by.is_none_or(|edge| link.sequence < edge)),
                Way::Descent => links.pop_back_if(|link| reached_by.is_none_or(|edge| link.sequence > edge)),
            };
            let Some(Link { sequence, other }) = link else {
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
    fn read_links(&mut self, snapshot: &mut Snapshot, way: Way) -> Result<()> {
        let mut tokens = Vec::new();
        for visit in self.queue.iter().take(TOKENS_PER_READ).filter(|visit| visit.way == way) {
            if let Entry::Vacant(unread) = self.unfollowed.entry((way, visit.token)) {
                unread.insert(VecDeque::new());
                tokens.push(visit.token.into_value());
            }
        }
        let tokens = padded(tokens);
        let rows = snapshot.db()?.select(LINK, &way.edges(&placeholders(&tokens)), &tokens)?;
        let read = |row: &Row| Ok((row.get(SEQUENCE)?, row.get(TOKEN)?, row.get(OTHER)?));
        let mut links = rows.iter().map(read).collect::<Result<Vec<_>>>()?;
        links.sort_unstable();
        for (sequence, token, other) in links {
            if sequence < self.horizon {
                self.unfollowed.entry((way, token)).or_default().push_back(Link { sequence, other });
            }
        }
        Ok(())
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
    /// The first edge's cursor.
    pub start_cursor: Option<String>,
    /// The last edge's cursor.
    pub end_cursor: Option<String>,
    /// How many edges come before the page.
    pub skipped: usize,
    walk: Walk,
}

impl Lineage {
    /// The page's edges, typed.
    pub fn edges(&self) -> Result<Vec<Edge>> {
        self.rows.iter().map(Edge::from_row).collect()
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
        let horizon = self.horizon(block)?;
        let mut edges = Vec::new();
        for ids in ids.chunks(TOKENS_PER_READ) {
            let tokens = padded(ids.iter().map(|id| id.into_value()).collect());
            for way in [Way::Ancestry, Way::Descent] {
                for row in self.db()?.select(RELATIVE, &way.edges(&placeholders(&tokens)), &tokens)? {
                    edges.push((row.get(SEQUENCE)?, Relative::from_row(&row, way)?));
                }
            }
        }
        edges.retain(|(sequence, _)| *sequence < horizon);
        edges.sort_unstable_by_key(|(sequence, _)| *sequence);
        let mut newest = BTreeMap::new();
        for (_, relative) in edges {
            newest.insert((relative.of, relative.id), relative);
        }
        Ok(newest.into_values().collect())
    }

    /// The number of edges at the end of a block.
    fn horizon(&mut self, block: Option<u64>) -> Result<u64> {
        Ok(lookup::totals(self.db()?, block.unwrap_or(u64::MAX))?.map_or(0, |(_, totals)| totals.edges))
    }

    /// Takes `limit`, `block`, and `after` or `offset` from the query. A cursor leaves out the edges that are newer
    /// than the first page.
    pub fn lineage(&mut self, id: TokenId, query: &ListQuery) -> Result<Lineage> {
        let limit = query.checked_limit()?;
        self.require_indexed(query.block)?;
        let foreign = || Error::BadQuery("the cursor is not from this lineage".into());
        let (horizon, start) = match &query.after {
            None => (self.horizon(query.block)?, usize::try_from(query.offset).unwrap_or(MAX_EDGES).min(MAX_EDGES)),
            Some(cursor) => read_cursor(cursor, id).ok_or_else(foreign)?,
        };
        let mut walk = Walk::from(id, horizon);
        walk.extend_to(self, start + limit + 1)?;
        let found = walk.edges.len().min(MAX_EDGES);
        let page = &walk.edges[start.min(found)..(start + limit).min(found)];
        let cursor = |passed: usize| (!page.is_empty()).then(|| format!("{id}.{horizon}.{passed}"));
        Ok(Lineage {
            rows: self.edges_in_order(page)?,
            has_next: found > start + limit,
            has_previous: start > 0,
            start_cursor: cursor(start + 1),
            end_cursor: cursor(start + page.len()),
            skipped: start,
            walk,
        })
    }

    fn edges_in_order(&mut self, sequences: &[u64]) -> Result<Vec<Row>> {
        let wanted = padded(sequences.iter().map(|sequence| sequence.into_value()).collect());
        let from = format!("lineage_edge WHERE sequence IN ({})", placeholders(&wanted));
        let rows = self.db()?.select(&[edge::COLUMNS], &from, &wanted)?;
        let keyed = rows.into_iter().map(|row| Ok((row.get(SEQUENCE)?, row)));
        let mut rows = keyed.collect::<Result<HashMap<u64, Row>>>()?;
        Ok(sequences.iter().filter_map(|sequence| rows.remove(sequence)).collect())
    }
}

/// Gives the horizon, and how many edges earlier pages have passed.
fn read_cursor(cursor: &str, id: TokenId) -> Option<(u64, usize)> {
    let (horizon, passed) = cursor.trim().strip_prefix(&format!("{id}."))?.split_once('.')?;
    Some((horizon.parse().ok()?, passed.parse().ok().filter(|passed| *passed <= MAX_EDGES)?))
}
