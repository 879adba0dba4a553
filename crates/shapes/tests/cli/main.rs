//! Tests of the real binary, against our own dev chain, real databases, and the recordings when they are there.

mod crashes;
mod dev_chain;
mod docs;
mod faults;
mod graphql;
mod index;
mod recordings;
mod replay;
mod support;
mod wallet;
