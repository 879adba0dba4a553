use super::lookup;
use crate::{
    Error, OrderKey, Result,
    shapes::{
        InitialValues, Settings, Totals,
        codec::{self, StoredText},
        tables::{metadata_text, totals},
    },
    store::{Cell, Snapshot, blocks, meta, sql::Connection, values},
};
use alloy_primitives::Address;
use shapes_protocol::art::MetadataText;
use shapes_rpc::BlockId;
use std::sync::Arc;

/// The collection at the end of a block.
#[derive(Clone, Debug)]
pub struct Collection {
    /// The block.
    pub block: u64,
    /// Its figures.
    pub totals: Totals,
    /// Its settings, with first values filled in where the node gave them.
    pub settings: Settings,
    /// Its metadata text, if known.
    pub text: Option<MetadataText>,
}

impl Snapshot {
    /// The collection, now or as of a block.
    pub fn collection(&mut self, block: Option<u64>) -> Result<Arc<Collection>> {
        self.remember(block, |snapshot| {
            let start = snapshot.deployment().block;
            let newest = snapshot.position()?.map(|position| position.number);
            let block = block.or(newest).unwrap_or(start);
            snapshot.require_indexed(Some(block))?;
            let too_early = || Error::BadQuery(format!("block {block} is before the deployment, in block {start}"));
            read(snapshot.db()?, block)?.ok_or_else(too_early)
        })
    }

    /// The newest block up to this one that the index holds. It keeps those with logs, and the most recent.
    pub fn held_block(&mut self, number: u64) -> Result<Option<BlockId>> {
        blocks::at_or_below(self.db()?, number)
    }

    /// The totals at evenly spaced blocks, from the deployment to this block or the newest. Each comes with the block
    /// that set it.
    pub fn timeline(&mut self, samples: u64, block: Option<u64>) -> Result<Vec<(BlockId, Totals)>> {
        let first = self.deployment().block;
        let span = self.collection(block)?.block.saturating_sub(first);
        let points: Vec<_> =
            (0..=samples).map(|sample| (first + span * sample / samples.max(1)).into_value()).collect();
        let list: Vec<_> = (1..=points.len()).map(|number| format!("(CAST(?{number} AS BIGINT))")).collect();
        let from = format!(
            "block WHERE number IN (SELECT (SELECT max(number) FROM block WHERE number <= point.column1) \
             FROM (VALUES {}) point) ORDER BY number",
            list.join(", ")
        );
        let rows = self.db()?.select(&[blocks::COLUMNS, totals::COLUMNS], &from, &points)?;
        rows.iter().map(|row| Ok((blocks::read_id(row)?, codec::read_totals(row)?))).collect()
    }
}

/// `None` before the deployment.
pub(crate) fn read(db: &mut dyn Connection, block: u64) -> Result<Option<Collection>> {
    let Some((_, totals)) = lookup::totals(db, block)? else { return Ok(None) };
    let mut settings = lookup::settings(db, block)?;
    let initial: InitialValues = meta::get(db)?.unwrap_or_default();
    settings.mint_fee = settings.mint_fee.or(initial.mint_fee);
    settings.fee_recipient = settings.fee_recipient.or(initial.fee_recipient);
    settings.renderer = settings.renderer.or(initial.renderer);
    let text = match settings.collection {
        Some(address) => changed_text(db, address, block)?.or_else(|| initial.texts.get(&address).cloned()),
        None => None,
    };
    Ok(Some(Collection { block, totals, settings, text: text.map(codec::read_text) }))
}

/// A collection's text at the end of a block, if it had changed by then.
fn changed_text(db: &mut dyn Connection, collection: Address, block: u64) -> Result<Option<StoredText>> {
    let from = "metadata_text WHERE collection = ?1 AND order_key < ?2 ORDER BY order_key DESC LIMIT 1";
    let row = db.select_one(&[metadata_text::COLUMNS], from, &values![collection, OrderKey::first_of(block + 1)])?;
    row.map(|row| row.get_json(metadata_text::JSON)).transpose()
}
