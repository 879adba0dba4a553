//! The docs: the reference pages are generated, and the examples run.

use crate::support::{Dev, Run, in_repository, shapes, succeeds};
use std::{fs, path::Path, process::Command};

pub(crate) fn read(name: &str) -> String {
    fs::read_to_string(in_repository(name)).unwrap_or_default()
}

fn is_generated_as(name: &str, expected: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(in_repository(name), expected).unwrap();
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
fn the_graphql_examples_run() {
    let dev = Dev::run(shapes("dev --rpc-port 0 --port 0"));
    for query in blocks("docs/graphql.md", "graphql").iter().filter(|query| !query.starts_with("subscription")) {
        assert!(dev.api.query(query).as_object().unwrap().values().all(|field| !field.is_null()), "{query}");
    }
}

#[test]
fn the_shell_examples_run() {
    for name in ["docs/start.md", "docs/wallet.md", "docs/packs-and-auctions.md"] {
        let dev = Dev::run(shapes("dev --rpc-port 0 --port 0"));
        let directory = tempfile::TempDir::new().unwrap();
        let script = blocks(name, "sh example").concat().replace("http://127.0.0.1:42069", &dev.api.url);
        let binaries = Path::new(env!("CARGO_BIN_EXE_shapes")).parent().unwrap();
        let output = Command::new("sh")
            .args(["-ec", &script])
            .current_dir(directory.path())
            .env_clear()
            .env("HOME", directory.path())
            .env("ETH_RPC_URL", &dev.rpc.url)
            .env("PATH", format!("{}:/usr/bin:/bin", binaries.display()))
            .succeeds();
        assert!(!output.contains("\"errors\""), "{name}: {output}");
    }
}
