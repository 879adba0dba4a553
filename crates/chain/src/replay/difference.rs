//! How two outcomes differ, in words.

use super::format::Outcome;
use crate::describe;
use alloy_primitives::Log;
use std::collections::BTreeSet;

/// Characters shown of a long value, around the place where it first differs.
const WINDOW: usize = 400;

pub(super) fn between(expected: &Outcome, actual: &Outcome, calldata: &[u8]) -> Vec<String> {
    let mut differences = Vec::new();
    let both = [expected, actual];
    if (expected.ok, &expected.output) != (actual.ok, &actual.output) {
        let raw = both.map(|outcome| outcome.output.to_string());
        differences.push(contrast("result", both.map(|outcome| result(outcome, calldata)), raw));
    }
    // After one log is missing all later ones differ, so only the first is shown.
    let count = expected.logs.len().max(actual.logs.len());
    if let Some(index) = (0..count).find(|index| expected.logs.get(*index) != actual.logs.get(*index)) {
        let logs = both.map(|outcome| outcome.logs.get(index));
        let decoded = logs.map(|log| log.map_or("no log".into(), |log| describe::log(&log.data)));
        let raw = |log: &Log| format!("from {:#x}: {}", log.address, describe::raw_log(&log.data));
        let title = format!("log {index} (of {} expected, {} actual)", expected.logs.len(), actual.logs.len());
        differences.push(contrast(&title, decoded, logs.map(|log| log.map(raw).unwrap_or_default())));
    }
    for account in both.iter().flat_map(|outcome| outcome.balances.keys()).collect::<BTreeSet<_>>() {
        let balances =
            both.map(|outcome| outcome.balances.get(account).map_or("unchanged".into(), |wei| wei.0.to_string()));
        if balances[0] != balances[1] {
            differences.push(contrast(&format!("balance of {account:#x}"), balances, Default::default()));
        }
    }
    differences
}

fn result(outcome: &Outcome, calldata: &[u8]) -> String {
    let (verb, decoded) = match outcome.ok {
        true => ("returns", describe::result(calldata, &outcome.output)),
        false => ("reverts with", describe::error(&outcome.output)),
    };
    let raw = || if outcome.output.is_empty() { "no data".into() } else { outcome.output.to_string() };
    format!("{verb} {}", decoded.unwrap_or_else(raw))
}

/// Shows the expected and the actual value, decoded. It falls back on the raw form when
/// the difference is in bytes that decoding ignores.
fn contrast(title: &str, decoded: [String; 2], raw: [String; 2]) -> String {
    let texts = if decoded[0] == decoded[1] { raw } else { decoded };
    let common = texts[0].chars().zip(texts[1].chars()).take_while(|(a, b)| a == b).count();
    let start = common.saturating_sub(WINDOW / 2);
    let [expected, actual] = texts.map(|text| {
        let shown: String = text.chars().skip(start).take(WINDOW).collect();
        // The name of an event or error is kept even when the window starts after it.
        let name = text.find('(').filter(|end| *end < start).map_or("", |end| &text[..=end]);
        let cut_before = if start > 0 { "…" } else { "" };
        let cut_after = if text.chars().count() > start + WINDOW { "…" } else { "" };
        format!("{name}{cut_before}{shown}{cut_after}")
    });
    format!("  {title}\n    expected: {expected}\n    actual:   {actual}")
}
