//! The ledger's state, as the protocol's operations read and write it.

use super::{Birth, IssuedId, Ledger, LedgerToken, SplitBirth, StackedRecord};
use crate::{Error, OrderKey, Result};
use alloy_primitives::{Address, B256};
use shapes_protocol::{ComposeRecord, Denomination, Shape, SplitOrigin, Token, TokenId, operations::Storage};
use shapes_rpc::Log;
use std::{borrow::Borrow, sync::Arc};

/// The ledger during one operation.
pub(super) struct OperationStorage<'a, 'b> {
    ledger: &'a mut Ledger<'b>,
    /// The log that names the operation. A record is keyed by it, and a child is born in its transaction.
    log: &'a Log,
}

pub(super) struct SharedRecord(Arc<StackedRecord>);

impl Borrow<ComposeRecord> for SharedRecord {
    fn borrow(&self) -> &ComposeRecord {
        &self.0.record
    }
}

impl<'b> Ledger<'b> {
    pub(super) fn storage<'a>(&'a mut self, log: &'a Log) -> OperationStorage<'a, 'b> {
        OperationStorage { ledger: self, log }
    }

    /// Gives the next id to a token that nobody holds yet.
    pub(super) fn issue(&mut self, tx_hash: B256, shape: Shape, split: Option<SplitBirth>) -> LedgerToken {
        let block = self.block.id;
        let token = LedgerToken {
            id: IssuedId(self.effects.totals.minted),
            shape,
            holder: Address::ZERO,
            live: false,
            depth: 0,
            mint_denomination: shape.denomination,
            origin_denomination: split.map(|split| split.origin_denomination),
            record: None,
            since: block.number,
        };
        let birth =
            Birth { denomination: shape.denomination, block: block.number, timestamp: block.timestamp, tx_hash, split };
        self.effects.totals.minted += 1;
        self.effects.births.push(birth);
        self.store(token);
        token
    }
}

impl OperationStorage<'_, '_> {
    fn token(&mut self, id: TokenId) -> Result<LedgerToken> {
        self.ledger.token(IssuedId::of(id))
    }
}

impl Storage for OperationStorage<'_, '_> {
    type Error = Error;
    type Record = SharedRecord;

    fn owner_token(&mut self) -> Result<Option<TokenId>> {
        Ok(self.ledger.effects.totals.owner_token)
    }

    fn set_owner_token(&mut self, id: Option<TokenId>) -> Result<()> {
        self.ledger.effects.totals.owner_token = id;
        self.ledger.effects.totals.owner_token_moved_at = self.ledger.block.id.number;
        Ok(())
    }

    fn newest_record(&mut self, id: TokenId) -> Result<Option<SharedRecord>> {
        let Some(key) = self.token(id)?.record else { return Ok(None) };
        Ok(Some(SharedRecord(self.ledger.record(key)?)))
    }

    fn push_record(&mut self, id: TokenId, record: ComposeRecord) -> Result<SharedRecord> {
        let token = self.token(id)?;
        let key = OrderKey::of(self.log);
        let stacked = Arc::new(StackedRecord { below: token.record, record });
        self.ledger.effects.records.insert(key, Arc::clone(&stacked));
        self.ledger.store(LedgerToken { depth: token.depth + 1, record: Some(key), ..token });
        Ok(SharedRecord(stacked))
    }

    fn drop_newest_record(&mut self, id: TokenId) -> Result<()> {
        let below = self.newest_record(id)?.and_then(|newest| newest.0.below);
        let token = self.token(id)?;
        self.ledger.store(LedgerToken { depth: token.depth - 1, record: below, ..token });
        Ok(())
    }

    fn update(&mut self, Token { id, shape }: &Token) -> Result<()> {
        let token = self.token(*id)?;
        self.ledger.store(LedgerToken { shape: *shape, ..token });
        Ok(())
    }

    fn remove(&mut self, id: TokenId) -> Result<()> {
        let token = self.token(id)?;
        self.ledger.store(LedgerToken { live: false, ..token });
        self.ledger.effects.totals.supply -= 1;
        Ok(())
    }

    fn next_id(&mut self) -> Result<TokenId> {
        Ok(self.ledger.effects.totals.minted.into())
    }

    fn origin_denomination(&mut self, id: TokenId) -> Result<Option<Denomination>> {
        Ok(self.token(id)?.origin_denomination)
    }

    fn issue(&mut self, children: &[Token], origins: &[SplitOrigin]) -> Result<()> {
        for (child, origin) in children.iter().zip(origins) {
            let birth = SplitBirth {
                parent: origin.parent.id,
                parent_denomination: origin.parent.shape.denomination,
                origin_denomination: origin.origin_denomination,
                child_index: origin.child_index,
            };
            self.ledger.issue(self.log.tx_hash, child.shape, Some(birth));
        }
        Ok(())
    }
}
