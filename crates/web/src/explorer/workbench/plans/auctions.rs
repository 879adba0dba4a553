//! The plans of the tools for auctions.

use super::{Proposal, Proposed, address, approvals, custodian, exactly_one, funds, packs};
use crate::{
    explorer::{
        layout::sentence,
        workbench::{
            fields::*,
            form::{Form, field_error},
            holdings::{Holdings, MOST_DUES},
            words,
        },
    },
    failure::Failure,
};
use alloy_primitives::U256;
use shapes_index::custody::CustodianKind::{AuctionHouse, Packs};
use shapes_plan::{
    DEV_CHAIN_ID, PlanError,
    amount::{self, worth},
    custody::{self, Bid, CustodyError, Listing, Lot, LotKind, Rest, Sale, Stage, Terms, due_in_words, terms},
    gas,
    words::{duration, time},
};
use shapes_protocol::{TokenId, custody::CustodyRefusal};
use std::time::UNIX_EPOCH;

const THE_LOT: &str = "The lot";

fn ticked(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Result<Listing, Failure> {
    let row = holdings.auction_row(exactly_one(form.keys(&holdings.contracts, AuctionHouse)?, "one auction")?)?;
    holdings.listing(&row)
}

fn about(holdings: &Holdings<'_>, listing: &Listing) -> String {
    let lot = words::lot_with(&listing.lot, listing.lot_units, holdings.ladder());
    format!("{} is for {lot}.", holdings.handle(AuctionHouse, (listing.house, listing.id.0)).title())
}

/// The Shapes in a lot.
fn cards_in(holdings: &mut Holdings<'_>, lot: &Lot) -> Result<Vec<TokenId>, Failure> {
    if lot.kind != LotKind::Pack {
        return Ok(lot.shapes());
    }
    let row = holdings.pack_row((lot.collection, lot.id.saturating_to()))?;
    Ok(holdings.pack(&row)?.shapes)
}

pub(in super::super) fn sell_token(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Proposed {
    let shapes = holdings.snapshot.deployment().address;
    let Some(collection) = address(holdings, form, COLLECTION)? else {
        let id = exactly_one(form.shapes()?, "one Shape")?;
        let units = holdings.wallet(&[id])?.units();
        return sell(holdings, form, Lot { kind: LotKind::Shape, collection: shapes, id: id.0 }, units, false);
    };
    if collection == shapes || holdings.contracts.get(collection).is_some_and(|it| it.kind == Packs) {
        return Err(field_error(COLLECTION, "leave it empty, and tick the Shape or the pack"));
    }
    if !form.shapes()?.is_empty() {
        return Err(field_error(COLLECTION, "an auction has one lot, so untick the Shapes or leave this empty"));
    }
    // Another collection's ids may take all 256 bits.
    let id = form.required(TOKEN, |text| {
        let digits = Some(text.trim_start_matches('#')).filter(|it| it.starts_with(|it: char| it.is_ascii_digit()));
        digits.and_then(|digits| U256::from_str_radix(digits, 10).ok()).ok_or("an id is a number, such as 12")
    })?;
    sell(holdings, form, Lot { kind: LotKind::Unknown, collection, id }, 0, false)
}

pub(in super::super) fn sell_pack(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Proposed {
    let pack = exactly_one(packs::ticked(holdings, form)?, "one pack")?;
    pack.check_owner(holdings.account)?;
    let owner_token = holdings.snapshot.collection(None)?.totals.owner_token;
    let has_owner_token = owner_token.is_some_and(|id| pack.shapes.contains(&id));
    let lot = Lot { kind: LotKind::Pack, collection: pack.contract, id: pack.id.into() };
    Ok(sell(holdings, form, lot, pack.units, has_owner_token)?.showing(THE_LOT, pack.shapes))
}

fn sell(
    holdings: &mut Holdings<'_>,
    form: &Form<'_>,
    lot: Lot,
    lot_units: u64,
    has_packed_owner_token: bool,
) -> Proposed {
    let ladder = holdings.ladder();
    let house = custodian(holdings, form, AuctionHouse)?;
    // A dev chain's newest block is as old as its last transaction.
    let is_dev_chain = holdings.snapshot.deployment().chain_id == DEV_CHAIN_ID;
    let wall = UNIX_EPOCH.elapsed().ok().filter(|_| is_dev_chain).map_or(0, |elapsed| elapsed.as_secs());
    let now = holdings.block.timestamp.max(wall);
    let seconds = terms::seconds(form.text(DURATION).unwrap_or(terms::USUAL_DURATION));
    let seconds = seconds.map_err(|error| field_error(DURATION, error))?;
    let increment = terms::basis_points(form.text(INCREMENT).unwrap_or(terms::USUAL_INCREMENT));
    let terms = Terms {
        duration: seconds,
        reserve_units: form.optional(RESERVE, |text| amount::units(text, ladder))?.unwrap_or(lot_units.max(1)),
        increment_bps: increment.map_err(|error| field_error(INCREMENT, error))?,
        extension_window: terms::extension_window(form.optional(EXTENSION, terms::seconds)?, seconds),
        start_time: form.optional(START, terms::start)?.map(|start| start.time(now)),
    };
    let sale = Sale { house, lot, lot_units, has_packed_owner_token, terms, is_approved: false };
    let plan = custody::sell(&holdings.wallet(&lot.shapes())?, &sale, holdings.block.timestamp, gas::CAP)?;
    let notes = [
        format!("The house {} takes {}.", words::short(house), words::lot_with(&lot, Some(lot_units), ladder)),
        format!("It runs for {} from the first bid. {}", duration(seconds), terms.describe(now)),
    ];
    Ok(Proposal::new(format!("Put up {} for auction", words::lot(&lot)), plan).noting(notes).then("auction-bid"))
}

pub(in super::super) fn bid(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Proposed {
    let (ladder, now) = (holdings.ladder(), holdings.block.timestamp);
    let listing = ticked(holdings, form)?;
    let escrow = holdings.escrow(&listing, holdings.account)?;
    let bid = Bid {
        bidder: holdings.account,
        total_units: form.optional(WHOLE_BID, |text| amount::units(text, ladder))?,
        cards: form.shapes()?,
        rest: if form.is_on(MINT_THE_REST) { Rest::Mint } else { Rest::Change },
    };
    if bid.total_units.is_none() && bid.cards.is_empty() {
        return Err(field_error(WHOLE_BID, "give an amount, or tick the Shapes to bid"));
    }
    let (wallet, policy) = funds(holdings, form, &bid.cards, bid.rest == Rest::Change && bid.total_units.is_some())?;
    let plan = custody::bid(&wallet, (&listing, &escrow), &bid, now, &approvals(form), &policy);
    let is_running = listing.stage(now) == Stage::Running;
    let leading = words::units(listing.auction.highest_units, ladder);
    let plan = plan.map_err(|error| match error {
        // The planner's minimum is only a bound here, since it lacks the increment.
        PlanError::Custody(CustodyError::Rule { refusal: CustodyRefusal::BidTooLow { .. }, .. }) if is_running => {
            let advice = "bid more, and the house is asked for its minimum before anything is sent";
            Failure::bad_request(format!(
                "the bid is too low: it must beat {leading} by the auction's increment; {advice}"
            ))
        }
        error => error.into(),
    })?;

    let mut notes = vec![about(holdings, &listing)];
    notes.extend(is_running.then(|| {
        let end = time(listing.auction.end_time);
        format!("The leading bid is {leading}, until {end}. The house is asked for its minimum before each step.")
    }));
    notes.extend((!escrow.cards.is_empty()).then(|| {
        let in_escrow = worth(escrow.units, escrow.cards.len(), ladder);
        format!("The bid includes the {in_escrow} that this account has there already.")
    }));
    let total = words::units(bid.total_units.unwrap_or(escrow.units + plan.units_gone()), ladder);
    let proposal = Proposal::new(format!("Bid {total} in auction {}", listing.id), plan).noting(notes);
    Ok(proposal.showing(THE_LOT, cards_in(holdings, &listing.lot)?).then("auction-bid"))
}

pub(in super::super) fn settle(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Proposed {
    let listing = ticked(holdings, form)?;
    let plan = custody::settle(&holdings.wallet(&[])?, &listing, holdings.block.timestamp, gas::CAP)?;
    let price = words::units(listing.auction.highest_units, holdings.ladder());
    let notes = [about(holdings, &listing), format!("It is sold for {price}. Winner and seller then each collect.")];
    Ok(Proposal::new(format!("Settle auction {}", listing.id), plan).noting(notes).then("auction-collect"))
}

pub(in super::super) fn cancel(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Proposed {
    let listing = ticked(holdings, form)?;
    let wallet = holdings.wallet_from_custody(&listing.lot.shapes())?;
    let plan = custody::cancel(&wallet, &listing, holdings.account, false, gas::CAP)?;
    Ok(Proposal::new(format!("Cancel auction {}", listing.id), plan).noting([about(holdings, &listing)]))
}

pub(in super::super) fn collect(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Proposed {
    let keys = form.keys(&holdings.contracts, AuctionHouse)?;
    let mut dues = Vec::new();
    let auctions = if keys.is_empty() {
        for claim in holdings.claims()? {
            dues.push(holdings.pack(&claim)?.into_due());
        }
        holdings.owing_auctions()?
    } else {
        keys.into_iter().map(|key| holdings.auction_row(key)).collect::<Result<_, _>>()?
    };
    let is_full = dues.len().max(auctions.len()) == MOST_DUES;
    for auction in &auctions {
        dues.extend(holdings.dues(auction)?);
    }
    if dues.is_empty() {
        return Err(Failure::bad_request("there is nothing for this account to collect"));
    }
    let shapes: Vec<_> = dues.iter().flat_map(|due| &due.shapes).copied().collect();
    let plan = custody::collect(&holdings.wallet_from_custody(&shapes)?, &dues, gas::CAP)?;
    let notes = dues.iter().map(|due| sentence(&due_in_words(due, holdings.ladder())));
    let rest = is_full
        .then(|| format!("This takes from {MOST_DUES} auctions and claims each at most, so collect again afterwards."));
    Ok(Proposal::new("Collect what is due", plan).noting(notes).noting(rest))
}
