//! A Shape that is not live.

use crate::wallet::{ChainView, custody::wei_json};
use anyhow::{Error, Result, anyhow};
use serde_json::{Value as Json, json};
use shapes_plan::{
    date,
    fate::{Child, Decomposes, Fate, Moment, Share, never_issued},
    words::count,
};
use shapes_protocol::{Ladder, TokenId};
use std::io::{self, Write};

const WAYS_OUT: &str = "give an --index-url, or the --rpc-url of a node with all logs";

/// Writes what became of the Shape, and gives the error that the command ends with. Scripts take the success of `show`
/// to mean that a Shape is live.
pub(super) fn report(view: &ChainView, id: TokenId, is_json: bool) -> Result<Error> {
    let issued = view.issued()?;
    if id >= issued.into() {
        let by_then = |block| format!("Shape #{id} had not been issued by block {}; check the id", count(block));
        return Ok(anyhow!(view.block().map_or_else(|| never_issued(id, issued), |it| by_then(it.number()))));
    }
    let fate = view.fate(id)?;
    view.confirm()?;
    let ladder = view.client.ladder;
    let is_not_live = format!("Shape #{id} {} not live", if view.block().is_some() { "was" } else { "is" });
    if is_json {
        let fate = fate.as_ref().map(|fate| to_json(fate, ladder));
        let json = json!({ "id": id.to_string(), "live": false, "fate": fate, "asOf": view.to_json() });
        writeln!(io::stdout(), "{json}")?;
    } else if let Some(fate) = &fate {
        writeln!(io::stdout(), "{}{}", view.heading(), to_text(fate, ladder))?;
    }
    Ok(match fate {
        Some(fate) => anyhow!("{is_not_live}: it was {}", fate.outcome_in_words(ladder)),
        None => anyhow!("{is_not_live}: it was issued, but this node does not show what became of it; {WAYS_OUT}"),
    })
}

fn to_text(fate: &Fate, ladder: Ladder) -> String {
    let paid = fate.ending.outcome.payee().map(|payee| format!(", paid to {payee}")).unwrap_or_default();
    let mut lines = vec![format!("Shape #{} was {}{paid}.\n", fate.id, fate.outcome_in_words(ladder))];
    if let Some(Moment { block, time, transaction }) = fate.ending.moment {
        lines.push(format!("Block        {}\nTime         {}", count(block), date::write(time)));
        lines.extend(transaction.map(|hash| format!("Transaction  {hash}")));
    } else {
        let rest = if fate.ending.units.is_none() { ", for how much or to whom" } else { "" };
        lines.push(format!("This node's logs do not show when{rest}; {WAYS_OUT}."));
    }
    lines.push(format!("\n{}", fate.way_back_in_words()));
    lines.extend(fate.backing_in_words(ladder));
    lines.join("\n")
}

/// With the names and forms that GraphQL uses. What is not known is null.
fn to_json(Fate { ending, way_back, backing, .. }: &Fate, ladder: Ladder) -> Json {
    let wei = |units| wei_json(units, ladder);
    let child = |it: &Child| json!({ "id": it.id.to_string(), "backingWei": it.units.map(wei) });
    let step = |it: &Decomposes| json!({ "survivorId": it.survivor.to_string(), "decomposes": it.count });
    let share = |it: &Share| {
        json!({
            "id": it.id.to_string(),
            "status": it.status.name(),
            "leastWei": wei(it.least_units),
            "mostWei": wei(it.most_units),
        })
    };
    json!({
        "kind": ending.outcome.name(),
        "blockNumber": ending.moment.map(|moment| moment.block.to_string()),
        "timestamp": ending.moment.map(|moment| moment.time.to_string()),
        "txHash": ending.moment.and_then(|moment| moment.transaction),
        "backingWei": ending.units.map(wei),
        "survivorId": ending.outcome.survivor().map(|id| id.to_string()),
        "children": ending.outcome.children().iter().map(child).collect::<Json>(),
        "payee": ending.outcome.payee(),
        "canReturn": way_back.is_open(),
        "returnSteps": way_back.steps().iter().map(step).collect::<Json>(),
        "returnBarredBy": way_back.barred_by().map(|id| id.to_string()),
        "backing": backing.shares.iter().map(share).collect::<Json>(),
        "backingTruncated": backing.is_cut,
    })
}
