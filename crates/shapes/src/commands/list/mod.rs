mod custody;

use crate::{
    flags::{self, Named},
    wallet::{AccountFlags, AsOfFlags, DEFAULT_TIMEOUT, NodeFlags, cards, names},
};
use alloy_primitives::{Address, U256};
use anyhow::{Context, Result, ensure};
use custody::CustodyList;
use serde_json::{Value as Json, json};
use shapes_plan::{
    Wallet,
    amount::{self, AmountError, units_as_ether},
    words::{count, counted},
};
use shapes_protocol::{Denomination, Formation, Gene, Ladder, Token};
use std::{
    io::{self, BufWriter, Write},
    ops::RangeInclusive,
};

/// List what an account holds, has in packs and auctions, and can collect
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// An address or an ENS name [default: the one that the account flags name]
    #[arg(value_parser = flags::named, value_name = "ADDRESS")]
    holder: Option<Named>,

    /// Write the list as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    filter: FilterFlags,

    #[command(flatten)]
    as_of: AsOfFlags,

    #[command(flatten)]
    node: NodeFlags,

    #[command(flatten)]
    account: AccountFlags,
}

#[derive(Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Filters")]
struct FilterFlags {
    /// Only these denominations, such as 0.1,0.5
    #[arg(long, value_name = "AMOUNTS")]
    denomination: Vec<String>,

    /// Only Shapes worth at least this
    #[arg(long, value_name = "AMOUNT")]
    min: Option<String>,

    /// Only Shapes worth at most this
    #[arg(long, value_name = "AMOUNT")]
    max: Option<String>,

    /// Only these of Fragment, Direct, Composed, Complete and Black
    #[arg(long, value_parser = flags::formation, value_delimiter = ',', value_name = "NAMES")]
    formation: Vec<Formation>,

    /// Only these of Void, Faint, Sparse, Murk, Dense, Rich and Solid
    #[arg(long, value_parser = flags::gene, value_delimiter = ',', value_name = "NAMES")]
    ink: Vec<Gene>,

    /// Only Shapes that have compose records
    #[arg(long)]
    decomposable: bool,
}

/// What a Shape must be to be listed. An empty list allows any value.
struct Filter {
    denominations: Vec<Denomination>,
    wei: RangeInclusive<U256>,
    formations: Vec<Formation>,
    inks: Vec<Gene>,
    needs_records: bool,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let client = self.node.connect()?;
        let is_filtered = self.filter != FilterFlags::default();
        let filter = self.filter.parse(client.ladder)?;
        let holder = match &self.holder {
            Some(named) => names::resolve(named, &client)?,
            None => self.account.resolve(&client, DEFAULT_TIMEOUT)?.address,
        };
        let (contracts, index) = (self.node.contracts(&client)?, self.node.index());
        let view = self.as_of.view(&client, &contracts, index.as_ref())?;
        let wallet = view.holdings(holder)?;
        let listed: Vec<Token> = wallet.tokens().filter(|token| filter.allows(token, &wallet)).collect();
        let in_custody = CustodyList::read(&view, holder)?;
        view.confirm()?;

        let mut out = BufWriter::new(io::stdout().lock());
        if self.json {
            let mut json = to_json(&wallet, &listed, holder);
            in_custody.add_to(&mut json);
            json["asOf"] = view.to_json();
            writeln!(out, "{json}")?;
            return Ok(out.flush()?);
        }
        let ether = |units| units_as_ether(units, wallet.ladder);
        let held = counted(wallet.shapes.len(), "Shape");
        write!(out, "{}", view.heading())?;
        write_table(&mut out, &wallet, &listed)?;
        if is_filtered {
            let matches = count(listed.len() as u64);
            let verb = if listed.len() == 1 { "matches" } else { "match" };
            writeln!(out, "{matches} of {held} {verb}, worth {} ETH.", ether(units_in(&listed)))?;
        } else if let sections = in_custody.sections()
            && !sections.is_empty()
        {
            writeln!(out, "{sections}")?;
        }
        let shown = self.holder.map_or_else(|| holder.to_string(), |named| names::label(&named, holder));
        let holds = if view.block().is_some() { "held" } else { "holds" };
        writeln!(out, "{shown} {holds} {} ETH in {held}.", ether(wallet.units()))?;
        if let Some(totals) = in_custody.totals() {
            writeln!(out, "{totals}")?;
        }
        Ok(out.flush()?)
    }
}

impl FilterFlags {
    fn parse(self, ladder: Ladder) -> Result<Filter> {
        let mut denominations = Vec::new();
        for list in &self.denomination {
            denominations.extend(amount::denominations(list, ladder).context("--denomination")?);
        }
        let min = self.min.map_or(Ok(U256::ZERO), |text| bound(&text, ladder)).context("--min")?;
        let max = self.max.map_or(Ok(U256::MAX), |text| bound(&text, ladder)).context("--max")?;
        ensure!(min <= max, "--min is above --max, so nothing can match; swap them");
        Ok(Filter {
            denominations,
            wei: min..=max,
            formations: self.formation,
            inks: self.ink,
            needs_records: self.decomposable,
        })
    }
}

/// A bound in wei. It need not be an amount that Shapes can make.
fn bound(text: &str, ladder: Ladder) -> Result<U256, AmountError> {
    match amount::units(text, ladder) {
        Ok(units) => Ok(ladder.units_to_wei(units)),
        Err(AmountError::BelowSmallest { wei, .. } | AmountError::BetweenUnits { wei, .. }) => Ok(wei),
        Err(error) => Err(error),
    }
}

impl Filter {
    fn allows(&self, Token { id, shape }: &Token, wallet: &Wallet) -> bool {
        (self.denominations.is_empty() || self.denominations.contains(&shape.denomination))
            && self.wei.contains(&wallet.ladder.units_to_wei(shape.backing_units().into()))
            && (self.formations.is_empty() || self.formations.contains(&shape.formation()))
            && (self.inks.is_empty() || self.inks.contains(&shape.gene))
            && !(self.needs_records && wallet.stack(*id).is_empty())
    }
}

fn units_in(tokens: &[Token]) -> u64 {
    tokens.iter().map(|token| u64::from(token.shape.backing_units())).sum()
}

fn to_json(wallet: &Wallet, listed: &[Token], holder: Address) -> Json {
    let shapes = listed.iter().map(|token| {
        let mut json = cards::to_json(token, wallet.ladder);
        json["composeDepth"] = wallet.stack(token.id).len().into();
        json["isOwnerToken"] = wallet.is_owner_token(token.id).into();
        json
    });
    let wei = |units| wallet.ladder.units_to_wei(units).to_string();
    json!({
        "owner": holder,
        "backingWei": wei(wallet.units()),
        "listedWei": wei(units_in(listed)),
        "shapes": shapes.collect::<Json>(),
    })
}

fn write_table(out: &mut impl Write, wallet: &Wallet, listed: &[Token]) -> io::Result<()> {
    let ether = |units| units_as_ether(units, wallet.ladder);
    if !listed.is_empty() {
        writeln!(
            out,
            "{:>8}  {:>10}  {:9}  {:>7}  {:6}  {:>7}",
            "Shape", "Worth", "Formation", "Origins", "Ink", "Records"
        )?;
    }
    for &Token { id, shape } in listed {
        let name = format!("#{id}");
        let worth = format!("{} ETH", ether(shape.backing_units().into()));
        let formation = shape.formation().name();
        let origins = shape.origin_count;
        let ink = shape.gene.name();
        let records = wallet.stack(id).len();
        let role = if wallet.is_owner_token(id) { "  owner token" } else { "" };
        writeln!(out, "{name:>8}  {worth:>10}  {formation:9}  {origins:>7}  {ink:6}  {records:>7}{role}")?;
    }
    Ok(())
}
