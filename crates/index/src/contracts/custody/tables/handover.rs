//! Backing that passes from one account to another inside a custodian, or leaves a pack as ETH. No movement shows whose
//! it was, since Shapes knows only the custodian.

use crate::{
    OrderKey,
    custody::HandoverKind,
    store::{Field, Table, Unwinding, fields},
};
use alloy_primitives::{Address, B256};

fields! { COLUMNS:
    pub(crate) ORDER_KEY: OrderKey = Field::hidden("order_key");
    pub(crate) TIME: u64 = Field::hidden("block_time");
    pub(crate) TX_HASH: B256 = Field::hidden("tx_hash");
    pub(crate) KIND: HandoverKind = Field::hidden("kind");
    pub(crate) CONTRACT: Address = Field::hidden("contract");
    pub(crate) HOLDING: u64 = Field::hidden("holding_id");
    pub(crate) GIVER: Address = Field::hidden("giver");
    pub(crate) TAKER: Address = Field::hidden("taker");
    pub(crate) UNITS: u64 = Field::hidden("units");
}

pub(crate) static TABLE: Table = Table {
    name: "handover",
    columns: &[COLUMNS],
    primary_key: &[ORDER_KEY.column],
    indexes: &[("giver", "(giver, order_key)"), ("taker", "(taker, order_key)")],
    unwinding: Unwinding::ByOrderKey(ORDER_KEY),
};
