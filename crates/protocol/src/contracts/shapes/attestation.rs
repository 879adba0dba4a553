//! The artist's one signed statement.

use super::{
    Frame,
    state::{ARTIST, ARTIST_SIGNATURE, RELEASE_HASH},
};
use crate::{
    abi::IShapes as I,
    contracts::{
        codec,
        failure::{Result, require},
    },
};
use alloy_primitives::{Address, B256, Bytes, U256, uint};
use alloy_sol_types::{SolCall, SolStruct, eip712_domain, sol};

sol! {
    struct ArtistAttribution { address shapes; address artist; bytes32 releaseHash; }

    function isValidSignature(bytes32 hash, bytes signature) returns (bytes4);
}

const ECRECOVER: Address = Address::with_last_byte(1);
/// Half the order of secp256k1. A signature with a higher `s` is the mirror image of another.
const HIGHEST_S: U256 = uint!(0x7fffffffffffffffffffffffffffffff5d576e7357a4501ddfe92f46681b20a0_U256);

impl Frame<'_> {
    pub(super) fn attest(&mut self, release_hash: B256, signature: Bytes) -> Result<()> {
        require(RELEASE_HASH.get(self.host)?.is_zero(), I::ArtistAlreadyAttested)?;
        require(!release_hash.is_zero(), I::InvalidArtistReleaseHash)?;
        let artist = ARTIST.get(self.host)?;
        let digest = self.attestation_digest(release_hash)?;
        let valid = self.key_signed(artist, digest, &signature)? || self.wallet_signed(artist, digest, &signature)?;
        require(valid, I::InvalidArtistSignature)?;
        RELEASE_HASH.set(self.host, release_hash)?;
        ARTIST_SIGNATURE.write(self.host, &signature)?;
        self.emit(I::ArtistAttested { artist, releaseHash: release_hash, signature })
    }

    pub(super) fn attestation_digest(&mut self, release_hash: B256) -> Result<B256> {
        let shapes = self.message.address;
        let domain = eip712_domain! {
            name: "Shapes Artist Attribution",
            version: "1",
            chain_id: self.host.block()?.chain_id,
            verifying_contract: shapes,
        };
        let statement = ArtistAttribution { shapes, artist: ARTIST.get(self.host)?, releaseHash: release_hash };
        Ok(statement.eip712_signing_hash(&domain))
    }

    fn key_signed(&mut self, signer: Address, digest: B256, signature: &[u8]) -> Result<bool> {
        let Some((r_and_s, &[v @ (27 | 28)])) = signature.split_first_chunk::<64>() else { return Ok(false) };
        if U256::from_be_slice(&r_and_s[32..]) > HIGHEST_S {
            return Ok(false);
        }
        let input = [&digest[..], &B256::with_last_byte(v)[..], r_and_s].concat();
        let reply = codec::try_view(self.host, ECRECOVER, input)?;
        Ok(reply.success && reply.data[..] == signer.into_word()[..])
    }

    /// Asks a contract wallet, by ERC-1271, whether the signature is its own.
    fn wallet_signed(&mut self, wallet: Address, digest: B256, signature: &Bytes) -> Result<bool> {
        let question = isValidSignatureCall { hash: digest, signature: signature.clone() };
        let reply = codec::try_view(self.host, wallet, question.abi_encode())?;
        Ok(reply.success && reply.data.starts_with(&B256::right_padding_from(&isValidSignatureCall::SELECTOR)[..]))
    }
}
