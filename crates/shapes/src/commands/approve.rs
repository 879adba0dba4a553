use crate::{
    flags::{self, Named},
    wallet::{SendFlags, command_line},
};
use anyhow::{Context, Result, ensure};
use shapes_plan::{Setting, Step, ids};
use shapes_protocol::abi::IShapes;

/// Let another account transfer some of your Shapes or all of them, or take that back
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// The Shapes, such as 12 3-7; each has at most one approved account, until it moves
    #[arg(required_unless_present = "all", conflicts_with = "all")]
    ids: Vec<String>,

    /// Every Shape that you hold, now and later, which makes --to an operator
    #[arg(long, requires = "to")]
    all: bool,

    /// Who may transfer them
    #[arg(long, aliases = ["spender", "operator"], required_unless_present = "revoke", value_parser = flags::named, value_name = "ADDRESS")]
    to: Option<Named>,

    /// Take the approval back
    #[arg(long)]
    revoke: bool,

    #[command(flatten)]
    send: SendFlags,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let ids = if self.all { Vec::new() } else { ids::distinct(&self.ids.join(" "))? };
        let runner = self.send.connect()?;
        let to = self.to.as_ref().map(|named| runner.resolve(named)).transpose()?;
        ensure!(to != Some(runner.from), "--to is the approving account; name another");
        ensure!(
            to.is_none_or(|to| !to.is_zero()),
            "the zero address cannot be approved; use --revoke to take an approval back"
        );
        let flags = format!("{}{}", command_line::to(to), if self.revoke { " --revoke" } else { "" });
        if self.all {
            let operator = to.context("--all needs --to")?;
            let is_operator = runner.client().view(IShapes::isApprovedForAllCall { owner: runner.from, operator })?;
            if self.revoke && !is_operator {
                tracing::warn!("{operator} is not an operator of this account now; check the address");
            }
            return runner.configure(
                &format!("approve --all{flags}"),
                &Setting::Operator { operator, is_approved: !self.revoke },
            );
        }
        let spender = to.filter(|_| !self.revoke);
        runner.run(&format!("approve {}{flags}", command_line::ids(&ids)), |progress, gas_cap| {
            let ids = progress.untouched(&ids);
            let steps = ids.iter().map(|&id| Step::Configure { setting: Setting::Approve { id, spender } });
            runner.draft(&ids, gas_cap, |draft| draft.extend(steps))
        })
    }
}
