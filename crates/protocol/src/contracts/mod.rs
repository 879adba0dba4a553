//! The five contracts. They decode calls, check, store and emit through a [`Host`].

mod auction_house;
mod codec;
mod collection;
mod custodian;
mod erc721;
mod failure;
mod frame;
mod gas;
mod host;
mod packs;
mod renderer;
mod shapes;
mod storage;

pub use auction_house::AuctionHouse;
pub use collection::Collection;
pub use failure::Failure;
pub use host::{Block, Call, Halt, Host, Message, Reply};
pub use packs::Packs;
pub use renderer::Renderer;
pub use shapes::{Shapes, ShapesConfig};

use alloc::vec::Vec;

/// Native code that answers calls as a deployed contract would.
pub trait Contract {
    /// Runs one call and gives its return data. On a failure the host must undo all that the call did.
    fn call(&self, host: &mut dyn Host, data: &[u8]) -> Result<Vec<u8>, Failure>;
}
