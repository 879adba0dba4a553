//! The plain values that the rules work on.

mod denomination;
mod gene;
mod ladder;
mod module;
mod modules;
mod shape;
mod token;

pub use denomination::Denomination;
pub use gene::Gene;
pub use ladder::Ladder;
pub use module::{Kind, Module};
pub use modules::Modules;
pub use shape::{Formation, Shape};
pub use token::{Token, TokenId};
