//! The docs: the reference pages are generated, and the examples run.

use crate::{
    reference,
    support::{Dev, Run, in_repository, shapes},
};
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

/// The Markdown files of the manual, as paths from the root of the repository.
fn pages() -> Vec<String> {
    let files = fs::read_dir(in_repository("docs")).unwrap().map(|file| file.unwrap().file_name());
    let manual = files.map(|name| format!("docs/{}", name.display())).filter(|name| name.ends_with(".md"));
    manual.chain(["README.md".into()]).collect()
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let prose = page.split("```").step_by(2).flat_map(str::lines);
    let headings = prose.filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches('#').trim());
    let is_kept = |letter: &char| letter.is_alphanumeric() || "-_".contains(*letter);
    headings.map(|heading| heading.to_lowercase().replace(' ', "-").chars().filter(is_kept).collect()).collect()
}

#[test]
fn every_link_leads_somewhere() {
    let mut broken = Vec::new();
    for name in pages() {
        let page = read(&name);
        let links = page.split("```").step_by(2).flat_map(|prose| prose.split("](").skip(1));
        for link in links.map(|rest| rest.split(')').next().unwrap()).filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let here = in_repository(&name);
            let target = if file.is_empty() { here } else { here.with_file_name(file) };
            let has_anchor = || anchors(&fs::read_to_string(&target).unwrap()).iter().any(|it| it == anchor);
            if !target.exists() || !(anchor.is_empty() || has_anchor()) {
                broken.push(format!("{name}: {link}"));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_command_reference_is_current() {
    is_generated_as("docs/commands.md", &reference::page());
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
