//! `shapes abi`. tests/clients runs what it writes through forge and tsc.

use crate::support::{Run, shapes, succeeds};
use std::{fs, path::Path, process::Command};
use tempfile::TempDir;

fn write_into(directory: &Path) -> Command {
    let mut command = shapes("abi --foundry");
    command.arg(directory);
    command
}

#[test]
fn the_typescript_form_is_the_json_as_a_constant() {
    for (contract, name) in [("shapes", "shapesAbi"), ("house", "auctionHouseAbi")] {
        let json = succeeds(&format!("abi {contract}"));
        let expected = format!("export const {name} = {} as const;\n", json.trim_end());
        assert_eq!(succeeds(&format!("abi {contract} --typescript")), expected);
    }
}

#[test]
fn files_for_foundry_replace_our_own_however_they_were_saved() {
    let scratch = TempDir::new().unwrap();
    let directory = scratch.path().join("lib/with space");
    write_into(&directory).succeeds();
    let read_both = || ["IShapes.sol", "ShapesBase.sol"].map(|name| fs::read_to_string(directory.join(name)).unwrap());
    let [interface, base] = read_both();
    let as_on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    fs::write(directory.join("IShapes.sol"), as_on_windows(&succeeds("abi --solidity"))).unwrap();
    fs::write(directory.join("ShapesBase.sol"), as_on_windows(&base.replace("deployShapes", "older"))).unwrap();

    write_into(&directory).succeeds();
    assert_eq!(read_both(), [interface, base]);
}

#[test]
fn files_for_foundry_leave_a_users_own_alone() {
    let directory = TempDir::new().unwrap();
    let own = directory.path().join("ShapesStub.sol");
    fs::write(&own, "contract Mine {}").unwrap();
    write_into(directory.path()).fails("ShapesStub.sol was not written by this command");
    assert_eq!(fs::read_to_string(&own).unwrap(), "contract Mine {}");
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
    write_into(&own).fails("cannot make the directory");
}
