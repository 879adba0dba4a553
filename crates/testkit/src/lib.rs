//! Seeded histories, and a small HTTP client, for the tests and the benchmark.

mod http;
mod property;
mod traffic;
mod world;

pub use http::{Http, Reply, Rpc};
pub use property::property_config;
pub use traffic::{Operation, Traffic};
pub use world::{SHAPES, World, setup_line};
