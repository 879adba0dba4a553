//! The ledger's values as the cells of its tables, in the order of their columns.

use super::{
    Birth, MovementCause, Totals,
    ledger::{IssuedId, LedgerToken, NewActivity, NewEdge, NewMovement, Reason, StackedRecord},
    tables::{compose_record, totals},
};
use crate::{
    Error, OrderKey, Result,
    store::{Cell, Kind, Row, Value, values},
};
use alloy_primitives::{B256, U256};
use shapes_protocol::{ComposeRecord, Denomination, Shape, Token, TokenId, art::MetadataText};
use std::fmt::Display;

impl Cell for IssuedId {
    const KIND: Kind = Kind::BigInt;

    fn into_value(self) -> Value {
        self.0.into_value()
    }

    fn from_value(value: &Value) -> Result<Self> {
        value.read().map(Self)
    }
}

/// The id, and what can change.
pub(super) fn token_state(token: &LedgerToken) -> [Value; 12] {
    let shape = &token.shape;
    values![
        token.id,
        shape.denomination,
        shape.backing_units(),
        shape.origin_count,
        token.depth,
        shape.gene,
        shape.modules.map(|modules| modules.to_bytes()),
        shape.is_black,
        token.live,
        token.holder,
        token.record,
        token.since,
    ]
}

pub(super) fn token_birth(token: &LedgerToken, birth: &Birth) -> [Value; 9] {
    let Birth { denomination, block, timestamp, tx_hash, split } = *birth;
    values![
        token.shape.seed,
        denomination,
        block,
        timestamp,
        tx_hash,
        split.map(|split| split.parent_denomination),
        split.map(|split| split.origin_denomination),
        split.map(|split| split.parent),
        split.map(|split| split.child_index),
    ]
}

pub(crate) fn totals(totals: &Totals) -> [Value; 10] {
    values![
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

pub(super) fn read_totals(row: &Row) -> Result<Totals> {
    let pending_fees = U256::try_from_be_slice(&row.get(totals::PENDING_FEES)?);
    Ok(Totals {
        supply: row.get(totals::SUPPLY)?,
        minted: row.get(totals::MINTED)?,
        black: row.get(totals::BLACK)?,
        redeemable_units: row.get(totals::REDEEMABLE_UNITS)?,
        burned_units: row.get(totals::BURNED_UNITS)?,
        pending_fees: pending_fees.ok_or_else(|| Error::damaged("the fees are too long"))?,
        owner_token: row.get(totals::OWNER_TOKEN)?,
        owner: row.get(totals::OWNER)?,
        owner_token_moved_at: row.get(totals::OWNER_TOKEN_MOVED_AT)?,
        edges: row.get(totals::EDGES)?,
    })
}

pub(super) fn edge(edge: &NewEdge) -> [Value; 12] {
    let place = &edge.place;
    values![
        edge.position as u64,
        edge.sequence,
        edge.kind,
        edge.parent,
        edge.child,
        edge.child_seed,
        edge.parent_denomination,
        edge.child_mint_denomination,
        place.block,
        place.log_index,
        place.timestamp,
        place.tx_hash,
    ]
}

pub(super) fn activity(activity: &NewActivity) -> [Value; 12] {
    let place = &activity.place;
    let no_auction = None::<u64>;
    let token_ids = Value::ids(activity.token_ids.iter().map(|id| id.0));
    [
        place.order_key.into_value(),
        place.block.into_value(),
        place.log_index.into_value(),
        place.timestamp.into_value(),
        place.tx_hash.into_value(),
        activity.kind.into_value(),
        activity.actor.into_value(),
        activity.counterparty.into_value(),
        activity.units.into_value(),
        no_auction.into_value(),
        no_auction.into_value(),
        token_ids,
    ]
}

/// The run that begins with this movement.
pub(super) fn movement_run(movement: &NewMovement) -> [Value; 9] {
    let (cause, counterparty, fee, fee_recipient) = match movement.reason {
        Reason::Mint { fee, fee_recipient } => (MovementCause::Mint, None, Some(fee), fee_recipient),
        Reason::Other(cause, counterparty) => (cause, counterparty, None, None),
    };
    values![
        movement.id,
        movement.account,
        cause,
        counterparty,
        movement.id.block(),
        movement.timestamp,
        movement.tx_hash,
        fee,
        fee_recipient,
    ]
}

pub(super) fn moved_shape(run_key: OrderKey, movement: &NewMovement) -> [Value; 4] {
    values![run_key, movement.id, movement.token, movement.delta_units]
}

pub(crate) fn row_id(tx_hash: B256, suffix: impl Display) -> String {
    format!("{tx_hash}-{suffix}")
}

/// As the first id in a record's bytes, it says that no input was the owner token.
const NO_TOKEN: u64 = u64::MAX;

/// A record's bytes are a run of (id, Shape): first the owner token's id with the survivor's Shape, then the inputs.
pub(super) fn record(key: OrderKey, StackedRecord { below, record }: &StackedRecord) -> [Value; 3] {
    let mut bytes = Vec::with_capacity(72 * (1 + record.inputs.len()));
    push_entry(&mut bytes, record.owner_token_from, &record.survivor);
    for input in &record.inputs {
        push_entry(&mut bytes, Some(input.id), &input.shape);
    }
    values![key, *below, bytes]
}

fn push_entry(bytes: &mut Vec<u8>, id: Option<TokenId>, shape: &Shape) {
    bytes.extend(id.map_or(NO_TOKEN, |id| IssuedId::of(id).0).to_be_bytes());
    bytes.extend(shape.seed);
    bytes.extend(shape.origin_count.to_be_bytes());
    bytes.extend([shape.denomination.index(), shape.gene.index(), shape.modules.is_some().into()]);
    bytes.extend(shape.stored_bytes());
}

pub(super) fn decode_record(row: &Row) -> Result<StackedRecord> {
    let unreadable = || Error::damaged("a compose record is unreadable");
    let bytes = row.get(compose_record::RECORD)?;
    let mut rest = &bytes[..];
    let (owner_token, survivor) = take_entry(&mut rest).ok_or_else(unreadable)?;
    let mut inputs = Vec::new();
    while !rest.is_empty() {
        let (id, shape) = take_entry(&mut rest).ok_or_else(unreadable)?;
        inputs.push(Token::new(id, shape));
    }
    let owner_token_from = (owner_token != NO_TOKEN).then(|| owner_token.into());
    let record = ComposeRecord { survivor, inputs, owner_token_from };
    Ok(StackedRecord { below: row.get(compose_record::BELOW)?, record })
}

fn take_entry(bytes: &mut &[u8]) -> Option<(u64, Shape)> {
    let (id, rest) = bytes.split_first_chunk()?;
    let (seed, rest) = rest.split_first_chunk::<32>()?;
    let (origins, rest) = rest.split_first_chunk()?;
    let (&[denomination, gene, has_modules], rest) = rest.split_first_chunk()?;
    let cells = if has_modules == 0 { 0 } else { Denomination::from_index(denomination).ok()?.cells() };
    let (modules, rest) = rest.split_at_checked(cells)?;
    *bytes = rest;
    let shape = Shape::from_abi(seed.into(), denomination, u32::from_be_bytes(*origins), gene, modules).ok()?;
    Some((u64::from_be_bytes(*id), shape))
}

/// Metadata text as it is stored: the name's prefix, the description, the owner token's description.
pub(super) type StoredText = [String; 3];

pub(super) fn text(text: MetadataText) -> StoredText {
    [text.name_prefix, text.description, text.owner_token_description]
}

pub(super) fn read_text([name_prefix, description, owner_token_description]: StoredText) -> MetadataText {
    MetadataText { name_prefix, description, owner_token_description }
}
