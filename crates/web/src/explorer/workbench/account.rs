//! Whose Shapes the workbench shows. Only the browser knows whether they are the user's, and `account.js` says so.

use super::{holdings::find_pack, refusal};
use crate::{
    explorer::{
        contracts::Contracts,
        handle,
        parts::{backing, count, read_address},
        query::Query,
    },
    failure::Failure,
};
use alloy_primitives::Address;
use maud::{Markup, html};
use shapes_index::{
    custody::CustodianKind,
    shapes::{Holder, tables::holder},
    store::Snapshot,
};
use shapes_plan::ids;

/// The account that is named, or else the one that has the pack or the Shape that is.
pub(super) fn holder(snapshot: &mut Snapshot, query: &Query) -> Result<Option<Address>, Failure> {
    if let Some(text) = query.get("holder") {
        return read_address(text).map(Some);
    }
    if let Some(key) = query.get("pack") {
        let (contract, id) = handle::read(&Contracts::read(snapshot)?, CustodianKind::Packs, key)?;
        return Ok(find_pack(snapshot, contract, id)?.and_then(|pack| pack.owner.or(pack.claimant)));
    }
    let Some(&id) = ids::many(query.get("ids").unwrap_or_default())?.first() else { return Ok(None) };
    Ok(snapshot.token(id, None)?.filter(|token| token.live).map(|token| token.holder))
}

pub(super) fn section(
    snapshot: &mut Snapshot,
    query: &Query,
    holder: &Result<Option<Address>, String>,
) -> Result<Markup, Failure> {
    let Ok(Some(address)) = *holder else {
        return Ok(html! {
            p.lead { "See exactly what an operation gives, then send it from your own wallet. This server holds no key." }
            section #account aria-label="Account" {
                p #connection role="status" {}
                (chooser(query, query.get("holder")))
                @if let Err(problem) = holder { (refusal(problem)) }
            }
        });
    };
    let held: Option<Holder> = snapshot.find(holder::ID.is(address), None)?;
    let (shapes, units) = held.map_or((0, 0), |held| (held.token_count, held.backing_units));
    Ok(html! {
        section #account aria-label="Account" {
            dl.facts {
                div { dt { "Account" } dd { a.hex href=(format!("/holders/{address:#x}")) { (address) } } }
                div #held { dt { "In " (count(shapes.into())) @if shapes == 1 { " Shape" } @else { " Shapes" } } dd { (backing(snapshot, units)) } }
                div #balance hidden { dt { "Balance" } dd {} }
            }
            div #not-yours .notice hidden { strong { "Not yours." } " " span {} " " a hidden { "Go to your own" } }
            p #connection .quiet role="status" {}
            details #chooser { summary { "Connect or change the account" } (chooser(query, None)) }
        }
    })
}

fn chooser(query: &Query, typed: Option<&str>) -> Markup {
    html! {
        div #wallets .inputs {}
        form.inputs action="/workbench" {
            @if let Some(key) = query.get("auction") { input type="hidden" name="auction" value=(key); }
            div.input.wide {
                label for="holder" { "Look at an address" }
                input #holder name="holder" value=[typed] placeholder="0x…" autocomplete="off" spellcheck="false";
            }
            button { "Look" }
        }
        noscript { p { "Previews work without JavaScript. Sending needs it." } }
    }
}
