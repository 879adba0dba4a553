//! Turns a block's logs into changes, by running the protocol's rules and comparing.
//!
//! The ledger does no I/O and keeps nothing. A block gives all of its [`Effects`] or none.

mod administration;
mod cursor;
mod operations;
mod rows;
mod state;
#[cfg(test)]
pub(crate) mod tests;
mod transfers;

pub use cursor::Contradiction;
pub(crate) use rows::{Activity, Edge, needs_sender};
#[cfg(test)]
pub(crate) use state::Descent;
pub use state::{Birth, Settings, SplitBirth, TokenState, Totals};
pub(crate) use state::{StackedRecord, Standing, TextChange};

use crate::{Result, block::Block};
use alloy_primitives::{Address, U256, map::HashMap};
use cursor::{Cursor, Entry};
use shapes_protocol::{Ladder, events::Event};
use std::sync::Arc;
use transfers::Deliveries;

/// The state before a block.
pub(crate) trait Prior {
    fn totals(&self) -> Totals;
    fn settings(&self) -> &Settings;
    /// A token that has been issued.
    fn token(&mut self, id: u64) -> Result<Standing>;
    fn record(&mut self, key: u64) -> Result<Arc<StackedRecord>>;
}

/// What one block changes.
#[derive(Default)]
pub(crate) struct Effects {
    pub(crate) totals: Totals,
    pub(crate) settings: Option<Settings>,
    pub(crate) tokens: HashMap<u64, Standing>,
    /// Of each id that it issues, in order.
    pub(crate) births: Vec<Birth>,
    pub(crate) records: HashMap<u64, Arc<StackedRecord>>,
    pub(crate) edges: Vec<Edge>,
    pub(crate) activity: Vec<Activity>,
    pub(crate) texts: Vec<TextChange>,
}

pub(crate) fn apply(shapes: Address, ladder: Ladder, prior: &mut dyn Prior, block: &Block) -> Result<Effects> {
    // Nearly every change to a token takes three logs or more.
    let tokens = HashMap::with_capacity_and_hasher(block.logs.len() / 3, Default::default());
    let effects = Effects { totals: prior.totals(), tokens, ..Effects::default() };
    let mut ledger = Ledger { ladder, block, prior, effects, deliveries: Deliveries::default() };
    for logs in block.logs.chunk_by(|a, b| a.tx_hash == b.tx_hash) {
        let mut entries = Vec::with_capacity(logs.len());
        for log in logs {
            if log.address == shapes {
                entries.push(Entry { log, event: cursor::decode_strictly(log)? });
            } else {
                ledger.effects.texts.push(administration::text_change(log)?);
            }
        }
        if !entries.is_empty() {
            ledger.transaction(&mut Cursor::new(&entries))?;
            ledger.derive_rows(&entries)?;
        }
    }
    let owner_token = ledger.effects.totals.owner_token;
    ledger.effects.totals.owner = owner_token.map(|id| ledger.token(id)).transpose()?.map(|token| token.holder);
    Ok(ledger.effects)
}

struct Ledger<'a> {
    ladder: Ladder,
    block: &'a Block,
    prior: &'a mut dyn Prior,
    effects: Effects,
    deliveries: Deliveries,
}

impl Ledger<'_> {
    fn transaction(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        if self.effects.totals.minted == 0 {
            self.deployment(cursor)?;
        }
        while let Some(event) = cursor.peek() {
            match event {
                Event::Transfer(transfer) if transfer.from.is_zero() => self.delivery(cursor, transfer)?,
                Event::Transfer(transfer) if !transfer.to.is_zero() => self.transfer(cursor, transfer)?,
                Event::Approval(approval) => self.approval(cursor, approval)?,
                Event::ApprovalForAll(_) => cursor.skip(),
                Event::OwnerTokenMoved(_) if self.deliveries.awaits_owner_token() => self.return_owner_token(cursor)?,
                _ if self.administration(cursor, event)? => {}
                _ => self.operation(cursor)?,
            }
        }
        self.deliveries.require_done(cursor)
    }

    fn token(&mut self, id: u64) -> Result<Standing> {
        match self.effects.tokens.get(&id) {
            Some(token) => Ok(*token),
            None => self.prior.token(id),
        }
    }

    /// The token that a log names, which must be live.
    fn live(&mut self, cursor: &Cursor<'_>, word: U256) -> Result<Standing> {
        let state = match u64::try_from(word) {
            Ok(id) if id < self.effects.totals.minted => match self.token(id)? {
                token if token.live => return Ok(token),
                _ => "is not live",
            },
            _ => "has not been issued",
        };
        Err(cursor.contradiction(Some(word), format_args!("no use of Shape {word}, which {state}")))
    }

    fn store(&mut self, token: Standing) {
        self.effects.tokens.insert(token.id, Standing { since: self.block.id.number, ..token });
    }

    fn record(&mut self, key: u64) -> Result<Arc<StackedRecord>> {
        match self.effects.records.get(&key) {
            Some(record) => Ok(Arc::clone(record)),
            None => self.prior.record(key),
        }
    }

    fn settings(&self) -> &Settings {
        self.effects.settings.as_ref().unwrap_or_else(|| self.prior.settings())
    }

    fn settings_mut(&mut self) -> &mut Settings {
        self.effects.settings.get_or_insert_with(|| self.prior.settings().clone())
    }
}
