//! Fills a dev chain with random history: `generate URL LOGS`.

use serde_json::json;
use shapes_chain::ACCOUNTS;
use shapes_testkit::Rpc;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [url, wanted] = &arguments[..] else { panic!("usage: generate URL LOGS") };
    let (rpc, wanted) = (Rpc::new(url), wanted.parse::<usize>().expect("LOGS is a number"));
    for account in ACCOUNTS {
        rpc.call("anvil_setBalance", json!([account.address, format!("{:#x}", u128::MAX)]));
    }
    let (mut traffic, mut logs) = (rpc.traffic(1), 0);
    while logs < wanted {
        logs += rpc.step(&mut traffic);
    }
    println!("{logs}");
}
