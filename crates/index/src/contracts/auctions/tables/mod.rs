//! The tables of auctions and bids, and the lists that users see.

pub mod auction;
pub mod auction_lot;
pub mod bid;
pub mod escrowed_card;

use crate::store::Table;

pub(crate) const ALL: &[&Table] = &[&auction::TABLE, &bid::TABLE, &bid::CARDS, &escrowed_card::TABLE];
