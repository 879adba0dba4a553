//! Generated histories, and a small HTTP client, for the tests and the benchmark.

mod assembler;
mod choice;
mod http;
mod operation;
mod property;
mod rpc;
mod spares;
mod traffic;
mod world;

pub use choice::{Choice, OperationKind, histories};
pub use http::{Http, Reply};
pub use operation::{Operation, Target};
pub use property::property_config;
pub use rpc::Rpc;
pub use spares::{SPARE_COLLECTIONS, SPARE_RENDERER};
pub use traffic::Traffic;
pub use world::{SHAPES, World, setup_line};
