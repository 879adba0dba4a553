//! The one form: the choice of a tool, its fields, the preview, and the lists to tick from.
//!
//! Tools and pages are chosen by submitting it, so ticks go along even without a script.

use super::{
    for_the_user,
    form::Form,
    holdings::Holdings,
    pickers, preview, refusal,
    tools::{self, GROUPS, Tool},
};
use crate::{
    explorer::{handle, query::Query},
    failure::Failure,
};
use maud::{Markup, html};
use shapes_index::{custody::CustodianKind, shapes::TokenState};
use shapes_plan::{amount, custody::Stage};
use shapes_protocol::Denomination;

pub(super) fn section(holdings: &mut Holdings<'_>, query: &Query) -> Result<Markup, Failure> {
    let action = query.get("action");
    let asked = for_the_user(action.or(query.get("tool")).map(tools::named).transpose())?;
    let tool = match asked {
        Ok(Some(tool)) => tool,
        _ => tools::named(for_the_user(likely_tool(holdings, query))?.unwrap_or("transfer"))?,
    };
    let form = Form { tool, query };
    let outcome = match asked {
        Err(problem) => Some(Err(problem)),
        Ok(_) if action.is_some() => Some(for_the_user(preview::section(holdings, &form))?),
        Ok(_) => None,
    };
    // A failed preview has said already what is wrong with the ticks.
    let is_refused = matches!(outcome, Some(Err(_)));
    let has_ticks = !tool.pickers.is_empty();
    let submit = html! {
        div #submit .buttons.sticky[has_ticks] {
            button name="action" value=(tool.name) formaction="/workbench#preview" { "Preview " (tool.noun) }
            span #ticked role="status" {}
        }
    };
    Ok(html! {
        form #bench action="/workbench" autocomplete="off" aria-label="Operation" data-block=(holdings.block.number) {
            // Enter presses a form's first button.
            button hidden name="action" value=(tool.name) formaction="/workbench#preview" {}
            input type="hidden" name="holder" value=(holdings.account);
            input type="hidden" name="form" value=(tool.name);
            input type="hidden" name="tool" value=(tool.name);
            p #stale .notice hidden { "This account's Shapes have changed since the form below was drawn. Reload to see them." }
            (tabs(tool))
            (fields(holdings, &form))
            @if !has_ticks { (submit) }
            @match outcome {
                Some(Ok(preview)) => (preview),
                Some(Err(problem)) => div #preview { (refusal(&problem)) },
                None => {}
            }
            @if has_ticks {
                div {
                    @for picker in tool.pickers { (picker.section(holdings, &form, is_refused)?) }
                    (submit)
                }
            } @else {
                (pickers::shapes_to_look_at(holdings, &form)?)
            }
        }
    })
}

/// The tool for a link that names none.
fn likely_tool(holdings: &mut Holdings<'_>, query: &Query) -> Result<&'static str, Failure> {
    if let Some(text) = query.get("auction") {
        let key = handle::read(&holdings.contracts, CustodianKind::AuctionHouse, text);
        let Ok(auction) = for_the_user(key.and_then(|key| holdings.auction_row(key)))? else {
            return Ok("auction-bid");
        };
        let is_seller = auction.state.seller == holdings.account;
        return Ok(match Stage::of(&auction.state, holdings.block.timestamp) {
            Stage::Scheduled | Stage::Open if is_seller => "auction-cancel",
            Stage::Scheduled | Stage::Open | Stage::Running => "auction-bid",
            Stage::Ended if holdings.dues(&auction)?.is_empty() => "auction-settle",
            Stage::Ended | Stage::Settled | Stage::Cancelled => "auction-collect",
        });
    }
    if let Some(text) = query.get("pack") {
        let key = handle::read(&holdings.contracts, CustodianKind::Packs, text);
        let pack = for_the_user(key.and_then(|key| holdings.pack_row(key)))?;
        return Ok(if pack.is_ok_and(|pack| pack.claimant.is_some()) { "pack-claim" } else { "pack-open" });
    }
    let holds_any = !holdings.newest::<TokenState>(holdings.held(), 1)?.is_empty();
    Ok(if holds_any || query.get("ids").or(query.get("more")).is_some() { "transfer" } else { "mint" })
}

fn tabs(current: &Tool) -> Markup {
    let has_current = |tools: &[Tool]| tools.iter().any(|tool| tool.name == current.name);
    let tab = |label: &str, tool: &Tool, is_current: bool| {
        html! { button name="tool" value=(tool.name) aria-current=[is_current.then_some("true")] { (label) } }
    };
    html! {
        div.groups role="group" aria-label="What to work with" {
            @for (label, tools) in GROUPS { (tab(label, &tools[0], has_current(tools))) }
        }
        @for (_, tools) in GROUPS.iter().filter(|(_, tools)| has_current(tools)) {
            div.tools role="group" aria-label="What to do" {
                @for tool in *tools { (tab(tool.label, tool, tool.name == current.name)) }
            }
        }
    }
}

fn fields(holdings: &Holdings<'_>, form: &Form<'_>) -> Markup {
    let Tool { name, help, options, .. } = *form.tool;
    html! {
        p.help {
            (help)
            @if matches!(name, "mint" | "split" | "reshape") {
                " A Shape holds " (amount::list(&Denomination::ALL[..8], holdings.ladder()).replace(',', ", "))
                " or " (holdings.ladder().label(Denomination::MAX)) "."
            }
            @if name == "revoke" {
                @for kind in [CustodianKind::Packs, CustodianKind::AuctionHouse] {
                    @if let Ok(primary) = holdings.contracts.primary(kind) { " The " (kind.noun()) " is " span.hex { (primary.address) } "." }
                }
            }
        }
        div.inputs { @for field in form.tool.open_fields() { (field.draw(form.text(*field))) } }
        @if !options.is_empty() {
            details open[options.iter().any(|field| form.is_on(*field))] {
                summary { "More options" }
                div.inputs { @for field in options { (field.draw(form.text(*field))) } }
            }
        }
    }
}
