//! Settings from the environment.

use crate::support::{Chain, Dev, Index, Process, Proxy, ReservedPort, Run, Store, Verdict, shapes, succeeds};
use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
};

/// The variables that a command's help lists.
fn variables_of(command: &str) -> Vec<String> {
    let help = succeeds(&format!("{command} -h"));
    help.split("[env: ").skip(1).map(|rest| rest.split(']').next().unwrap().to_owned()).collect()
}

/// `shapes index`, with no flag.
fn index(rpc_url: &str, store: &Store) -> Command {
    let mut command = shapes("index");
    command.env("ETH_RPC_URL", rpc_url).env("DATABASE_URL", store.to_string()).env("SHAPES_PORT", "0");
    command
}

/// A node that counts its calls.
fn counting(chain: &Chain) -> (Proxy, Arc<AtomicUsize>) {
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&calls);
    let proxy = Proxy::start(&chain.url, move |_, _| {
        counter.fetch_add(1, SeqCst);
        Verdict::Pass
    });
    (proxy, calls)
}

#[test]
fn an_index_and_a_server_run_on_variables_alone() {
    let chain = Chain::with_history(1, 5);
    let store = Store::sqlite();
    let port = ReservedPort::take();
    let mut command = index(&chain.url, &store);
    command.env("SHAPES_PORT", format!(" {}\r", port.number())).env("SHAPES_CHAIN_NAME", "home");
    command.env("SHAPES_CROSS_CHECK", " Yes ").env("SHAPES_ADDRESS", chain.shapes.to_string());
    let writer = Index::run(command, &store);
    writer.catches_up(&chain);
    assert_eq!(writer.url, format!("http://127.0.0.1:{}", port.number()));
    assert_eq!(writer.get("/status").json()["home"]["block"]["number"], chain.head());
    assert_eq!(writer.metric("shapes_cross_checking"), Some(1));

    let mut command = shapes("serve --chain-name flag");
    command.env("DATABASE_URL", store.to_string()).env("SHAPES_PORT", "0").env("SHAPES_CHAIN_NAME", "variable");
    assert_eq!(Index::run(command, &store).get("/status").json()["flag"]["id"], 31337);
}

#[test]
fn spares_come_from_either_variable_and_their_keys_stay_hidden() {
    let chain = Chain::with_history(2, 5);
    let down = Proxy::start(&chain.url, |_, _| Verdict::Status(503));
    let first = format!("{}/first-secret", down.url);
    let second = format!("{}/second,secret?key=third,secret", down.url);
    let (good, calls) = counting(&chain);
    let list = format!("{second},{}/fourth,secret", good.url);
    for (rpc_url, spares) in [(first.clone(), list.as_str()), (format!("{first} {list}"), "")] {
        let store = Store::sqlite();
        calls.store(0, SeqCst);
        let mut command = index(&rpc_url, &store);
        command.env("SHAPES_SPARE_RPC_URL", spares).env("SHAPES_LOG_LEVEL", "debug");
        let running = Index::run(command, &store);
        running.catches_up(&chain);
        assert!(calls.load(SeqCst) > 0);
        assert!(!running.process.log().contains("secret"), "{}", running.process.log());
    }
}

#[test]
fn a_command_that_asks_one_node_takes_the_first_of_a_list() {
    let chain = Chain::start("");
    let (spare, calls) = counting(&chain);
    shapes("show 0").env("ETH_RPC_URL", format!("{},{}", chain.url, spare.url)).succeeds();
    assert_eq!(calls.load(SeqCst), 0);
}

#[test]
fn an_empty_variable_is_unset_unless_it_is_the_token() {
    let chain = Chain::start("");
    let store = Store::sqlite();
    let with_empty_variables = || {
        let mut command = index(&chain.url, &store);
        let optional = variables_of("index").into_iter().filter(|name| name.starts_with("SHAPES_"));
        command.envs(optional.map(|name| (name, ""))).args(["--port", "0", "--until-block", "1"]);
        command
    };
    with_empty_variables().fails("SHAPES_BEARER_TOKEN");
    with_empty_variables().env_remove("SHAPES_BEARER_TOKEN").succeeds();
    index("", &store).fails("ETH_RPC_URL");
    index("", &store).env_remove("ETH_RPC_URL").fails("ETH_RPC_URL");
}

#[test]
fn the_port_that_kubernetes_sets_is_no_setting() {
    let store = Store::sqlite();
    let mut command = shapes(&format!("serve --database {store}"));
    command.env("SHAPES_PORT", "tcp://127.0.0.1:80").fails("`shapes index` creates one");
}

#[test]
fn a_bad_value_names_its_variable_unless_a_flag_gave_it() {
    let chain = Chain::start("");
    let store = Store::sqlite();
    let taken = chain.url.rsplit(':').next().unwrap();
    for (name, value) in [
        ("SHAPES_PORT", "http"),
        ("SHAPES_PORT", taken),
        ("SHAPES_CROSS_CHECK", "maybe"),
        ("SHAPES_PACKS", &format!("{},0x12", chain.shapes)),
        ("SHAPES_POLL_INTERVAL", "0"),
        ("SHAPES_LOG_FORMAT", "xml"),
        ("SHAPES_ARCHIVE", &format!("{store}.absent")),
        ("SHAPES_SPARE_RPC_URL", "ftp://localhost/secret"),
        ("ETH_RPC_URL", "http://me:secret@localhost:port"),
        ("DATABASE_URL", "mysql://me:secret@localhost"),
    ] {
        let output = index(&chain.url, &store).env(name, value).fails(name);
        assert!(!output.contains("secret"), "{output}");
    }
    index(&chain.url, &store).env("SHAPES_CHAIN_NAME", OsStr::from_bytes(b"\xff")).fails("SHAPES_CHAIN_NAME is not");
    let output = shapes("serve --port http").env("SHAPES_PORT", "http").fails("--port");
    assert!(!output.contains("SHAPES_PORT"), "{output}");
}

#[test]
fn the_help_lists_variables_without_their_values() {
    for value in ["", "secret"] {
        let mut command = shapes("index --help");
        command.envs(variables_of("index").into_iter().map(|name| (name, value)));
        assert_eq!(command.succeeds(), succeeds("index --help"));
    }
}

#[test]
fn a_dev_chain_leaves_the_variables_of_an_index_alone() {
    let of_dev = variables_of("dev");
    let with_variables = |arguments: &str| {
        let mut command = shapes(arguments);
        let of_index = variables_of("index").into_iter().filter(|name| !of_dev.contains(name));
        command.envs(of_index.map(|name| (name, "nonsense"))).env("SHAPES_HOST", "127.0.0.2");
        command
    };
    let dev = Dev::run(with_variables("dev --empty --rpc-port 0 --port 0"));
    let node = Process::start(with_variables("node --rpc-port 0"));
    for url in [&dev.api.url, &dev.rpc.url, &node.url_after("JSON-RPC")] {
        assert!(url.starts_with("http://127.0.0.1:"), "{url}");
    }
    assert_eq!(dev.api.get("/status").json()["chain"]["id"], 31337);
}

#[test]
fn the_wallet_says_when_a_variable_chooses_another_contract() {
    let dev = Dev::run(shapes("dev --rpc-port 0 --port 0"));
    let packs = dev.rpc.call("shapes_deployment", serde_json::json!([]))["packs"].as_str().unwrap().to_owned();
    let node = Proxy::start(&dev.rpc.url, |call, reply| {
        if call["method"] == "shapes_deployment" {
            reply["result"]["packs"] = reply["result"]["renderer"].clone();
        }
        Verdict::Pass
    });
    let warns = |command: &mut Command| {
        let output = command.env("ETH_RPC_URL", &node.url).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8_lossy(&output.stderr).contains("SHAPES_PACKS chooses")
    };
    assert!(warns(shapes("pack show 1").env("SHAPES_PACKS", &packs)));
    assert!(!warns(shapes(&format!("pack show 1 --packs {packs}")).env("SHAPES_PACKS", &packs)));
}
