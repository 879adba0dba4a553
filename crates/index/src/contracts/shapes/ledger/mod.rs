//! Turns a block's logs into changes, by running the protocol's rules and comparing.
//!
//! The ledger does no I/O and keeps nothing. A block gives all of its [`Effects`] or none.

mod administration;
mod cursor;
mod movements;
mod moves;
mod operations;
mod rows;
mod state;
mod storage;
#[cfg(test)]
pub(crate) mod tests;
mod transfers;

pub(crate) use movements::{NewMovement, Reason};
pub(crate) use moves::{Dealings, Move};
pub(crate) use rows::{NewActivity, NewEdge};
pub use state::{Birth, Settings, SplitBirth, Totals};
pub(crate) use state::{IssuedId, LedgerToken, StackedRecord, TextChange};

use super::Addresses;
use crate::{OrderKey, Result, contradiction::decode_strictly};
use alloy_primitives::{B256, U256, map::HashMap};
use cursor::{Cursor, Entry};
use shapes_protocol::{Ladder, TokenId, events::Event};
use shapes_rpc::{Block, Log};
use std::sync::Arc;
use transfers::Deliveries;

/// The state before a block.
pub(crate) trait Prior {
    fn totals(&self) -> Totals;
    fn settings(&self) -> &Settings;
    fn token(&mut self, id: IssuedId) -> Result<LedgerToken>;
    fn record(&mut self, key: OrderKey) -> Result<Arc<StackedRecord>>;
}

/// What one block changes.
#[derive(Default)]
pub(crate) struct Effects {
    pub(crate) totals: Totals,
    pub(crate) settings: Option<Settings>,
    pub(crate) tokens: HashMap<IssuedId, LedgerToken>,
    /// The birth of each id that the block issues, in order.
    pub(crate) births: Vec<Birth>,
    pub(crate) records: HashMap<OrderKey, Arc<StackedRecord>>,
    pub(crate) edges: Vec<NewEdge>,
    pub(crate) activity: Vec<NewActivity>,
    pub(crate) movements: Vec<NewMovement>,
    pub(crate) texts: Vec<TextChange>,
    /// The Shapes that reach or leave a custodian, in order.
    pub(crate) moves: Vec<Move>,
    pub(crate) dealings: Dealings,
    /// The signature of each log of Shapes that is of no known event. Such a log changes nothing.
    pub(crate) unknown_events: Vec<B256>,
}

/// The block may also hold other contracts' logs, which are left to their own ledgers.
pub(crate) fn apply(addresses: &Addresses, ladder: Ladder, prior: &mut dyn Prior, block: &Block) -> Result<Effects> {
    // Nearly every change to a token takes three logs or more.
    let tokens = HashMap::with_capacity_and_hasher(block.logs.len() / 3, Default::default());
    let effects = Effects { totals: prior.totals(), tokens, ..Effects::default() };
    let mut ledger = Ledger { addresses, ladder, block, prior, effects, deliveries: Deliveries::default() };
    for logs in block.logs.chunk_by(|a, b| a.tx_hash == b.tx_hash) {
        let mut entries = Vec::with_capacity(logs.len());
        for log in logs {
            if log.address == addresses.shapes {
                match decode_strictly(log) {
                    Ok(event) => entries.push(Entry { log, event }),
                    Err(error) => ledger.effects.unknown_events.push(unknown_signature(log).ok_or(error)?),
                }
            } else if addresses.is_text_change(log) {
                ledger.effects.texts.push(administration::text_change(log)?);
            }
        }
        if !entries.is_empty() {
            let earlier_moves = ledger.effects.moves.len();
            ledger.transaction(&mut Cursor::new(&entries))?;
            ledger.derive_rows(&entries)?;
            ledger.derive_dealings(&entries, earlier_moves)?;
        }
    }
    ledger.effects.totals.owner = match ledger.effects.totals.owner_token {
        Some(id) => Some(ledger.token(IssuedId::of(id))?.holder),
        None => None,
    };
    Ok(ledger.effects)
}

/// The log's signature, unless it is that of a known event.
fn unknown_signature(log: &Log) -> Option<B256> {
    let signature = log.topics.first().copied().unwrap_or_default();
    Event::name_by_selector(signature.0).is_none().then_some(signature)
}

struct Ledger<'a> {
    addresses: &'a Addresses,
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
                _ => {
                    let was_administration = self.administration(cursor, event)?;
                    if !was_administration {
                        self.operation(cursor)?;
                    }
                }
            }
        }
        self.deliveries.require_done(cursor)
    }

    fn token(&mut self, id: IssuedId) -> Result<LedgerToken> {
        match self.effects.tokens.get(&id) {
            Some(token) => Ok(*token),
            None => self.prior.token(id),
        }
    }

    /// The token that a log names, which must be live.
    fn live(&mut self, cursor: &Cursor<'_>, word: U256) -> Result<LedgerToken> {
        let state = match u64::try_from(word) {
            Ok(id) if id < self.effects.totals.minted => match self.token(IssuedId(id))? {
                token if token.live => return Ok(token),
                _ => "is not live",
            },
            _ => "has not been issued",
        };
        Err(cursor.contradiction(Some(TokenId(word)), format_args!("no use of Shape {word}, which {state}")))
    }

    fn store(&mut self, token: LedgerToken) {
        self.effects.tokens.insert(token.id, LedgerToken { since: self.block.id.number, ..token });
    }

    fn record(&mut self, key: OrderKey) -> Result<Arc<StackedRecord>> {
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
