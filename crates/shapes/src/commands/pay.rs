use crate::{
    flags::{self, Named},
    wallet::{PolicyFlags, Runner, SendFlags, command_line, payees},
};
use anyhow::{Context, Result, bail, ensure};
use shapes_plan::{
    Policy,
    amount::{self, units_as_ether},
    pay_all,
};
use shapes_wallet::{Earlier, Payee, Payment};
use std::path::{Path, PathBuf};

const LONGEST_ID: usize = 200;

/// Make exact change, and transfer it
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// How much, such as 1.37
    #[arg(required_unless_present = "csv", num_args = 1..=2)]
    amount: Vec<String>,

    /// Who is paid
    #[arg(long, required_unless_present = "csv", value_parser = flags::named, value_name = "ADDRESS")]
    to: Option<Named>,

    /// Pay each row of a file, or of -, which has an address and an amount; the same rows are paid only once
    #[arg(long, conflicts_with_all = ["amount", "to"], value_name = "FILE")]
    csv: Option<PathBuf>,

    /// A name for the payment, such as an invoice's number; it is paid at most once, however often this is run
    #[arg(long, conflicts_with_all = ["new", "export"], value_parser = id, value_name = "TEXT")]
    id: Option<String>,

    /// Pay in full, even if the same payment was left unfinished or the same rows were paid
    #[arg(long)]
    new: bool,

    /// Finish a payment that was left over an hour ago, or that is known only from the chain
    #[arg(long, conflicts_with = "new")]
    resume: bool,

    #[command(flatten)]
    policy: PolicyFlags,

    #[command(flatten)]
    send: SendFlags,
}

fn id(text: &str) -> Result<String, String> {
    let is_usable = (1..=LONGEST_ID).contains(&text.trim().chars().count());
    is_usable.then(|| text.trim().into()).ok_or_else(|| format!("an id has from 1 to {LONGEST_ID} characters"))
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let policy = self.policy.policy()?;
        let runner = self.send.connect()?;
        let ladder = runner.ladder;
        let id_flag = self.id.as_ref().map(|id| format!(" --id {}", command_line::word(id))).unwrap_or_default();
        let (payment, what) = match (&self.csv, &self.to) {
            (Some(path), _) => {
                let payment = Payment::list(rows(&runner, path)?, self.id).context("the list has no rows")?;
                (payment, format!("--csv {}", command_line::word(&path.to_string_lossy())))
            }
            (_, Some(to)) => {
                let units = amount::units(&self.amount.join(" "), ladder)?;
                let payee = payee(&runner, to, units).context("--to")?;
                let what = format!("{} --to {}", units_as_ether(units, ladder), payee.address);
                (Payment::single(payee, self.id), what)
            }
            (None, None) => bail!("nobody is named; give --to or --csv"),
        };
        let (wish, new_flag) = match (self.new, self.resume) {
            (true, _) => (Earlier::Ignore, " --new"),
            (_, true) => (Earlier::Resume, ""),
            _ => (Earlier::Ask, ""),
        };
        let run = runner.take_up_payment(&format!("pay {what}{id_flag}{new_flag}"), &payment, wish)?;
        let run = run.with_flags(command_line::policy(&policy));

        let paid = run.earlier.units_gone;
        runner.add_json_field("paidEarlierWei", ladder.units_to_wei(paid).to_string().into());
        let (paid_ether, total) = (units_as_ether(paid, ladder), units_as_ether(payment.total(), ladder));
        if paid == payment.total() && (run.was_reported() || run.earlier.done.is_empty()) {
            let way = if id_flag.is_empty() { "Add --new" } else { "Give another --id" };
            runner.connection.say(&format!("These {total} ETH have been paid already. {way} to pay them again."));
        } else if paid > 0 {
            runner.connection.say(&format!("An interrupted run has paid {paid_ether} of these {total} ETH."));
        }
        run.carry_out(|progress, gas_cap| match &payment.owed(progress, ladder)?[..] {
            [] => runner.empty_plan(),
            owed => Ok(pay_all(&runner.holdings()?, owed, &Policy { gas_cap, ..policy.clone() })?),
        })
    }
}

fn payee(runner: &Runner, named: &Named, units: u64) -> Result<Payee> {
    let address = runner.resolve(named)?;
    ensure!(address != runner.from, "{named} is the paying account; use `shapes reshape` to make change");
    ensure!(!address.is_zero(), "the zero address cannot receive a Shape");
    ensure!(address != runner.client().address, "{named} is the Shapes contract, which cannot hold a Shape");
    runner.check_recipient(address)?;
    let label = match named {
        Named::Ens(name) => name.clone(),
        _ => format!("{address:#x}"),
    };
    Ok(Payee { label, address, units })
}

fn rows(runner: &Runner, path: &Path) -> Result<Vec<Payee>> {
    let rows = payees::read(path, runner.ladder)?;
    let place = |line| format!("line {line} of {}", path.display());
    rows.iter().map(|row| payee(runner, &row.payee, row.units).with_context(|| place(row.line))).collect()
}
