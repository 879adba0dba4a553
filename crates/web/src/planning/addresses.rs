//! The addresses that money may go to.

use alloy_primitives::Address;
use shapes_index::store::Deployment;
use shapes_plan::address;
use shapes_protocol::{published_auction_houses, published_packs};

/// An address at which what is sent would be refused, or lost.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum BadRecipient {
    #[error("the zero address can receive nothing")]
    Zero,
    #[error("that is the Shapes contract, which can receive nothing")]
    Shapes,
    #[error("that is a packs contract or an auction house, where whatever is sent stays for good")]
    Custodian,
}

/// Reads an address, with or without this chain's prefix.
pub(crate) fn address(text: &str, chain_id: u64) -> Result<Address, String> {
    let (prefix, bare) = text.split_once(':').map_or((None, text), |(prefix, bare)| (Some(prefix), bare));
    let is_here = |(_, chain)| address::is_usable_on(chain, chain_id);
    if prefix.is_some_and(|prefix| !address::chain_prefix(prefix).is_some_and(is_here)) {
        return Err("its prefix is not this chain's".into());
    }
    if bare.contains('.') {
        return Err("this server does not look up names; give the address, which is 0x and 40 hex digits".into());
    }
    address::read(bare).map_err(|error| error.to_string())
}

/// Whether the protocol has published this as a packs contract or a house. The index need not follow it.
pub(crate) fn is_published_custodian(address: Address, chain_id: u64) -> bool {
    let mut published = published_packs(chain_id).iter().chain(published_auction_houses(chain_id));
    published.any(|contract| contract.address == address)
}

/// `is_followed` says whether the index follows the address as a packs contract or a house.
pub(crate) fn check_recipient(to: Address, deployment: Deployment, is_followed: bool) -> Result<(), BadRecipient> {
    if to.is_zero() {
        Err(BadRecipient::Zero)
    } else if to == deployment.address {
        Err(BadRecipient::Shapes)
    } else if is_followed || is_published_custodian(to, deployment.chain_id) {
        Err(BadRecipient::Custodian)
    } else {
        Ok(())
    }
}
