//! Who sends, and how they sign.

use crate::journal::Route;
use alloy_primitives::{Address, B256};
use alloy_rpc_types_eth::TransactionRequest;
use alloy_signer_local::PrivateKeySigner;

/// The sending account.
pub enum Signer {
    /// The node signs for the account.
    Node(Address),
    /// We hold the account's key.
    Key(PrivateKeySigner),
    /// The holder's own wallet signs and sends.
    Browser {
        /// The account.
        address: Address,
        /// Whether the account is a contract, such as a Safe.
        is_contract: bool,
        /// The way to the wallet.
        wallet: Box<dyn BrowserWallet>,
    },
}

/// A wallet that asks its owner about each transaction.
pub trait BrowserWallet {
    /// Hands a transaction to the wallet, at most once, and waits for its answer.
    fn send(&self, transaction: &TransactionRequest, description: &str) -> Result<Submitted, WalletFailure>;
}

/// What a wallet says of a transaction that it has taken.
pub struct Submitted {
    /// The transaction's hash, or a contract account's own name for it.
    pub hash: B256,
    /// The nonce that the wallet chose, if it tells.
    pub nonce: Option<u64>,
}

/// Why a wallet gave no hash, in its own words.
pub enum WalletFailure {
    /// Nothing was sent.
    NotSent(String),
    /// The transaction may have been sent.
    Unanswered(String),
}

impl Signer {
    /// The account's address.
    pub fn address(&self) -> Address {
        match self {
            Self::Node(address) | Self::Browser { address, .. } => *address,
            Self::Key(key) => key.address(),
        }
    }

    pub(crate) fn route(&self) -> Route {
        match self {
            Self::Node(_) => Route::Node,
            Self::Key(_) => Route::Key,
            Self::Browser { is_contract: false, .. } => Route::Browser,
            Self::Browser { is_contract: true, .. } => Route::Contract,
        }
    }
}
