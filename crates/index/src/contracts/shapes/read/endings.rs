//! How tokens that are not live came to their end. A dead token's row last changed in the block that ended it.

use super::lookup;
use crate::{
    Error, OrderKey, Result,
    shapes::{
        Activity, ActivityKind, EdgeKind, Movement, MovementCause, TokenState,
        tables::{activity, compose_record, edge, movement, token},
    },
    store::{Cell, Columns, Row, Snapshot, Value, blocks, values},
};
use alloy_primitives::{Address, B256, map::HashMap};
use shapes_protocol::{Denomination, TokenId};

const LIVENESS: Columns = &[&[token::ID.column, token::LIVE.column, token::BACKING_UNITS.column]];
const LINK: Columns = &[&[edge::PARENT.column, edge::CHILD.column, edge::CHILD_MINT_DENOMINATION.column]];

/// Whether a token is live, and where its backing went if not.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Succession {
    /// Whether anyone holds it.
    pub live: bool,
    /// Its backing, or its last.
    pub backing_units: u64,
    /// The token that holds it in a record.
    pub survivor: Option<TokenId>,
    /// The tokens that it was split into, each as it was born. A dead token without these or a survivor was redeemed.
    pub children: Vec<(TokenId, Denomination)>,
}

/// When a token ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LastOperation {
    /// The block.
    pub block: u64,
    /// The block's time.
    pub timestamp: u64,
    /// The transaction. That of a redeem from a pack is unknown while the block lacks its movements.
    pub tx_hash: Option<B256>,
    /// Whom a redeem paid, unless its transaction is unknown.
    pub payee: Option<Address>,
}

/// Ids as the parameters of a statement, and their placeholders. Repeating the last keeps distinct statements few.
fn id_list(ids: &[TokenId]) -> (String, Vec<Value>) {
    let length = ids.len().next_power_of_two();
    let parameters = (0..length).map(|place| ids.get(place).or(ids.last()).copied().into_value());
    (Vec::from_iter((1..=length).map(|number| format!("?{number}"))).join(","), parameters.collect())
}

impl Snapshot {
    /// The succession of each of these tokens that had been issued, now or as of a block.
    pub fn successions(&mut self, ids: &[TokenId], block: Option<u64>) -> Result<HashMap<TokenId, Succession>> {
        let (list, parameters) = id_list(ids);
        let rows =
            self.db()?.select(LIVENESS, &format!("{} WHERE id IN ({list})", token::source(block)), &parameters)?;
        let read = |row: &Row| {
            let (live, backing_units) = (row.get(token::LIVE)?, row.get(token::BACKING_UNITS)?);
            Ok((row.get(token::ID)?, Succession { live, backing_units, ..Succession::default() }))
        };
        let mut found = rows.iter().map(read).collect::<Result<HashMap<_, _>>>()?;

        // An absorbed token gains no edge until it is revived, so the newest edge to it tells.
        let absorptions = |list: &str, last_block: &str| {
            format!(
                "sequence IN (SELECT (SELECT sequence FROM lineage_edge WHERE child_id = token.id \
                 AND block_number <= {last_block} ORDER BY sequence DESC LIMIT 1) FROM token WHERE id IN ({list})) \
                 AND kind = '{}'",
                EdgeKind::Continuation.name()
            )
        };
        for row in self.edges_of_unexplained(&found, block, absorptions)? {
            found.entry(row.get(edge::CHILD)?).or_default().survivor = Some(row.get(edge::PARENT)?);
        }
        let splits = |list: &str, last_block: &str| {
            format!("parent_id IN ({list}) AND block_number <= {last_block} AND kind = '{}'", EdgeKind::Split.name())
        };
        for row in self.edges_of_unexplained(&found, block, splits)? {
            let child = (row.get(edge::CHILD)?, row.get(edge::CHILD_MINT_DENOMINATION)?);
            found.entry(row.get(edge::PARENT)?).or_default().children.push(child);
        }
        for succession in found.values_mut() {
            succession.children.sort_unstable();
        }
        Ok(found)
    }

    /// `condition` is given the placeholders of the dead tokens that have no survivor yet, and that of the block.
    fn edges_of_unexplained(
        &mut self,
        found: &HashMap<TokenId, Succession>,
        block: Option<u64>,
        condition: impl Fn(&str, &str) -> String,
    ) -> Result<Vec<Row>> {
        let unexplained = found.iter().filter(|(_, it)| !it.live && it.survivor.is_none());
        let ids: Vec<TokenId> = unexplained.map(|(id, _)| *id).collect();
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let (list, mut parameters) = id_list(&ids);
        parameters.push(block.unwrap_or(u64::MAX).into_value());
        let from = format!("lineage_edge WHERE {}", condition(&list, &format!("?{}", parameters.len())));
        self.db()?.select(LINK, &from, &parameters)
    }

    /// The operation that ended a token, which was dead when it was read and had this succession then.
    pub fn last_operation(&mut self, token: &TokenState, succession: &Succession) -> Result<LastOperation> {
        let block = token.since;
        let child = succession.survivor.map(|_| token.id).or(succession.children.first().map(|(id, _)| *id));
        let Some(child) = child else { return self.redeem_of(token.id, block) };
        // A child of a split may be absorbed in the block of its birth.
        let row =
            self.edge_to(child, block, succession.survivor.map_or(EdgeKind::Split, |_| EdgeKind::Continuation))?;
        Ok(LastOperation {
            block,
            timestamp: row.get(edge::TIME)?,
            tx_hash: Some(row.get(edge::TX_HASH)?),
            payee: None,
        })
    }

    /// The newest edge of a kind to a token, up to a block.
    fn edge_to(&mut self, child: TokenId, block: u64, kind: EdgeKind) -> Result<Row> {
        let from =
            "lineage_edge WHERE child_id = ?1 AND block_number <= ?2 AND kind = ?3 ORDER BY sequence DESC LIMIT 1";
        let row = self.db()?.select_one(&[edge::COLUMNS], from, &values![child, block, kind])?;
        row.ok_or_else(|| Error::damaged("an edge is missing"))
    }

    fn redeem_of(&mut self, id: TokenId, block: u64) -> Result<LastOperation> {
        let paid = |timestamp, tx_hash, payee| LastOperation { block, timestamp, tx_hash: Some(tx_hash), payee };
        // The activity leaves out the redeems of the primary packs contract, and the movements those of Black Shapes.
        let in_activity = activity::TOKEN_IDS.has(id).and(activity::KIND.is(ActivityKind::Redeem));
        if let Some(it) = self.find::<Activity>(in_activity.and(activity::BLOCK.is(block)), None)? {
            return Ok(paid(it.timestamp, it.tx_hash, Some(it.actor)));
        }
        let in_movements = movement::TOKEN.is(id).and(movement::CAUSE.is(MovementCause::Redeem));
        match self.find::<Movement>(in_movements.and(movement::BLOCK.is(block)), None) {
            Ok(Some(it)) => Ok(paid(it.timestamp, it.tx_hash, it.counterparty)),
            Ok(None) | Err(Error::Incomplete(_)) => {
                let held =
                    blocks::at_or_below(self.db()?, block)?.ok_or_else(|| Error::damaged("a block is missing"))?;
                Ok(LastOperation { block, timestamp: held.timestamp, tx_hash: None, payee: None })
            }
            Err(error) => Err(error),
        }
    }

    /// How many of a survivor's records lie at or above the one that holds an input, if one does.
    pub fn records_down_to(&mut self, input: TokenId, survivor: TokenId, block: Option<u64>) -> Result<Option<u32>> {
        let Some(survivor) = lookup::token(self.db()?, survivor, block)? else { return Ok(None) };
        // A record is keyed by its log, as the edge is, which spares reading its inputs.
        let edge = self.edge_to(input, block.unwrap_or(u64::MAX), EdgeKind::Continuation)?;
        let wanted = OrderKey(OrderKey::first_of(edge.get(edge::BLOCK)?).0 + u64::from(edge.get(edge::LOG_INDEX)?));
        let mut key = survivor.record;
        for count in 1..=survivor.depth {
            if key == Some(wanted) {
                return Ok(Some(count));
            }
            let from = "compose_record WHERE order_key = ?1";
            let row = self.db()?.select_one(&[&[compose_record::BELOW.column]], from, &values![key])?;
            key = row.map(|row| row.get(compose_record::BELOW)).transpose()?.flatten();
        }
        Ok(None)
    }
}
