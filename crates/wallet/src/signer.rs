//! Who sends, and how they sign.

use crate::{KeyError, keys};
use alloy_primitives::Address;
use alloy_signer_local::PrivateKeySigner;
use std::path::Path;

/// The sending account.
pub enum Signer {
    /// The node signs for the account.
    Unlocked(Address),
    /// We hold the account's key.
    Key(PrivateKeySigner),
}

impl Signer {
    /// The account's address.
    pub fn address(&self) -> Address {
        match self {
            Self::Unlocked(address) => *address,
            Self::Key(key) => key.address(),
        }
    }

    /// From 64 hex digits.
    pub fn from_private_key(text: &str) -> Result<Self, KeyError> {
        keys::from_private_key(text).map(Self::Key)
    }

    /// From a BIP-39 phrase in English, and a path such as `m/44'/60'/0'/0/0`.
    pub fn from_mnemonic(phrase: &str, passphrase: &str, path: &str) -> Result<Self, KeyError> {
        keys::from_mnemonic(phrase, passphrase, path).map(Self::Key)
    }

    /// From an encrypted key file. The password is asked for only once the file is known to be one.
    pub fn from_keystore<E: From<KeyError>>(
        path: &Path,
        password: impl FnOnce() -> Result<String, E>,
    ) -> Result<Self, E> {
        keys::from_keystore(path, password).map(Self::Key)
    }
}
