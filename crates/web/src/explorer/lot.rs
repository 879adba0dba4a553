//! What an auction sells. Nothing that another collection says of itself is shown, since anyone can deploy one.

use super::{
    contracts::{Contracts, Known, known},
    pack, packs,
    parts::{abridged, token_url},
    tiles,
};
use crate::failure::Failure;
use maud::{Markup, html};
use shapes_index::{auctions::Auction, custody::CustodianKind, packs::Pack, store::Snapshot};
use shapes_protocol::{Token, TokenId};

pub(super) enum Kind {
    Shape(TokenId),
    /// A pack of a followed contract.
    Pack(Known<Pack>),
    Unknown,
}

pub(super) struct Lot {
    pub(super) kind: Kind,
    /// The Shape, or the pack's first Shapes.
    pub(super) cards: Vec<Token>,
    /// The block that it is shown as of. One that has left the house may have changed since, so that is shown as it
    /// was listed.
    pub(super) block: Option<u64>,
}

impl Lot {
    pub(super) fn read(snapshot: &mut Snapshot, auction: &Auction, most_cards: usize) -> Result<Self, Failure> {
        Self::read_at(snapshot, auction, most_cards, None)
    }

    /// The lot of an auction that was read as of a block.
    pub(super) fn read_at(
        snapshot: &mut Snapshot,
        auction: &Auction,
        most_cards: usize,
        as_of: Option<u64>,
    ) -> Result<Self, Failure> {
        let block = auction.state.lot_claimed.then_some(auction.created_block).or(as_of);
        let is_pack = Contracts::read(snapshot)?.get(auction.nft).is_some_and(|it| it.kind == CustodianKind::Packs);
        let kind = match auction.shape {
            Some(id) => Kind::Shape(id),
            None if is_pack => {
                let pack = known(pack::find(snapshot, auction.nft, auction.token_id.saturating_to(), block))?;
                pack.transpose().map_or(Kind::Unknown, Kind::Pack)
            }
            None => Kind::Unknown,
        };
        let cards = match &kind {
            Kind::Shape(id) => tiles::tokens(snapshot, [id], block)?,
            Kind::Pack(Ok(pack)) => packs::first_cards(snapshot, pack, block, most_cards)?,
            Kind::Pack(Err(_)) | Kind::Unknown => Vec::new(),
        };
        Ok(Self { kind, cards, block })
    }

    pub(super) fn fan(&self) -> Markup {
        tiles::fan(&self.cards, if matches!(self.kind, Kind::Unknown) { "Unknown" } else { "Pack" })
    }

    /// The ETH in it, where that is known.
    pub(super) fn units(&self) -> Option<u64> {
        match &self.kind {
            Kind::Shape(_) => self.cards.first().map(|card| card.shape.backing_units().into()),
            Kind::Pack(pack) => pack.as_ref().ok().map(|pack| pack.backing_units),
            Kind::Unknown => None,
        }
    }

    pub(super) fn name(&self, contracts: &Contracts, auction: &Auction) -> String {
        match &self.kind {
            Kind::Shape(id) => format!("Shape #{id}"),
            Kind::Pack(Ok(pack)) => packs::handle(contracts, pack).title(),
            Kind::Pack(Err(_)) => format!("Pack {} of {}", auction.token_id, abridged(&auction.nft.to_string())),
            Kind::Unknown => "Unknown collection".into(),
        }
    }

    pub(super) fn link(&self, contracts: &Contracts, auction: &Auction) -> Markup {
        html! {
            @match &self.kind {
                Kind::Shape(id) => a href=(token_url(*id, self.block)) { "Shape #" (id) },
                Kind::Pack(Ok(pack)) => (packs::handle(contracts, pack).link(self.block)),
                Kind::Pack(Err(_)) => (self.name(contracts, auction)),
                Kind::Unknown => { "Token " (auction.token_id) " of " span.hex { (auction.nft) } },
            }
        }
    }
}
