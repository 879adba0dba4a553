use alloy_primitives::{B256, Keccak256, U256};

/// Keccak-256 of the parts packed end to end.
pub(crate) fn hash(parts: &[&[u8]]) -> B256 {
    let mut hasher = Keccak256::new();
    for part in parts {
        hasher.update(part);
    }
    hasher.finalize()
}

/// A number as the 32 bytes that are hashed.
pub(crate) fn word(number: u64) -> [u8; 32] {
    U256::from(number).to_be_bytes()
}

/// A hash modulo 100.
pub(crate) fn roll(hash: B256) -> u8 {
    (U256::from_be_bytes(hash.0) % U256::from(100)).to()
}
