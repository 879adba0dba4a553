//! Errors, with the codes and the words that clients match on.

use crate::{
    StateError, describe,
    engine::{MOST_TRACE_BYTES, OverrideError, Rejection},
    node::{ChainError, SimulationError},
};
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

/// The codes that only `eth_simulateV1` has.
mod simulation {
    pub(super) const NONCE_TOO_LOW: i32 = -38_010;
    pub(super) const NONCE_TOO_HIGH: i32 = -38_011;
    pub(super) const FEE_BELOW_BASE_FEE: i32 = -38_012;
    pub(super) const INTRINSIC_GAS: i32 = -38_013;
    pub(super) const INSUFFICIENT_FUNDS: i32 = -38_014;
    pub(super) const BLOCK_FULL: i32 = -38_015;
    pub(super) const NUMBER_OUT_OF_ORDER: i32 = -38_020;
    pub(super) const TIMESTAMP_OUT_OF_ORDER: i32 = -38_021;
    pub(super) const MOVED_TO_ITSELF: i32 = -38_022;
    pub(super) const SHARED_DESTINATION: i32 = -38_023;
    pub(super) const INIT_CODE_TOO_LARGE: i32 = -38_025;
    pub(super) const LIMIT_EXCEEDED: i32 = -38_026;
}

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

    pub(super) fn not_found(message: impl Display) -> Self {
        Self::new(RESOURCE_NOT_FOUND, message)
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
            Why::UnknownBlockHash => Self::not_found("Resource not found: unknown block"),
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

            Why::InvalidOverride(cause) => Self::invalid_params(cause),
            Why::Simulation(cause) => Self::invalid_params(cause),
            Why::TraceTooLarge => Self::over_limit(format!(
                "the trace would take more than {} MiB; trace one transaction with callTracer, or for struct logs \
                 leave out enableMemory and enableReturnData, set disableStack and disableStorage, or set a limit",
                MOST_TRACE_BYTES >> 20
            )),
            Why::RunsDifferently(hash) => Self::internal(format!(
                "no trace would be true: transaction {hash} does not run now as it was mined; another version of \
                 shapes stored it, so send it again on this one"
            )),

            Why::State(cause) => Self::internal(cause),
        }
    }
}

impl RpcError {
    /// The error with the code that the specification of `eth_simulateV1` gives it.
    pub(super) fn of_simulation(error: ChainError) -> Self {
        use {InvalidTransaction as Invalid, SimulationError as Why};
        let code = match &error {
            ChainError::Rejected(Rejection::Transaction(invalid)) => match invalid {
                Invalid::NonceTooLow { .. } => simulation::NONCE_TOO_LOW,
                Invalid::NonceTooHigh { .. } => simulation::NONCE_TOO_HIGH,
                Invalid::GasPriceLessThanBasefee => simulation::FEE_BELOW_BASE_FEE,
                Invalid::CallGasCostMoreThanGasLimit { .. } | Invalid::GasFloorMoreThanGasLimit { .. } => {
                    simulation::INTRINSIC_GAS
                }
                Invalid::LackOfFundForMaxFee { .. } | Invalid::OverflowPaymentInTransaction => {
                    simulation::INSUFFICIENT_FUNDS
                }
                Invalid::CreateInitCodeSizeLimit => simulation::INIT_CODE_TOO_LARGE,
                _ => INVALID_PARAMS,
            },
            ChainError::InvalidOverride(OverrideError::MovedToItself(_)) => simulation::MOVED_TO_ITSELF,
            ChainError::InvalidOverride(OverrideError::SharedDestination(_)) => simulation::SHARED_DESTINATION,
            ChainError::Simulation(cause) => match cause {
                Why::BlockFull { .. } => simulation::BLOCK_FULL,
                Why::NumberOutOfOrder { .. } => simulation::NUMBER_OUT_OF_ORDER,
                Why::TimestampOutOfOrder { .. } => simulation::TIMESTAMP_OUT_OF_ORDER,
                Why::TooManyBlocks | Why::TooManyCalls | Why::TooMuchGas(_) | Why::TooLarge => {
                    simulation::LIMIT_EXCEEDED
                }
                Why::NoBlocks | Why::BaseFeeTooHigh => INVALID_PARAMS,
            },
            _ => return error.into(),
        };
        Self { code, ..error.into() }
    }

    fn invalid_transaction(invalid: InvalidTransaction) -> Self {
        use InvalidTransaction as Why;
        match invalid {
            Why::NonceTooLow { tx, state } => {
                Self::rejected(format!("nonce too low: next nonce {state}, tx nonce {tx}"))
            }
            Why::NonceTooHigh { tx, state } => {
                Self::rejected(format!("nonce too high: next nonce {state}, tx nonce {tx}"))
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
