//! Who sends, and how they sign. No error here quotes a secret.

use alloy_primitives::{Address, B256, hex};
use alloy_signer_local::{MnemonicBuilder, PrivateKeySigner};
use serde_json::{Value as Json, json};
use std::{
    fs::File,
    io::{self, Read, Write},
    path::{Path, PathBuf},
};
use tempfile::NamedTempFile;

const LARGEST_KEYSTORE: u64 = 1 << 16;

/// Why a key could not be loaded.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum KeyError {
    #[error("the private key is not valid; it is 64 hex digits, with or without 0x")]
    InvalidPrivateKey,
    #[error("the derivation path is not valid; it looks like m/44'/60'/0'/0/0")]
    InvalidDerivationPath,
    #[error("the mnemonic is not valid; check its words and their order")]
    InvalidMnemonic,
    #[error("cannot read the keystore {}: {cause}", .path.display())]
    UnreadableKeystore { path: PathBuf, cause: io::Error },
    #[error("{} is not a version 3 keystore file", .path.display())]
    NotAKeystore { path: PathBuf },
    #[error("cannot write a temporary file: {0}")]
    TemporaryFile(io::Error),
    #[error("cannot unlock {}: the password is wrong, or the file is damaged", .path.display())]
    CannotUnlock { path: PathBuf },
}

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
        let bytes: B256 = text.trim().to_ascii_lowercase().parse().map_err(|_| KeyError::InvalidPrivateKey)?;
        PrivateKeySigner::from_bytes(&bytes).map(Self::Key).map_err(|_| KeyError::InvalidPrivateKey)
    }

    /// From a BIP-39 phrase in English, and a path such as `m/44'/60'/0'/0/0`.
    pub fn from_mnemonic(phrase: &str, passphrase: &str, path: &str) -> Result<Self, KeyError> {
        let phrase =
            phrase.trim_start_matches('\u{feff}').to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
        let builder = MnemonicBuilder::english().phrase(phrase).password(passphrase);
        let builder = builder.derivation_path(path.trim()).map_err(|_| KeyError::InvalidDerivationPath)?;
        builder.build().map(Self::Key).map_err(|_| KeyError::InvalidMnemonic)
    }

    /// From an encrypted key file. The password is asked for only once the file is known to be one.
    pub fn from_keystore<E: From<KeyError>>(
        path: &Path,
        password: impl FnOnce() -> Result<String, E>,
    ) -> Result<Self, E> {
        let text = read_keystore(path).map_err(|cause| KeyError::UnreadableKeystore { path: path.into(), cause })?;
        let keystore =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).ok().and_then(|json| normalized(&json));
        let keystore = keystore.ok_or_else(|| KeyError::NotAKeystore { path: path.into() })?;
        // The library reads only from a path, so it gets a tidy copy, still encrypted.
        let mut copy = NamedTempFile::new().map_err(KeyError::TemporaryFile)?;
        write!(copy, "{keystore}").map_err(KeyError::TemporaryFile)?;
        let password = password()?;
        let key = PrivateKeySigner::decrypt_keystore(copy.path(), password)
            .map_err(|_| KeyError::CannotUnlock { path: path.into() })?;
        Ok(Self::Key(key))
    }
}

fn read_keystore(path: &Path) -> io::Result<String> {
    io::read_to_string(File::open(path)?.take(LARGEST_KEYSTORE))
}

/// A keystore as the library can safely read it. The library panics on short fields, takes any cost at its
/// word, and knows only one spelling of `crypto`.
fn normalized(keystore: &Json) -> Option<Json> {
    let crypto = keystore.get("crypto").or(keystore.get("Crypto"))?;
    let length = |field: &Json| hex::decode(field.as_str()?).ok().map(|bytes| bytes.len());
    let cost = |name: &str| crypto["kdfparams"][name].as_u64().unwrap_or(1);
    let is_usable = crypto["cipher"] == "aes-128-ctr"
        && length(&crypto["cipherparams"]["iv"]) == Some(16)
        && length(&crypto["ciphertext"]) == Some(32)
        && cost("dklen") >= 32
        && cost("n").saturating_mul(cost("r")).saturating_mul(cost("p")) <= 1 << 25
        && cost("c") <= 1 << 26;
    is_usable.then(|| json!({ "crypto": crypto, "id": "00000000-0000-4000-8000-000000000000", "version": 3 }))
}
