//! What became of a Shape, at the block at which reads are made.
//!
//! The contract says which Shapes are live. How the others ended comes from an index and the logs that it has yet to
//! see, or else from the logs alone, or else from a survey of the contract's state, which knows no times and no payees.

mod logs;
mod survey;

use crate::{Client, Custodians, Error, ImpossibleAnswer, Index, IndexFailure, IndexedState, Place, Result};
use alloy_primitives::{B256, U256, map::HashMap};
use logs::LoggedEnding;
use shapes_plan::fate::{Ending, Fate, History, Outcome, Status, records_down_to};
use shapes_protocol::{ComposeRecord, Denomination, TokenId, abi::IShapes as I};

struct NodeHistory<'a> {
    client: &'a Client,
    genuine: &'a Custodians,
    /// It has the endings before `logged`.
    index: Option<IndexedState<'a>>,
    /// The logs since the index's block cannot be had, so any absorption in the index may have been undone.
    has_gap: bool,
    /// The newest endings, by the logs.
    logged: HashMap<TokenId, LoggedEnding>,
    /// The block from which the logs are to be read, once a Shape on the way turns out not to be live.
    unread_from: Option<u64>,
    /// Made when the other sources first fail.
    surveyed: Option<HashMap<TokenId, Ending>>,
}

impl Client {
    /// How many ids have been issued.
    pub fn issued(&self) -> Result<u64> {
        Ok(self.view(I::totalMintedCall)?.saturating_to())
    }

    /// What became of a Shape that was issued and is not live, if anything shows it.
    pub fn fate(&self, id: TokenId, index: Option<&Index>, genuine: &Custodians) -> Result<Option<Fate>> {
        let history = || NodeHistory {
            client: self,
            genuine,
            index: None,
            has_gap: false,
            logged: HashMap::default(),
            unread_from: None,
            surveyed: None,
        };
        if let Some(index) = index {
            match history().fate_by_index(id, index) {
                Ok(fate) => return Ok(Some(fate)),
                Err(Error::Index(failure)) => index.report(failure),
                Err(error) => return Err(error),
            }
        }
        history().fate_by_node(id)
    }

    /// The records of a Shape that need not be live, oldest first. Their survivors lack the seed.
    fn stack_of(&self, id: TokenId) -> Result<Vec<ComposeRecord>> {
        let depth = self.view(I::composeDepthCall { survivorId: id.0 })?;
        Ok(self.records_of(&[(id, depth)])?.into_iter().map(|(_, record)| record).collect())
    }

    /// Each record of Shapes whose stacks are this deep.
    fn records_of(&self, depths: &[(TokenId, U256)]) -> Result<Vec<(TokenId, ComposeRecord)>> {
        // Each record climbs at least one rung.
        let places = |&(id, depth): &(TokenId, U256)| {
            (0..Denomination::MAX.index().min(depth.saturating_to())).map(move |place| (id, U256::from(place)))
        };
        let places: Vec<_> = depths.iter().flat_map(places).collect();
        let views = self.views(places.iter().map(|&(id, depth)| I::composeRecordAtCall { survivorId: id.0, depth }))?;
        let read = |((id, _), view)| match ComposeRecord::from_view(B256::ZERO, &view) {
            Ok(record) => Ok((id, record)),
            Err(refusal) => Err(ImpossibleAnswer::InvalidState { id, refusal }.into()),
        };
        places.into_iter().zip(views).map(read).collect()
    }
}

impl<'a> NodeHistory<'a> {
    fn fate_by_index(mut self, id: TokenId, index: &'a Index) -> Result<Fate> {
        let client = self.client;
        let state = IndexedState::up_to(index, client, client.height())?;
        let newer = client.all_endings_from(state.block + 1);
        self.index = Some(state);
        self.has_gap = newer.is_none();
        self.logged = newer.unwrap_or_default();
        let lacking = || match client.height() {
            block if block > state.block => IndexFailure::Behind { position: state.block, block },
            _ => IndexFailure::NoList,
        };
        let ending = match self.logged.get(&id) {
            Some(logged) => client.with_moment(logged)?,
            None => self.indexed(&[id])?.remove(&id).ok_or_else(lacking)?,
        };
        // The index may know of a redeem only its block.
        let in_logs = match ending.moment.filter(|moment| moment.transaction.is_none()) {
            Some(moment) => client.ending_in(id, moment.block)?,
            None => None,
        };
        Ok(self.trace(id, in_logs.unwrap_or(ending))?.ok_or_else(lacking)?)
    }

    fn fate_by_node(mut self, id: TokenId) -> Result<Option<Fate>> {
        if let Some(block) = self.client.last_destruction(id)
            && let Some(ending) = self.client.ending_in(id, block)?
        {
            self.unread_from = Some(block);
            if let Some(fate) = self.trace(id, ending)? {
                return Ok(Some(fate));
            }
            // The node has lost newer logs than those that it gave.
            self.unread_from = None;
        }
        self.surveyed(id)?.map_or(Ok(None), |ending| self.trace(id, ending))
    }

    /// `None` if the ending is an absorption that the survivor's stack does not bear out.
    fn trace(&mut self, id: TokenId, mut ending: Ending) -> Result<Option<Fate>> {
        if let Outcome::Absorbed { survivor } = ending.outcome {
            let stack = self.client.stack_of(survivor)?;
            let mut inputs = stack.iter().flat_map(|record| &record.inputs);
            let Some(input) = inputs.find(|input| input.id == id) else { return Ok(None) };
            ending.units = Some(input.shape.backing_units().into());
        }
        Fate::trace(self, id, ending).map(Some)
    }

    /// Those endings in the index that still stand, of dead Shapes that have none in `logged`.
    fn indexed(&self, ids: &[TokenId]) -> Result<HashMap<TokenId, Ending>> {
        let statuses = self.index.map_or(Ok(Vec::new()), |mut index| index.statuses(ids))?;
        let standing = |(id, status): (&TokenId, Status)| match status {
            Status::Ended(ending) if !self.has_gap || ending.outcome.survivor().is_none() => Some((*id, ending)),
            _ => None,
        };
        Ok(ids.iter().zip(statuses).filter_map(standing).collect())
    }

    fn surveyed(&mut self, id: TokenId) -> Result<Option<Ending>> {
        if self.surveyed.is_none() {
            self.surveyed = Some(self.client.survey_endings()?);
        }
        Ok(self.surveyed.as_ref().and_then(|endings| endings.get(&id)).cloned())
    }

    /// The endings of those of these dead Shapes that some source shows.
    fn endings(&mut self, ids: &[TokenId]) -> Result<HashMap<TokenId, Ending>> {
        if let Some(block) = self.unread_from.take_if(|_| !ids.is_empty()) {
            self.logged = self.client.all_endings_from(block).unwrap_or_default();
        }
        let logged = ids.iter().filter_map(|id| Some((*id, self.logged.get(id)?.ending.clone())));
        let mut endings: HashMap<TokenId, Ending> = logged.collect();
        let older: Vec<TokenId> = ids.iter().copied().filter(|id| !endings.contains_key(id)).collect();
        let mut indexed = self.indexed(&older)?;
        for id in older {
            let ending = indexed.remove(&id).map_or_else(|| self.surveyed(id), |ending| Ok(Some(ending)))?;
            endings.extend(ending.map(|ending| (id, ending)));
        }
        Ok(endings)
    }
}

impl History for NodeHistory<'_> {
    type Error = Error;

    fn statuses(&mut self, ids: &[TokenId]) -> Result<Vec<Status>> {
        let live: HashMap<_, _> = self.client.live_tokens(ids)?.into_iter().map(|it| (it.id, it.shape)).collect();
        let dead: Vec<TokenId> = ids.iter().copied().filter(|id| !live.contains_key(id)).collect();
        let mut endings = self.endings(&dead)?;
        let status = |id| match live.get(id) {
            Some(shape) if shape.is_black => Status::Black,
            Some(_) => Status::Live,
            None => endings.remove(id).map_or(Status::Unknown, Status::Ended),
        };
        Ok(ids.iter().map(status).collect())
    }

    fn decomposes_to_free(&mut self, input: TokenId, survivor: TokenId) -> Result<Option<u32>> {
        Ok(records_down_to(input, &self.client.stack_of(survivor)?))
    }

    fn is_stranded(&mut self, id: TokenId) -> Result<Option<bool>> {
        let holder = self.client.view(I::ownerOfCall { tokenId: id.0 })?;
        match (self.client.place_of_shape(id, holder, self.genuine)?, &mut self.index) {
            // Stranding is for good, so an index that is behind can only overlook it.
            (Some(Place::OutbidOrStranded), Some(index)) => {
                let is_current = index.block == self.client.height();
                Ok(index.is_stranded(id)?.filter(|is_stranded| *is_stranded || is_current))
            }
            (Some(Place::OutbidOrStranded), None) => Ok(None),
            (place, _) => Ok(Some(place == Some(Place::Stranded))),
        }
    }
}
