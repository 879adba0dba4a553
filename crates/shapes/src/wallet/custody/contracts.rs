//! The packs contracts and auction houses that a command knows of, and which one it acts on.

use crate::{
    flags::{self, Named},
    variables::WithSource,
    wallet::names,
};
use alloy_primitives::Address;
use anyhow::{Context, Result, bail, ensure};
use clap::parser::ValueSource;
use shapes_wallet::{Client, CustodianKind, Custodians};
use std::cell::OnceCell;

#[derive(Debug, clap::Args)]
pub(crate) struct ContractFlags {
    /// Another packs contract, which `pack` then acts on; may be repeated
    #[arg(long, env = "SHAPES_PACKS", value_parser = CONTRACT, value_delimiter = ',', value_name = "ADDRESS")]
    packs: Vec<GivenContract>,

    /// Another auction house, which `auction` then acts on; may be repeated
    #[arg(long, env = "SHAPES_AUCTION_HOUSE", value_parser = CONTRACT, value_delimiter = ',', value_name = "ADDRESS")]
    auction_house: Vec<GivenContract>,
}

#[derive(Clone, Debug)]
struct GivenContract {
    named: Named,
    source: ValueSource,
}

const CONTRACT: WithSource<GivenContract> =
    WithSource(|text, source| Ok(GivenContract { named: flags::named(text)?, source }));

/// The node is asked about the contracts only when a command needs them, and then once.
pub(crate) struct Contracts {
    given: Custodians,
    /// The kinds that a variable gave. It may have been set for an index, which only follows what it names.
    from_variables: Vec<CustodianKind>,
    found: OnceCell<Custodians>,
    genuine: OnceCell<Custodians>,
}

const fn flag_name(kind: CustodianKind) -> &'static str {
    match kind {
        CustodianKind::Packs => "--packs",
        CustodianKind::House => "--auction-house",
    }
}

const fn variable_name(kind: CustodianKind) -> &'static str {
    match kind {
        CustodianKind::Packs => "SHAPES_PACKS",
        CustodianKind::House => "SHAPES_AUCTION_HOUSE",
    }
}

/// The flag that names a contract, after a space.
pub(crate) fn flag_for(kind: CustodianKind, contract: Address) -> String {
    format!(" {} {contract}", flag_name(kind))
}

fn once<T>(cell: &OnceCell<T>, read: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(known) = cell.get() {
        return Ok(known);
    }
    let value = read()?;
    Ok(cell.get_or_init(|| value))
}

impl ContractFlags {
    pub(crate) fn resolve(&self, client: &Client) -> Result<Contracts> {
        let mut given = Custodians::default();
        let mut from_variables = Vec::new();
        for (kind, all_given) in [(CustodianKind::Packs, &self.packs), (CustodianKind::House, &self.auction_house)] {
            for GivenContract { named, source } in all_given {
                if *source == ValueSource::EnvVariable {
                    from_variables.push(kind);
                }
                given.add(kind, [names::resolve(named, client).context(flag_name(kind))?]);
            }
        }
        Ok(Contracts { given, from_variables, found: OnceCell::new(), genuine: OnceCell::new() })
    }
}

impl Contracts {
    fn found(&self, client: &Client) -> Result<&Custodians> {
        once(&self.found, || Ok(client.custodians()?))
    }

    /// What an address is said to be, by the flags or the chain.
    pub(crate) fn kind_of(&self, client: &Client, address: Address) -> Result<Option<CustodianKind>> {
        Ok(self.found(client)?.kind_of(address).or(self.given.kind_of(address)))
    }

    /// All that are what they are said to be. A flag that names anything else is an error.
    pub(crate) fn genuine(&self, client: &Client) -> Result<&Custodians> {
        once(&self.genuine, || {
            let mut genuine = client.genuine(self.found(client)?)?;
            for (kind, address) in self.given.all() {
                client.check_custodian(kind, address)?;
                genuine.add(kind, [address]);
            }
            Ok(genuine)
        })
    }

    /// The contract in which a command's ids count: the one that is given, or else the primary one.
    pub(crate) fn chosen(&self, client: &Client, kind: CustodianKind) -> Result<Address> {
        let flag = flag_name(kind);
        let variable = self.from_variables.contains(&kind).then_some(variable_name(kind));
        ensure!(
            self.given.of_kind(kind).count() < 2,
            "ids repeat from one {kind} to the next; give {flag} only once{}",
            variable.map(|variable| format!(", in place of the list in {variable}")).unwrap_or_default()
        );
        let contract = self.default(client, kind)?;
        let contract =
            contract.with_context(|| format!("no {kind} is known on chain {}; give its {flag}", client.chain_id))?;
        client.check_custodian(kind, contract)?;
        if let Some(variable) = variable
            && let Some(primary) = self.found(client)?.of_kind(kind).next().filter(|primary| *primary != contract)
        {
            tracing::warn!("{variable} chooses the {kind} {contract}; for the usual one, give {flag} {primary}");
        }
        Ok(contract)
    }

    fn default(&self, client: &Client, kind: CustodianKind) -> Result<Option<Address>> {
        match self.given.of_kind(kind).next() {
            None => Ok(self.found(client)?.of_kind(kind).next()),
            given => Ok(given),
        }
    }

    /// The flag that another command needs to act on this contract, whether or not it has this command's flags.
    pub(crate) fn flag_if_needed(&self, client: &Client, kind: CustodianKind, contract: Address) -> Result<String> {
        let is_implied = self.given.of_kind(kind).next().is_none() && self.default(client, kind)? == Some(contract);
        Ok(if is_implied { String::new() } else { flag_for(kind, contract) })
    }

    /// Fails if Shapes or packs that are sent to this address would be lost.
    pub(crate) fn check_recipient(&self, client: &Client, to: Address) -> Result<()> {
        let (what, instead) = match self.kind_of(client, to)? {
            None => return Ok(()),
            Some(CustodianKind::Packs) => ("a packs contract", "`shapes pack create` or `shapes pack add`"),
            Some(CustodianKind::House) => ("an auction house", "`shapes auction create` or `shapes auction bid`"),
        };
        bail!("{to} is {what}, and what is sent there is stranded for good; name another recipient, or use {instead}")
    }
}
