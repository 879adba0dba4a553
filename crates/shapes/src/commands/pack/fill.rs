//! `pack create` and `pack add`.

use super::mints::MintFlags;
use crate::{
    flags::{self, Named},
    wallet::{
        PolicyFlags, Runner, SendFlags, command_line,
        custody::{ApprovalFlags, flag_for, ids, packs, worth},
    },
};
use alloy_primitives::Address;
use anyhow::{Context, Result, ensure};
use serde_json::Value as Json;
use shapes_plan::{
    Plan, Policy,
    amount::{self, units_as_ether},
    custody::{self, Call, Flow, Funds, Pack, PackId, PackTarget},
    words::counted,
};
use shapes_protocol::{Ladder, TokenId, U256};
use shapes_wallet::{CustodianKind, Progress};
use std::collections::BTreeSet;

/// Make a pack of Shapes that you hold, of new ones, or of both
#[derive(Debug, clap::Args)]
pub(super) struct Create {
    #[command(flatten)]
    contents: ContentFlags,

    /// Who gets the pack
    #[arg(long, value_parser = flags::named, value_name = "ADDRESS")]
    to: Option<Named>,

    #[command(flatten)]
    send: SendFlags,
}

/// Put more Shapes into a pack of yours
#[derive(Debug, clap::Args)]
pub(super) struct Add {
    /// The pack
    pack: String,

    #[command(flatten)]
    contents: ContentFlags,

    #[command(flatten)]
    send: SendFlags,
}

#[derive(Debug, clap::Args)]
#[command(mut_arg("keep", PolicyFlags::keep_takes_words))]
struct ContentFlags {
    /// Shapes of yours, such as 12 3-7
    #[arg(required_unless_present_any = ["amount", "mint"])]
    ids: Vec<String>,

    /// An amount to make exactly from your Shapes, in place of ids
    #[arg(long, conflicts_with = "ids")]
    amount: Option<String>,

    #[command(flatten)]
    mints: MintFlags,

    #[command(flatten)]
    approval: ApprovalFlags,

    #[command(flatten)]
    policy: PolicyFlags,
}

impl Create {
    pub(super) fn run(self) -> Result<()> {
        let runner = self.send.connect()?;
        let contract = runner.custodian(CustodianKind::Packs)?;
        let to = runner.recipient(self.to.as_ref())?;
        if let Some(to) = to {
            runner.check_accepts(to, contract, U256::ONE)?;
        }
        runner.add_json_field("packId", Json::Null);
        self.contents.fill(&runner, "pack create", PackTarget { contract, pack: None, to })
    }
}

impl Add {
    pub(super) fn run(self) -> Result<()> {
        let pack = ids::pack(&self.pack)?;
        let runner = self.send.connect()?;
        let contract = runner.custodian(CustodianKind::Packs)?;
        self.contents.fill(&runner, &format!("pack add {pack}"), PackTarget { contract, pack: Some(pack), to: None })
    }
}

impl ContentFlags {
    fn funds(&self, runner: &Runner) -> Result<Funds> {
        let amount = self.amount.as_ref().map(|text| amount::units(text, runner.ladder));
        Ok(Funds {
            named: ids::shapes(&self.ids)?,
            change_units: amount.transpose().context("--amount")?.unwrap_or(0),
            mints: self.mints.denominations(runner).context("--mint")?,
        })
    }

    fn fill(&self, runner: &Runner, action: &str, target: PackTarget) -> Result<()> {
        let funds = self.funds(runner)?;
        let policy = self.policy.policy_beside(&funds.named)?;
        let contents = plain(&funds, runner.ladder);
        let place = command_line::to(target.to) + &flag_for(CustodianKind::Packs, target.contract);
        let run = runner.take_up(&format!("{action}{contents}{place}"))?;
        run.with_flags(self.approval.with_policy(&policy)).carry_out(|progress, gas_cap| {
            let is_delivered = progress.steps().any(|step| step.recipient().is_some());
            let pack = target.pack.or(progress.created().map(PackId));
            let target = PackTarget { pack, to: target.to.filter(|_| !is_delivered), ..target };
            self.plan(runner, target, &funds, progress, &Policy { gas_cap, ..policy.clone() })
        })
    }

    fn plan(
        &self,
        runner: &Runner,
        target: PackTarget,
        all: &Funds,
        progress: &Progress,
        policy: &Policy,
    ) -> Result<Plan> {
        let funds = &remaining(all, progress);
        let is_full = funds.named.is_empty() && funds.change_units == 0 && funds.mints.is_empty();
        if is_full && target.to.is_none() {
            return runner.empty_plan();
        }
        let mut notes = Vec::new();
        if let Some(id) = target.pack {
            let pack = runner.client().pack(target.contract, id)?;
            if let Some(to) = target.to {
                check_holds_no_more(&pack, to, progress)?;
            }
            pack.check_owner(runner.from)?;
            notes.push(packs::summary(&pack, runner.ladder));
        }
        let wallet = runner.wallet_for(&funds.named, funds.change_units > 0)?;
        let approvals = self.approval.read(runner, target.contract, &wallet)?;
        let plan = custody::fill(&wallet, target, funds, &approvals, policy)?;

        let intakes = plan.effects().filter(|it| it.step.custody_call().is_some_and(|call| call.flow() == Flow::In));
        let count = intakes.map(|intake| intake.step.ids().len()).sum::<usize>() + funds.mints.len();
        let units = plan.units_gone() + funds.mints.iter().map(|rung| u64::from(rung.units())).sum::<u64>();
        let place = target.pack.map_or_else(|| format!("a new pack of {}", target.contract), |_| "it".into());
        notes.push(format!("This puts {} into {place}.", worth(units, count, runner.ladder)));
        runner.set_notes(notes);
        Ok(plan)
    }
}

/// The funds as a command line has them, each part after a space.
fn plain(funds: &Funds, ladder: Ladder) -> String {
    let parts = [
        (!funds.named.is_empty(), format!(" {}", command_line::ids(&funds.named))),
        (funds.change_units > 0, format!(" --amount {}", units_as_ether(funds.change_units, ladder))),
        (!funds.mints.is_empty(), format!(" --mint {}", amount::list(&funds.mints, ladder))),
    ];
    parts.into_iter().filter_map(|(is_given, part)| is_given.then_some(part)).collect()
}

fn intakes(progress: &Progress) -> impl Iterator<Item = (&Call, &[TokenId])> {
    progress.custody_calls().filter(|(call, _)| call.flow() == Flow::In)
}

/// A pack that is made in stages is given away last, and with it whatever other commands have put in meanwhile.
fn check_holds_no_more(Pack { id, shapes, .. }: &Pack, to: Address, progress: &Progress) -> Result<()> {
    let put_in: usize = intakes(progress).map(|(call, pulled)| pulled.len() + call.mints().len()).sum();
    let others = shapes.len().saturating_sub(put_in);
    ensure!(
        others == 0,
        "another command has put {} into pack {id} meanwhile, which {to} would get too; see `shapes pack show {id}`, \
         give this up with `shapes pending --forget`, and go on with `shapes pack add` or `shapes pack transfer`",
        counted(others, "Shape")
    );
    Ok(())
}

/// What has not gone into the pack yet.
fn remaining(funds: &Funds, progress: &Progress) -> Funds {
    let packed: BTreeSet<_> = intakes(progress).flat_map(|(_, shapes)| shapes).collect();
    Funds {
        named: funds.named.iter().filter(|id| !packed.contains(id)).copied().collect(),
        change_units: funds.change_units.saturating_sub(progress.units_gone),
        mints: amount::without(&funds.mints, intakes(progress).flat_map(|(call, _)| call.mints())),
    }
}
