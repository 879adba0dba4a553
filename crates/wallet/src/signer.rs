//! Who sends, and how they sign. No error here quotes a secret.

use crate::{Result, error::refused};
use alloy_primitives::{Address, B256, hex};
use alloy_signer_local::{MnemonicBuilder, PrivateKeySigner};
use serde_json::{Value as Json, json};
use std::{
    fs::File,
    io::{Read, Write},
    path::Path,
};

const LARGEST_KEYSTORE: u64 = 1 << 16;

/// The sending account.
pub enum Signer {
    /// The node signs for it.
    Unlocked(Address),
    /// We hold its key.
    Key(PrivateKeySigner),
}

impl Signer {
    /// Its address.
    pub fn address(&self) -> Address {
        match self {
            Self::Unlocked(address) => *address,
            Self::Key(key) => key.address(),
        }
    }

    /// From 64 hex digits.
    pub fn from_private_key(text: &str) -> Result<Self> {
        let key = text
            .trim()
            .to_ascii_lowercase()
            .parse::<B256>()
            .ok()
            .and_then(|key| PrivateKeySigner::from_bytes(&key).ok());
        key.map(Self::Key)
            .ok_or_else(|| refused!("the private key is not valid; it is 64 hex digits, with or without 0x"))
    }

    /// From a BIP-39 phrase in English, and a path such as `m/44'/60'/0'/0/0`.
    pub fn from_mnemonic(phrase: &str, passphrase: &str, path: &str) -> Result<Self> {
        let phrase =
            phrase.trim_start_matches('\u{feff}').to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
        let builder = MnemonicBuilder::english().phrase(phrase).password(passphrase).derivation_path(path.trim());
        let builder =
            builder.map_err(|_| refused!("the derivation path is not valid; it looks like m/44'/60'/0'/0/0"))?;
        builder
            .build()
            .map(Self::Key)
            .map_err(|_| refused!("the mnemonic is not valid; check its words and their order"))
    }

    /// From an encrypted key file. The password is asked for only once the file is known to be one.
    pub fn from_keystore(path: &Path, password: impl FnOnce() -> Result<String>) -> Result<Self> {
        let mut text = String::new();
        (File::open(path).and_then(|file| file.take(LARGEST_KEYSTORE).read_to_string(&mut text)))
            .map_err(|error| refused!("cannot read the keystore {}: {error}", path.display()))?;
        let keystore =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).ok().and_then(|json| well_formed(&json));
        let keystore = keystore.ok_or_else(|| refused!("{} is not a version 3 keystore file", path.display()))?;
        // The library reads only from a path, so it gets a tidy copy, still encrypted.
        let copy = tempfile::NamedTempFile::new().and_then(|mut copy| write!(copy, "{keystore}").map(|()| copy));
        let copy = copy.map_err(|error| refused!("cannot write a temporary file: {error}"))?;
        PrivateKeySigner::decrypt_keystore(copy.path(), password()?)
            .map(Self::Key)
            .map_err(|_| refused!("cannot unlock {}: the password is wrong, or the file is damaged", path.display()))
    }
}

/// The library panics on short fields, takes any cost at its word, and knows only one spelling of `crypto`.
fn well_formed(keystore: &Json) -> Option<Json> {
    let crypto = keystore.get("crypto").or(keystore.get("Crypto"))?;
    let length = |field: &Json| hex::decode(field.as_str()?).ok().map(|bytes| bytes.len());
    let cost = |name: &str| crypto["kdfparams"][name].as_u64().unwrap_or(1);
    let is_usable = crypto["cipher"] == "aes-128-ctr"
        && (length(&crypto["cipherparams"]["iv"])?, length(&crypto["ciphertext"])?) == (16, 32)
        && cost("dklen") >= 32
        && cost("n").saturating_mul(cost("r")).saturating_mul(cost("p")) <= 1 << 25
        && cost("c") <= 1 << 26;
    is_usable.then(|| json!({ "crypto": crypto, "id": "00000000-0000-4000-8000-000000000000", "version": 3 }))
}
