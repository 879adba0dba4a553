//! The activity that concerns an account. A row names at most two accounts, so the rest are found by their movements.

use crate::{
    Result,
    shapes::tables::{activity, mention::has_token},
    store::{Cell, Field, Filter, Operand, Snapshot, Test, values},
};
use alloy_primitives::Address;

/// The keys of the rows that changed an account's Shapes, of the claims on packs that went to it, and of the packs and
/// bids that passed to it.
///
/// `|| ''` keeps SQLite from reading all rows of a kind, in place of those of one transaction.
macro_rules! unnamed_keys {
    () => {
        concat!("SELECT activity.order_key FROM (SELECT DISTINCT tx_hash, cause FROM movement_run WHERE account = ?) own \
         JOIN activity ON activity.tx_hash = own.tx_hash AND activity.kind || '' = own.cause \
         WHERE own.cause <> 'transfer' AND activity.actor <> ? AND EXISTS (\
             SELECT 1 FROM movement CROSS JOIN mention named \
             WHERE movement.account = ? AND movement.run_key BETWEEN activity.block_number * 4294967296 \
             AND activity.block_number * 4294967296 + 4294967295 \
             AND named.order_key = activity.order_key AND ", has_token!("movement.token_id"), ") \
         UNION ALL SELECT claim.mention_key FROM movement JOIN custody_activity claim ON claim.tx_hash = movement.tx_hash \
         WHERE movement.counterparty = ? AND movement.delta_units < 0 \
         AND claim.kind || '' IN ('packOpened', 'packRedeemed', 'packShapesClaimed', 'packEthClaimed') \
         UNION ALL SELECT passing.mention_key FROM handover JOIN custody_activity passing \
         ON passing.tx_hash = handover.tx_hash AND handover.holding_id = coalesce(passing.pack_id, passing.auction_id) \
         WHERE handover.taker = ?")
    };
}

const KEY: Field<Address> = Field::hidden("mention_key").searched_by(concat!("mention_key IN (", unnamed_keys!(), ")"));
/// Up to so many keys are found once and listed. More are searched for again by each statement.
const MOST_LISTED: usize = if cfg!(test) { 20 } else { 2_000 };

impl Snapshot {
    /// The filter for an account's activity. Where movements are lacking, it finds only the rows that name the account.
    pub fn activity_involving(&mut self, account: Address) -> Result<Filter> {
        let is_named = activity::ACTOR.is(account).or(activity::COUNTERPARTY.is(Some(account)));
        if self.format() == 1 {
            return Ok(is_named);
        }
        let sql = format!("{} LIMIT {}", unnamed_keys!().replace('?', "?1"), MOST_LISTED + 1);
        let keys = self.db()?.query(&sql, &values![account])?.concat();
        let test = if keys.len() > MOST_LISTED {
            Test::Has(Operand::Stored(account.into_value()))
        } else {
            Test::In(keys.into_iter().map(Operand::Stored).collect())
        };
        Ok(is_named.or(Filter::Passes(KEY.column, test)))
    }
}
