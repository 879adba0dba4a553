//! What the writer does besides adding blocks.

use super::Writer;
use crate::{
    BlockId, Result, Settings, Totals,
    block::first_order_key,
    store::{
        Unwind, codec, lookup,
        meta::{self, Meta},
        sql::{Dialect, values},
        tables::{STORED, TOKEN_STATE},
    },
};
use alloy_primitives::{Address, B256};
use std::ops::RangeInclusive;

const UNWINDS_KEPT: usize = 256;

/// A stored block, to compare with a node's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct HeldBlock {
    pub(crate) number: u64,
    pub(crate) hash: B256,
    pub(crate) digest: i64,
}

impl Writer {
    /// Removes this block and all after it, in one transaction.
    pub(crate) fn unwind(&mut self, from_block: u64) -> Result<()> {
        self.commit()?;
        let kept = from_block.checked_sub(1).map(|last| lookup::block(self.db()?, last)).transpose()?;
        let Totals { minted, edges, .. } = kept.flatten().unwrap_or_default().1;
        let key = first_order_key(from_block);
        let restored: Vec<String> = TOKEN_STATE.iter().map(|column| format!("{0} = past.{0}", column.name)).collect();
        self.db()?.script(&format!(
            "BEGIN;
             DELETE FROM token WHERE id >= {minted};
             UPDATE token SET {} FROM token_history past
               WHERE past.id = token.id AND past.until_block >= {from_block} AND past.since_block < {from_block};
             DELETE FROM token_history WHERE until_block >= {from_block};
             DELETE FROM compose_record WHERE order_key >= {key};
             DELETE FROM lineage_edge WHERE sequence >= {edges};
             DELETE FROM activity WHERE order_key >= {key};
             DELETE FROM activity_token WHERE order_key >= {key};
             DELETE FROM metadata_text WHERE order_key >= {key};
             DELETE FROM settings WHERE since_block >= {from_block};
             DELETE FROM block WHERE number >= {from_block};",
            restored.join(", ")
        ))?;
        let mut unwinds: Vec<Unwind> = self.get()?;
        unwinds.push(Unwind { sequence: unwinds.last().map_or(1, |last| last.sequence + 1), from_block });
        unwinds.drain(..unwinds.len().saturating_sub(UNWINDS_KEPT));
        self.set(&unwinds)?;
        self.db()?.script("COMMIT")?;
        self.load()
    }

    /// Builds the secondary indexes that are missing. A first sync is much faster without them.
    pub(crate) fn build_indexes(&mut self) -> Result<()> {
        self.commit()?;
        let dialect = self.db()?.dialect();
        let statements: String = STORED.iter().flat_map(|table| table.create_indexes(dialect)).collect();
        self.db()?.script(&match dialect {
            // Sorts spill to files, on a second core. The result is durable in the log, so folding that into the
            // database can wait for the next commit.
            Dialect::Sqlite => format!(
                "PRAGMA temp_store = FILE; PRAGMA threads = 1; PRAGMA wal_autocheckpoint = 0;
                 BEGIN; {statements} COMMIT;
                 PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 1000"
            ),
            Dialect::Postgres => {
                format!(
                    "BEGIN; {statements} COMMIT; ANALYZE token, token_history, lineage_edge, activity, activity_token"
                )
            }
        })
    }

    /// The newest stored block at or below this one.
    pub(crate) fn held_at_or_below(&mut self, number: u64) -> Result<Option<BlockId>> {
        Ok(lookup::block(self.db()?, number)?.map(|(block, _)| block))
    }

    /// The stored blocks that have logs.
    pub(crate) fn held_with_logs(&mut self, range: RangeInclusive<u64>) -> Result<Vec<HeldBlock>> {
        let sql =
            "SELECT number, hash, digest FROM block WHERE digest <> 0 AND number BETWEEN ?1 AND ?2 ORDER BY number";
        let rows = self.db()?.query(sql, &values![*range.start(), *range.end()])?;
        rows.iter()
            .map(|row| Ok(HeldBlock { number: row[0].int()?, hash: row[1].fixed()?, digest: row[2].int()? }))
            .collect()
    }

    /// Each block that changed the settings, with the result.
    pub(crate) fn settings_history(&mut self) -> Result<Vec<(u64, Settings)>> {
        let rows = self.db()?.query("SELECT since_block, json FROM settings ORDER BY since_block", &[])?;
        rows.iter().map(|row| Ok((row[0].int()?, codec::read_json(&row[1])?))).collect()
    }

    /// The block in which this collection first changed its text.
    pub(crate) fn first_text_change(&mut self, collection: Address) -> Result<Option<u64>> {
        let sql = "SELECT order_key >> 32 FROM metadata_text WHERE collection = ?1 ORDER BY order_key LIMIT 1";
        self.db()?.first(sql, &values![collection])?.map(|row| row[0].int()).transpose()
    }

    pub(crate) fn get<T: Meta + Default>(&mut self) -> Result<T> {
        Ok(meta::get(self.db()?)?.unwrap_or_default())
    }

    /// If applied blocks wait, it may be stored only when they are.
    pub(crate) fn set<T: Meta>(&mut self, value: &T) -> Result<()> {
        meta::set(self.db()?, value)
    }
}
