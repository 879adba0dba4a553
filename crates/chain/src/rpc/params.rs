use super::RpcError;
use alloy_eips::BlockId;
use alloy_primitives::U64;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// A call's positional parameters.
pub(super) struct Params(Vec<Value>);

impl Params {
    pub(super) fn new(params: Value) -> Result<Self, RpcError> {
        match params {
            Value::Array(list) => Ok(Self(list)),
            Value::Null => Ok(Self(Vec::new())),
            // Some test controls take their options without a list around them.
            Value::Object(_) => Ok(Self(vec![params])),
            _ => Err(RpcError::invalid_request("params must be a list")),
        }
    }

    pub(super) fn raw(&self, index: usize) -> &Value {
        self.0.get(index).unwrap_or(&Value::Null)
    }

    pub(super) fn optional<T: DeserializeOwned>(&self, index: usize) -> Result<Option<T>, RpcError> {
        serde::Deserialize::deserialize(self.raw(index))
            .map_err(|error| RpcError::invalid_params(format!("invalid argument {index}: {error}")))
    }

    pub(super) fn get<T: DeserializeOwned>(&self, index: usize) -> Result<T, RpcError> {
        self.optional(index)?
            .ok_or_else(|| RpcError::invalid_params(format!("missing value for required argument {index}")))
    }

    /// A number, given in hex or as a plain number.
    pub(super) fn number(&self, index: usize) -> Result<u64, RpcError> {
        Ok(self.get::<U64>(index)?.to())
    }

    pub(super) fn optional_number(&self, index: usize) -> Result<Option<u64>, RpcError> {
        Ok(self.optional::<U64>(index)?.map(|number| number.to()))
    }

    /// The block named, or else the newest.
    pub(super) fn block(&self, index: usize) -> Result<BlockId, RpcError> {
        Ok(self.optional(index)?.unwrap_or_default())
    }
}
