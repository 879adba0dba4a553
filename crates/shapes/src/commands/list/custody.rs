//! The part of a list that is in packs and auctions.

use crate::wallet::{
    ChainView,
    custody::{auctions, dues, packs, wei_json, worth},
};
use alloy_primitives::Address;
use anyhow::Result;
use serde_json::{Value as Json, json};
use shapes_plan::{
    amount::units_as_ether,
    custody::{Listing, Lot},
};
use shapes_protocol::Ladder;
use shapes_wallet::InCustody;

pub(super) struct CustodyList {
    found: InCustody,
    /// The command that fetches each due.
    commands: Vec<String>,
    now: u64,
    is_past: bool,
    ladder: Ladder,
}

fn with_warning(entry: String, lot: Option<Lot>) -> String {
    match lot.and_then(|lot| lot.warning()) {
        Some(warning) => format!("{entry}\n    Warning: {warning}"),
        None => entry,
    }
}

fn section(title: &str, entries: impl Iterator<Item = String>) -> String {
    let lines: String = entries.map(|entry| format!("  {entry}\n")).collect();
    if lines.is_empty() { lines } else { format!("\n{title}\n{lines}") }
}

impl CustodyList {
    pub(super) fn read(view: &ChainView, account: Address) -> Result<Self> {
        let ChainView { client, contracts, .. } = *view;
        let found = view.in_custody(account)?;
        dues::warn_of_unread(&found);
        let commands = found.dues.iter().map(|due| dues::command(due, contracts, client)).collect::<Result<_>>()?;
        Ok(Self { found, commands, now: view.time(), is_past: view.block().is_some(), ladder: client.ladder })
    }

    pub(super) fn add_to(&self, json: &mut Json) {
        let Self { ref found, ref commands, now, ladder, .. } = *self;
        json["packedWei"] = wei_json(found.packed_units(), ladder);
        json["auctionedWei"] = wei_json(found.auctioned_units(), ladder);
        json["collectableWei"] = wei_json(found.due_units(), ladder);
        json["packs"] = found.packs.iter().map(|pack| packs::to_json(pack, ladder)).collect();
        json["bids"] =
            found.bids.iter().map(|(it, escrow)| auctions::with_cards_json(it, escrow, now, ladder)).collect();
        json["lots"] = found.lots.iter().map(|listing| auctions::to_json(listing, now, ladder)).collect();
        json["collectable"] =
            found.dues.iter().zip(commands).map(|(due, command)| dues::to_json(due, command, ladder)).collect();
        json["unreadContracts"] = found.unread.iter().map(|(contract, _)| json!(contract)).collect();
    }

    /// A section for each kind that the account has, each after a blank line.
    pub(super) fn sections(&self) -> String {
        let Self { ref found, ref commands, now, is_past, ladder } = *self;
        let auction = |listing: &Listing, part: &str| {
            let Listing { id, house, lot, lot_units, .. } = *listing;
            let what = auctions::lot_in_words(&lot, lot_units, ladder);
            let stage = auctions::stage_in_words(listing, now, ladder);
            with_warning(format!("Auction {id} of {house}: {part} {what}\n    {stage}"), Some(lot))
        };
        let bids = found.bids.iter().map(|(listing, escrow)| {
            auction(listing, &format!("leads with {} for", worth(escrow.units, escrow.cards.len(), ladder)))
        });
        let lots = found.lots.iter().map(|listing| auction(listing, "sells"));
        let dues = found.dues.iter().zip(commands).map(|(due, command)| {
            // What waited then may have been collected since.
            let how = if is_past { String::new() } else { format!("\n    {command}") };
            with_warning(dues::in_words(due, ladder) + &how, due.kind.lot())
        });
        let to_collect =
            if is_past { "To collect" } else { "To collect, all with `shapes auction collect`, or one by one" };
        [
            section("Packs", found.packs.iter().map(|pack| packs::summary(pack, ladder))),
            section("In auctions", bids.chain(lots)),
            section(to_collect, dues),
        ]
        .concat()
    }

    /// The sums, if there is anything.
    pub(super) fn totals(&self) -> Option<String> {
        let sums = [
            (self.found.packed_units(), "in packs"),
            (self.found.auctioned_units(), "in auctions"),
            (self.found.due_units(), "to collect"),
        ];
        let held = sums.into_iter().filter(|(units, _)| *units > 0);
        let parts: Vec<String> =
            held.map(|(units, place)| format!("{} ETH {place}", units_as_ether(units, self.ladder))).collect();
        let has = if self.is_past { "had" } else { "has" };
        (!parts.is_empty()).then(|| format!("It also {has} {}.", parts.join(", and ")))
    }
}
