//! Generated histories, a small HTTP client and a PostgreSQL server, for the tests and the benchmark.

mod assembler;
mod choice;
mod http;
mod operation;
mod port;
mod postgres;
mod property;
mod rpc;
mod smart_wallet;
mod spares;
mod traffic;
mod waiting;
mod world;

pub use self::postgres::Postgres;
pub use assembler::assemble;
pub use choice::{Choice, OperationKind, histories, histories_with_custody};
pub use http::{Http, Reply};
pub use operation::{Action, Operation, Target};
pub use port::ReservedPort;
pub use property::property_config;
pub use rpc::Rpc;
pub use shapes_chain::{AUCTION_HOUSE, PACKS};
pub use smart_wallet::{Batch, SMART_WALLET};
pub use spares::{SPARE_COLLECTIONS, SPARE_RENDERER};
pub use traffic::Traffic;
pub use waiting::eventually;
pub use world::{SHAPES, World, setup_line};
