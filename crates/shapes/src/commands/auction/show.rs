use crate::wallet::{
    NodeFlags, cards,
    custody::{auctions, ids},
};
use anyhow::Result;
use shapes_plan::{
    amount::units_as_ether,
    custody::{Escrow, Listing, terms},
    words,
};
use shapes_protocol::{Ladder, Token};
use shapes_wallet::CustodianKind;
use std::io::{self, Write};

/// Show an auction: its lot, its terms, and the leading bid
#[derive(Debug, clap::Args)]
pub(super) struct Arguments {
    /// The auction
    auction: String,

    /// Write it as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    node: NodeFlags,
}

impl Arguments {
    pub(super) fn run(self) -> Result<()> {
        let id = ids::auction(&self.auction)?;
        let client = self.node.connect()?;
        let contracts = self.node.contracts(&client)?;
        let house = contracts.chosen(&client, CustodianKind::House)?;
        let listing = client.listing(house, id, contracts.genuine(&client)?)?;
        let escrow = match listing.auction.highest_bidder {
            Some(leader) => client.escrow(&listing, leader)?,
            None => Escrow::default(),
        };
        // A lot that has left the house may have changed since.
        let in_lot = if listing.auction.lot_claimed { Vec::new() } else { client.shapes_in(&listing.lot)? };
        let in_lot = client.live_tokens(&in_lot)?;
        let in_bid = client.live_tokens(&escrow.cards)?;

        let (now, ladder) = (client.time(), client.ladder);
        if !self.json {
            return Ok(write!(io::stdout(), "{}", to_text(&listing, &in_lot, &in_bid, now, ladder))?);
        }
        let mut json = auctions::with_cards_json(&listing, &escrow, now, ladder);
        json["time"] = now.into();
        json["lotShapes"] = in_lot.iter().map(|token| cards::to_json(token, ladder)).collect();
        json["cards"] = in_bid.iter().map(|token| cards::to_json(token, ladder)).collect();
        Ok(writeln!(io::stdout(), "{json}")?)
    }
}

fn to_text(listing: &Listing, in_lot: &[Token], in_bid: &[Token], now: u64, ladder: Ladder) -> String {
    let Listing { id, house, auction, lot, lot_units, increment_bps, extension_window } = *listing;
    let mut text = format!("Auction {id} of {house} is {}.\n\n", auctions::stage_in_words(listing, now, ladder));
    text.extend(lot.warning().map(|warning| format!("Warning: {warning}\n\n")));
    text += &cards::gallery(in_lot, ladder);
    let collected = if auction.lot_claimed { ", which has been collected" } else { "" };
    let mut rows = vec![
        ("Lot", auctions::lot_in_words(&lot, lot_units, ladder) + collected),
        ("Seller", auction.seller.to_string()),
        ("Reserve", format!("{} ETH", units_as_ether(auction.reserve_units, ladder))),
        ("Increment", terms::percent(increment_bps)),
        ("Duration", format!("{} from the first bid", words::duration(auction.duration))),
        ("Extension", format!("at least {} remain after each bid", words::duration(extension_window.into()))),
    ];
    if let Some(leader) = auction.highest_bidder {
        rows.push(("End", words::time(auction.end_time)));
        rows.push((if auction.has_ended(now) { "Winner" } else { "Leader" }, leader.to_string()));
    }
    text.extend(rows.iter().map(|(name, value)| format!("{name:11}{value}\n")));
    if !in_bid.is_empty() {
        text += &format!("\nThe bid's cards\n{}", cards::gallery(in_bid, ladder));
    }
    text
}
