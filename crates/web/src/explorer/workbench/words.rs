//! Transactions and auctions in a few words. A Shape that a plan issues has no id until it is mined, so none is named.

use crate::explorer::parts::{abridged, counted, ether, time};
use alloy_primitives::{Address, U256};
use maud::{Markup, html};
use shapes_plan::{
    Effect, Plan, Setting, Step, amount,
    custody::{Call, Flow, Lot, LotKind, PackId, Stage},
    ids,
};
use shapes_protocol::{Denomination, Ladder, TokenId, custody::Auction};

/// A longer list of ids is only counted.
const LONGEST_LIST: usize = 24;

pub(super) fn units(units: u64, ladder: Ladder) -> String {
    ether(ladder.units_to_wei(units))
}

/// `0.5, 0.1x5 ETH`.
pub(super) fn denominations(list: &[Denomination], ladder: Ladder) -> String {
    match amount::list(list, ladder).replace(',', ", ") {
        text if text.len() > 2 * LONGEST_LIST => counted(list.len(), "Shape"),
        text => text + " ETH",
    }
}

pub(super) fn short(address: Address) -> String {
    abridged(&address.to_string())
}

/// `#1, #3-7`, or `12 Shapes`.
pub(super) fn shapes(list: &[TokenId]) -> String {
    let mut sorted = list.to_vec();
    sorted.sort_unstable();
    sorted.dedup();
    Some(ids::list(&sorted)).filter(|text| text.len() <= LONGEST_LIST).unwrap_or_else(|| counted(sorted.len(), "Shape"))
}

/// The Shapes that a step names.
fn named(plan: &Plan, list: &[TokenId]) -> String {
    match list.iter().filter(|id| **id >= plan.before.next_id).count() {
        0 => shapes(list),
        1 if list.len() == 1 => "a new Shape".into(),
        new if new == list.len() => counted(new, "new Shape"),
        _ => counted(list.len(), "Shape"),
    }
}

/// A lot, with the ETH in it if that is known.
pub(super) fn lot_with(it: &Lot, backing: Option<u64>, ladder: Ladder) -> String {
    let backing = backing.filter(|_| it.kind != LotKind::Unknown);
    lot(it) + &backing.map(|backing| format!(", which holds {}", units(backing, ladder))).unwrap_or_default()
}

pub(super) fn lot(lot: &Lot) -> String {
    match lot.kind {
        LotKind::Shape => format!("#{}", lot.id),
        LotKind::Pack => format!("pack {}", lot.id),
        LotKind::Unknown => format!("token {} of {}", lot.id, short(lot.collection)),
    }
}

/// The backing that a step takes out of the wallet, or out of custody.
pub(super) fn units_moved(effect: &Effect) -> u64 {
    match effect.step.custody_call().map(Call::flow) {
        Some(Flow::Out) => effect.results.iter().map(|token| u64::from(token.shape.backing_units())).sum(),
        _ => effect.units_gone,
    }
}

/// What one transaction does, as its button says it. `value` is the wei that it sends along.
pub(super) fn transaction(plan: &Plan, effects: &[Effect], value: U256) -> String {
    let ladder = plan.before.ladder;
    let step = &effects[0].step;
    let all = named(plan, &effects.iter().flat_map(|effect| effect.step.ids()).collect::<Vec<_>>());
    let worth = units(effects.iter().map(units_moved).sum(), ladder);
    let what = match step {
        Step::Mint { denomination, quantity, .. } => {
            format!("Mint {} of {}", counted(*quantity, "Shape"), ladder.label(*denomination))
        }
        Step::Compose { survivor, inputs } if effects.len() == 1 => {
            format!("Compose {} into {}", named(plan, inputs), named(plan, &[*survivor]))
        }
        Step::Compose { .. } => format!("Make {}", counted(effects.len(), "compose")),
        Step::Decompose { .. } => format!("Decompose {all}"),
        Step::Split { outputs, .. } => format!("Split {all} into {}", denominations(outputs, ladder)),
        Step::Transfer { .. } => format!("Send {all} of {worth}"),
        Step::Redeem { .. } => format!("Redeem {all} for {worth}"),
        Step::Configure { setting: Setting::Operator { operator, is_approved: false } } => {
            format!("Revoke the approval of {}", short(*operator))
        }
        Step::Custody { call, .. } => custody_call(call, &all, &worth, ladder),
        Step::TransferFrom { .. } | Step::BurnBacking { .. } | Step::Configure { .. } => step.describe(ladder),
    };
    let recipient = step.recipient().map(|to| match step {
        Step::Transfer { .. } | Step::Custody { call: Call::TransferPack { .. }, .. } => format!(" to {}", short(to)),
        _ => format!(", for {}", short(to)),
    });
    let price = (!value.is_zero()).then(|| format!(", paying {}", ether(value)));
    what + &recipient.unwrap_or_default() + &price.unwrap_or_default()
}

fn custody_call(call: &Call, shapes: &str, worth: &str, ladder: Ladder) -> String {
    let pack_name = |pack: &Option<PackId>| pack.map_or_else(|| "the new pack".into(), |id| format!("pack {id}"));
    let minted = Some(call.mints()).filter(|mints| !mints.is_empty());
    let put_in = match minted.map(|mints| format!("newly minted {}", denominations(&mints, ladder))) {
        Some(minted) if shapes.is_empty() => minted,
        Some(minted) => format!("{shapes} and {minted}"),
        None => shapes.into(),
    };
    match call {
        Call::Approve => format!("Approve the contract to take {shapes}"),
        Call::ApproveAll => "Approve the contract to take any Shape".into(),
        Call::ApproveLot { lot: it } => format!("Approve the house to take {}", lot(it)),
        Call::CreatePack { .. } => format!("Create a pack of {put_in}"),
        Call::AddToPack { pack, .. } => format!("Add {put_in} to {}", pack_name(pack)),
        Call::MergePacks { pack, sources, .. } => match sources[..] {
            [source] => format!("Merge pack {source} into pack {pack}"),
            _ => format!("Merge {} into pack {pack}", counted(sources.len(), "pack")),
        },
        Call::TransferPack { pack, .. } => format!("Send {}", pack_name(pack)),
        Call::OpenPack { pack, .. } => format!("Open pack {pack}"),
        Call::RedeemPack { pack, .. } => format!("Redeem pack {pack} for {worth}"),
        Call::Unseal { pack, .. } => format!("Unseal pack {pack}"),
        Call::Claim { pack } => format!("Claim {shapes} from pack {pack}"),
        Call::ClaimEth { pack, .. } => format!("Redeem {shapes} from pack {pack} for {worth}"),
        Call::CreateAuction { lot: it, terms } => {
            format!("Put up {} with a reserve of {}", lot(it), units(terms.reserve_units, ladder))
        }
        Call::Bid { auction, total_units, .. } => format!("Bid {} in auction {auction}", units(*total_units, ladder)),
        Call::Settle { auction } => format!("Settle auction {auction}"),
        Call::CancelAuction { auction } => format!("Cancel auction {auction}"),
        Call::ClaimLot { auction, lot: it } => format!("Collect {} from auction {auction}", lot(it)),
        Call::Withdraw { auction } => format!("Collect the outbid {shapes} from auction {auction}"),
        Call::ClaimProceeds { auction } => format!("Collect {worth} of proceeds from auction {auction}"),
    }
}

/// How far an auction has got, as of the newest indexed block.
pub(super) fn stage(auction: &Auction, now: u64, ladder: Ladder) -> Markup {
    let (highest, least) = (units(auction.highest_units, ladder), units(auction.minimum_bid(0), ladder));
    html! {
        @match Stage::of(auction, now) {
            Stage::Scheduled => { "From " (least) ", starting " (time(auction.start_time)) },
            Stage::Open => { "No bid yet; from " (least) },
            Stage::Running => { "At " (highest) ", until " (time(auction.end_time)) },
            Stage::Ended => { "Over at " (highest) ", not settled" },
            Stage::Settled => { "Sold for " (highest) },
            Stage::Cancelled => "Cancelled",
        }
    }
}
