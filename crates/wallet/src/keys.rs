//! Loading a key from its digits, a seed phrase or a keystore. No error here quotes a secret.

pub use crate::keystore::KeystoreError;

use crate::keystore::Keystore;
use alloy_primitives::B256;
use alloy_signer_local::{MnemonicBuilder, PrivateKeySigner};
use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};
use unicode_normalization::UnicodeNormalization;

/// The most bytes of a keystore that are read.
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
    #[error("cannot unlock {}: {cause}", .path.display())]
    CannotUnlock { path: PathBuf, cause: KeystoreError },
}

/// A key from 64 hex digits.
pub fn from_private_key(text: &str) -> Result<PrivateKeySigner, KeyError> {
    let bytes: B256 = text.trim().to_ascii_lowercase().parse().map_err(|_| KeyError::InvalidPrivateKey)?;
    PrivateKeySigner::from_bytes(&bytes).map_err(|_| KeyError::InvalidPrivateKey)
}

/// A key from a BIP-39 phrase in English, and a path such as `m/44'/60'/0'/0/0`.
pub fn from_mnemonic(phrase: &str, passphrase: &str, path: &str) -> Result<PrivateKeySigner, KeyError> {
    // BIP-39 asks for NFKD, and the library leaves that to its caller.
    derive(phrase, &passphrase.nfkd().collect::<String>(), path)
}

/// The key from the passphrase's bytes as typed, if it is another than [`from_mnemonic`] gives.
///
/// Release 0.1.0 derived this one, as cast does, so its account may hold funds.
pub fn legacy_key(phrase: &str, passphrase: &str, path: &str) -> Option<PrivateKeySigner> {
    if unicode_normalization::is_nfkd(passphrase) {
        return None;
    }
    derive(phrase, passphrase, path).ok()
}

fn derive(phrase: &str, passphrase: &str, path: &str) -> Result<PrivateKeySigner, KeyError> {
    let phrase: String = phrase.trim_start_matches('\u{feff}').nfkd().collect();
    let phrase = phrase.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
    let builder = MnemonicBuilder::english().phrase(phrase).password(passphrase);
    let builder = builder.derivation_path(path.trim()).map_err(|_| KeyError::InvalidDerivationPath)?;
    builder.build().map_err(|_| KeyError::InvalidMnemonic)
}

/// A key from an encrypted key file. The password is asked for only once the file is known to be usable.
pub fn from_keystore<E: From<KeyError>>(
    path: &Path,
    password: impl FnOnce() -> Result<String, E>,
) -> Result<PrivateKeySigner, E> {
    let cannot_unlock = |cause| KeyError::CannotUnlock { path: path.into(), cause };
    let text = read_keystore(path).map_err(|cause| KeyError::UnreadableKeystore { path: path.into(), cause })?;
    let keystore = Keystore::parse(&text).map_err(cannot_unlock)?;
    let password = password()?;
    Ok(keystore.unlock(&password).map_err(cannot_unlock)?)
}

fn read_keystore(path: &Path) -> io::Result<String> {
    io::read_to_string(File::open(path)?.take(LARGEST_KEYSTORE))
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloy_primitives::address;

    const PHRASE: &str = "test test test test test test test test test test test junk";
    const PATH: &str = "m/44'/60'/0'/0/0";

    #[test]
    fn a_passphrase_gives_the_account_that_ethers_gives_however_its_accents_are_encoded() {
        for passphrase in ["caf\u{e9}", "cafe\u{301}"] {
            let key = from_mnemonic(PHRASE, passphrase, PATH).unwrap();
            assert_eq!(key.address(), address!("0x58c961550A6716E5Fb412ad23b918745F55B5cE5"));
        }
    }

    #[test]
    fn the_legacy_key_is_that_of_cast_and_exists_only_where_it_differs() {
        let key = legacy_key(PHRASE, "caf\u{e9}", PATH).unwrap();
        assert_eq!(key.address(), address!("0x048c59F718f95dC11722b246230a2fA29D817a17"));
        for passphrase in ["", "cafe", "cafe\u{301}"] {
            assert!(legacy_key(PHRASE, passphrase, PATH).is_none());
        }
    }
}
