//! Getting JSON-RPC calls answered by one node. Nothing here knows what the calls mean.

mod batch;
mod client;
mod endpoint;
mod error;
mod http;
mod message;
mod pacing;
mod retry;

pub use batch::CallResult;
pub use client::RequestCounts;
pub(crate) use client::{Client, DIVISIBLE_REPLY, LARGEST_REPLY};
pub use error::{Cause, Fault, RpcError, SetupError};
pub(crate) use http::BodyReader;
pub use http::crypto_provider;
pub use message::Quantity;
pub(crate) use message::{Reply, quantity};
pub(crate) use retry::backoff;
