//! Tests of the real binary, against our own dev chain, real databases, and the recordings when they are there.

mod crashes;
mod dependencies;
mod dev_chain;
mod docs;
mod faults;
mod formats;
mod graphql;
mod index;
mod oracle;
mod recordings;
mod reorgs;
mod replay;
mod support;
mod wallet;
