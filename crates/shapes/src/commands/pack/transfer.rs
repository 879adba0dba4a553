use crate::{
    flags::{self, Named},
    wallet::{
        SendFlags,
        custody::{flag_for, ids, packs},
    },
};
use anyhow::{Context, Result};
use shapes_plan::custody::{self, Subject};
use shapes_wallet::CustodianKind;

/// Give packs to another account
#[derive(Debug, clap::Args)]
pub(super) struct Arguments {
    /// The packs, such as 12 3-7
    #[arg(required = true, value_name = "PACKS")]
    ids: Vec<String>,

    /// Who gets them
    #[arg(long, value_parser = flags::named, value_name = "ADDRESS")]
    to: Named,

    #[command(flatten)]
    send: SendFlags,
}

impl Arguments {
    pub(super) fn run(self) -> Result<()> {
        let named = ids::packs(&self.ids)?;
        let runner = self.send.connect()?;
        let contract = runner.custodian(CustodianKind::Packs)?;
        let to = runner.recipient(Some(&self.to))?.context("--to is the sending account; name another")?;
        let list = ids::plain(named.iter().map(|id| id.0));
        let command = format!("pack transfer {list} --to {to}{}", flag_for(CustodianKind::Packs, contract));
        runner.run(&command, |progress, gas_cap| {
            let left: Vec<_> = named.iter().copied().filter(|id| !progress.has_reached(Subject::Pack(*id))).collect();
            let packs = runner.client().packs(contract, &left)?;
            let plan = custody::give(&runner.client().wallet_with(&[])?, &packs, runner.from, to, gas_cap)?;
            if let Some(first) = packs.first() {
                runner.check_accepts(to, contract, first.id.into())?;
            }
            runner.set_notes(packs.iter().map(|pack| packs::summary(pack, runner.ladder)));
            Ok(plan)
        })
    }
}
