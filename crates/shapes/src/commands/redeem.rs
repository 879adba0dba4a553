use crate::{
    flags::{self, Named},
    wallet::{SendFlags, command_line},
};
use anyhow::{Result, ensure};
use shapes_plan::{Draft, Permissions, Policy, Step, ids};
use std::collections::BTreeSet;

/// Destroy Shapes, and take out their ETH
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// The Shapes, such as 12 3-7
    #[arg(required_unless_present = "all", conflicts_with_all = ["all", "keep", "use_owner_token"])]
    ids: Vec<String>,

    /// Every Shape that holds ETH, but for the owner token
    #[arg(long)]
    all: bool,

    /// Shapes to leave out of --all, such as 12,3-7
    #[arg(long, value_name = "IDS")]
    keep: Vec<String>,

    /// Let --all take the owner token too, which ends it for good
    #[arg(long)]
    use_owner_token: bool,

    /// Who gets the ETH
    #[arg(long, value_parser = flags::named, value_name = "ADDRESS")]
    to: Option<Named>,

    #[command(flatten)]
    send: SendFlags,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        if self.all {
            return self.redeem_all();
        }
        let ids = ids::distinct(&self.ids.join(" "))?;
        let runner = self.send.connect()?;
        let to = runner.recipient_of_ether(self.to.as_ref())?;
        runner.run(&format!("redeem {}{}", command_line::ids(&ids), command_line::to(to)), |progress, gas_cap| {
            let ids = progress.untouched(&ids);
            runner.draft(&ids, gas_cap, |draft| draft.extend(ids.iter().map(|&id| Step::Redeem { id, to })))
        })
    }

    fn redeem_all(self) -> Result<()> {
        let keep = BTreeSet::from_iter(ids::many(&self.keep.join(","))?);
        let runner = self.send.connect()?;
        let to = runner.recipient_of_ether(self.to.as_ref())?;
        let permissions = Permissions { use_owner_token: self.use_owner_token, break_complete: false };
        let flags = command_line::policy(&Policy { keep: keep.clone(), permissions, ..Policy::default() });
        runner.take_up(&format!("redeem --all{}", command_line::to(to)))?.with_flags(flags).carry_out(|_, gas_cap| {
            let wallet = runner.holdings()?;
            // A mistyped id would let the Shape that was meant be destroyed.
            let strangers: Vec<_> = keep.iter().copied().filter(|id| !wallet.shapes.contains_key(id)).collect();
            ensure!(
                strangers.is_empty(),
                "--keep names {}, which this account does not hold; see `shapes list`",
                ids::list(&strangers)
            );
            let mut draft = Draft::new(&wallet, gas_cap);
            for id in
                wallet.tokens().filter(|token| !token.shape.is_black && !keep.contains(&token.id)).map(|token| token.id)
            {
                if wallet.is_owner_token(id) && !self.use_owner_token {
                    runner
                        .connection
                        .say(&format!("The owner token, #{id}, stays. Add --use-owner-token to redeem it too."));
                } else {
                    draft.extend([Step::Redeem { id, to }])?;
                }
            }
            Ok(draft.finish()?)
        })
    }
}
