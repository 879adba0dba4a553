//! Why a wallet gave no account or no hash.

/// The variants differ in what is known of the transaction. Their text is short, and safe for a terminal.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SigningError {
    /// The user said no. Nothing was sent.
    #[error("the request was declined in the wallet")]
    Declined,
    /// The transaction certainly never reached the wallet.
    #[error("the wallet was not asked to send: {0}")]
    NotAsked(String),
    /// The wallet was or may have been asked, so the transaction may have been sent, or may yet be.
    #[error("the wallet did not say whether it sent the transaction: {0}")]
    Unanswered(String),
}
