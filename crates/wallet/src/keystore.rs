//! Key files in version 3 of the Web3 Secret Storage format.

use aes::Aes128;
use alloy_primitives::{Address, B256, hex, keccak256};
use alloy_signer_local::PrivateKeySigner;
use ctr::{
    Ctr128BE,
    cipher::{KeyIvInit, StreamCipher},
};
use serde_json::Value as Json;
use sha2::{Sha256, Sha512};
use unicode_normalization::UnicodeNormalization;

/// The most that scrypt's n × r × p may be: 16 times what geth writes.
const MOST_SCRYPT_WORK: u64 = 1 << 25;
/// The most blocks of 128 bytes that scrypt may hold in one table, which is 1 GiB.
const MOST_SCRYPT_BLOCKS: u64 = 1 << 23;
const MOST_PBKDF2_ROUNDS: u32 = 1 << 26;
/// The most characters of an algorithm's name that a message quotes.
const LONGEST_NAME: usize = 32;

/// Why a keystore gives no key.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum KeystoreError {
    #[error("it is not a version 3 keystore file")]
    NotAKeystore,
    #[error("it is not a version 3 keystore file, as its {field} is missing or not valid")]
    InvalidField { field: &'static str },
    #[error("it is a keystore of version {version}, and only version 3 is supported")]
    UnsupportedVersion { version: u64 },
    #[error("its {field} is {name:?}, which is not supported; it must be {supported}")]
    Unsupported { field: &'static str, name: String, supported: &'static str },
    #[error("its scrypt cost (n={n}, r={r}, p={p}) is past the limit of 1 GiB, or of {MOST_SCRYPT_WORK} for n × r × p")]
    ScryptTooCostly { n: u64, r: u64, p: u64 },
    #[error("its pbkdf2 cost (c={rounds}) is past the limit of {MOST_PBKDF2_ROUNDS}")]
    Pbkdf2TooCostly { rounds: u64 },
    #[error("the password is wrong, or the file is damaged")]
    MacMismatch,
    #[error("the password is right, but what the file holds is not a private key")]
    NotAKey,
    #[error("the password is right, but the key is not that of the file's address {stated}, so the file is damaged")]
    AnotherAddress { stated: Address },
}

type Result<T> = std::result::Result<T, KeystoreError>;

/// A keystore whose algorithms are supported, and whose cost is within the limits.
pub(crate) struct Keystore {
    kdf: Kdf,
    salt: Vec<u8>,
    iv: [u8; 16],
    ciphertext: [u8; 32],
    mac: B256,
    address: Option<Address>,
}

/// How a password is stretched into a secret.
enum Kdf {
    Scrypt(scrypt::Params),
    Pbkdf2Sha256 { rounds: u32 },
    Pbkdf2Sha512 { rounds: u32 },
}

impl Keystore {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let file: Json =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|_| KeystoreError::NotAKeystore)?;
        // ethers writes `Crypto`.
        let crypto = file.get("crypto").or(file.get("Crypto")).ok_or(KeystoreError::NotAKeystore)?;
        if let Some(version) = file["version"].as_u64().filter(|version| *version != 3) {
            return Err(KeystoreError::UnsupportedVersion { version });
        }
        let cipher = name(crypto, "cipher")?;
        if cipher != "aes-128-ctr" {
            return Err(KeystoreError::Unsupported { field: "cipher", name: cipher, supported: "aes-128-ctr" });
        }
        let stated_address = file["address"].as_str().and_then(|address| address.parse::<Address>().ok());
        Ok(Self {
            kdf: Kdf::parse(crypto)?,
            salt: bytes(&crypto["kdfparams"], "salt")?,
            iv: bytes(&crypto["cipherparams"], "iv")?,
            ciphertext: bytes(crypto, "ciphertext")?,
            mac: B256::new(bytes(crypto, "mac")?),
            address: stated_address.filter(|address| !address.is_zero()),
        })
    }

    /// geth and cast encrypt with a password's bytes as typed, and ethers with its NFKC form, so both are tried.
    pub(crate) fn unlock(&self, password: &str) -> Result<PrivateKeySigner> {
        let normalized: String = password.nfkc().collect();
        match self.decrypt(password) {
            Err(KeystoreError::MacMismatch) if normalized != password => self.decrypt(&normalized),
            outcome => outcome,
        }
    }

    fn decrypt(&self, password: &str) -> Result<PrivateKeySigner> {
        let secret = self.kdf.stretch(password.as_bytes(), &self.salt);
        let (cipher_key, mac_key) = secret.split_first_chunk::<16>().expect("a secret has 32 bytes");
        if keccak256([mac_key, &self.ciphertext].concat()) != self.mac {
            return Err(KeystoreError::MacMismatch);
        }
        let mut plain = self.ciphertext;
        Ctr128BE::<Aes128>::new(cipher_key.into(), &self.iv.into()).apply_keystream(&mut plain);
        let key = PrivateKeySigner::from_slice(&plain).map_err(|_| KeystoreError::NotAKey)?;
        // The MAC does not cover the IV, so only the address shows that a damaged IV has given another key.
        match self.address {
            Some(stated) if stated != key.address() => Err(KeystoreError::AnotherAddress { stated }),
            _ => Ok(key),
        }
    }
}

impl Kdf {
    fn parse(crypto: &Json) -> Result<Self> {
        let params = &crypto["kdfparams"];
        let kdf = match name(crypto, "kdf")? {
            name if name == "scrypt" => Self::parse_scrypt(params)?,
            name if name == "pbkdf2" => Self::parse_pbkdf2(params)?,
            name => return Err(KeystoreError::Unsupported { field: "kdf", name, supported: "scrypt or pbkdf2" }),
        };
        // A longer secret starts with the same 32 bytes, and no more are used.
        if number(params, "dklen")? < 32 {
            return Err(KeystoreError::InvalidField { field: "dklen" });
        }
        Ok(kdf)
    }

    fn parse_scrypt(params: &Json) -> Result<Self> {
        let (n, r, p) = (number(params, "n")?, number(params, "r")?, number(params, "p")?);
        if !n.is_power_of_two() {
            return Err(KeystoreError::InvalidField { field: "n" });
        }
        let too_costly = KeystoreError::ScryptTooCostly { n, r, p };
        if n.saturating_mul(r).saturating_mul(p) > MOST_SCRYPT_WORK || n.max(p).saturating_mul(r) > MOST_SCRYPT_BLOCKS {
            return Err(too_costly);
        }
        let (Ok(log_n), Ok(r), Ok(p)) = (n.ilog2().try_into(), r.try_into(), p.try_into()) else {
            return Err(too_costly);
        };
        scrypt::Params::new(log_n, r, p).map(Self::Scrypt).map_err(|_| too_costly)
    }

    fn parse_pbkdf2(params: &Json) -> Result<Self> {
        let rounds = number(params, "c")?;
        let allowed = u32::try_from(rounds).ok().filter(|rounds| *rounds <= MOST_PBKDF2_ROUNDS);
        let rounds = allowed.ok_or(KeystoreError::Pbkdf2TooCostly { rounds })?;
        match name(params, "prf")? {
            name if name == "hmac-sha256" => Ok(Self::Pbkdf2Sha256 { rounds }),
            name if name == "hmac-sha512" => Ok(Self::Pbkdf2Sha512 { rounds }),
            name => Err(KeystoreError::Unsupported { field: "prf", name, supported: "hmac-sha256 or hmac-sha512" }),
        }
    }

    fn stretch(&self, password: &[u8], salt: &[u8]) -> [u8; 32] {
        let mut secret = [0; 32];
        match self {
            Self::Scrypt(params) => {
                scrypt::scrypt(password, salt, params, &mut secret).expect("scrypt can give 32 bytes")
            }
            Self::Pbkdf2Sha256 { rounds } => pbkdf2::pbkdf2_hmac::<Sha256>(password, salt, *rounds, &mut secret),
            Self::Pbkdf2Sha512 { rounds } => pbkdf2::pbkdf2_hmac::<Sha512>(password, salt, *rounds, &mut secret),
        }
        secret
    }
}

/// A field that names an algorithm, in lower case.
fn name(object: &Json, field: &'static str) -> Result<String> {
    let name = object[field].as_str().ok_or(KeystoreError::InvalidField { field })?;
    Ok(name.to_ascii_lowercase().chars().take(LONGEST_NAME).collect())
}

/// A field that holds a number above zero.
fn number(object: &Json, field: &'static str) -> Result<u64> {
    object[field].as_u64().filter(|number| *number > 0).ok_or(KeystoreError::InvalidField { field })
}

/// A field that holds hex, of the length that `T` asks for.
fn bytes<T: TryFrom<Vec<u8>>>(object: &Json, field: &'static str) -> Result<T> {
    let bytes = object[field].as_str().and_then(|digits| hex::decode(digits).ok());
    bytes.and_then(|bytes| bytes.try_into().ok()).ok_or(KeystoreError::InvalidField { field })
}
