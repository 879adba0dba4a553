//! The command line's words for the libraries' errors. Those state a cause, and this adds what to do.

mod index;
mod wallet;

pub(crate) use wallet::index_failure;

use anyhow::anyhow;

/// The error as it is reported: each cause in turn, with advice after those that come from a library.
pub(crate) fn with_advice(error: &anyhow::Error) -> anyhow::Error {
    anyhow!(error.chain().map(word).collect::<Vec<_>>().join(": "))
}

fn word(cause: &(dyn std::error::Error + 'static)) -> String {
    if let Some(error) = cause.downcast_ref() {
        index::error(error)
    } else if let Some(error) = cause.downcast_ref() {
        wallet::plan_error(error)
    } else if let Some(error) = cause.downcast_ref() {
        wallet::wallet_error(error)
    } else {
        cause.to_string()
    }
}
