//! The rules of the two contracts that hold Shapes for people: packs and the auction house.
//!
//! They are pure functions on plain values. Amounts are in units, and times in seconds.

mod auction;
mod early_house;
mod fewest;
mod pack;
mod refusal;

pub use auction::{Auction, MAX_CARDS_PER_BID, MAX_DURATION, check_card_count, check_terms};
pub use early_house::decode_auction;
pub use fewest::fewest_shapes;
pub use pack::{MIN_PACK_UNITS, check_pack_value, next_claimed};
pub use refusal::CustodyRefusal;
