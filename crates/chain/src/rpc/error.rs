//! Errors, with the codes and the words that clients match on.

use crate::{StateError, describe, engine::Rejection};
use alloy_primitives::Bytes;
use revm::context::result::{HaltReason, InvalidTransaction};
use serde::Serialize;
use serde_json::{Value, json};
use std::fmt::Display;

const UNKNOWN_METHOD: i32 = -32_601;
/// A message may quote the request, which can be megabytes long.
const LONGEST_MESSAGE: usize = 1_000;

/// A JSON-RPC error object.
#[derive(Debug, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct RpcError {
    code: i32,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Bytes>,
}

macro_rules! kinds {
    ($($name:ident = $code:literal),*) => {$(
        pub(crate) fn $name(message: impl Display) -> Self {
            Self::new($code, message)
        }
    )*};
}

impl RpcError {
    fn new(code: i32, message: impl Display) -> Self {
        Self { code, message: message.to_string().chars().take(LONGEST_MESSAGE).collect(), data: None }
    }

    kinds! {
        unparsable = -32_700, invalid_request = -32_600, invalid_params = -32_602, internal = -32_603,
        invalid_input = -32_000, rejected = -32_003, over_limit = -32_005
    }

    pub(super) fn unknown_method() -> Self {
        Self::new(UNKNOWN_METHOD, "Method not found")
    }

    pub(super) fn naming(self, method: &str) -> Self {
        if self.code == UNKNOWN_METHOD { Self::new(self.code, format!("{self}: {method}")) } else { self }
    }

    pub(crate) fn unknown_block() -> Self {
        Self::new(-32_001, "Resource not found: unknown block")
    }

    pub(crate) fn reverted(data: Bytes) -> Self {
        let reason = describe::error(&data).map(|reason| format!(": {reason}")).unwrap_or_default();
        Self { data: Some(data), ..Self::new(3, format!("execution reverted{reason}")) }
    }

    pub(crate) fn halted(reason: &HaltReason, gas_limit: u64) -> Self {
        match reason {
            HaltReason::OutOfGas(_) => {
                Self::rejected(format!("out of gas: gas required exceeds allowance: {gas_limit}"))
            }
            reason => Self::internal(format!("EVM error {reason:?}")),
        }
    }

    pub(super) fn envelope(&self, id: &Value) -> String {
        json!({ "jsonrpc": "2.0", "id": id, "error": self }).to_string()
    }
}

impl From<InvalidTransaction> for RpcError {
    fn from(invalid: InvalidTransaction) -> Self {
        use InvalidTransaction as Why;
        match invalid {
            Why::NonceTooLow { tx, state } => {
                Self::rejected(format!("nonce too low: next nonce {state}, tx nonce {tx}"))
            }
            Why::LackOfFundForMaxFee { fee, balance } => {
                Self::rejected(format!("Insufficient funds for gas * price + value: have {balance} want {fee}"))
            }
            Why::GasPriceLessThanBasefee => Self::rejected("max fee per gas less than block base fee"),
            Why::PriorityFeeGreaterThanMaxFee => Self::rejected("max priority fee per gas higher than max fee per gas"),
            Why::InvalidChainId => {
                Self::rejected(format!("invalid chain id for signer: this is chain {}", crate::CHAIN_ID))
            }
            Why::CallGasCostMoreThanGasLimit { initial_gas: needed, gas_limit }
            | Why::GasFloorMoreThanGasLimit { gas_floor: needed, gas_limit } => {
                Self::invalid_input(format!("intrinsic gas too low: have {gas_limit}, want {needed}"))
            }
            Why::TxGasLimitGreaterThanCap { gas_limit, cap } => Self::invalid_input(format!(
                "intrinsic gas too high: the gas limit {gas_limit} is above the cap of {cap} (EIP-7825); see --no-gas-cap"
            )),
            Why::CallerGasLimitMoreThanBlock => Self::invalid_input("intrinsic gas too high: exceeds block gas limit"),
            other => Self::rejected(other),
        }
    }
}

impl From<Rejection> for RpcError {
    fn from(rejection: Rejection) -> Self {
        match rejection {
            Rejection::Transaction(invalid) => invalid.into(),
            Rejection::Other(cause) => Self::internal(cause),
        }
    }
}

impl From<StateError> for RpcError {
    fn from(error: StateError) -> Self {
        Self::internal(error)
    }
}
