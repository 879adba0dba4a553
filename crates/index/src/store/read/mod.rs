//! Reading. Everything is read through a [`Snapshot`], which sees one committed block.

mod conditions;
mod filter;
mod integrity;
mod list;
mod operand;
mod page;
mod reader;
mod snapshot;
mod span;

pub use filter::{Comparison, Filter, Test, TextPlace};
pub use integrity::Integrity;
pub use list::{DEFAULT_LIMIT, Direction, FromRow, List, ListQuery, MAX_LIMIT};
pub use operand::{Operand, one_or_many, parse_integer, parse_text};
pub use page::Page;
pub use reader::Reader;
pub use snapshot::Snapshot;
