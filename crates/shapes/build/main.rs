//! Gives the binary the text of `--version`.

mod commit;

use std::{env, path::PathBuf};

fn main() {
    println!("cargo::rerun-if-env-changed=SHAPES_COMMIT");
    let given = env::var("SHAPES_COMMIT").ok().filter(|text| !text.trim().is_empty());
    let hash = match given {
        Some(text) => {
            let hash = commit::short_hash(&text);
            if hash.is_none() {
                println!("cargo::error=SHAPES_COMMIT must be a commit's hash, of seven hex digits or more");
            }
            hash
        }
        None => {
            let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("Cargo names the package's folder"));
            let commit = commit::find(&package);
            for source in commit.sources {
                println!("cargo::rerun-if-changed={}", source.display());
            }
            commit.hash
        }
    };
    let commit = hash.as_deref().unwrap_or("unknown commit");
    println!("cargo::rustc-env=SHAPES_VERSION={} ({commit})", env!("CARGO_PKG_VERSION"));
}
