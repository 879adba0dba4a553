//! Addresses as people type them, where a wrong digit would lose money.

use crate::DEV_CHAIN_ID;
use alloy_primitives::Address;

/// The EIP-3770 prefixes of the chains that Shapes is on, each with its chain's id.
const CHAIN_PREFIXES: [(&str, u64); 2] = [("eth", 1), ("sep", 11_155_111)];

/// Why a text is no address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum AddressError {
    #[error("an address is 0x and 40 hex digits")]
    Unreadable,
    #[error(
        "its mix of upper and lower case is not its checksum, so a digit may be wrong; check it, or write it in lower case"
    )]
    Checksum,
}

/// In any case. Mixed case is a checksum, and a wrong one means a mistyped digit.
pub fn read(text: &str) -> Result<Address, AddressError> {
    let text = text.trim();
    let digits = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")).unwrap_or(text);
    let address: Address = digits.parse().or(Err(AddressError::Unreadable))?;
    let is_mixed = digits.contains(char::is_uppercase) && digits.contains(char::is_lowercase);
    if is_mixed && address.to_checksum(None)[2..] != *digits {
        return Err(AddressError::Checksum);
    }
    Ok(address)
}

/// What Safe writes before an address, as in `eth:0x…`: the prefix in lower case, and its chain's id.
pub fn chain_prefix(text: &str) -> Option<(&'static str, u64)> {
    CHAIN_PREFIXES.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(text.trim()))
}

/// Whether an address with one chain's prefix may be used on a chain. A dev chain is where any other is rehearsed.
pub fn is_usable_on(prefix_chain_id: u64, chain_id: u64) -> bool {
    chain_id == prefix_chain_id || chain_id == DEV_CHAIN_ID
}
