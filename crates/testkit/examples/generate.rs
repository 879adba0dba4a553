//! Fills a dev chain with random operations on tokens: `generate URL LOGS`.

use serde_json::json;
use shapes_chain::ACCOUNTS;
use shapes_testkit::Rpc;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [url, wanted] = &arguments[..] else { panic!("usage: generate URL LOGS") };
    let wanted: usize = wanted.parse().expect("LOGS is a number");
    let rpc = Rpc::new(url);
    for account in ACCOUNTS {
        rpc.call("anvil_setBalance", json!([account.address, format!("{:#x}", u128::MAX)]));
    }
    let mut traffic = rpc.traffic(1).tokens_only();
    let mut logs = 0;
    while logs < wanted {
        logs += rpc.step(&mut traffic);
    }
    println!("{logs}");
}
