//! The index as the history in which a Shape's fate is traced, for GraphQL and the explorer alike.

use shapes_index::{
    Error, Result,
    custody::CustodyKind,
    shapes::{Succession, TokenState},
    store::Snapshot,
};
use shapes_plan::fate::{Child, Ending, History, Moment, Outcome, Status};
use shapes_protocol::TokenId;

/// The index, now or as of a block.
pub(crate) struct IndexedHistory<'a> {
    pub(crate) snapshot: &'a mut Snapshot,
    pub(crate) block: Option<u64>,
}

fn ending_of(succession: &Succession) -> Ending {
    let children = succession.children.iter().map(|(id, born)| Child { id: *id, units: Some(born.units().into()) });
    let outcome = match succession.survivor {
        Some(survivor) => Outcome::Absorbed { survivor },
        None if succession.children.is_empty() => Outcome::Redeemed { payee: None },
        None => Outcome::Split { children: children.collect() },
    };
    Ending { outcome, units: Some(succession.backing_units), moment: None }
}

impl IndexedHistory<'_> {
    /// How a token that was read at this block ended, with its moment. `None` for a live one.
    pub(crate) fn ending(&mut self, token: &TokenState) -> Result<Option<Ending>> {
        if token.live {
            return Ok(None);
        }
        let Some(succession) = self.snapshot.successions(&[token.id], self.block)?.remove(&token.id) else {
            return Ok(None);
        };
        let last = self.snapshot.last_operation(token, &succession)?;
        let mut ending = ending_of(&succession);
        ending.moment = Some(Moment { block: last.block, time: last.timestamp, transaction: last.tx_hash });
        if let Outcome::Redeemed { payee } = &mut ending.outcome {
            *payee = last.payee;
        }
        Ok(Some(ending))
    }
}

impl History for IndexedHistory<'_> {
    type Error = Error;

    fn statuses(&mut self, ids: &[TokenId]) -> Result<Vec<Status>> {
        let found = self.snapshot.successions(ids, self.block)?;
        let status = |id| match found.get(id) {
            Some(Succession { live: true, backing_units: 0, .. }) => Status::Black,
            Some(Succession { live: true, .. }) => Status::Live,
            Some(succession) => Status::Ended(ending_of(succession)),
            None => Status::Unknown,
        };
        Ok(ids.iter().map(status).collect())
    }

    fn decomposes_to_free(&mut self, input: TokenId, survivor: TokenId) -> Result<Option<u32>> {
        self.snapshot.records_down_to(input, survivor, self.block)
    }

    fn is_stranded(&mut self, id: TokenId) -> Result<Option<bool>> {
        let Some(token) = self.snapshot.token(id, self.block)? else { return Ok(None) };
        match self.snapshot.custody(&token, self.block) {
            // To a database that follows no packs contract or house yet, every holder is an ordinary one.
            Err(Error::Incomplete(_)) => Ok(self.snapshot.custodians().is_err().then_some(false)),
            custody => Ok(Some(custody?.is_some_and(|custody| custody.kind == CustodyKind::Stranded))),
        }
    }
}
