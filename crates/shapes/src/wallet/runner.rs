//! What a command that plans has at hand: its chain and account, the names that it was given, and the way to run.

use super::{Connection, ConnectionFlags, export::ExportFlags, names, run::Run};
use crate::flags::Named;
use alloy_primitives::Address;
use anyhow::Result;
use serde_json::Value as Json;
use shapes_plan::{Draft, Plan, Setting, Step, Wallet, amount, gas};
use shapes_protocol::{Denomination, Ladder, TokenId};
use shapes_wallet::{Client, Earlier, Payment, Progress, Sender, Task};
use std::{cell::RefCell, collections::BTreeMap};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Plan")]
pub(crate) struct SendFlags {
    #[command(flatten)]
    export: ExportFlags,

    /// The most gas for one transaction; larger jobs go in stages
    #[arg(long, default_value_t = gas::CAP, value_parser = clap::value_parser!(u64).range(1..1 << 40), value_name = "GAS")]
    gas_cap: u64,

    #[command(flatten)]
    connection: ConnectionFlags,
}

pub(crate) struct Runner {
    pub(crate) connection: Connection,
    pub(crate) from: Address,
    pub(crate) ladder: Ladder,
    pub(super) export: ExportFlags,
    pub(super) gas_cap: u64,
    /// Each ENS name that the command was given, with its address.
    pub(super) names: RefCell<BTreeMap<String, Address>>,
    /// The command's own fields in the JSON output.
    pub(super) json_fields: RefCell<BTreeMap<&'static str, Json>>,
    /// What the preview says of the packs and auctions that the newest plan names.
    pub(super) notes: RefCell<Vec<String>>,
}

impl SendFlags {
    /// For a subcommand that only reads, and so needs no account: the chain, and whether JSON is wanted.
    pub(crate) fn connect_to_read(&self) -> Result<(Client, bool)> {
        Ok((self.connection.node.connect()?, self.connection.json))
    }

    pub(crate) fn connect(self) -> Result<Runner> {
        self.export.check(self.connection.json)?;
        let mut connection = self.connection.connect(self.gas_cap)?;
        connection.is_output_taken |= self.export.is_to_output();
        let (from, ladder) = (connection.account.address, connection.client.ladder);
        let mut names = BTreeMap::new();
        if let Some(Named::Ens(name)) = &connection.account.name {
            names.insert(name.clone(), from);
        }
        let runner = Runner {
            connection,
            from,
            ladder,
            export: self.export,
            gas_cap: self.gas_cap,
            names: names.into(),
            json_fields: RefCell::default(),
            notes: RefCell::default(),
        };
        if runner.sends() {
            runner.connection.require_signer()?;
        }
        Ok(runner)
    }
}

impl Runner {
    pub(crate) fn client(&self) -> &Client {
        &self.connection.client
    }

    pub(super) fn sends(&self) -> bool {
        !self.connection.is_dry_run && self.export.path.is_none()
    }

    /// The address of an account. The preview shows what each name stands for.
    pub(crate) fn resolve(&self, named: &Named) -> Result<Address> {
        let Named::Ens(name) = named else { return names::resolve(named, self.client()) };
        if let Some(address) = self.names.borrow().get(name) {
            return Ok(*address);
        }
        let address = names::resolve(named, self.client())?;
        self.names.borrow_mut().insert(name.clone(), address);
        Ok(address)
    }

    /// A recipient of Shapes or packs, as a step takes it.
    pub(crate) fn recipient(&self, named: Option<&Named>) -> Result<Option<Address>> {
        let to = self.recipient_of_ether(named)?;
        to.map_or(Ok(()), |to| self.check_recipient(to))?;
        Ok(to)
    }

    /// Fails if Shapes or packs that are sent to this address would be stranded.
    pub(crate) fn check_recipient(&self, to: Address) -> Result<()> {
        self.connection.contracts.check_recipient(self.client(), to)
    }

    /// A recipient of ETH, as a step takes it: naming the sender is the same as naming nobody.
    pub(crate) fn recipient_of_ether(&self, named: Option<&Named>) -> Result<Option<Address>> {
        Ok(named.map(|named| self.resolve(named)).transpose()?.filter(|to| *to != self.from))
    }

    /// Reads a list of amounts from its words, and warns of a comma that may have been meant as a decimal point.
    pub(crate) fn denominations(&self, words: &[String]) -> Result<Vec<Denomination>> {
        let text = words.join(" ");
        let denominations = amount::denominations(&text, self.ladder)?;
        if let Some(warning) = amount::comma_warning(&text, self.ladder) {
            tracing::warn!("{warning}");
        }
        Ok(denominations)
    }

    pub(crate) fn add_json_field(&self, name: &'static str, value: Json) {
        self.json_fields.borrow_mut().insert(name, value);
    }

    /// Gives the preview its lines on the packs and auctions that a plan names.
    pub(crate) fn set_notes(&self, notes: impl IntoIterator<Item = String>) {
        self.notes.replace(notes.into_iter().collect());
    }

    pub(crate) fn holdings(&self) -> Result<Wallet> {
        Ok(self.client().holdings(self.from, self.connection.index.as_ref())?)
    }

    /// A plan of steps on these Shapes, which the account must hold.
    pub(crate) fn draft(
        &self,
        ids: &[TokenId],
        gas_cap: u64,
        add_steps: impl FnOnce(&mut Draft<'_>) -> shapes_plan::Result<()>,
    ) -> Result<Plan> {
        let wallet = self.client().selected_holdings(self.from, ids)?;
        let mut draft = Draft::new(&wallet, gas_cap);
        add_steps(&mut draft)?;
        Ok(draft.finish()?)
    }

    /// The plan of a command that has nothing left to do.
    pub(crate) fn empty_plan(&self) -> Result<Plan> {
        self.draft(&[], self.gas_cap, |_| Ok(()))
    }

    /// Takes up a command and carries it out, as [`Run::carry_out`] does.
    pub(crate) fn run(&self, command: &str, planner: impl FnMut(&Progress, u64) -> Result<Plan>) -> Result<()> {
        self.take_up(command)?.carry_out(planner)
    }

    /// Runs a command that makes one setting.
    pub(crate) fn configure(&self, command: &str, setting: &Setting) -> Result<()> {
        self.run(command, |progress, gas_cap| {
            let step = progress.done.is_empty().then(|| Step::Configure { setting: setting.clone() });
            self.draft(&[], gas_cap, |draft| draft.extend(step))
        })
    }

    /// `command` is the command line in its plainest form, which tells a later run that it is of the same command.
    pub(crate) fn take_up(&self, command: &str) -> Result<Run<'_>> {
        self.begin(command, |sender| sender.take_up(command, || self.may_continue()))
    }

    pub(crate) fn take_up_payment(&self, command: &str, payment: &Payment, wish: Earlier) -> Result<Run<'_>> {
        let index = self.connection.index.as_ref();
        self.begin(command, |sender| sender.take_up_payment(command, payment, wish, index, || self.may_continue()))
    }

    fn begin(&self, command: &str, take_up: impl FnOnce(&mut Sender<'_>) -> Result<Task>) -> Result<Run<'_>> {
        let connection = &self.connection;
        let mut sender = if self.sends() { connection.sender_to_write()? } else { connection.sender_to_look()? };
        let run = take_up(&mut sender).and_then(|task| Run::new(self, command, sender, task));
        connection.noting_unknown(run)
    }

    fn may_continue(&self) -> Result<()> {
        self.connection.confirm("An earlier run of this command has signed a transaction. Go on with it?")
    }
}
