//! The lines of a `shapes-replay` file, version 1.

use super::ReplayFault;
use alloy_primitives::{Address, B256, Bytes, Log, U256};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use serde_json::Value;
use std::collections::BTreeMap;

pub(super) const VERSION: u64 = 1;

/// The first line: the world in which the calls run.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Setup {
    pub(super) chain_id: u64,
    pub(super) unit_wei: Wei,
    #[serde(default)]
    pub(super) accounts: BTreeMap<Address, Account>,
    pub(super) block: BlockChange,
    pub(super) deploy: Deploy,
    pub(super) expect: Option<Value>,
}

impl Setup {
    /// Reads a first line, if it is of a format and version that we know.
    pub fn read(line: Value) -> Result<Self, ReplayFault> {
        if line["format"] != "shapes-replay" {
            return Err(ReplayFault::NotAReplay);
        }
        if line["version"] != VERSION {
            return Err(ReplayFault::UnknownVersion(line["version"].clone()));
        }
        Self::deserialize(line).map_err(ReplayFault::InvalidSetup)
    }
}

#[derive(Debug, Deserialize)]
pub(super) struct Account {
    #[serde(default)]
    pub(super) balance: Wei,
    #[serde(default)]
    pub(super) code: Bytes,
}

/// A change to the block that calls run in. A field that is absent stays as it was.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct BlockChange {
    pub(super) number: Option<u64>,
    pub(super) timestamp: Option<u64>,
    pub(super) prev_randao: Option<B256>,
    pub(super) parent_hash: Option<B256>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Deploy {
    pub(super) from: Address,
    pub(super) shapes: Address,
    pub(super) renderer: Address,
    pub(super) collection: Address,
    pub(super) packs: Option<Address>,
    pub(super) auction_house: Option<Address>,
    pub(super) mint_fee_wei: Wei,
    pub(super) fee_recipient: Address,
    #[serde(default)]
    pub(super) mint_start: u64,
    pub(super) copy: Copy,
}

/// The metadata text, which the contracts call its copy.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Copy {
    pub(super) token_name_prefix: String,
    pub(super) description: String,
    pub(super) owner_token_description: String,
}

/// A further line: one call.
#[derive(Debug, Deserialize)]
pub struct Step {
    pub(super) note: Option<String>,
    pub(super) block: Option<BlockChange>,
    pub(super) from: Address,
    pub(super) to: Address,
    pub(super) value: Option<Wei>,
    #[serde(default)]
    pub(super) data: Bytes,
    pub(super) expect: Option<Value>,
}

impl Step {
    /// A call in the same block as the one before.
    pub fn call(from: Address, to: Address, value: U256, data: Bytes) -> Self {
        Self { note: None, block: None, from, to, value: Some(Wei(value)), data, expect: None }
    }
}

/// What a call did: a line's `expect`.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    /// Whether the call succeeded.
    pub ok: bool,
    /// The return or revert data.
    #[serde(default)]
    pub output: Bytes,
    /// The logs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub logs: Vec<Log>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) balances: BTreeMap<Address, Wei>,
}

/// An amount, written as a decimal string.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Wei(pub(super) U256);

impl Serialize for Wei {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for Wei {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        let wei = match &value {
            Value::String(text) if !text.trim().is_empty() => text.trim().parse().ok(),
            other => other.as_u64().map(U256::from),
        };
        wei.map(Self)
            .ok_or_else(|| Error::custom(format!(r#"{value} is not whole wei; write a string such as "1000""#)))
    }
}
