use super::{
    Page, Rendered, Request, activity,
    contracts::Contracts,
    family,
    parts::{as_of_notice, count, ether, text_field, time, token_url},
    sources, stack, whereabouts,
};
use crate::{failure::Failure, tokens};
use maud::{Markup, html};
use serde_json::Value as Json;
use shapes_index::{
    shapes::{TokenState, tables},
    store::Snapshot,
};

const HISTORY_ROWS: usize = 12;

/// The token that the path names, and the block that the query does.
pub(super) fn subject(snapshot: &mut Snapshot, request: &Request) -> Result<(TokenState, Option<u64>), Failure> {
    let id = request.subject.trim().trim_start_matches('#');
    let block = request.query.number("block")?;
    match tokens::find(snapshot, id, block) {
        Err(failure) if failure.status.is_client_error() => Err(match (block, tokens::find(snapshot, id, None)) {
            (Some(block), Ok(token)) if block < token.birth.block => {
                Failure::not_found(format!("Shape {} was issued only in block {}", token.id, count(token.birth.block)))
            }
            (_, Ok(_)) => failure,
            (_, Err(_)) => {
                let newest = snapshot.collection(None)?.totals.minted.saturating_sub(1);
                Failure::not_found(format!("there is no such Shape; the ids so far run from 0 to {newest}"))
            }
        }),
        token => Ok((token?, block)),
    }
}

pub(super) fn page(snapshot: &mut Snapshot, request: &Request) -> Rendered {
    let (token, block) = subject(snapshot, request)?;
    let id = token.id;
    let records = snapshot.compose_records(&token)?;
    // The name and the description are those that a marketplace would show.
    let metadata: Json = serde_json::from_str(&snapshot.metadata(&token, block)?).unwrap_or_default();
    let text = |name: &str| metadata[name].as_str().unwrap_or_default();
    let history = tables::activity::TOKEN_IDS.has(id).and(tables::activity::BLOCK.at_most(block.unwrap_or(u64::MAX)));
    let is_in_custody = Contracts::read(snapshot)?.get(token.holder).is_some();
    Page::new(
        format!("Shape {id}"),
        html! {
            (as_of_notice(block, &token_url(id, None)))
            div.hero {
                (sources::figure(snapshot, &token, records.last())?)
                div {
                    h1 { (text("name")) }
                    @if token.live { p.lead { (text("description")) } }
                    @else { (super::fate::notice(snapshot, &token, block)?) }
                    (traits(snapshot, &token, block)?)
                    form.row { (text_field("As of block", "block", request.query.get("block"), &count(token.birth.block))) button { "Show" } }
                    @if token.live && block.is_none() {
                        p.links {
                            @if !is_in_custody { a href=(format!("/workbench?holder={}&ids={id}", token.holder)) { "Workbench" } }
                            a href=(format!("/tokens/{id}/image.svg")) { "SVG" }
                            a href=(format!("/tokens/{id}/metadata.json")) { "Metadata" }
                        }
                    }
                }
            }
            (family::graph(snapshot, &token, block)?)
            (stack::section(&token, &records, snapshot.deployment().ladder, block))
            section {
                h2 { "History" a.aside href=(format!("/activity?token={id}")) { "All of it" } }
                (activity::latest(snapshot, history, HISTORY_ROWS)?)
            }
        },
    )
}

fn traits(snapshot: &mut Snapshot, token: &TokenState, block: Option<u64>) -> Result<Markup, Failure> {
    let TokenState { shape, birth, .. } = token;
    let ladder = snapshot.deployment().ladder;
    let backing = if token.live { shape.backing_units() } else { 0 };
    let is_owner_token = snapshot.collection(block)?.totals.owner_token == Some(token.id);
    Ok(html! {
        dl.traits {
            dt { "Backing" } dd { (ether(ladder.units_to_wei(backing.into()))) }
            dt { "Denomination" } dd { (ladder.label(shape.denomination)) ", " (shape.denomination.columns()) " × " (shape.denomination.rows()) }
            dt { "Formation" } dd { (shape.formation().name()) }
            dt { "Origins" } dd { (count(shape.origin_count.into())) " of " (count(shape.denomination.units().into())) }
            dt { "Ink" } dd { (shape.gene.name()) ", " (shape.gene.tier().to_lowercase()) }
            dt { @if token.live { "Holder" } @else { "Last holder" } }
            dd { (Contracts::read(snapshot)?.party(token.holder)) @if is_owner_token { ", the contract's owner" } }
            (whereabouts::of_shape(snapshot, token, block)?)
            dt { "Issued" }
            dd {
                @if let Some(split) = birth.split { "Split from " a href=(token_url(split.parent, block)) { "#" (split.parent) } }
                @else { "Minted" }
                ", " a href=(format!("/tx/{}", birth.tx_hash)) { (time(birth.timestamp)) }
            }
            dt { "Seed" } dd.hex { (shape.seed) }
        }
    })
}
