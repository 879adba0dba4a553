use crate::{
    flags::{self, Named},
    wallet::{Runner, SendFlags, custody::flag_for},
};
use alloy_primitives::{Address, U256};
use anyhow::{Context, Result, ensure};
use serde_json::Value as Json;
use shapes_plan::{
    Plan,
    amount::{self, units_as_ether},
    custody::{
        self, Lot, LotKind, PackId, Sale, Terms,
        terms::{self, Start},
    },
    words,
};
use shapes_wallet::CustodianKind;
use std::time::{SystemTime, UNIX_EPOCH};

/// Put up a Shape, a pack or another token of yours for auction
#[derive(Debug, clap::Args)]
pub(super) struct Arguments {
    /// The Shape, or the token in --pack or --collection
    #[arg(value_parser = token_id)]
    id: U256,

    /// The id is a pack's
    #[arg(long)]
    pack: bool,

    /// The id is a token's of this ERC-721 collection
    #[arg(long, alias = "nft", conflicts_with = "pack", value_parser = flags::named, value_name = "ADDRESS")]
    collection: Option<Named>,

    /// The least first bid, such as 0.5 [default: the ETH in the lot]
    #[arg(long, value_name = "AMOUNT")]
    reserve: Option<String>,

    /// How long it runs from the first bid, such as 90m or 3days
    #[arg(long, default_value = terms::USUAL_DURATION, value_parser = terms::seconds, value_name = "TIME")]
    duration: u64,

    /// By how much a bid must beat the leader's
    #[arg(long, default_value = terms::USUAL_INCREMENT, value_parser = terms::basis_points, value_name = "PERCENT")]
    increment: u16,

    /// The time that remains at least after each bid [default: 15m, or the duration if that is less]
    #[arg(long, value_parser = terms::seconds, value_name = "TIME")]
    extension: Option<u64>,

    /// When it starts to take bids: after a time such as 2h, or at one in UTC such as 2027-01-31T18:00:00Z
    #[arg(long, value_parser = terms::start, value_name = "TIME")]
    start: Option<Start>,

    #[command(flatten)]
    send: SendFlags,
}

/// Another collection's ids may take all 256 bits.
fn token_id(text: &str) -> Result<U256, String> {
    let digits = text.trim().trim_start_matches('#');
    let is_number = !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_digit());
    digits.parse().ok().filter(|_| is_number).ok_or_else(|| "an id is a number, such as 12 or #12".into())
}

fn since_1970(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_secs())
}

impl Arguments {
    pub(super) fn run(self) -> Result<()> {
        let Self { id, pack, collection, reserve, duration, increment, extension, start, send } = self;
        let runner = send.connect()?;
        let client = runner.client();
        let house = runner.custodian(CustodianKind::House)?;
        let contracts = &runner.connection.contracts;
        let collection = match &collection {
            Some(named) => runner.resolve(named)?,
            None if pack => contracts.chosen(client, CustodianKind::Packs)?,
            None => client.address,
        };
        ensure!(
            start.is_none() || client.has_start_times(house)?,
            "{house} is an early house, whose auctions start at once; leave out --start"
        );
        let request = AuctionRequest {
            house,
            lot: client.lot(collection, id, contracts.genuine(client)?),
            reserve_units: reserve.map(|text| amount::units(&text, runner.ladder)).transpose().context("--reserve")?,
            duration,
            increment_bps: increment,
            extension_window: terms::extension_window(extension, duration),
            start,
        };
        runner.add_json_field("auctionId", Json::Null);
        runner.run(&request.command(&runner), |progress, gas_cap| match progress.created() {
            Some(_) => runner.empty_plan(),
            None => request.plan(&runner, gas_cap),
        })
    }
}

/// An auction as it is asked for. Its terms depend on the lot and the time as well.
struct AuctionRequest {
    house: Address,
    lot: Lot,
    reserve_units: Option<u64>,
    duration: u64,
    increment_bps: u16,
    extension_window: u32,
    start: Option<Start>,
}

impl AuctionRequest {
    fn command(&self, runner: &Runner) -> String {
        let Self { house, lot, duration, extension_window, .. } = *self;
        let mut command = format!("auction create {}", lot.id);
        command.extend((lot.kind != LotKind::Shape).then(|| format!(" --collection {}", lot.collection)));
        command.extend(self.reserve_units.map(|units| format!(" --reserve {}", units_as_ether(units, runner.ladder))));
        command += &format!(" --duration {duration}s --extension {extension_window}s");
        command += &format!(" --increment {}", terms::percent(self.increment_bps));
        command.extend(self.start.map(|start| match start {
            Start::After(seconds) => format!(" --start {seconds}s"),
            Start::At(time) => format!(" --start {}", words::time(time)),
        }));
        command + &flag_for(CustodianKind::House, house)
    }

    fn plan(&self, runner: &Runner, gas_cap: u64) -> Result<Plan> {
        let Self { house, lot, duration, increment_bps, extension_window, .. } = *self;
        let client = runner.client();
        let wallet = client.selected_holdings(runner.from, &lot.shapes())?;
        let mut has_packed_owner_token = false;
        match lot.kind {
            LotKind::Shape => {}
            LotKind::Pack => {
                let pack = client.pack(lot.collection, PackId(lot.id.saturating_to()))?;
                pack.check_owner(runner.from)?;
                has_packed_owner_token = pack.shapes.iter().any(|id| wallet.is_owner_token(*id));
            }
            LotKind::Unknown => client.check_holds(runner.from, &lot)?,
        }
        let lot_units = client.units_in_lot(&lot)?;
        // A dev chain's newest block is as old as its last transaction.
        let now = client.time().max(if client.is_dev_chain() { since_1970(SystemTime::now()) } else { 0 });
        let start_time = self.start.map(|start| start.time(now));
        let reserve_units = self.reserve_units.unwrap_or(lot_units.max(1));
        let terms = Terms { duration, reserve_units, increment_bps, extension_window, start_time };
        let is_approved = client.may_take(house, runner.from, &lot)?;
        let sale = Sale { house, lot, lot_units, has_packed_owner_token, terms, is_approved };
        let plan = custody::sell(&wallet, &sale, client.time(), gas_cap)?;
        runner.set_notes([
            format!("{house} takes {}.", custody::lot_in_words(&lot, Some(lot_units), runner.ladder)),
            terms.describe(now),
        ]);
        Ok(plan)
    }
}
