//! Errors, with the codes and the words that clients match on.

use crate::{StateError, describe, engine::Rejection, node::ChainError};
use alloy_primitives::Bytes;
use revm::context::result::{HaltReason, InvalidTransaction};
use serde::Serialize;
use serde_json::{Value, json};
use std::fmt::Display;

const PARSE_ERROR: i32 = -32_700;
const INVALID_REQUEST: i32 = -32_600;
const UNKNOWN_METHOD: i32 = -32_601;
const INVALID_PARAMS: i32 = -32_602;
const INTERNAL_ERROR: i32 = -32_603;
const INVALID_INPUT: i32 = -32_000;
const RESOURCE_NOT_FOUND: i32 = -32_001;
const TRANSACTION_REJECTED: i32 = -32_003;
const LIMIT_EXCEEDED: i32 = -32_005;
const EXECUTION_REVERTED: i32 = 3;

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

impl RpcError {
    fn new(code: i32, message: impl Display) -> Self {
        Self { code, message: message.to_string().chars().take(LONGEST_MESSAGE).collect(), data: None }
    }

    pub(super) fn unparsable(message: impl Display) -> Self {
        Self::new(PARSE_ERROR, message)
    }

    pub(super) fn invalid_request(message: impl Display) -> Self {
        Self::new(INVALID_REQUEST, message)
    }

    pub(super) fn invalid_params(message: impl Display) -> Self {
        Self::new(INVALID_PARAMS, message)
    }

    pub(super) fn internal(message: impl Display) -> Self {
        Self::new(INTERNAL_ERROR, message)
    }

    pub(super) fn invalid_input(message: impl Display) -> Self {
        Self::new(INVALID_INPUT, message)
    }

    fn rejected(message: impl Display) -> Self {
        Self::new(TRANSACTION_REJECTED, message)
    }

    pub(super) fn over_limit(message: impl Display) -> Self {
        Self::new(LIMIT_EXCEEDED, message)
    }

    pub(super) fn unknown_method() -> Self {
        Self::new(UNKNOWN_METHOD, "Method not found")
    }

    /// Adds the method's name to the error for an unknown one, and leaves any other error as it is.
    pub(super) fn name_unknown_method(self, method: &str) -> Self {
        if self.code == UNKNOWN_METHOD { Self::new(self.code, format!("{self}: {method}")) } else { self }
    }

    /// The whole reply to the call with this id.
    pub(super) fn to_reply(&self, id: &Value) -> String {
        json!({ "jsonrpc": "2.0", "id": id, "error": self }).to_string()
    }
}

impl From<ChainError> for RpcError {
    fn from(error: ChainError) -> Self {
        use ChainError as Why;
        match error {
            Why::UnknownBlockHash => Self::new(RESOURCE_NOT_FOUND, "Resource not found: unknown block"),
            Why::BlockOutOfRange { number, newest } => {
                Self::invalid_params(format!("block {number} is out of range: the newest is {newest}"))
            }
            Why::RollbackTooDeep { deepest } => {
                Self::invalid_params(format!("the depth may be at most {deepest}, since block 1 holds the deployment"))
            }
            Why::TimestampTooEarly { timestamp, newest } => {
                Self::invalid_params(format!("Timestamp error: {timestamp} is not after the newest block's, {newest}"))
            }

            Why::UndecodableTransaction(cause) => {
                Self::invalid_params(format!("Failed to decode transaction: {cause}"))
            }
            Why::InvalidSignature => Self::invalid_params("Invalid transaction signature"),
            Why::NoSigner(from) => Self::invalid_params(format!(
                "No Signer available for {from}; sign it yourself, or call anvil_impersonateAccount"
            )),
            Why::ConflictingInput(cause) => Self::invalid_params(cause),
            Why::ConflictingFees => {
                Self::invalid_params("both gasPrice and (maxFeePerGas or maxPriorityFeePerGas) specified")
            }
            Why::NoTransactionType => {
                Self::invalid_params("the fields do not make a legacy, 2930, 1559 or 7702 transaction")
            }
            Why::BlobTransaction => Self::rejected("transaction type not supported: this chain has no blobs"),

            Why::AlreadyInPool => Self::rejected("transaction already imported"),
            Why::ReplacementUnderpriced => Self::rejected("replacement transaction underpriced"),
            Why::PoolFull => Self::rejected("txpool is full; mine a block, or call anvil_dropAllTransactions"),

            Why::Rejected(Rejection::Transaction(invalid)) => Self::invalid_transaction(invalid),
            Why::Rejected(Rejection::Other(cause)) => Self::internal(cause),
            Why::Reverted(data) => {
                let reason = describe::error(&data).map(|reason| format!(": {reason}")).unwrap_or_default();
                Self { data: Some(data), ..Self::new(EXECUTION_REVERTED, format!("execution reverted{reason}")) }
            }
            Why::Halted { reason: HaltReason::OutOfGas(_), gas_limit } => {
                Self::rejected(format!("out of gas: gas required exceeds allowance: {gas_limit}"))
            }
            Why::Halted { reason, .. } => Self::internal(format!("EVM error {reason:?}")),

            Why::State(cause) => Self::internal(cause),
        }
    }
}

impl RpcError {
    fn invalid_transaction(invalid: InvalidTransaction) -> Self {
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

impl From<StateError> for RpcError {
    fn from(error: StateError) -> Self {
        ChainError::State(error).into()
    }
}
