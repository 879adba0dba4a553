//! ENS names, resolved through the registry (ENSIP-1) and through wildcard resolvers (ENSIP-10).

use crate::{Client, Error};
use alloy_primitives::{Address, B256, FixedBytes, address, keccak256};
use alloy_sol_types::{SolCall, sol};
use shapes_plan::RevertReason;

/// The registry has the same address on Ethereum and on Sepolia.
const REGISTRY: Address = address!("0x00000000000C2E074eC69A0dFb2997BA6C7d2e1e");
/// The most bytes in a name. It bounds the calls that a name takes, and lets a label's length fit in a byte.
const LONGEST_NAME: usize = 255;

sol! {
    function resolver(bytes32 node) external view returns (address);
    function supportsInterface(bytes4 id) external view returns (bool);
    function addr(bytes32 node) external view returns (address);
    function resolve(bytes name, bytes data) external view returns (bytes);
}

/// Why text is not an ENS name that can be looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum InvalidName {
    #[error(
        "only ENS names in ASCII are supported, as other letters can look alike, and this one has {}",
        .0.escape_unicode()
    )]
    NotAscii(char),
    #[error("an ENS name cannot have {0:?} in it")]
    Character(char),
    #[error("an ENS name has something before and after each dot")]
    EmptyLabel,
    #[error("a part of an ENS name can have underscores only at its start")]
    Underscore,
    #[error("a part of an ENS name cannot have hyphens as both its third and fourth characters")]
    Hyphens,
    #[error("an ENS name may have at most {LONGEST_NAME} characters")]
    TooLong,
}

/// Why a name gives no address. Each `name` is normalised, and so is safe to show.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum NameError {
    #[error(transparent)]
    Invalid(#[from] InvalidName),
    #[error("cannot look up {name}, as chain {chain_id} has no ENS registry")]
    NoRegistry { name: String, chain_id: u64 },
    #[error("{name} is not registered, or has no resolver")]
    NoResolver { name: String },
    #[error("{name} has no address set")]
    NoAddress { name: String },
    #[error("the resolver of {name} gives no answer on chain, and off-chain lookups (CCIP-Read) are not supported")]
    OffChain { name: String },
    #[error("the resolver of {name} refused, saying {message:?}")]
    Refused { name: String, message: String },
    #[error("the resolver of {name}, at {resolver}, does not answer with an address")]
    BrokenResolver { name: String, resolver: Address },
    /// The node failed.
    #[error("cannot look up an ENS name")]
    Node(#[from] Error),
}

/// A name in lower case, if it keeps the rules that ENSIP-15 has for ASCII.
pub fn normalize(name: &str) -> Result<String, InvalidName> {
    let name = name.trim().to_ascii_lowercase();
    if let Some(character) = name.chars().find(|character| !character.is_ascii()) {
        return Err(InvalidName::NotAscii(character));
    }
    if name.len() > LONGEST_NAME {
        return Err(InvalidName::TooLong);
    }
    name.split('.').try_for_each(check_label)?;
    Ok(name)
}

fn check_label(label: &str) -> Result<(), InvalidName> {
    let is_allowed = |character: char| character.is_ascii_alphanumeric() || "-_$".contains(character);
    match label.chars().find(|character| !is_allowed(*character)) {
        Some(character) => Err(InvalidName::Character(character)),
        None if label.is_empty() => Err(InvalidName::EmptyLabel),
        None if label.trim_start_matches('_').contains('_') => Err(InvalidName::Underscore),
        None if label.get(2..4) == Some("--") => Err(InvalidName::Hyphens),
        None => Ok(()),
    }
}

fn namehash(name: &str) -> B256 {
    name.rsplit('.').fold(B256::ZERO, |parent, label| keccak256([parent, keccak256(label)].concat()))
}

/// A normalised name as DNS sends it: each label after its length, and then a zero.
fn dns_encoded(name: &str) -> Vec<u8> {
    let mut encoded = Vec::new();
    for label in name.split('.') {
        encoded.push(u8::try_from(label.len()).expect("a normalised name has at most 255 bytes"));
        encoded.extend(label.bytes());
    }
    encoded.push(0);
    encoded
}

impl Client {
    /// The address that an ENS name has on this chain.
    pub fn resolve_name(&self, name: &str) -> Result<Address, NameError> {
        let name = normalize(name)?;
        let (resolver, resolved_for) = self.nearest_resolver(&name)?;
        let question = addrCall { node: namehash(&name) };
        let address = if self.resolves_wildcards(resolver)? {
            let call = resolveCall { name: dns_encoded(&name).into(), data: question.abi_encode().into() };
            let answer = self.ask_resolver(resolver, &name, call)?;
            addrCall::abi_decode_returns_validate(&answer)
                .map_err(|_| NameError::BrokenResolver { name: name.clone(), resolver })?
        } else if resolved_for == name {
            self.ask_resolver(resolver, &name, question)?
        } else {
            // A parent's plain resolver may still hold the record of a name that was since removed.
            return Err(NameError::NoResolver { name });
        };
        if address.is_zero() { Err(NameError::NoAddress { name }) } else { Ok(address) }
    }

    /// The resolver of a name or else of its nearest parent, with the name that it is set for.
    fn nearest_resolver<'a>(&self, name: &'a str) -> Result<(Address, &'a str), NameError> {
        for ancestor in std::iter::successors(Some(name), |name| Some(name.split_once('.')?.1)) {
            match self.try_view_at(REGISTRY, resolverCall { node: namehash(ancestor) }) {
                Ok(Ok(resolver)) if resolver.is_zero() => {}
                Ok(Ok(resolver)) => return Ok((resolver, ancestor)),
                Ok(Err(_)) | Err(Error::Undecodable { .. }) => {
                    return Err(NameError::NoRegistry { name: name.into(), chain_id: self.chain_id });
                }
                Err(error) => return Err(error.into()),
            }
        }
        Err(NameError::NoResolver { name: name.into() })
    }

    fn resolves_wildcards(&self, resolver: Address) -> Result<bool, Error> {
        match self.try_view_at(resolver, supportsInterfaceCall { id: FixedBytes(resolveCall::SELECTOR) }) {
            Ok(Ok(is_supported)) => Ok(is_supported),
            // The oldest resolvers do not have this function.
            Ok(Err(_)) | Err(Error::Undecodable { .. }) => Ok(false),
            Err(error) => Err(error),
        }
    }

    fn ask_resolver<C: SolCall>(&self, resolver: Address, name: &str, call: C) -> Result<C::Return, NameError> {
        match self.try_view_at(resolver, call) {
            Ok(Ok(answer)) => Ok(answer),
            Ok(Err(revert)) => match revert.reason {
                RevertReason::Message(message) => Err(NameError::Refused { name: name.into(), message }),
                _ => Err(NameError::OffChain { name: name.into() }),
            },
            Err(Error::Undecodable { .. }) => Err(NameError::BrokenResolver { name: name.into(), resolver }),
            Err(error) => Err(error.into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloy_primitives::hex;

    #[test]
    fn a_name_is_hashed_and_encoded_as_ethers_does() {
        assert_eq!(
            namehash("pay.alice.eth").to_string(),
            "0x7bbe70941695e8c724dc2218cb6e63928a3e35606b30716622b1fcd52a9836f2"
        );
        assert_eq!(hex::encode_prefixed(dns_encoded("pay.alice.eth")), "0x0370617905616c6963650365746800");
    }

    #[test]
    fn names_keep_the_rules_for_ascii() {
        for name in ["__a.eth", "a--b.eth", "-a-.eth", "$a.eth", "007.eth"] {
            assert_eq!(normalize(&name.to_uppercase()).unwrap(), name);
        }
        for (name, cause) in [
            ("a_.eth", InvalidName::Underscore),
            ("xn--a.eth", InvalidName::Hyphens),
            ("a..eth", InvalidName::EmptyLabel),
            ("a\u{1b}.eth", InvalidName::Character('\u{1b}')),
            ("\u{212a}ate.eth", InvalidName::NotAscii('\u{212a}')),
            (&"a".repeat(256), InvalidName::TooLong),
        ] {
            assert_eq!(normalize(name), Err(cause));
        }
    }
}
