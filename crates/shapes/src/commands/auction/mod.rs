mod bid;
mod close;
mod collect;
mod create;
mod list;
mod show;

use crate::wallet::{Runner, custody::auctions};
use alloy_primitives::Address;
use anyhow::Result;
use shapes_plan::custody::{AuctionId, Listing};

/// Sell in auctions, bid with Shapes, and collect what you are owed
#[derive(Debug, clap::Args)]
#[command(disable_help_subcommand = true)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    List(list::Arguments),
    Show(show::Arguments),
    Create(create::Arguments),
    Bid(bid::Arguments),
    /// Name the winner of an auction whose time is up; anyone may do this
    Settle(close::Arguments),
    /// Withdraw an auction of yours that has no bid, and take the lot back
    Cancel(close::Arguments),
    Collect(collect::Arguments),
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        match self.action {
            Action::List(arguments) => arguments.run(),
            Action::Show(arguments) => arguments.run(),
            Action::Create(arguments) => arguments.run(),
            Action::Bid(arguments) => arguments.run(),
            Action::Settle(arguments) => arguments.settle(),
            Action::Cancel(arguments) => arguments.cancel(),
            Action::Collect(arguments) => arguments.run(),
        }
    }
}

fn read_listing(runner: &Runner, house: Address, id: AuctionId) -> Result<Listing> {
    let client = runner.client();
    Ok(client.listing(house, id, runner.connection.contracts.genuine(client)?)?)
}

/// An auction in two lines of a preview.
fn notes_on(runner: &Runner, listing: &Listing) -> Vec<String> {
    let Listing { id, house, lot, lot_units, .. } = *listing;
    vec![
        format!("Auction {id} of {house} is for {}.", auctions::lot_in_words(&lot, lot_units, runner.ladder)),
        format!("It is {}.", auctions::stage_in_words(listing, runner.client().time(), runner.ladder)),
    ]
}
