//! Every function, event and error of the five contracts, as alloy types.
#![allow(missing_docs, clippy::too_many_arguments, reason = "generated from the Solidity interfaces")]

macro_rules! interface {
    ($path:literal) => {
        #[cfg(feature = "json-abi")]
        alloy_sol_types::sol!(
            #[sol(abi, all_derives)]
            $path
        );
        #[cfg(not(feature = "json-abi"))]
        alloy_sol_types::sol!(
            #[sol(all_derives)]
            $path
        );
    };
}

interface!("abi/IShapes.sol");
interface!("abi/IShapeRenderer.sol");
interface!("abi/IShapeCollection.sol");
interface!("abi/IShapePacks.sol");
interface!("abi/IShapeAuctionHouse.sol");
interface!("abi/IEarlyAuctionHouse.sol");

/// The Solidity source of [`IShapes`].
pub const SHAPES_SOURCE: &str = include_str!("../abi/IShapes.sol");
/// The Solidity source of [`IShapeRenderer`].
pub const RENDERER_SOURCE: &str = include_str!("../abi/IShapeRenderer.sol");
/// The Solidity source of [`IShapeCollection`].
pub const COLLECTION_SOURCE: &str = include_str!("../abi/IShapeCollection.sol");
/// The Solidity source of [`IShapePacks`].
pub const PACKS_SOURCE: &str = include_str!("../abi/IShapePacks.sol");
/// The Solidity source of [`IShapeAuctionHouse`].
pub const AUCTION_HOUSE_SOURCE: &str = include_str!("../abi/IShapeAuctionHouse.sol");
