#![doc = include_str!("../README.md")]
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

pub mod abi;
pub mod art;
pub mod contracts;
pub mod custody;
mod deployments;
pub mod events;
mod rules;
mod values;
mod views;

pub use alloy_primitives::{Address, B256, U256};
pub use deployments::{PublishedDeployment, published_auction_houses, published_deployment, published_packs};
pub use rules::{
    CellSource, ComposeRecord, MintContext, Refusal, SplitOrigin, burn_backing, child_seed, compose, operations, split,
};
pub use values::{Denomination, Formation, Gene, Kind, Ladder, Module, Modules, Shape, Token, TokenId};
