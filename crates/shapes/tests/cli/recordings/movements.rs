//! Movements and statements against what the published contract answered at each checkpoint of a recorded chain.

use super::RecordedNode;
use crate::{
    statement::assert_adds_up,
    support::{Index, succeeds, wei},
};
use flate2::read::GzDecoder;
use serde_json::Value as Json;
use std::{
    collections::BTreeMap,
    fs::File,
    io::{BufRead, BufReader},
};

const STATEMENTS: usize = 12;

/// The backing of each account's Shapes.
type Holdings = BTreeMap<(String, i128), i128>;

pub(super) fn check(node: &RecordedNode, index: &Index) {
    let exported = succeeds(&format!("export movements --database {}", index.store));
    let mut rows = csv::Reader::from_reader(exported.as_bytes()).into_records().map(Result::unwrap).peekable();
    let states = File::open(node.file.to_str().unwrap().replace(".jsonl", ".state.jsonl")).unwrap();
    let mut summed = Holdings::new();
    for line in BufReader::new(GzDecoder::new(states)).lines() {
        let state: Json = serde_json::from_str(&line.unwrap()).unwrap();
        let block = state["block"].as_u64().unwrap();
        while let Some(row) = rows.next_if(|row| row[6].parse::<u64>().unwrap() <= block) {
            *summed.entry((row[1].into(), row[2].parse().unwrap())).or_default() += row[3].parse::<i128>().unwrap();
        }
        summed.retain(|_, wei| *wei != 0);
        let holding = |token: &Json| {
            let owner = token["owner"].as_str().unwrap().into();
            ((owner, token["id"].as_i64().unwrap().into()), wei(&token["backingWei"]))
        };
        let held: Holdings =
            state["tokens"].as_array().unwrap().iter().map(holding).filter(|(_, wei)| *wei != 0).collect();
        assert!(!held.is_empty() && summed == held, "the movements differ from the holdings at block {block}");
    }
    assert!(rows.next().is_none(), "movements follow the last checkpoint");

    let mut totals = BTreeMap::<&str, i128>::new();
    for ((account, _), wei) in &summed {
        *totals.entry(account).or_default() += wei;
    }
    for custodian in index.query("{ custodians { address } }")["custodians"].as_array().unwrap() {
        totals.remove(custodian["address"].as_str().unwrap());
    }
    for (account, total) in totals.into_iter().take(STATEMENTS) {
        let statement = &index.query(&format!(r#"{{ statement(account: "{account}") }}"#))["statement"];
        assert_adds_up(statement);
        assert_eq!(wei(&statement["closingWei"]), total);
    }
}
