//! One account's page.

use super::{
    Page, Rendered, Request,
    activity::{self, History},
    contracts::{Contracts, known},
    gallery, handle, holdings,
    parts::{abridged, as_of, backing, count, figures, read_address},
    statement,
};
use crate::failure::Failure;
use alloy_primitives::Address;
use maud::{Markup, html};
use shapes_index::{
    custody::{Account, Custodian, CustodianKind, tables::account},
    shapes::Holder,
    store::Snapshot,
};

pub(super) fn page(snapshot: &mut Snapshot, request: &Request) -> Rendered {
    let address = read_address(&request.subject)?;
    let block = request.query.block();
    let contracts = Contracts::at(snapshot, block)?;
    let custodian = contracts.get(address);
    let direct = snapshot.holders(Some(address), block)?.pop();
    let holdings = match custodian {
        Some(_) => None,
        None => holdings::sections(snapshot, request, &contracts, address)?,
    };
    let has_nothing = direct.is_none()
        && holdings.is_none()
        && custodian.is_none()
        && contracts.are_complete()
        && snapshot.incomplete_movements()?.is_none();
    let history = History {
        heading: "Recent activity",
        filter: snapshot.activity_involving(address)?,
        search: format!("account={address}"),
        subject: None,
    };
    if has_nothing && activity::newest(snapshot, activity::up_to(history.filter.clone(), block), 1)?.is_empty() {
        return Err(Failure::not_found(match block {
            Some(block) => format!("{address} held no Shapes at block {}, and no activity had named it", count(block)),
            None => format!("{address} holds no Shapes, and no activity names it"),
        }));
    }
    let direct = direct.unwrap_or_default();
    let title = match custodian.map(|it| it.kind) {
        None => "Holder",
        Some(CustodianKind::Packs) => "Packs contract",
        Some(CustodianKind::AuctionHouse) => "Auction house",
    };
    Page::new(
        format!("{title} {}", abridged(&address.to_string())),
        html! {
            h1 {
                (title)
                @if custodian.is_none() && block.is_none() { a.aside href=(format!("/workbench?holder={address}")) { "Open in the workbench" } }
            }
            p.lead.hex { (address) }
            div #holdings {
                @match custodian {
                    Some(custodian) => { (role(custodian, block)) (direct_totals(snapshot, &direct, " in custody")) },
                    None => (totals(snapshot, &contracts, address, &direct, block)?),
                }
                (holdings.unwrap_or_default())
            }
            (gallery::section(snapshot, &request.query, Some(address))?)
            (history.section(snapshot, block)?)
            (activity::notice_of_unnamed(snapshot)?)
            (statement::downloads(snapshot, address, block)?)
        },
    )
}

fn role(Custodian { address, kind, .. }: Custodian, block: Option<u64>) -> Markup {
    let noun = handle::noun(kind);
    html! {
        p.notice {
            "This contract holds Shapes for other people, in "
            a href=(as_of(format!("/{noun}s?contract={address:#x}"), block)) { "its " (noun) "s" }
            ". None is its own, and each one's page says whose it is. A Shape that is simply transferred to it is stranded for good."
        }
    }
}

/// `place` ends the name of each figure.
fn direct_totals(snapshot: &Snapshot, direct: &Holder, place: &str) -> Markup {
    figures(&[
        (&format!("Backing{place}"), backing(snapshot, direct.backing_units)),
        (&format!("Shapes{place}"), count(direct.token_count.into())),
        (&format!("Origins{place}"), count(direct.origin_count.into())),
    ])
}

fn totals(
    snapshot: &mut Snapshot,
    contracts: &Contracts,
    address: Address,
    direct: &Holder,
    block: Option<u64>,
) -> Result<Markup, Failure> {
    let Ok(all) = known(snapshot.find::<Account>(account::ID.is(address), block))? else {
        return Ok(html! {
            (direct_totals(snapshot, direct, " held directly"))
            (contracts.notices("It may have more in packs and auctions, so no total is shown.", |_| true))
        });
    };
    let all = all.unwrap_or_default();
    if all.token_count == direct.token_count {
        return Ok(direct_totals(snapshot, direct, ""));
    }
    let elsewhere = [
        ("In packs", all.pack_units),
        ("In claims", all.claim_units),
        ("In bids", all.bid_units),
        ("In lots", all.lot_units),
        ("In proceeds", all.proceeds_units),
    ];
    let parts =
        [("Held directly", all.direct_units)].into_iter().chain(elsewhere.into_iter().filter(|part| part.1 > 0));
    let parts: Vec<_> = parts.map(|(name, units)| (name, backing(snapshot, units))).collect();
    Ok(html! {
        (figures(&[
            ("Backing in all", backing(snapshot, all.backing_units)),
            ("Shapes in all", count(all.token_count.into())),
            ("Origins held directly", count(direct.origin_count.into())),
        ]))
        div.parts { (figures(&parts)) }
    })
}
