use shapes_index::source::Fault;

/// Why the wallet stopped. Each message names the cause and what to do.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request cannot be met.
    #[error("{0}")]
    Refused(String),
    /// The node failed.
    #[error("{0}; check --rpc-url, or start a local node with `shapes dev`")]
    Node(#[from] Fault),
}

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<shapes_index::Error> for Error {
    fn from(error: shapes_index::Error) -> Self {
        Self::Refused(error.to_string())
    }
}

macro_rules! refused {
    ($($message:tt)*) => { $crate::Error::Refused(format!($($message)*)) };
}
pub(crate) use refused;

/// What someone typed, short and safe to show.
pub(crate) fn quote(text: &str) -> String {
    format!("{:?}", text.trim().chars().take(60).collect::<String>())
}
