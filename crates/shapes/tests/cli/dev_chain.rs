//! The dev chain by raw JSON-RPC. `tests/clients` tries it with real clients, and against anvil.

use crate::support::{Chain, Dev, fails, quantity, shapes, succeeds};
use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::{SolCall, SolError};
use serde_json::{Value as Json, json};
use shapes_chain::ACCOUNTS;
use shapes_protocol::{
    Denomination, Ladder,
    abi::{IShapeAuctionHouse as House, IShapePacks as Packs, IShapes as I},
};
use shapes_testkit::{AUCTION_HOUSE, Http, Operation, PACKS, Rpc};
use std::{fs, io::Write};
use tempfile::TempDir;

const HOLDER: Address = ACCOUNTS[1].address;

fn mint(rung: usize, quantity: u64) -> Operation {
    let amount = Ladder::MAINNET.wei(Denomination::ALL[rung]);
    let quantity = U256::from(quantity);
    let value = (amount + U256::from(10u64.pow(15))) * quantity;
    Operation { value, ..Operation::new(HOLDER, I::mintBatchCall { amountWei: amount, quantity }) }
}

fn request(rpc: &Rpc, operation: &Operation) -> Json {
    json!({ "from": operation.from, "to": operation.to.address(rpc.shapes), "value": operation.value, "data": operation.data })
}

/// Sends with the node's own estimate, and gives the gas used.
fn gas_used(rpc: &Rpc, operation: &Operation) -> u64 {
    let hash = rpc.call("eth_sendTransaction", json!([request(rpc, operation)]));
    let receipt = rpc.call("eth_getTransactionReceipt", json!([hash]));
    assert_eq!(receipt["status"], "0x1");
    quantity(&receipt["gasUsed"])
}

/// Mints a Shape of this rung, and gives the operation that splits it into the smallest.
fn prepare_split(rpc: &Rpc, rung: usize) -> Operation {
    gas_used(rpc, &mint(rung, 1));
    let id = rpc.view(I::totalMintedCall) - U256::ONE;
    let count = Denomination::ALL[rung].units() as usize;
    Operation::new(HOLDER, I::splitCall { tokenId: id, outDenoms: vec![0; count] })
}

#[test]
fn the_pool_lists_one_senders_transactions_by_decimal_nonce() {
    let chain = Chain::start("");
    let content = |sender: Address| chain.call("txpool_contentFrom", json!([sender]));
    let send = |from: Address, nonce: u64| {
        let transaction = json!({ "from": from, "to": from, "gas": "0x5208", "nonce": U256::from(nonce) });
        let hash = chain.call("eth_sendTransaction", json!([transaction]));
        chain.call("eth_getTransactionByHash", json!([hash]))
    };
    chain.call("anvil_setNonce", json!([HOLDER, 10]));
    chain.call("evm_setAutomine", json!([false]));
    assert_eq!(content(HOLDER), json!({ "pending": {}, "queued": {} }));

    let [first, second, after_gap] = [10, 11, 13].map(|nonce| send(HOLDER, nonce));
    send(ACCOUNTS[2].address, 0);
    assert_eq!(content(HOLDER), json!({ "pending": { "10": first, "11": second }, "queued": { "13": after_gap } }));

    chain.call("evm_mine", json!([]));
    assert_eq!(content(HOLDER), json!({ "pending": {}, "queued": { "13": after_gap } }));
}

#[test]
fn operations_cost_about_what_they_do_on_ethereum() {
    let chain = Chain::start("--no-gas-cap");
    let ids = |range: std::ops::Range<u64>| range.map(U256::from).collect::<Vec<_>>();
    let run = |call: Operation| gas_used(&chain, &call);
    let mut measured = vec![
        ("mint", run(mint(0, 1)), 207_133),
        ("mint ten", run(mint(0, 10)), 839_002),
        (
            "compose five",
            run(Operation::new(HOLDER, I::composeCall { survivorId: U256::ONE, burnIds: ids(2..6) })),
            980_000,
        ),
        ("decompose five", run(Operation::new(HOLDER, I::decomposeCall { survivorId: U256::ONE })), 309_800),
        ("redeem", run(Operation::new(HOLDER, I::redeemCall { tokenId: U256::ONE })), 23_639),
        ("split into 10", run(prepare_split(&chain, 2)), 1_556_305),
        ("split into 100", run(prepare_split(&chain, 4)), 14_143_316),
        ("split into 500", run(prepare_split(&chain, 5)), 70_503_012),
    ];
    let first = chain.view(I::totalMintedCall).to::<u64>();
    chain.call("anvil_setBalance", json!([HOLDER, U256::from(u128::MAX)]));
    run(mint(0, 10_000));
    let apex = Operation::new(
        HOLDER,
        I::composeCall { survivorId: U256::from(first), burnIds: ids(first + 1..first + 10_000) },
    );
    measured.push(("compose 10,000", run(apex), 1_130_000_000));
    measured.push((
        "burn backing",
        run(Operation::new(HOLDER, I::burnBackingCall { tokenId: U256::from(first) })),
        88_001,
    ));

    let rows = measured.iter().map(|(name, ours, theirs)| {
        format!("| {name} | {} | {} |\n", indicatif::HumanCount(*ours), indicatif::HumanCount(*theirs))
    });
    let table: String = rows.collect();
    assert!(crate::docs::read("docs/dev-chain.md").contains(&table), "docs/dev-chain.md should hold:\n{table}");
    // The designer's harness leaves out the 21,000 of a transaction, and cold storage.
    assert!(measured.iter().all(|(_, ours, theirs)| ours.abs_diff(*theirs) < theirs / 20 + 45_000));
}

#[test]
fn a_split_too_large_for_ethereum_fails_here_too() {
    let chain = Chain::start("");
    let too_large = prepare_split(&chain, 5);
    let estimate = chain.ask("eth_estimateGas", json!([request(&chain, &too_large)]));
    assert!(estimate["error"]["message"].to_string().contains("out of gas"));
    assert_eq!(chain.send(&too_large)["status"], "0x0");
    let mut over_the_cap = request(&chain, &too_large);
    over_the_cap["gas"] = "0x1000001".into();
    let refusal = chain.ask("eth_sendTransaction", json!([over_the_cap]));
    assert!(refusal["error"]["message"].to_string().contains("16777216"));
}

#[test]
fn estimates_suffice_for_random_operations() {
    let chain = Chain::start("");
    let mut traffic = chain.traffic(5);
    for _ in 0..200 {
        let mut transaction = request(&chain, &traffic.operation());
        let Some(estimate) = chain.ask("eth_estimateGas", json!([transaction])).get("result").cloned() else {
            continue;
        };
        transaction["gas"] = estimate;
        let hash = chain.call("eth_sendTransaction", json!([transaction]));
        let receipt = chain.call("eth_getTransactionReceipt", json!([hash]));
        assert_eq!(receipt["status"], "0x1");
        traffic.observe(&serde_json::from_value::<Vec<_>>(receipt["logs"].clone()).unwrap());
    }
    assert!(chain.head() > 180);
}

#[test]
fn bad_requests_get_errors_and_never_stop_the_node() {
    let chain = Chain::start("");
    let http = Http::default();
    let call = |method: &str, params: Json| {
        json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string()
    };
    let to_shapes = |data: Vec<u8>| json!([{ "to": chain.shapes, "data": Bytes::from(data) }]);
    let vast_array = [&I::splitCall::SELECTOR[..], &[0; 63], &[0x40], &[0x0f; 32]].concat();
    let vast_mint = mint(0, 1 << 60);
    chain.call("anvil_setBalance", json!([HOLDER, U256::MAX >> 1]));
    for (body, code) in [
        ("{".into(), -32_700),
        ("[".repeat(100_000), -32_700),
        ("[]".into(), -32_600),
        ("7".into(), -32_600),
        (json!(vec![1; 10_001]).to_string(), -32_600),
        (" ".repeat((8 << 20) + 1), -32_600),
        (call("eth_nothing", json!([])), -32_601),
        (call("eth_getBalance", json!(["0x12"])), -32_602),
        (call("eth_sendRawTransaction", json!(["0x02c0"])), -32_602),
        (call("eth_getBalance", json!([HOLDER, "0xffffffffffffffff"])), -32_602),
        (call("eth_feeHistory", json!(["0x1", "0xffffffffffffffff"])), -32_602),
        (call("anvil_mine", json!(["0xffffffffffff"])), -32_005),
        (call("anvil_reorg", json!([99, []])), -32_602),
        (call("eth_call", json!([request(&chain, &vast_mint)])), -32_003),
        (call("eth_call", to_shapes(vast_array)), 3),
    ] {
        let reply = http.send(&chain.url, &[], Some(body.clone())).unwrap().json();
        assert_eq!(reply["error"]["code"], code, "{:.200}: {reply}", body);
    }
    let revert = chain.ask("eth_call", to_shapes(I::ownerOfCall { tokenId: U256::from(9) }.abi_encode()));
    assert_eq!(
        revert["error"]["data"],
        json!(Bytes::from(I::ERC721NonexistentToken { tokenId: U256::from(9) }.abi_encode()))
    );
    for control in ["evm_increaseTime", "evm_setTime", "evm_setNextBlockTimestamp", "anvil_setNextBlockBaseFeePerGas"] {
        chain.ask(control, json!([u64::MAX]));
        chain.call("anvil_mine", json!([2, u64::MAX]));
    }
    assert_eq!(chain.head(), 9);
}

#[test]
fn a_query_for_too_many_logs_names_a_range_that_works() {
    const LOGS_PER_BLOCK: usize = 30_000;
    let chain = Chain::start("");
    // A constructor that counts down, with an empty log at each step.
    let emitter = format!("0x61{LOGS_PER_BLOCK:04x}5b5f5fa06001900380600357");
    let first = chain.head() + 1;
    for _ in 0..8 {
        chain.call("eth_sendTransaction", json!([{ "from": HOLDER, "data": emitter, "gas": "0x1000000" }]));
    }
    let from = format!("{first:#x}");
    let to = format!("{:#x}", first + 6);
    let refusal = &chain.ask("eth_getLogs", json!([{ "fromBlock": from }]))["error"];
    assert_eq!(refusal["code"], -32005);
    assert!(refusal["message"].as_str().unwrap().ends_with(&format!("[{from}, {to}]")), "{refusal}");
    // The limit falls within the seventh block, which comes whole.
    let logs = chain.call("eth_getLogs", json!([{ "fromBlock": from, "toBlock": to }]));
    assert_eq!(logs.as_array().unwrap().len(), 7 * LOGS_PER_BLOCK);
}

#[test]
fn the_state_directory_survives_kills_and_a_torn_write() {
    let directory = TempDir::new().unwrap();
    let flags = format!("--state {}", directory.path().display());
    let file = directory.path().join("chain.jsonl");
    let everything = |chain: &Chain| {
        let logs = chain.call("eth_getLogs", json!([{ "fromBlock": "0x0" }]));
        let balances = ["0x3", "latest"].map(|block| chain.call("eth_getBalance", json!([HOLDER, block])));
        (logs, balances, chain.call("eth_getBlockByNumber", json!(["latest", true])), chain.view(I::totalSupplyCall))
    };
    let mut chain = Chain::start(&format!("{flags} --ladder test"));
    fails(&format!("node --rpc-port 0 {flags}"), "another node");
    for seed in 0..3 {
        chain.add_history(seed, 30);
        chain.call("anvil_reorg", json!([5, []]));
        chain.call("anvil_setBalance", json!([HOLDER, U256::from(10u128.pow(24) + u128::from(seed))]));
        let before = everything(&chain);
        drop(chain);
        fs::File::options().append(true).open(&file).unwrap().write_all(b"{\"block\":{\"hea").unwrap();
        chain = Chain::start(&flags);
        assert_eq!(everything(&chain), before);
    }
    drop(chain);
    fails(&format!("node --rpc-port 0 {flags} --ladder mainnet"), "another ladder");
    let text = fs::read_to_string(&file).unwrap();
    for (changed, cause) in
        [(text.replacen("\"version\":1", "\"version\":2", 1), "upgrade"), (text.replacen("header", "h", 5), "damaged")]
    {
        fs::write(&file, &changed).unwrap();
        fails(&format!("node --rpc-port 0 {flags}"), cause);
        assert_eq!(fs::read_to_string(&file).unwrap(), changed);
    }
}

#[test]
fn dev_starts_with_a_history_and_leaves_nothing_behind() {
    let directory = TempDir::new().unwrap();
    let mut command = shapes("dev --rpc-port 0 --port 0");
    command.current_dir(directory.path()).env("TMPDIR", directory.path());
    let Dev { mut process, api, rpc } = Dev::run(command);
    let count = |list: &str, filter: &str| {
        api.query(&format!("{{ {list}(where: {{{filter}}}) {{ totalCount }} }}"))[list]["totalCount"].as_u64().unwrap()
    };
    assert!((0..9).all(|rung| count("tokens", &format!("live: true, denomIndex: {rung}")) > 0));
    assert!(count("tokens", "composeDepth_gt: 2") > 0 && count("tokens", "splitFromDenom: 2, splitOriginDenom: 4") > 0);
    assert!(count("lineageEdges", "kind: \"revival\"") > 0 && count("holders", "") > 3);
    rpc.call("anvil_reset", json!([]));
    api.catches_up(&rpc);
    assert_eq!(count("tokens", ""), 1);
    process.signal("INT");
    assert!(process.exit_status().success());
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 0);
}

#[test]
fn the_sample_has_packs_and_an_auction_without_new_ids_or_nonces() {
    let dev = Dev::run(shapes("dev --rpc-port 0 --port 0 --ladder test"));
    let rpc = &dev.rpc;
    assert_eq!(rpc.view(I::totalMintedCall), U256::from(101));
    let nonce = |account: Address| quantity(&rpc.call("eth_getTransactionCount", json!([account, "latest"])));
    assert_eq!(ACCOUNTS.map(|account| nonce(account.address)), [7, 17, 7, 7, 9, 0, 0, 0, 0, 0]);

    let customer = ACCOUNTS[4].address;
    assert_eq!(rpc.view_at(PACKS, Packs::totalSupplyCall), U256::from(2));
    assert_eq!(rpc.view_at(PACKS, Packs::ownerOfCall { tokenId: U256::ONE }), customer);
    assert_eq!(rpc.view_at(PACKS, Packs::claimantOfCall { packId: U256::from(3) }), customer);
    let auction = rpc.view_at(AUCTION_HOUSE, House::auctionsCall { auctionId: U256::ZERO });
    assert!(auction.highestUnits == 11 && auction.endTime > rpc.time() + 6 * 24 * 60 * 60);
}

#[test]
fn the_abi_has_every_function_event_and_error() {
    for (contract, function) in [("", "previewSplit"), ("packs", "mergePacks"), ("auction-house", "claimLot")] {
        let abi: Vec<Json> = serde_json::from_str(&succeeds(&format!("abi {contract}"))).unwrap();
        let count = |kind: &str| abi.iter().filter(|item| item["type"] == kind).count();
        let source = succeeds(&format!("abi {contract} --solidity"));
        assert_eq!(
            ["function", "event", "error"].map(count),
            ["    function ", "    event ", "    error "].map(|start| source.matches(start).count())
        );
        assert!(abi.iter().any(|item| item["name"] == function));
    }
}
