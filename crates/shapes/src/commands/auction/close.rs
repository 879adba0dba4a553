//! `auction settle` and `auction cancel`.

use super::{collect, notes_on, read_listing};
use crate::wallet::{
    SendFlags,
    custody::{flag_for, ids},
};
use anyhow::Result;
use shapes_plan::custody;
use shapes_wallet::CustodianKind;

#[derive(Debug, clap::Args)]
pub(super) struct Arguments {
    /// The auction
    auction: String,

    #[command(flatten)]
    send: SendFlags,
}

impl Arguments {
    pub(super) fn settle(self) -> Result<()> {
        let id = ids::auction(&self.auction)?;
        let runner = self.send.connect()?;
        let house = runner.custodian(CustodianKind::House)?;
        runner.run(&format!("auction settle {id}{}", flag_for(CustodianKind::House, house)), |progress, gas_cap| {
            if !progress.done.is_empty() {
                return runner.empty_plan();
            }
            let client = runner.client();
            let listing = read_listing(&runner, house, id)?;
            let mut notes = notes_on(&runner, &listing);
            notes.push("The winner and the seller then each fetch their part with `shapes auction collect`.".into());
            runner.set_notes(notes);
            Ok(custody::settle(&client.wallet_with(&[])?, &listing, client.time(), gas_cap)?)
        })
    }

    pub(super) fn cancel(self) -> Result<()> {
        let id = ids::auction(&self.auction)?;
        let runner = self.send.connect()?;
        let house = runner.custodian(CustodianKind::House)?;
        runner.run(&format!("auction cancel {id}{}", flag_for(CustodianKind::House, house)), |progress, gas_cap| {
            let client = runner.client();
            let listing = read_listing(&runner, house, id)?;
            if !progress.done.is_empty() {
                return collect::plan(&runner, client.in_auctions(runner.from, house, &[listing])?.dues, gas_cap);
            }
            let is_stuck = client.is_stuck(house, &listing.lot, runner.from)?;
            let mut notes = notes_on(&runner, &listing);
            notes.extend(is_stuck.then(|| "The lot stays there, since its collection refuses to hand it over.".into()));
            runner.set_notes(notes);
            let in_house = if listing.auction.lot_claimed { Vec::new() } else { listing.lot.shapes() };
            Ok(custody::cancel(&client.wallet_with(&in_house)?, &listing, runner.from, is_stuck, gas_cap)?)
        })
    }
}
