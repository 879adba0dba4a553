use super::{
    Content, Page, Rendered, Request,
    activity::History,
    contracts::Contracts,
    family,
    parts::{as_of, count, ether, time, token_url},
    sources, stack, whereabouts,
};
use crate::failure::Failure;
use maud::{Markup, html};
use serde_json::Value as Json;
use shapes_index::{
    shapes::{TokenState, tables},
    store::Snapshot,
};
use shapes_protocol::Ladder;

/// The token that the path names, and the block that the query does.
pub(super) fn subject(snapshot: &mut Snapshot, request: &Request) -> Result<(TokenState, Option<u64>), Failure> {
    let id = shapes_plan::ids::one(&request.subject).map_err(|error| Failure::not_found(error.to_string()))?;
    let block = request.query.block();
    if let Some(token) = snapshot.token(id, block)? {
        return Ok((token, block));
    }
    Err(Failure::not_found(match snapshot.token(id, None)? {
        Some(token) => format!("Shape {id} was issued only in block {}", count(token.birth.block)),
        None => {
            let newest = snapshot.collection(None)?.totals.minted.saturating_sub(1);
            format!("Shape {id} has never been issued; the ids so far run from 0 to {newest}")
        }
    }))
}

pub(super) fn page(snapshot: &mut Snapshot, request: &Request) -> Rendered {
    let (token, block) = subject(snapshot, request)?;
    let id = token.id;
    let ladder = snapshot.deployment().ladder;
    let records = snapshot.compose_records(&token)?;
    // The name and the description are those that a marketplace would show.
    let metadata: Json = serde_json::from_str(&snapshot.metadata(&token, block)?).unwrap_or_default();
    let text = |name: &str| metadata[name].as_str().unwrap_or_default();
    let history = History {
        heading: "History",
        filter: tables::activity::TOKEN_IDS.has(id),
        search: format!("token={id}"),
        subject: Some(id),
    };
    let body = html! {
        div.hero {
            (sources::figure(snapshot, &token, records.last())?)
            div {
                h1 { (text("name")) }
                @if token.live { p.lead { (text("description")) } }
                @else { (super::fate::notice(snapshot, &token, block)?) }
                (traits(snapshot, &token, block)?)
                (links(snapshot, &token, block)?)
            }
        }
        (family::graph(snapshot, &token, block)?)
        (stack::section(&token, &records, ladder, block))
        (history.section(snapshot, block)?)
    };
    let content = Content::new(format!("Shape {id}"), body);
    Ok(Page::Shown(Content { summary: Some(summary(&token, ladder)), picture: Some((id, block)), ..content }))
}

fn summary(TokenState { shape, live, .. }: &TokenState, ladder: Ladder) -> String {
    if !live {
        return "This Shape is not live, and holds no ETH.".into();
    }
    let backing = ether(ladder.units_to_wei(shape.backing_units().into()));
    format!(
        "A card that holds {backing}. Its formation is {}, and its ink {}.",
        shape.formation().name(),
        shape.gene.name()
    )
}

fn links(snapshot: &mut Snapshot, token: &TokenState, block: Option<u64>) -> Result<Markup, Failure> {
    let id = token.id;
    let is_in_custody = Contracts::read(snapshot)?.get(token.holder).is_some();
    let file = |name: &str| as_of(format!("/tokens/{id}/{name}"), block);
    Ok(html! {
        p.links {
            @if token.live && block.is_none() && !is_in_custody {
                a href=(format!("/workbench?holder={}&ids={id}", token.holder)) { "Workbench" }
            }
            a href=(file("image.svg")) { "SVG" }
            a href=(file("image.png")) { "PNG" }
            @if token.live { a href=(file("metadata.json")) { "Metadata" } }
        }
    })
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
            dd { (Contracts::at(snapshot, block)?.party(token.holder)) @if is_owner_token { ", the contract's owner" } }
            (whereabouts::of_shape(snapshot, token, block)?)
            dt { "Issued" }
            dd {
                @if let Some(split) = birth.split { "Split from " a href=(token_url(split.parent, block)) { "#" (split.parent) } }
                @else { "Minted" }
                " in " a href=(as_of(format!("/tx/{}", birth.tx_hash), block)) { "block " (count(birth.block)) }
                " at " (time(birth.timestamp))
            }
            dt { "Seed" } dd.hex { (shape.seed) }
        }
    })
}
