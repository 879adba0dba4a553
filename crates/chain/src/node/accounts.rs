//! The test accounts that anvil and Hardhat fund. Their keys are public.

use alloy_primitives::{Address, B256, Signature, address, b256};
use secp256k1::{Message, SECP256K1, SecretKey};

/// The phrase that the keys come from.
pub const MNEMONIC: &str = "test test test test test test test test test test test junk";

/// A funded, unlocked account.
#[derive(Clone, Copy, Debug)]
pub struct TestAccount {
    /// The address.
    pub address: Address,
    /// The private key.
    pub key: B256,
}

macro_rules! accounts {
    ($($address:literal $key:literal)*) => { [$(TestAccount { address: address!($address), key: b256!($key) }),*] };
}

/// The test accounts, of which the first deploys the contracts.
pub const ACCOUNTS: [TestAccount; 10] = accounts! {
    "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266" "0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80"
    "0x70997970C51812dc3A010C7d01b50e0d17dc79C8" "0x59c6995e998f97a5a0044966f0945389dc9e86dae88c7a8412f4603b6b78690d"
    "0x3C44CdDdB6a900fa2b585dd299e03d12FA4293BC" "0x5de4111afa1a4b94908f83103eb1f1706367c2e68ca870fc3fb9a804cdab365a"
    "0x90F79bf6EB2c4f870365E785982E1f101E93b906" "0x7c852118294e51e653712a81e05800f419141751be58f605c371e15141b007a6"
    "0x15d34AAf54267DB7D7c367839AAf71A00a2C6A65" "0x47e179ec197488593b187f80a00eb0da91f1b9d0b13f8733639f19c30a34926a"
    "0x9965507D1a55bcC2695C58ba16FB37d819B0A4dc" "0x8b3a350cf5c34c9194ca85829a2df0ec3153be0318b5e2d3348e872092edffba"
    "0x976EA74026E726554dB657fA54763abd0C3a0aa9" "0x92db14e403b83dfe3df233f83dfa3a0d7096f21ca9b0d6d6b8d88b2b4ec1564e"
    "0x14dC79964da2C08b23698B3D3cc7Ca32193d9955" "0x4bbbf85ce3377467afe5d46f804f221813b2bb87f24d81f60f1fcdbf7cbf4356"
    "0x23618e81E3f5cdF7f54C3d65f7FBc0aBf5B21E8f" "0xdbda1821b80551c9d65939329250298aa3472ba22feea921c0cf5d620ea67b97"
    "0xa0Ee7A142d267C1f36714E4a8F75612F20a79720" "0x2a871d0798f97d79848a013d4936a73bf4cc922c825d33c1cf7073dff6d409c6"
};

impl TestAccount {
    pub(crate) fn find(address: Address) -> Option<Self> {
        ACCOUNTS.into_iter().find(|account| account.address == address)
    }

    /// Signs with the C library. alloy's own signing uses k256, which is slower.
    pub(crate) fn sign(&self, hash: B256) -> Signature {
        let key = SecretKey::from_byte_array(self.key.0).expect("the test keys are valid");
        SECP256K1.sign_ecdsa_recoverable(Message::from_digest(hash.0), &key).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_key_signs_for_its_address() {
        for account in ACCOUNTS {
            let hash = B256::repeat_byte(7);
            let signer = alloy_consensus::crypto::secp256k1::recover_signer(&account.sign(hash), hash).unwrap();
            assert_eq!(signer, account.address);
        }
    }
}
