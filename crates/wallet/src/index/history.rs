//! An index as the history in which a Shape's fate is traced.

use super::{
    IndexFailure, IndexedState,
    state::{IDS_PER_QUERY, UNUSABLE, ids_json},
};
use crate::{Error, Result};
use alloy_primitives::{Address, B256, U64, U256, map::HashMap};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use shapes_plan::fate::{Child, Ending, Fate, History, Moment, Outcome, Status, records_down_to};
use shapes_protocol::TokenId;

const STATUSES: &str = "query($block: BigInt, $ids: [BigInt], $after: String) {
  page: tokens(block: $block, where: {id_in: $ids}, limit: 1000, after: $after) {
    items { id isBlack fate { kind blockNumber timestamp txHash backingWei survivorId payee children { id backingWei } } }
    pageInfo { endCursor hasNextPage } } }";
const CUSTODY: &str =
    "query($block: BigInt, $id: BigInt!) { found: token(id: $id, block: $block) { custody { kind } } }";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StatusRow {
    id: U256,
    is_black: bool,
    fate: Option<FateRow>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FateRow {
    kind: String,
    block_number: U64,
    timestamp: U64,
    tx_hash: Option<B256>,
    backing_wei: U256,
    survivor_id: Option<U256>,
    payee: Option<Address>,
    children: Vec<ChildRow>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ChildRow {
    id: U256,
    backing_wei: U256,
}

impl IndexedState<'_> {
    /// What had become of a Shape that had been issued, and was not live.
    pub fn fate(mut self, id: TokenId) -> Result<Fate> {
        let Some(Status::Ended(ending)) = self.statuses(&[id])?.pop() else { return Err(UNUSABLE) };
        Fate::trace(&mut self, id, ending)
    }

    fn ending(&self, row: FateRow) -> Result<Ending> {
        let child = |row: &ChildRow| Child { id: TokenId(row.id), units: Some(self.units(row.backing_wei)) };
        let outcome = match row.kind.as_str() {
            "absorbed" => Outcome::Absorbed { survivor: TokenId(row.survivor_id.ok_or(UNUSABLE)?) },
            "split" => Outcome::Split { children: row.children.iter().map(child).collect() },
            "redeemed" => Outcome::Redeemed { payee: row.payee },
            _ => return Err(UNUSABLE),
        };
        let moment = Moment { block: row.block_number.to(), time: row.timestamp.to(), transaction: row.tx_hash };
        Ok(Ending { outcome, units: Some(self.units(row.backing_wei)), moment: Some(moment) })
    }
}

impl History for IndexedState<'_> {
    type Error = Error;

    fn statuses(&mut self, ids: &[TokenId]) -> Result<Vec<Status>> {
        let mut found: HashMap<TokenId, Status> = HashMap::default();
        for ids in ids.chunks(IDS_PER_QUERY) {
            for StatusRow { id, is_black, fate } in self.all(STATUSES, json!({ "ids": ids_json(ids) }))? {
                let status = match fate {
                    Some(fate) => Status::Ended(self.ending(fate)?),
                    None if is_black => Status::Black,
                    None => Status::Live,
                };
                found.insert(TokenId(id), status);
            }
        }
        Ok(ids.iter().map(|id| found.remove(id).unwrap_or(Status::Unknown)).collect())
    }

    fn decomposes_to_free(&mut self, input: TokenId, survivor: TokenId) -> Result<Option<u32>> {
        Ok(self.stacks(&[survivor])?.pop().and_then(|(_, stack)| records_down_to(input, &stack)))
    }

    fn is_stranded(&mut self, id: TokenId) -> Result<Option<bool>> {
        match self.one::<Json>(CUSTODY, json!({ "id": id.to_string() })) {
            // Its rows of packs and auctions are incomplete.
            Err(Error::Index(IndexFailure::Refused(_))) => Ok(None),
            token => Ok(Some(token?["custody"]["kind"] == "stranded")),
        }
    }
}
