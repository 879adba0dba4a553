//! Picking Shapes and an operation. These are plain forms; only the sending needs a script.

mod preview;

use super::{
    Page, Rendered, Request, gallery,
    layout::sentence,
    parts::{caption, choice, pager, picture, read_address, text_field},
    query::Query,
};
use crate::{app::App, failure::Failure};
use alloy_primitives::Address;
use axum::{Router, routing::get};
use maud::{Markup, html};
use shapes_index::{shapes::tables::token, store::Snapshot};
use shapes_plan::{
    DEV_CHAIN_ID, amount,
    ids::{self, IdError},
};
use shapes_protocol::{Denomination, TokenId};
use std::sync::Arc;

pub(super) fn routes() -> Router<Arc<App>> {
    Router::new().route("/workbench", super::page(page)).route("/workbench/revert", get(preview::explain))
}

fn page(snapshot: &mut Snapshot, Request { app, query, .. }: &Request) -> Rendered {
    let holder = query.get("holder").map(read_address).transpose();
    let chain_id = snapshot.deployment().chain_id;
    // Only on a dev chain are a local node's accounts offered.
    let dev_node = app.options.local_node.as_ref().filter(|_| chain_id == DEV_CHAIN_ID);
    Page::new(
        "Workbench",
        html! {
            h1 { "Workbench" }
            p.lead { "See exactly what an operation gives, then send it from your own wallet. This server holds no key." }
            section #account data-chain=(chain_id) data-node=[dev_node] {
                h2 { "Account" }
                form.row { (text_field("Address", "holder", query.get("holder"), "0x…")) button { "Look" } }
                div #wallets .row {}
                p #connection role="status" {}
                noscript { p { "Previews work without JavaScript. Sending needs it." } }
            }
            @match holder {
                Ok(Some(holder)) => {
                    @if let Some(action) = query.get("action") { (preview::section(snapshot, query, holder, action)?) }
                    (picker(snapshot, query, holder)?)
                    (mint(snapshot, query, holder))
                }
                Ok(None) => {}
                Err(failure) => p.notice { (sentence(&failure.message)) },
            }
            script type="module" src="/assets/workbench.js" {}
        },
    )
}

/// The ids that are ticked or typed, each once.
fn picked(query: &Query) -> Result<Vec<TokenId>, IdError> {
    let mut picked = ids::many(&query.all("more").chain(query.all("ids")).collect::<Vec<_>>().join(","))?;
    let mut seen = std::collections::HashSet::new();
    picked.retain(|id| seen.insert(*id));
    Ok(picked)
}

fn picker(snapshot: &mut Snapshot, query: &Query, holder: Address) -> Result<Markup, Failure> {
    let (tokens, page) = gallery::fetch(snapshot, query, token::HOLDER.is(holder).and(token::LIVE.is(true)))?;
    let ladder = snapshot.deployment().ladder;
    let picked = picked(query).unwrap_or_default();
    let off_page: Vec<TokenId> =
        picked.iter().copied().filter(|id| tokens.iter().all(|token| token.id != *id)).collect();
    Ok(html! {
        section #pick {
            h2 { "Pick Shapes" }
            @if tokens.is_empty() { p { "This account holds none. Mint one below." } } @else {
                form action="/workbench#preview" {
                    input type="hidden" name="holder" value=(holder);
                    ul.cards {
                        @for token in &tokens {
                            li {
                                label {
                                    input type="checkbox" name="ids" value=(token.id) checked[picked.contains(&token.id)];
                                    (picture(&token.shape))
                                    (caption(&format!("#{}", token.id), &token.shape, ladder))
                                }
                            }
                        }
                    }
                    (pager(snapshot, &page, query, "#pick")?)
                    div.row { (text_field("And these ids", "more", Some(&ids::list(&off_page)), "12, 3-7")) }
                    div.actions {
                        div.row {
                            (text_field("Split into", "into", query.get("into"), "0.5, 0.1x5"))
                            button name="action" value="split" { "Preview split" }
                        }
                        div.row {
                            (text_field("Survivor", "survivor", query.get("survivor"), "the lowest id"))
                            button name="action" value="compose" { "Preview compose" }
                        }
                        div.row {
                            button name="action" value="decompose" { "Preview decompose" }
                            button name="action" value="redeem" { "Preview redeem" }
                        }
                    }
                }
            }
        }
    })
}

fn mint(snapshot: &Snapshot, query: &Query, holder: Address) -> Markup {
    let ladder = snapshot.deployment().ladder;
    html! {
        section {
            h2 { "Mint" }
            form.row action="/workbench#preview" {
                input type="hidden" name="holder" value=(holder);
                (choice("Denomination", "amount", query, Denomination::ALL.map(|rung| (amount::ether(ladder.wei(rung)), ladder.label(rung)))))
                (text_field("How many", "count", query.get("count"), "1"))
                button name="action" value="mint" { "Preview mint" }
            }
        }
    }
}
