use super::{notes_on, read_listing};
use crate::wallet::{
    PolicyFlags, SendFlags, command_line,
    custody::{ApprovalFlags, flag_for, ids, worth},
};
use anyhow::Result;
use shapes_plan::{
    Policy,
    amount::{self, units_as_ether},
    custody::{self, Bid, Rest, Subject},
};
use shapes_wallet::CustodianKind;

/// Bid with exact change from your Shapes, with new ones, or with those that you name
#[derive(Debug, clap::Args)]
#[command(mut_arg("keep", PolicyFlags::keep_takes_words))]
pub(super) struct Arguments {
    /// The auction
    auction: String,

    /// The whole bid, such as 1.37; what you have in this auction already counts toward it
    #[arg(required_unless_present = "cards", num_args = 1..=2)]
    amount: Vec<String>,

    /// Mint what is lacking with ETH, in place of making change
    #[arg(long, requires = "amount")]
    mint: bool,

    /// Shapes to put in, such as 12,3-7; without an amount, nothing else is added
    #[arg(long, num_args = 1.., value_name = "IDS")]
    cards: Vec<String>,

    #[command(flatten)]
    approval: ApprovalFlags,

    #[command(flatten)]
    policy: PolicyFlags,

    #[command(flatten)]
    send: SendFlags,
}

impl Arguments {
    pub(super) fn run(self) -> Result<()> {
        let id = ids::auction(&self.auction)?;
        let cards = ids::shapes(&self.cards)?;
        let policy = self.policy.policy_beside(&cards)?;
        let runner = self.send.connect()?;
        let (client, ladder) = (runner.client(), runner.ladder);
        let total = (!self.amount.is_empty()).then(|| amount::units(&self.amount.join(" "), ladder));
        let rest = if self.mint { Rest::Mint } else { Rest::Change };
        let bid = Bid { bidder: runner.from, total_units: total.transpose()?, cards, rest };
        let house = runner.custodian(CustodianKind::House)?;

        let mut command = format!("auction bid {id}");
        command.extend(bid.total_units.map(|units| format!(" {}", units_as_ether(units, ladder))));
        command.extend((!bid.cards.is_empty()).then(|| format!(" --cards {}", command_line::ids(&bid.cards))));
        command.extend(self.mint.then_some(" --mint"));
        let run = runner.take_up(&(command + &flag_for(CustodianKind::House, house)))?;
        run.with_flags(self.approval.with_policy(&policy)).carry_out(|progress, gas_cap| {
            if progress.has_reached(Subject::Auction(id)) {
                return runner.empty_plan();
            }
            let listing = read_listing(&runner, house, id)?;
            let escrow = client.escrow(&listing, runner.from)?;
            let wallet = runner.wallet_for(&bid.cards, rest == Rest::Change && bid.total_units.is_some())?;
            let approvals = self.approval.read(&runner, house, &wallet)?;
            let policy = Policy { gas_cap, ..policy.clone() };
            let plan = custody::bid(&wallet, (&listing, &escrow), &bid, client.time(), &approvals, &policy)?;

            let mut notes = notes_on(&runner, &listing);
            if !escrow.cards.is_empty() {
                let in_escrow = worth(escrow.units, escrow.cards.len(), ladder);
                notes.push(format!("The bid includes the {in_escrow} that this account has there already."));
            }
            runner.set_notes(notes);
            Ok(plan)
        })
    }
}
