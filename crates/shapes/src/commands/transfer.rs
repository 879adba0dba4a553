use crate::{
    flags::{self, Named},
    wallet::{Runner, SendFlags, command_line},
};
use alloy_primitives::Address;
use anyhow::{Result, ensure};
use shapes_plan::{Draft, Step, ids};
use shapes_protocol::TokenId;
use shapes_wallet::Error;

/// Give Shapes to another account, your own or those that you are approved for
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// The Shapes, such as 12 3-7
    #[arg(required = true)]
    ids: Vec<String>,

    /// Who gets them
    #[arg(long, value_parser = flags::named, value_name = "ADDRESS")]
    to: Named,

    #[command(flatten)]
    send: SendFlags,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let ids = ids::distinct(&self.ids.join(" "))?;
        let runner = self.send.connect()?;
        let to = runner.resolve(&self.to)?;
        runner.check_recipient(to)?;
        runner.run(&format!("transfer {} --to {to}", command_line::ids(&ids)), |progress, gas_cap| {
            let ids = progress.untouched(&ids);
            let holders = runner.client().holders(&ids)?;
            let steps = ids.iter().zip(holders).map(|(&id, holder)| step(&runner, id, holder, to));
            let steps = steps.collect::<Result<Vec<_>>>()?;
            let wallet = runner.client().wallet_with(&ids)?;
            let mut draft = Draft::new(&wallet, gas_cap);
            draft.extend(steps)?;
            Ok(draft.finish()?)
        })
    }
}

fn step(runner: &Runner, id: TokenId, holder: Address, to: Address) -> Result<Step> {
    let account = runner.from;
    if holder == account {
        ensure!(to != account, "--to is the sending account; name another");
        return Ok(Step::Transfer { id, to });
    }
    if !runner.client().may_transfer(account, holder, id)? {
        return Err(Error::HeldByAnother { id, holder, account }.into());
    }
    ensure!(to != holder, "Shape #{id} is held by {to} already; name another --to");
    Ok(Step::TransferFrom { id, from: holder, to })
}
