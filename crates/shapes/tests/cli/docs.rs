//! The docs: the reference pages are generated, and the examples run.

use crate::support::{Api, Process, Run, shapes, succeeds};
use shapes_testkit::{Http, Rpc};
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(name)
}

pub(crate) fn read(name: &str) -> String {
    fs::read_to_string(path(name)).unwrap_or_default()
}

fn is_generated_as(name: &str, expected: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path(name), expected).unwrap();
    }
    assert!(read(name) == expected, "{name} is out of date; run the tests with UPDATE_DOCS=1");
}

/// The fenced blocks with this info string.
fn blocks(name: &str, info: &str) -> Vec<String> {
    let text = read(name);
    let blocks: Vec<String> =
        text.split(&format!("```{info}\n")).skip(1).map(|rest| rest.split("```").next().unwrap().into()).collect();
    assert!(!blocks.is_empty(), "{name} has no {info} block");
    blocks
}

#[test]
fn the_command_reference_is_current() {
    let overview = succeeds("--help");
    let listed = overview.split_once("Commands:\n").unwrap().1.lines().take_while(|line| !line.is_empty());
    let mut page = format!("# Commands\n\nGenerated from the binary's own help.\n\n```text\n{overview}```\n");
    for command in listed.filter_map(|line| line.split_whitespace().next()).filter(|command| *command != "help") {
        let help = succeeds(&format!("{command} -h"));
        page += &format!("\n## {command}\n\n```text\n{}```\n", help.split("\nLogging:").next().unwrap());
    }
    is_generated_as("docs/commands.md", &page);
}

#[test]
fn the_schema_is_current() {
    is_generated_as("docs/schema.graphql", &shapes_web::schema());
}

#[test]
fn the_examples_run() {
    for name in ["docs/start.md", "docs/wallet.md", "docs/graphql.md"] {
        let (dev, directory) = (Process::start(shapes("dev --rpc-port 0 --port 0")), tempfile::TempDir::new().unwrap());
        let (api, rpc) =
            (Api { url: dev.url_after("GraphQL"), http: Http::default() }, Rpc::new(&dev.url_after("JSON-RPC")));
        api.catches_up(&rpc);
        if name == "docs/graphql.md" {
            let queries = blocks(name, "graphql").into_iter().filter(|query| !query.starts_with("subscription"));
            queries.for_each(|query| {
                assert!(api.query(&query).as_object().unwrap().values().all(|field| !field.is_null()))
            });
            continue;
        }
        let script = blocks(name, "sh example").concat().replace("http://127.0.0.1:42069", &api.url);
        let binaries = Path::new(env!("CARGO_BIN_EXE_shapes")).parent().unwrap();
        let mut shell = Command::new("sh");
        shell
            .args(["-ec", &script])
            .current_dir(directory.path())
            .env_clear()
            .env("HOME", directory.path())
            .env("ETH_RPC_URL", &rpc.url);
        assert!(!shell.env("PATH", format!("{}:/usr/bin:/bin", binaries.display())).succeeds().contains("\"errors\""));
    }
}
