//! `pack open`, `pack redeem` and `pack claim`.

use crate::{
    flags::{self, Named},
    wallet::{
        Runner, SendFlags, command_line,
        custody::{flag_for, ids, packs},
    },
};
use anyhow::{Result, ensure};
use shapes_plan::{
    Plan,
    custody::{self, Call, Exit, Pack, PackHolder, PackId, Subject},
    words::counted,
};
use shapes_wallet::{CustodianKind, Progress};

/// Destroy packs, and take out their Shapes
#[derive(Debug, clap::Args)]
pub(super) struct Open {
    /// The packs, such as 12 3-7
    #[arg(required = true, value_name = "PACKS")]
    ids: Vec<String>,

    /// Who gets the Shapes
    #[arg(long, value_parser = flags::named, value_name = "ADDRESS")]
    to: Option<Named>,

    #[command(flatten)]
    send: SendFlags,
}

/// Destroy packs and their Shapes, and take out the ETH
#[derive(Debug, clap::Args)]
pub(super) struct Redeem {
    /// The packs, such as 12 3-7
    #[arg(required = true, value_name = "PACKS")]
    ids: Vec<String>,

    #[command(flatten)]
    ether: EtherFlags,

    #[command(flatten)]
    send: SendFlags,
}

/// Take what is left in packs that were unsealed for you
#[derive(Debug, clap::Args)]
#[command(mut_arg("to", |to| to.requires("eth")), mut_arg("use_owner_token", |flag| flag.requires("eth")))]
pub(super) struct Claim {
    /// The packs, such as 12 3-7 [default: every claim of yours, in all known packs contracts]
    #[arg(value_name = "PACKS")]
    ids: Vec<String>,

    /// Destroy the Shapes, and take out their ETH
    #[arg(long)]
    eth: bool,

    #[command(flatten)]
    ether: EtherFlags,

    #[command(flatten)]
    send: SendFlags,
}

#[derive(Debug, clap::Args)]
struct EtherFlags {
    /// Who gets the ETH
    #[arg(long, value_parser = flags::named, value_name = "ADDRESS")]
    to: Option<Named>,

    /// Redeem the owner token too if it is among the Shapes, which ends it for good
    #[arg(long)]
    use_owner_token: bool,
}

impl EtherFlags {
    fn exit(&self, runner: &Runner) -> Result<Exit> {
        Ok(Exit::Ether { to: runner.recipient_of_ether(self.to.as_ref())?, may_end_owner_token: self.use_owner_token })
    }
}

impl Open {
    pub(super) fn run(self) -> Result<()> {
        let named = ids::packs(&self.ids)?;
        let runner = self.send.connect()?;
        let exit = Exit::Shapes { to: runner.recipient(self.to.as_ref())? };
        unpack_named(&runner, "pack open", &named, exit, |_| Ok(()))
    }
}

impl Redeem {
    pub(super) fn run(self) -> Result<()> {
        let named = ids::packs(&self.ids)?;
        let runner = self.send.connect()?;
        unpack_named(&runner, "pack redeem", &named, self.ether.exit(&runner)?, |_| Ok(()))
    }
}

impl Claim {
    pub(super) fn run(self) -> Result<()> {
        let named = ids::packs(&self.ids)?;
        let runner = self.send.connect()?;
        let (action, exit) = match self.eth {
            true => ("pack claim --eth", self.ether.exit(&runner)?),
            false => ("pack claim", Exit::Shapes { to: None }),
        };
        if !named.is_empty() {
            return unpack_named(&runner, action, &named, exit, |pack| pack.check_claimant(runner.from));
        }
        let client = runner.client();
        runner.run(&format!("{action}{}", command_line::to(exit.recipient())), |_, gas_cap| {
            let mut claims = Vec::new();
            for contract in runner.connection.contracts.genuine(client)?.of_kind(CustodianKind::Packs) {
                claims.extend(client.packs_of(contract, runner.from)?);
            }
            claims.retain(|pack| pack.holder == PackHolder::Claimant(runner.from));
            plan(&runner, &claims, exit, gas_cap)
        })
    }
}

fn unpack_named(
    runner: &Runner,
    action: &str,
    named: &[PackId],
    exit: Exit,
    check: impl Fn(&Pack) -> shapes_plan::Result<()>,
) -> Result<()> {
    let contract = runner.custodian(CustodianKind::Packs)?;
    let list = ids::plain(named.iter().map(|id| id.0));
    let place = command_line::to(exit.recipient()) + &flag_for(CustodianKind::Packs, contract);
    runner.run(&format!("{action} {list}{place}"), |progress, gas_cap| {
        let mut left = Vec::new();
        for pack in runner.client().packs(contract, named)? {
            if pack.holder == PackHolder::Nobody && progress.has_reached(Subject::Pack(pack.id)) {
                check_all_redeemed(pack.id, exit, progress)?;
            } else {
                check(&pack)?;
                left.push(pack);
            }
        }
        plan(runner, &left, exit, gas_cap)
    })
}

/// Another command may have taken the rest of a staged redeem as Shapes, so that less ETH was paid than was asked for.
fn check_all_redeemed(pack: PackId, exit: Exit, progress: &Progress) -> Result<()> {
    let mut missing = 0;
    for (call, shapes) in progress.custody_calls().filter(|(call, _)| call.subject() == Some(Subject::Pack(pack))) {
        missing = match call {
            Call::Unseal { shape_count, .. } => *shape_count,
            _ => missing.saturating_sub(shapes.len()),
        };
    }
    ensure!(
        missing == 0 || matches!(exit, Exit::Shapes { .. }),
        "another command has claimed {} of pack {pack} meanwhile; see `shapes list`, and give this up with \
         `shapes pending --forget`",
        counted(missing, "Shape")
    );
    Ok(())
}

fn plan(runner: &Runner, packs: &[Pack], exit: Exit, gas_cap: u64) -> Result<Plan> {
    let shapes: Vec<_> = packs.iter().flat_map(|pack| &pack.shapes).copied().collect();
    let plan = custody::unpack(&runner.client().wallet_with(&shapes)?, packs, exit, runner.from, gas_cap)?;
    if let (Exit::Shapes { to: Some(to) }, Some(first)) = (exit, shapes.first()) {
        runner.check_accepts(to, runner.client().address, first.0)?;
    }
    runner.set_notes(packs.iter().map(|pack| packs::summary(pack, runner.ladder)));
    Ok(plan)
}
