use crate::wallet::{
    SendFlags,
    custody::{flag_for, ids, packs},
};
use anyhow::{Result, bail};
use shapes_plan::custody::{self, Call};
use shapes_wallet::CustodianKind;

/// Move the Shapes of some of your packs into another
#[derive(Debug, clap::Args)]
pub(super) struct Arguments {
    /// The packs, such as 12 3-7; the first one survives
    #[arg(required = true, value_name = "PACKS")]
    ids: Vec<String>,

    #[command(flatten)]
    send: SendFlags,
}

impl Arguments {
    pub(super) fn run(self) -> Result<()> {
        let named = ids::packs(&self.ids)?;
        if named.len() < 2 {
            bail!("a merge needs at least two packs; the first one survives");
        }
        let runner = self.send.connect()?;
        let contract = runner.custodian(CustodianKind::Packs)?;
        let list = ids::plain(named.iter().map(|id| id.0));
        runner.run(&format!("pack merge {list}{}", flag_for(CustodianKind::Packs, contract)), |progress, gas_cap| {
            let mut left = named.clone();
            for (call, _) in progress.custody_calls() {
                if let Call::MergePacks { sources, .. } = call {
                    left.retain(|id| !sources.contains(id));
                }
            }
            let packs = runner.client().packs(contract, &left)?;
            let [target, sources @ ..] = &packs[..] else { return runner.empty_plan() };
            if sources.is_empty() {
                return runner.empty_plan();
            }
            runner.set_notes(packs.iter().map(|pack| packs::summary(pack, runner.ladder)));
            Ok(custody::merge(&runner.client().wallet_with(&[])?, target, sources, runner.from, gas_cap)?)
        })
    }
}
