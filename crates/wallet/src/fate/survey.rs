//! Endings without any log. Stacks and split origins outlive their Shapes, so the contract's state shows which Shapes
//! were absorbed and which split. Any other that is not live was redeemed.

use crate::{Client, ImpossibleAnswer, Result};
use alloy_primitives::{U256, map::HashMap};
use shapes_plan::fate::{Child, Ending, Outcome};
use shapes_protocol::{Denomination, TokenId, abi::IShapes as I};

/// No survey is made of more ids than this, nor if it would take more calls.
const MOST_IDS: u64 = 20_000;
const MOST_CALLS: u64 = 3_000;
/// Its state, the depth of its stack, and its split origin.
const READS_PER_ID: u64 = 3;

impl Client {
    /// The ending of each Shape that is not live, without moments and payees. It is empty if there are too many ids.
    pub(super) fn survey_endings(&self) -> Result<HashMap<TokenId, Ending>> {
        let issued = self.issued()?;
        // A first read shows how many the node takes in one call.
        self.live_tokens(&[TokenId::from(0), TokenId::from(1)])?;
        if issued > MOST_IDS || issued * READS_PER_ID > MOST_CALLS * self.reads_per_call() {
            return Ok(HashMap::default());
        }
        let ids: Vec<TokenId> = (0..issued).map(TokenId::from).collect();
        let live: HashMap<_, _> =
            self.live_tokens(&ids)?.into_iter().map(|it| (it.id, it.shape.denomination)).collect();
        let depths = self.views(ids.iter().map(|id| I::composeDepthCall { survivorId: id.0 }))?;
        let records = self.records_of(&ids.iter().copied().zip(depths).collect::<Vec<_>>())?;
        let origins = self.try_views(ids.iter().map(|id| I::splitOriginOfCall { childId: id.0 }))?;

        let mut endings: HashMap<TokenId, Ending> = HashMap::default();
        let mut first_denominations = HashMap::<TokenId, Denomination>::default();
        let ending = |outcome, rung: Denomination| Ending { outcome, units: Some(rung.units().into()), moment: None };
        for (survivor, record) in &records {
            first_denominations.entry(*survivor).or_insert(record.survivor.denomination);
            for input in &record.inputs {
                endings.insert(input.id, ending(Outcome::Absorbed { survivor: *survivor }, input.shape.denomination));
            }
        }
        let mut splits = HashMap::<TokenId, Vec<TokenId>>::default();
        for (id, origin) in ids.iter().zip(origins).filter_map(|(id, origin)| Some((*id, origin?))) {
            let rung = Denomination::from_index(origin.parentDenomIndex);
            let rung = rung.map_err(|refusal| ImpossibleAnswer::InvalidState { id, refusal })?;
            endings.insert(TokenId(origin.parentId), ending(Outcome::Split { children: Vec::new() }, rung));
            splits.entry(TokenId(origin.parentId)).or_default().push(id);
        }
        for (parent, children) in splits {
            // A Shape without records is as it was born. Nothing shows what a redeemed one was.
            let born_with = |id| match first_denominations.get(&id).or(live.get(&id)) {
                Some(rung) => Some(rung.units().into()),
                None => endings.get(&id).and_then(|ending| ending.units),
            };
            let children = children.into_iter().map(|id| Child { id, units: born_with(id) }).collect();
            endings.entry(parent).and_modify(|ending| ending.outcome = Outcome::Split { children });
        }

        // Only a compose makes a Shape that can turn Black. If one such is gone, it may be any that has records.
        let may_be_black = self.has_destroyed_black_shapes()?;
        let is_doubtful = |id: &TokenId| may_be_black && first_denominations.contains_key(id);
        for id in ids.iter().filter(|id| !live.contains_key(*id) && !is_doubtful(id)) {
            endings.entry(*id).or_insert(Ending {
                outcome: Outcome::Redeemed { payee: None },
                units: None,
                moment: None,
            });
        }
        Ok(endings)
    }

    fn has_destroyed_black_shapes(&self) -> Result<bool> {
        let in_live_ones: U256 = self.view(I::blackShapeCountCall)?.saturating_mul(self.ladder.wei(Denomination::MAX));
        Ok(self.view(I::burnedBackingCall)? > in_live_ones)
    }
}
