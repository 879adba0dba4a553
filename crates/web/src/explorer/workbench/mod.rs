//! The workbench: plain forms, and a preview by the planner that the command line uses. Only the sending needs a script.
//!
//! `tools` lists what it can do. A request's `form` is read into a plan by `plans`, from what `holdings` reads of the
//! index. `preview` shows that plan, and `sendable` writes it out for the browser, with all that it rests on.

mod account;
mod bench;
mod fields;
mod form;
mod holdings;
mod pickers;
mod plans;
mod preview;
mod sendable;
mod tools;
mod words;

use super::{Page, Rendered, Request, layout::sentence, query::Query};
use crate::{app::App, failure::Failure, wording};
use alloy_primitives::Bytes;
use axum::{Router, extract::State, http::Uri, routing::get};
use holdings::Holdings;
use maud::{Markup, html};
use shapes_index::store::Snapshot;
use shapes_plan::{DEV_CHAIN_ID, Revert};
use std::sync::Arc;

/// The most Shapes that one plan may name. The browser asks the chain about each before every send.
const MOST_SHAPES: usize = 500;
/// The most transactions in one plan. Each takes a press and a prompt.
const MOST_TRANSACTIONS: usize = 100;

pub(super) fn routes() -> Router<Arc<App>> {
    Router::new().route("/workbench", super::page(page)).route("/workbench/revert", get(explain_revert))
}

fn page(snapshot: &mut Snapshot, Request { app, query, .. }: &Request) -> Rendered {
    let deployment = snapshot.deployment();
    let block = snapshot.position()?.ok_or_else(Failure::nothing_indexed)?;
    let is_dev_chain = deployment.chain_id == DEV_CHAIN_ID;
    // Only on a dev chain are a local node's accounts offered.
    let dev_node = app.options.local_node.as_ref().filter(|_| is_dev_chain);
    let holder = for_the_user(account::holder(snapshot, query))?;
    let address = holder.clone().unwrap_or_default();
    Page::new(
        "Workbench",
        html! {
            link rel="stylesheet" href="/assets/workbench.css";
            div #workbench
                data-chain=(deployment.chain_id)
                data-shapes=(format!("{:#x}", deployment.address))
                data-holder=[address.map(|address| format!("{address:#x}"))]
                data-dev-chain=[is_dev_chain.then(|| deployment.genesis.unwrap_or_default())]
                data-node=[dev_node]
            {
                h1 { "Workbench" }
                (account::section(snapshot, query, &holder)?)
                @if let Some(address) = address {
                    p #late .notice role="alert" hidden {}
                    (run_section())
                    (bench::section(&mut Holdings::new(snapshot, address, block)?, query)?)
                }
            }
            script type="module" src="/assets/workbench.js" {}
        },
    )
}

/// Where `run-view.js` shows a plan that is being sent.
fn run_section() -> Markup {
    html! {
        section #run .panel hidden tabindex="-1" aria-labelledby="run-title" {
            h2 #run-title { "Sending" }
            p #run-summary {}
            ol #run-steps .steps {}
            p #run-status role="status" {}
            p #run-refusal .refusal role="alert" tabindex="-1" hidden {}
            div.buttons {
                button #run-send .primary type="button" hidden {}
                button #run-stop type="button" hidden {}
            }
            (preview::limit_of_checks())
        }
    }
}

/// Parts what a user can mend or wait out, which is shown as a sentence beside its form, from the server's failures.
fn for_the_user<T>(outcome: Result<T, Failure>) -> Result<Result<T, String>, Failure> {
    match outcome {
        Err(failure) if failure.status.is_client_error() || failure.is_incomplete => {
            Ok(Err(sentence(&failure.message)))
        }
        outcome => outcome.map(Ok),
    }
}

fn refusal(text: &str) -> Markup {
    html! { p.refusal role="alert" tabindex="-1" { (text) } }
}

fn too_large(limit: &str) -> Failure {
    Failure::bad_request(format!("the workbench takes at most {limit}; ask for less, or use the `shapes` command"))
}

/// A revert's data in plain words.
async fn explain_revert(State(app): State<Arc<App>>, uri: Uri) -> Result<String, Failure> {
    let data: Bytes = Query::of(&uri).get("data").and_then(|data| data.parse().ok()).unwrap_or_default();
    let explain = move |snapshot: &mut Snapshot| {
        let issued = snapshot.collection(None)?.totals.minted;
        Ok(sentence(&wording::revert(&Revert::decode(&data, snapshot.deployment().ladder).with_issued(issued))))
    };
    app.read(explain).await
}
