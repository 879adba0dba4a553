//! Sums over the live tokens, each in one pass. The lists give the same, but as of a block they look up every token's
//! birth too, and do so again for each count and each link to another page.

use crate::{
    Result,
    shapes::Holder,
    store::{Cell, Snapshot, Value},
};
use alloy_primitives::Address;
use shapes_protocol::Denomination;
use std::{cmp::Reverse, collections::BTreeMap};

impl Snapshot {
    /// How many live tokens each denomination has, now or as of a block.
    pub fn supply_by_denomination(&mut self, block: Option<u64>) -> Result<Vec<(Denomination, u64)>> {
        let mut supply = Denomination::ALL.map(|rung| (rung, 0));
        for row in self.partial_sums("denom_index", "count(*)", None, block)? {
            let rung: Denomination = row[0].read()?;
            supply[usize::from(rung.index())].1 += row[1].read::<u64>()?;
        }
        Ok(supply.into())
    }

    /// Every holder, or `only` one, now or as of a block. The most backing comes first.
    pub fn holders(&mut self, only: Option<Address>, block: Option<u64>) -> Result<Vec<Holder>> {
        let sums = "count(*), CAST(sum(backing_units) AS BIGINT), CAST(sum(origin_count) AS BIGINT)";
        let mut holders = BTreeMap::new();
        for row in self.partial_sums("holder", sums, only.map(Cell::into_value), block)? {
            let address: Address = row[0].read()?;
            let holder = holders.entry(address).or_insert(Holder { address, ..Holder::default() });
            holder.token_count += row[1].read::<u32>()?;
            holder.backing_units += row[2].read::<u64>()?;
            holder.origin_count += row[3].read::<u32>()?;
        }
        let mut holders: Vec<Holder> = holders.into_values().collect();
        holders.sort_unstable_by_key(|holder| Reverse((holder.backing_units, holder.address)));
        Ok(holders)
    }

    /// Rows of a value of `column` and its `sums`, for every value or `only` one. As of a block a value may have two
    /// rows: one for the tokens that have not changed since, and one for those that have.
    fn partial_sums(
        &mut self,
        column: &str,
        sums: &str,
        only: Option<Value>,
        block: Option<u64>,
    ) -> Result<Vec<Vec<Value>>> {
        let is_wanted = if only.is_some() { format!("live = 1 AND {column} = ?1") } else { "live = 1".into() };
        let select = |table: &str, in_time: &str| {
            format!("SELECT {column}, {sums} FROM {table} WHERE {is_wanted}{in_time} GROUP BY {column}")
        };
        let sql = match block {
            None => select("token", ""),
            Some(block) => {
                let issued = self.collection(Some(block))?.totals.minted;
                let unchanged = select("token", &format!(" AND since_block <= {block} AND id < {issued}"));
                let changed =
                    select("token_history", &format!(" AND since_block <= {block} AND until_block > {block}"));
                format!("{unchanged} UNION ALL {changed}")
            }
        };
        self.db()?.query(&sql, only.as_slice())
    }
}
