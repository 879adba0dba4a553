//! Where a Shape or a pack is, and whose it is, as rows of a list of traits.

use super::{
    auctions,
    contracts::{Contracts, known, lack},
    handle::Handle,
};
use crate::failure::Failure;
use alloy_primitives::{Address, U256};
use maud::{Markup, html};
use shapes_index::{
    auctions::{Auction, tables::auction},
    custody::{CustodianKind, Custody, CustodyKind},
    shapes::TokenState,
    store::{Filter, ListQuery, Snapshot},
};

const STRANDED: &str = "Nobody: it was sent to the contract unasked, and can never leave";

fn belongs_to(owner: &Markup) -> Markup {
    html! { dt { "Belongs to" } dd #beneficiary { (owner) } }
}

/// Nothing for a Shape that no followed contract holds.
pub(super) fn of_shape(snapshot: &mut Snapshot, token: &TokenState, block: Option<u64>) -> Result<Markup, Failure> {
    let contracts = Contracts::at(snapshot, block)?;
    let Custody { kind, contract, holding, beneficiary, is_collectable, .. } =
        match known(snapshot.custody(token, block))? {
            Ok(None) => return Ok(html! {}),
            Ok(Some(custody)) => custody,
            Err(_) if !token.live => return Ok(html! {}),
            Err(reason) => {
                let notice = lack("Whether it is in a pack or an auction, and for whom, is not known yet.", &reason);
                return Ok(html! { dt { "Where" } dd { (notice) } });
            }
        };
    let (Some(id), Some(beneficiary)) = (holding, beneficiary) else {
        return Ok(html! { dt { "Where" } dd #place { "Stranded" } (belongs_to(&html! { (STRANDED) })) });
    };
    let pack = Handle::new(&contracts, CustodianKind::Packs, contract, id).link(block);
    let auction = Handle::new(&contracts, CustodianKind::AuctionHouse, contract, id).link(block);
    let place = html! {
        @match kind {
            CustodyKind::Pack => { "In " (pack) },
            CustodyKind::Claim => { "In " (pack) ", which was unsealed" },
            CustodyKind::Lot => { "The lot of " (auction) },
            CustodyKind::Bid if is_collectable => { "In a bid that was beaten in " (auction) },
            CustodyKind::Bid => { "In the highest bid of " (auction) },
            CustodyKind::Proceeds => { "In the winning bid of " (auction) },
            CustodyKind::Stranded => "Stranded",
        }
    };
    let owner = match kind {
        CustodyKind::Pack => of_pack(snapshot, &contracts, (contract, id), beneficiary, block)?,
        _ => belongs_to(&entitled(&contracts, beneficiary, is_collectable)),
    };
    Ok(html! { dt { "Where" } dd #place { (place) } (owner) })
}

fn entitled(contracts: &Contracts, account: Address, is_collectable: bool) -> Markup {
    html! { (contracts.party(account)) @if is_collectable { ", who can collect it" } }
}

/// Whose a live pack is. One that a house owns is a lot, unless it was sent there unasked.
pub(super) fn of_pack(
    snapshot: &mut Snapshot,
    contracts: &Contracts,
    (contract, id): (Address, u64),
    owner: Address,
    block: Option<u64>,
) -> Result<Markup, Failure> {
    if contracts.get(owner).is_none() {
        return Ok(belongs_to(&contracts.party(owner)));
    }
    let filter = Filter::All(vec![
        auction::CONTRACT.is(owner),
        auction::NFT.is(contract),
        auction::TOKEN_ID.is(U256::from(id)),
        auction::LOT_CLAIMED.is(false),
    ]);
    let listings = known(snapshot.list::<Auction>(&ListQuery { filter, block, ..ListQuery::default() }))?;
    Ok(html! {
        dt { "The pack is" }
        @match listings.as_ref().map(|page| page.rows.first()) {
            Ok(Some(listing)) => {
                dd { "The lot of " (auctions::handle(contracts, listing).link(block)) }
                (belongs_to(&entitled(contracts, listing.state.lot_recipient(), listing.state.settled)))
            },
            Ok(None) => { dd { "Stranded in " (contracts.party(owner)) } (belongs_to(&html! { (STRANDED) })) },
            Err(reason) => dd { "In " (contracts.party(owner)) (lack("Whose it is cannot be told yet.", reason)) },
        }
    })
}
