//! The rules: pure functions on plain values.

mod black;
pub(crate) mod compose;
pub(crate) mod genetics;
pub(crate) mod hash;
pub mod operations;
mod refusal;
mod sources;
pub(crate) mod split;
mod stream;

pub use black::burn_backing;
pub(crate) use black::not_black;
pub use compose::{ComposeRecord, compose};
pub use genetics::{MintContext, child_seed};
pub use refusal::Refusal;
pub use sources::CellSource;
pub use split::{SplitOrigin, split};
