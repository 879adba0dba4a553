//! Going over a held block again, for a custodian that was not followed when it came, or for its movements.

use super::{WriteBuffer, appended::write_activity};
use crate::{
    Error, OrderKey, Result,
    shapes::{
        Settings, Totals,
        ledger::{self, Dealings, Effects, IssuedId, LedgerToken, Prior, StackedRecord},
        read::lookup,
    },
    store::{sql::Connection, values},
};
use shapes_rpc::Block;
use std::sync::Arc;

impl WriteBuffer {
    /// The effects that a committed block had. Nothing is changed.
    pub(crate) fn check_again(&self, db: &mut dyn Connection, block: &Block) -> Result<Effects> {
        let mut before = StateBefore { totals: Totals::default(), settings: Settings::default(), last_block: 0, db };
        if let Some(last_block) = block.id.number.checked_sub(1) {
            before.last_block = last_block;
            before.totals = lookup::totals(before.db, last_block)?.map(|(_, totals)| totals).unwrap_or_default();
            before.settings = lookup::settings(before.db, last_block)?;
        }
        ledger::apply(&self.addresses, self.ladder, &mut before, block)
    }
}

impl Dealings {
    /// Makes the change to activity that is stored.
    pub(crate) fn write(self, db: &mut dyn Connection) -> Result<()> {
        for key in self.left_out {
            db.execute("DELETE FROM stored_activity WHERE order_key = ?1", &values![key])?;
            db.execute("DELETE FROM mention WHERE order_key = ?1", &values![key])?;
        }
        write_activity(db, &self.other_mints)
    }
}

struct StateBefore<'a> {
    db: &'a mut dyn Connection,
    last_block: u64,
    totals: Totals,
    settings: Settings,
}

impl Prior for StateBefore<'_> {
    fn totals(&self) -> Totals {
        self.totals
    }

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn token(&mut self, id: IssuedId) -> Result<LedgerToken> {
        let stored = lookup::token(self.db, id.into(), Some(self.last_block))?;
        stored.map(Into::into).ok_or_else(|| Error::damaged(format_args!("the past of token {} is missing", id.0)))
    }

    fn record(&mut self, key: OrderKey) -> Result<Arc<StackedRecord>> {
        lookup::record(self.db, key).map(Arc::new)
    }
}
