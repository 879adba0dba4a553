use crate::{Contradiction, source::Fault};

/// Why the index could not do something.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request or the set-up is wrong, and trying again will not help.
    #[error("{0}")]
    Refused(String),
    /// A read asks for something that cannot be given. Its message is fit for any client.
    #[error("{0}")]
    BadQuery(String),
    /// The database failed, perhaps only for now.
    #[error("the database failed: {0}")]
    Database(String),
    /// No indexer has created the tables yet.
    #[error("there is no index in {0} yet; `shapes index` creates one")]
    NoIndex(String),
    /// The node failed, perhaps only for now.
    #[error(transparent)]
    Node(#[from] Fault),
    /// The logs break the protocol's rules.
    #[error(transparent)]
    Contradiction(#[from] Box<Contradiction>),
    /// The process is shutting down.
    #[error("stopped")]
    Stopped,
}

impl Error {
    pub(crate) fn damaged(what: impl std::fmt::Display) -> Self {
        Self::Refused(format!("the database is damaged ({what}); index again into a new one"))
    }
}

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Outside text, made short and safe for a terminal or a log line.
pub(crate) fn excerpt(text: &str, most: usize) -> String {
    let mut shown: String = text.chars().take(most).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if text.chars().nth(most).is_some() {
        shown.push('…');
    }
    shown
}

/// An error with its causes.
pub(crate) fn with_causes(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()) {
        text += &format!(": {cause}");
    }
    excerpt(&text, 400)
}
