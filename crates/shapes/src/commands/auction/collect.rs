use super::read_listing;
use crate::wallet::{
    Runner, SendFlags,
    custody::{dues, flag_for, ids},
};
use anyhow::Result;
use shapes_plan::{
    Plan,
    custody::{self, Due, DueKind},
};
use shapes_wallet::CustodianKind;

/// Fetch all that you are owed: outbid cards, lots, proceeds, and what is left in unsealed packs
#[derive(Debug, clap::Args)]
pub(super) struct Arguments {
    /// Only from these auctions, such as 12 3-7 [default: all known houses and packs contracts]
    auctions: Vec<String>,

    #[command(flatten)]
    send: SendFlags,
}

impl Arguments {
    pub(super) fn run(self) -> Result<()> {
        let named = ids::auctions(&self.auctions)?;
        let runner = self.send.connect()?;
        let client = runner.client();
        if named.is_empty() {
            return runner.run("auction collect", |_, gas_cap| {
                let found = client.in_custody(runner.from, runner.connection.contracts.genuine(client)?)?;
                dues::warn_of_unread(&found);
                plan(&runner, found.dues, gas_cap)
            });
        }
        let house = runner.custodian(CustodianKind::House)?;
        let list = ids::plain(named.iter().map(|id| id.0));
        runner.run(&format!("auction collect {list}{}", flag_for(CustodianKind::House, house)), |_, gas_cap| {
            let listings = named.iter().map(|id| read_listing(&runner, house, *id)).collect::<Result<Vec<_>>>()?;
            plan(&runner, client.in_auctions(runner.from, house, &listings)?.dues, gas_cap)
        })
    }
}

/// A collection that refuses to hand over its token must not keep an account from all else that it is owed.
fn without_stuck_lots(runner: &Runner, all: Vec<Due>) -> Result<Vec<Due>> {
    let mut free = Vec::new();
    for due in all {
        if let DueKind::WonLot(auction, lot) | DueKind::UnsoldLot(auction, lot) = due.kind
            && runner.client().is_stuck(due.custodian, &lot, runner.from)?
        {
            tracing::warn!("{lot} stays in auction {auction}, since its collection refuses to hand it over");
        } else {
            free.push(due);
        }
    }
    Ok(free)
}

pub(super) fn plan(runner: &Runner, owed: Vec<Due>, gas_cap: u64) -> Result<Plan> {
    let owed = without_stuck_lots(runner, owed)?;
    let shapes: Vec<_> = owed.iter().flat_map(|due| &due.shapes).copied().collect();
    runner.set_notes(owed.iter().map(|due| format!("From {}: {}.", due.custodian, dues::in_words(due, runner.ladder))));
    Ok(custody::collect(&runner.client().wallet_with(&shapes)?, &owed, gas_cap)?)
}
