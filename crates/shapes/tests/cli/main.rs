//! Tests of the real binary, against our own dev chain, real databases, and the recordings when they are there.

mod archive;
mod audit;
mod costs;
mod crashes;
mod custody;
mod dependencies;
mod dev_chain;
mod docs;
mod explorer;
mod faults;
mod formats;
mod graphql;
mod heads;
mod index;
mod listing;
mod movements;
mod oracle;
mod pruning;
mod quirks;
mod recordings;
mod reorgs;
mod replay;
mod rest;
mod statement;
mod support;
mod wallet;
