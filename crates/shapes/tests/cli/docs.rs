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

/// The commands that a help text lists.
fn listed_in(help: &str) -> impl Iterator<Item = &str> {
    let listed = help.split_once("Commands:\n").unwrap_or_default().1.lines().take_while(|line| !line.is_empty());
    listed.filter_map(|line| line.split_whitespace().next()).filter(|command| *command != "help")
}

/// Whether a part of a help text is under another heading than those of a command's own arguments.
fn is_shared_flags(part: &str) -> bool {
    let heading = part.lines().next().unwrap_or_default();
    heading.ends_with(':') && !["Arguments:", "Options:"].contains(&heading)
}

#[test]
fn the_command_reference_is_current() {
    let overview = succeeds("--help");
    let mut page = format!("# Commands\n\nGenerated from the binary's own help.\n\n```text\n{overview}```\n");
    let section = |command: &str| succeeds(&format!("{command} -h")).split("\nLogging:").next().unwrap().to_owned();
    for command in listed_in(&overview) {
        let help = section(command);
        page += &format!("\n## {command}\n\n```text\n{help}```\n");
        // The flags that every subcommand shares would fill the page, so each shows only its own.
        for subcommand in listed_in(&help).map(|name| format!("{command} {name}")) {
            let help = section(&subcommand);
            let own = help.split_inclusive("\n\n").take_while(|part| !is_shared_flags(part)).collect::<String>();
            page += &format!("\n### {subcommand}\n\n```text\n{}\n```\n", own.trim_end());
        }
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
    let queries =
        ["docs/graphql.md", "docs/custody.md", "docs/accounts.md"].map(|name| blocks(name, "graphql")).concat();
    for query in queries.iter().filter(|query| !query.starts_with("subscription")) {
        assert!(dev.api.query(query).as_object().unwrap().values().all(|field| !field.is_null()), "{query}");
    }
}

#[test]
fn the_shell_examples_run() {
    for name in ["docs/start.md", "docs/wallet.md", "docs/packs-and-auctions.md", "docs/accounts.md"] {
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
