//! `shapes replay`, on files of our own making.

use crate::support::{fails, succeeds};
use flate2::{Compression, write::GzEncoder};
use serde_json::{Value as Json, json};
use shapes_protocol::Ladder;
use shapes_testkit::{SHAPES, World, setup_line};
use std::{fs, io::Write};
use tempfile::TempDir;

fn text(lines: &[Json]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

/// Writes a file of calls without expectations, and gives its lines with what `--print` says added to each.
fn recorded(path: &str) -> Vec<Json> {
    let mut world = World::new(3, Ladder::TEST);
    let mut lines = vec![setup_line(Ladder::TEST)];
    for step in 0..60 {
        let operation = if step % 6 == 5 { world.traffic.spoiled() } else { world.traffic.operation() };
        let to = operation.to.address(SHAPES);
        lines.push(
            json!({ "from": operation.from, "to": to, "value": operation.value.to_string(), "data": operation.data }),
        );
        world.run(operation);
    }
    fs::write(path, text(&lines)).unwrap();
    fails(&format!("replay {path}"), "--print");
    let printed = succeeds(&format!("replay --print {path}"));
    assert_eq!(printed.lines().count(), lines.len());
    for (line, expect) in lines.iter_mut().zip(printed.lines()) {
        line["expect"] = serde_json::from_str(expect).unwrap();
    }
    lines
}

#[test]
fn what_is_printed_replays_however_the_file_was_saved() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("calls").display().to_string();
    let plain = text(&recorded(&path));
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(plain.as_bytes()).unwrap();
    let windows = format!("\u{feff}{}", plain.replace('\n', "\r\n\r\n"));
    for bytes in [plain.trim_end().into(), gzip.finish().unwrap(), windows.into_bytes()] {
        fs::write(&path, bytes).unwrap();
        assert!(succeeds(&format!("replay {path}")).contains("0 mismatches"));
    }
}

#[test]
fn a_mismatch_is_decoded_and_a_bad_file_is_named() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("calls").display().to_string();
    let mut lines = recorded(&path);
    lines[0]["expect"]["logs"][3]["data"] = format!("0x{:064x}", 6).into();
    fs::write(&path, text(&lines)).unwrap();
    fails(&format!("replay {path}"), "InkGene(tokenId: 0, gene: 6)");

    lines[0]["version"] = 2.into();
    for (content, cause) in [(text(&lines), "version is 2"), (String::new(), "empty"), ("{\"format\"".into(), "line 1")]
    {
        fs::write(&path, content).unwrap();
        fails(&format!("replay {path}"), cause);
    }
    fails(&format!("replay {path}.missing"), "calls.missing");
}
