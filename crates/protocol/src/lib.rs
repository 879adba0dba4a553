#![doc = include_str!("../README.md")]
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

pub mod abi;
pub mod art;
pub mod contracts;
pub mod events;
mod rules;
mod values;

pub use alloy_primitives::{Address, B256, U256};
pub use rules::{
    CellSource, ComposeRecord, MintContext, Refusal, SplitOrigin, burn_backing, child_seed, compose, split,
};
pub use values::{Denomination, Formation, Gene, Kind, Ladder, Module, Modules, Shape, Token, TokenId};
