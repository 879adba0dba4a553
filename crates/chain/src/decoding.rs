//! The limit on decoding ABI data that comes from outside.

use alloy_sol_types::abi::AbiDecoderConfig;

/// Offsets may overlap, so without a limit a little data could describe a vast value.
pub(crate) fn bounded(data: &[u8]) -> AbiDecoderConfig {
    AbiDecoderConfig::new().memory_limit(16 * data.len() + (1 << 16))
}
