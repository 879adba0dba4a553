//! A token's ancestry and descent.
//!
//! Backing flows along every edge: from an input into its survivor, and from a parent to a split or revived child.
//! Ancestry is what flowed into the token, what had flowed into those by then, and so on. Descent is the reverse.

use super::{ListQuery, Snapshot};
use crate::{
    Error, Result,
    store::{
        Row, lookup,
        sql::{Value, values},
        tables::LINEAGE_EDGE,
    },
};
use alloy_primitives::map::{HashMap, HashSet};
use std::collections::VecDeque;

/// The walk stops after this many edges.
const MAX_EDGES: usize = 100_000;
/// Tokens whose edges are read in one statement.
const TOKENS_PER_READ: usize = 256;

/// Which way to follow the flow of backing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Way {
    /// Against it.
    Ancestry,
    /// With it.
    Descent,
}

impl Way {
    /// Selects the edges that lead this way from the tokens that `ids` lists: sequence, token, other end, then `more`.
    fn edges(self, ids: &str, more: &str) -> String {
        let (as_parent, as_child) = if self == Self::Ancestry { ("=", "<>") } else { ("<>", "=") };
        format!(
            "SELECT sequence, parent_id AS token, child_id AS other{more} FROM lineage_edge \
             WHERE parent_id IN ({ids}) AND kind {as_parent} 'continuation' UNION ALL \
             SELECT sequence, child_id, parent_id{more} FROM lineage_edge \
             WHERE child_id IN ({ids}) AND kind {as_child} 'continuation'"
        )
    }
}

/// A token one edge away from another.
#[derive(Clone, Debug)]
pub struct Relative {
    /// Its id.
    pub id: u64,
    /// The edge's kind.
    pub kind: String,
    /// The edge's block.
    pub block: u64,
    sequence: u64,
}

/// An edge as seen from one of its ends.
#[derive(Clone, Copy, Debug)]
struct Link {
    sequence: u64,
    other: u64,
}

/// A breadth-first walk that goes only as far as it is asked to.
#[derive(Debug)]
struct Walk {
    /// Edges from this one on are newer than the first page.
    horizon: u64,
    /// A token, and the edge by which it was reached.
    queue: VecDeque<(Way, u64, Option<u64>)>,
    /// The links of each token that was read, oldest first, less those followed.
    unfollowed: HashMap<(Way, u64), VecDeque<Link>>,
    seen: HashSet<u64>,
    edges: Vec<u64>,
}

impl Walk {
    fn extend_to(&mut self, snapshot: &mut Snapshot, wanted: usize) -> Result<()> {
        while self.edges.len() < wanted.min(MAX_EDGES + 1) {
            let Some(&(way, token, reached_by)) = self.queue.front() else { break };
            let Some(links) = self.unfollowed.get_mut(&(way, token)) else {
                self.read_links(snapshot, way)?;
                continue;
            };
            let link = match way {
                Way::Ancestry => links.pop_front_if(|link| reached_by.is_none_or(|edge| link.sequence < edge)),
                Way::Descent => links.pop_back_if(|link| reached_by.is_none_or(|edge| link.sequence > edge)),
            };
            match link {
                Some(Link { sequence, other }) => {
                    self.queue.push_back((way, other, Some(sequence)));
                    self.edges.extend(self.seen.insert(sequence).then_some(sequence));
                }
                None => drop(self.queue.pop_front()),
            }
        }
        Ok(())
    }

    /// Reads the links of the tokens at the front of the queue.
    fn read_links(&mut self, snapshot: &mut Snapshot, way: Way) -> Result<()> {
        let mut tokens = Vec::new();
        for &(_, token, _) in self.queue.iter().take(TOKENS_PER_READ).filter(|entry| entry.0 == way) {
            self.unfollowed.entry((way, token)).or_insert_with(|| {
                tokens.push(Value::from(token));
                VecDeque::new()
            });
        }
        let (ids, horizon) = (placeholders(&mut tokens), self.horizon);
        let rows = snapshot.db()?.query(&way.edges(&ids, ""), &tokens)?;
        let mut links =
            rows.iter().map(|row| Ok((row[0].int()?, row[1].int()?, row[2].int()?))).collect::<Result<Vec<_>>>()?;
        links.sort_unstable();
        for (sequence, token, other) in links.into_iter().filter(|link| link.0 < horizon) {
            self.unfollowed.entry((way, token)).or_default().push_back(Link { sequence, other });
        }
        Ok(())
    }
}

/// Pads a list to a power of two, so that few distinct statements are prepared.
fn placeholders(values: &mut Vec<Value>) -> String {
    values.resize(values.len().next_power_of_two(), Value::Null);
    (1..=values.len()).map(|number| format!("?{number}")).collect::<Vec<_>>().join(",")
}

/// One page of a token's lineage, nearest edges first.
#[derive(Debug)]
pub struct Lineage {
    /// Its edges.
    pub rows: Vec<Row>,
    /// Whether edges follow it.
    pub has_next: bool,
    /// Whether edges come before it.
    pub has_previous: bool,
    /// The first edge's cursor.
    pub start_cursor: Option<String>,
    /// The last edge's cursor.
    pub end_cursor: Option<String>,
    walk: Walk,
}

impl Lineage {
    /// How many edges there are, and whether the walk was cut short at that many.
    pub fn total_count(&mut self, snapshot: &mut Snapshot) -> Result<(usize, bool)> {
        self.walk.extend_to(snapshot, usize::MAX)?;
        Ok((self.walk.edges.len().min(MAX_EDGES), self.walk.edges.len() > MAX_EDGES))
    }
}

impl Snapshot {
    /// The first `limit` tokens one edge away, nearest in time first, and how many there are.
    ///
    /// `reached_by` is the edge that led to this token. Only what happened beyond it in time belongs to the lineage.
    pub fn relatives(
        &mut self,
        id: u64,
        way: Way,
        reached_by: Option<&Relative>,
        block: Option<u64>,
        limit: u32,
    ) -> Result<(Vec<Relative>, u64)> {
        let (horizon, edge) = (self.horizon(block)?, reached_by.map(|edge| edge.sequence));
        let (first, end, order) = match way {
            Way::Ancestry => (0, edge.unwrap_or(horizon), "DESC"),
            Way::Descent => (edge.map_or(0, |edge| edge + 1), horizon, "ASC"),
        };
        let edges =
            format!("({}) edges WHERE sequence >= ?2 AND sequence < ?3", way.edges("?1", ", kind, block_number"));
        let (db, parameters) = (self.db()?, values![id, first, end]);
        let rows =
            db.query(&format!("SELECT * FROM {edges} ORDER BY sequence {order} LIMIT {}", limit + 1), &parameters)?;
        let mut total = rows.len() as u64;
        if total > limit.into() {
            total = db
                .first(&format!("SELECT count(*) FROM {edges}"), &parameters)?
                .map_or(Ok(total), |row| row[0].int())?;
        }
        let relative = |row: &Vec<Value>| {
            Ok(Relative {
                sequence: row[0].int()?,
                id: row[2].int()?,
                kind: row[3].text()?.into(),
                block: row[4].int()?,
            })
        };
        Ok((rows.iter().take(limit as usize).map(relative).collect::<Result<_>>()?, total))
    }

    /// The number of edges at the end of a block.
    fn horizon(&mut self, block: Option<u64>) -> Result<u64> {
        Ok(lookup::block(self.db()?, block.unwrap_or(u64::MAX))?.unwrap_or_default().1.edges)
    }

    /// Takes `limit`, `after` and `block` from the query. Later pages leave out edges newer than the first page.
    pub fn lineage(&mut self, id: u64, query: &ListQuery) -> Result<Lineage> {
        let limit = query.checked_limit()?;
        self.require_indexed(query.block)?;
        let (horizon, start) = match &query.after {
            None => (self.horizon(query.block)?, 0),
            Some(cursor) => {
                read_cursor(cursor, id).ok_or_else(|| Error::BadQuery("the cursor is not from this lineage".into()))?
            }
        };
        let queue = [(Way::Ancestry, id, None), (Way::Descent, id, None)].into();
        let mut walk =
            Walk { horizon, queue, unfollowed: HashMap::default(), seen: HashSet::default(), edges: Vec::new() };
        walk.extend_to(self, start + limit + 1)?;
        let found = walk.edges.len().min(MAX_EDGES);
        let page = &walk.edges[start.min(found)..(start + limit).min(found)];

        let mut wanted: Vec<Value> = page.iter().map(|sequence| Value::from(*sequence)).collect();
        let sql = format!("SELECT * FROM lineage_edge WHERE sequence IN ({})", placeholders(&mut wanted));
        let rows = self.rows(&LINEAGE_EDGE, &sql, &wanted)?;
        let mut rows =
            rows.into_iter().map(|row| Ok((row.values[1].int()?, row))).collect::<Result<HashMap<u64, Row>>>()?;
        let cursor = |passed: usize| (!page.is_empty()).then(|| format!("{id}.{horizon}.{passed}"));
        Ok(Lineage {
            rows: page.iter().filter_map(|sequence| rows.remove(sequence)).collect(),
            has_next: found > start + limit,
            has_previous: start > 0,
            start_cursor: cursor(start + 1),
            end_cursor: cursor(start + page.len()),
            walk,
        })
    }
}

fn read_cursor(cursor: &str, id: u64) -> Option<(u64, usize)> {
    let (horizon, passed) = cursor.trim().strip_prefix(&format!("{id}."))?.split_once('.')?;
    Some((horizon.parse().ok()?, passed.parse().ok().filter(|passed| *passed <= MAX_EDGES)?))
}
