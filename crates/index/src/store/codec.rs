//! The ledger's values as rows, in the order of `tables`, and back.

use super::sql::{Value, values};
use crate::{
    Birth, BlockId, Error, Result, SplitBirth, TokenState, Totals,
    ledger::{Activity, Edge, StackedRecord, Standing},
};
use alloy_primitives::{B256, U256, hex};
use serde::{Serialize, de::DeserializeOwned};
use shapes_protocol::{ComposeRecord, Denomination, Shape, Token, TokenId, art::MetadataText};
use std::fmt::Write;

/// The id and what can change.
pub(super) fn token_state(token: &Standing) -> [Value; 12] {
    let shape = &token.shape;
    values![
        token.id,
        shape.denomination.index(),
        shape.backing_units(),
        shape.origin_count,
        token.depth,
        shape.gene.index(),
        shape.modules.map(|modules| modules.to_bytes()),
        shape.is_black,
        token.live,
        token.holder,
        token.record,
        token.since,
    ]
}

pub(super) fn token_birth(token: &Standing, birth: &Birth) -> [Value; 9] {
    let Birth { denomination, block, timestamp, tx_hash, split } = *birth;
    values![
        token.shape.seed,
        denomination.index(),
        block,
        timestamp,
        tx_hash,
        split.map(|split| split.parent_denomination.index()),
        split.map(|split| split.origin_denomination.index()),
        split.map(|split| split.parent),
        split.map(|split| split.child_index),
    ]
}

pub(super) fn read_token(row: &[Value]) -> Result<TokenState> {
    let (state, birth) = row.split_at_checked(12).ok_or_else(wrong_width)?;
    let [id, denomination, _, origins, depth, gene, modules, is_black, live, holder, record, since] = cells(state)?;
    let [seed, first_denomination, block, timestamp, tx_hash, split_from, split_origin, parent, child_index] =
        cells(birth)?;
    let rung = |value: &Value| Denomination::from_index(value.int()?).map_err(Error::damaged);
    let modules = if *modules == Value::Null { &[] } else { modules.bytes()? };
    let shape = Shape::from_abi(seed.fixed()?, denomination.int()?, origins.int()?, gene.int()?, modules);
    let split = parent.optional(|parent| {
        Ok(SplitBirth {
            parent: parent.int()?,
            parent_denomination: rung(split_from)?,
            origin_denomination: rung(split_origin)?,
            child_index: child_index.int()?,
        })
    })?;
    Ok(TokenState {
        id: id.int()?,
        shape: Shape { is_black: is_black.int::<u8>()? != 0, ..shape.map_err(Error::damaged)? },
        holder: holder.fixed()?,
        live: live.int::<u8>()? != 0,
        depth: depth.int()?,
        record: record.optional(Value::int)?,
        since: since.int()?,
        birth: Birth {
            denomination: rung(first_denomination)?,
            block: block.int()?,
            timestamp: timestamp.int()?,
            tx_hash: tx_hash.fixed()?,
            split,
        },
    })
}

pub(super) fn block(id: BlockId, digest: i64, totals: &Totals) -> [Value; 14] {
    values![
        id.number,
        id.hash,
        id.timestamp,
        digest,
        totals.supply,
        totals.minted,
        totals.black,
        totals.redeemable_units,
        totals.burned_units,
        totals.pending_fees.to_be_bytes_trimmed_vec(),
        totals.owner_token,
        totals.owner,
        totals.owner_token_moved_at,
        totals.edges,
    ]
}

pub(super) fn read_block(row: &[Value]) -> Result<(BlockId, Totals)> {
    let [number, hash, time, _, supply, minted, black, redeemable, burned, fees, owner_token, owner, moved_at, edges] =
        cells(row)?;
    let totals = Totals {
        supply: supply.int()?,
        minted: minted.int()?,
        black: black.int()?,
        redeemable_units: redeemable.int()?,
        burned_units: burned.int()?,
        pending_fees: U256::try_from_be_slice(fees.bytes()?).ok_or_else(|| Error::damaged("the fees are too long"))?,
        owner_token: owner_token.optional(Value::int)?,
        owner: owner.optional(Value::fixed)?,
        owner_token_moved_at: moved_at.int()?,
        edges: edges.int()?,
    };
    Ok((BlockId { number: number.int()?, hash: hash.fixed()?, timestamp: time.int()? }, totals))
}

pub(super) fn edge(edge: &Edge) -> [Value; 12] {
    let place = &edge.place;
    values![
        row_id(place.tx_hash, format_args!("{}-{}", place.log_index, edge.position)),
        edge.sequence,
        edge.kind,
        edge.parent,
        edge.child,
        edge.child_seed,
        edge.parent_denomination,
        edge.child_mint_denomination.index(),
        place.block,
        place.log_index,
        place.timestamp,
        place.tx_hash,
    ]
}

pub(super) fn activity(activity: &Activity) -> [Value; 13] {
    let place = &activity.place;
    values![
        match activity.kind {
            "mint" => row_id(place.tx_hash, "mint"),
            _ => row_id(place.tx_hash, place.log_index),
        },
        place.order_key,
        place.block,
        place.log_index,
        place.timestamp,
        place.tx_hash,
        activity.kind,
        activity.actor,
        activity.counterparty,
        activity.units,
        Value::Null,
        Value::Null,
        pack_ids(activity.token_ids.iter().copied()),
    ]
}

fn row_id(tx_hash: B256, suffix: impl std::fmt::Display) -> String {
    let mut id = String::with_capacity(80);
    id.push_str(hex::Buffer::<32, true>::new().format(&tx_hash.0));
    write!(id, "-{suffix}").expect("writing to a string cannot fail");
    id
}

pub(super) fn pack_ids(ids: impl Iterator<Item = u64>) -> Vec<u8> {
    ids.flat_map(u64::to_be_bytes).collect()
}

pub(super) fn unpack_ids(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().map(|id| u64::from_be_bytes(*id))
}

/// In a record's first id: no input was the owner token.
const NO_TOKEN: u64 = u64::MAX;

/// The blob is a run of (id, Shape): first the owner token's id with the survivor's Shape, then the inputs.
pub(super) fn record(key: u64, StackedRecord { below, record }: &StackedRecord) -> [Value; 3] {
    let mut blob = Vec::with_capacity(72 * (1 + record.inputs.len()));
    let mut push = |id: Option<TokenId>, shape: &Shape| {
        blob.extend(id.map_or(NO_TOKEN, |id| id.0.saturating_to()).to_be_bytes());
        blob.extend(shape.seed);
        blob.extend(shape.origin_count.to_be_bytes());
        blob.extend([shape.denomination.index(), shape.gene.index(), shape.modules.is_some().into()]);
        blob.extend(shape.stored_bytes());
    };
    push(record.owner_token_from, &record.survivor);
    record.inputs.iter().for_each(|input| push(Some(input.id), &input.shape));
    values![key, *below, blob]
}

pub(super) fn read_record(row: &[Value]) -> Result<StackedRecord> {
    fn next(blob: &mut &[u8]) -> Option<(u64, Shape)> {
        let (id, rest) = blob.split_first_chunk()?;
        let (seed, rest) = rest.split_first_chunk::<32>()?;
        let (origins, rest) = rest.split_first_chunk()?;
        let (&[denomination, gene, has_modules], rest) = rest.split_first_chunk()?;
        let cells = if has_modules == 0 { 0 } else { Denomination::from_index(denomination).ok()?.cells() };
        let (modules, rest) = rest.split_at_checked(cells)?;
        *blob = rest;
        let shape = Shape::from_abi(seed.into(), denomination, u32::from_be_bytes(*origins), gene, modules).ok()?;
        Some((u64::from_be_bytes(*id), shape))
    }
    let [_, below, blob] = cells(row)?;
    let (mut blob, unreadable) = (blob.bytes()?, || Error::damaged("a compose record is unreadable"));
    let (owner_token, survivor) = next(&mut blob).ok_or_else(unreadable)?;
    let mut inputs = Vec::new();
    while !blob.is_empty() {
        inputs.push(next(&mut blob).map(|(id, shape)| Token::new(id, shape)).ok_or_else(unreadable)?);
    }
    let owner_token_from = (owner_token != NO_TOKEN).then(|| owner_token.into());
    Ok(StackedRecord {
        below: below.optional(Value::int)?,
        record: ComposeRecord { survivor, inputs, owner_token_from },
    })
}

/// Metadata text as it is stored: the name's prefix, the description, the owner token's description.
pub(crate) type StoredText = [String; 3];

pub(super) fn text(text: MetadataText) -> StoredText {
    [text.name_prefix, text.description, text.owner_token_description]
}

pub(super) fn read_text([name_prefix, description, owner_token_description]: StoredText) -> MetadataText {
    MetadataText { name_prefix, description, owner_token_description }
}

pub(super) fn json(value: &impl Serialize) -> Value {
    serde_json::to_string(value).expect("stored values have string keys").into()
}

pub(super) fn read_json<T: DeserializeOwned>(value: &Value) -> Result<T> {
    serde_json::from_str(value.text()?).map_err(Error::damaged)
}

fn cells<const WIDTH: usize>(row: &[Value]) -> Result<&[Value; WIDTH]> {
    row.try_into().map_err(|_| wrong_width())
}

fn wrong_width() -> Error {
    Error::damaged("a table has the wrong columns")
}
