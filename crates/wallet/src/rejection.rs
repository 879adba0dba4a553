//! Why a node turned a request down. Nodes share no codes for this, so their words decide.

use shapes_rpc::{Cause, Fault};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rejection {
    /// The node has this transaction, or another of its nonce, in its pool or in a block.
    NonceInUse,
    TooLittleEther,
    OutOfGas,
    NoSigner,
    /// The transaction breaks a rule of the chain or of the node's pool.
    Invalid,
    /// The node keeps no state of so old a block.
    Pruned,
}

/// The first entry that matches decides.
const WORDS: [(Rejection, &[&str]); 6] = [
    (
        Rejection::NonceInUse,
        &[
            "already known",
            "alreadyknown",
            "already imported",
            "known transaction",
            "nonce too low",
            "oldnonce",
            "replace",
        ],
    ),
    (Rejection::TooLittleEther, &["insufficient funds", "insufficientfunds", "exceeds account balance"]),
    (Rejection::OutOfGas, &["exceeds allowance", "out of gas"]),
    (Rejection::NoSigner, &["no signer", "unknown account", "authentication needed"]),
    (
        Rejection::Invalid,
        &[
            "underpriced",
            "base fee",
            "fee cap",
            "feetoolow",
            "configured cap",
            "intrinsic gas",
            "gas limit",
            "chain id",
        ],
    ),
    (Rejection::Pruned, &["missing trie node", "pruned", "historical state"]),
];

impl Rejection {
    pub(crate) fn of(fault: &Fault) -> Option<Self> {
        let Cause::Refused(_, error) = &fault.cause else { return None };
        let message = error.message.to_lowercase();
        // A contract chooses the words of its revert.
        let is_said = |words: &[&str]| !fault.is_revert() && words.iter().any(|words| message.contains(words));
        WORDS.into_iter().find(|(_, words)| is_said(words)).map(|(rejection, _)| rejection)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_rival_in_the_pool_is_told_from_a_fee_that_is_too_low() {
        for (message, expected) in [
            ("replacement transaction underpriced", Some(Rejection::NonceInUse)),
            ("transaction underpriced: tip needed 1, tip permitted 0", Some(Rejection::Invalid)),
            ("Insufficient funds for gas * price + value", Some(Rejection::TooLittleEther)),
            ("gas required exceeds allowance (16777216)", Some(Rejection::OutOfGas)),
            ("execution reverted: insufficient funds", None),
            ("header not found", None),
        ] {
            let error = serde_json::from_str(&json!({ "code": -32000, "message": message }).to_string()).unwrap();
            let fault = Fault { node: String::new(), cause: Cause::Refused("any", error) };
            assert_eq!(Rejection::of(&fault), expected, "{message}");
        }
    }
}
