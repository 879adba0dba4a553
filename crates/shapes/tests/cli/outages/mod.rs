//! Databases that are locked, silent, damaged or read-only, and writers that freeze or stop.

mod files;
mod read_only;
mod writers;

use crate::support::{Api, Process};
use shapes_chain::ACCOUNTS;

/// Checks that every way of asking says that the index is not ready.
#[track_caller]
fn assert_not_ready(api: &Api) {
    assert_eq!(api.get("/ready").status, 503);
    assert_eq!(api.metric("shapes_ready"), Some(0));
    let [payer, payee] = [0, 1].map(|account| ACCOUNTS[account].address);
    let plan = api.ask(&format!(
        r#"{{ planPayment(from: "{payer}", to: "{payee}", amountWei: "10000000000000000") {{ block }} }}"#
    ));
    assert!(plan["errors"][0]["message"].as_str().unwrap().contains("needs an index that is ready"), "{plan}");
    assert!(api.get("/").text.contains("What is shown may be out of date."));
}

#[track_caller]
fn assert_stops_cleanly(process: &mut Process) {
    process.signal("TERM");
    assert!(process.exit_status().success(), "{}", process.log());
}
