//! Unsigned calls, in the form that Safe's Transaction Builder reads.

use super::{preview::describe, safe_checksum::checksum};
use crate::files;
use alloy_primitives::Address;
use anyhow::{Context, Result, ensure};
use serde_json::json;
use shapes_plan::{Plan, Step};
use shapes_wallet::{Client, Sender};
use std::{io::Write, path::Path, time::SystemTime};

pub(super) fn write(path: &Path, plan: &Plan, client: &Client, sender: &Sender<'_>, from: Address) -> Result<()> {
    let until_split = plan.effects().position(|effect| matches!(effect.step, Step::Split { .. })).unwrap_or_default();
    let first_steps: Vec<String> =
        plan.effects().take(1 + until_split).map(|effect| effect.step.describe(client.ladder)).collect();
    ensure!(
        !plan.depends_on_new_ids(),
        "this plan cannot be exported: later steps need the ids that a split issues. Export these on their own first, \
         then run this again: {}",
        first_steps.join("; ")
    );
    let transactions = plan.transactions.iter().map(|effects| {
        let (value, data) = sender.call(effects);
        json!({ "to": client.address.to_string(), "value": value.to_string(), "data": data, "description": describe(effects, client.ladder) })
    });
    let mut batch = json!({
        "version": "1.0",
        "chainId": client.chain_id.to_string(),
        "createdAt": SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs() * 1_000),
        "meta": { "name": "Shapes", "createdFromSafeAddress": from.to_string() },
        "transactions": transactions.collect::<Vec<_>>(),
    });
    batch["meta"]["checksum"] = json!(checksum(&batch));
    files::replace(path, |file| Ok(writeln!(file, "{batch:#}")?))
        .with_context(|| format!("cannot write {}", path.display()))
}
