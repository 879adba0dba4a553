//! Finds the commit that a copy of the source is of.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

/// Enough digits to name one commit in any repository of this size.
const DIGITS: usize = 12;
/// `cargo package` writes this file.
const PACKAGE_RECORD: &str = ".cargo_vcs_info.json";
/// `git archive` fills this file in, as .gitattributes asks.
const ARCHIVE_RECORD: &str = "build/commit.txt";

pub(crate) struct Commit {
    pub(crate) hash: Option<String>,
    /// The files whose change may change the hash. Each exists, since Cargo takes one that is missing for changed.
    pub(crate) sources: Vec<PathBuf>,
}

/// `package` is the folder of this crate.
pub(crate) fn find(package: &Path) -> Commit {
    let hash = in_package(package).or_else(|| in_archive(package));
    if let (None, Some(git_folder)) = (&hash, git_folder(package)) {
        return in_clone(&git_folder);
    }
    let sources = [PACKAGE_RECORD, ARCHIVE_RECORD].map(|name| package.join(name));
    Commit { hash, sources: sources.into_iter().filter(|path| path.exists()).collect() }
}

/// The first digits of a text that is a commit's hash.
pub(crate) fn short_hash(text: &str) -> Option<String> {
    let text = text.trim();
    let is_hash = text.len() >= 7 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash.then(|| text[..text.len().min(DIGITS)].to_ascii_lowercase())
}

fn in_package(package: &Path) -> Option<String> {
    let text = fs::read_to_string(package.join(PACKAGE_RECORD)).ok()?;
    short_hash(text.split('"').skip_while(|part| *part != "sha1").nth(2)?)
}

fn in_archive(package: &Path) -> Option<String> {
    short_hash(&fs::read_to_string(package.join(ARCHIVE_RECORD)).ok()?)
}

/// Only a repository at the root of the workspace is ours. One further up merely holds a copy of the source.
fn git_folder(package: &Path) -> Option<PathBuf> {
    let folder = package.parent()?.parent()?.join(".git");
    (package.ends_with("crates/shapes") && folder.exists()).then_some(folder)
}

fn in_clone(git_folder: &Path) -> Commit {
    let git = |arguments: &[&str]| {
        let output = Command::new("git").arg("--git-dir").arg(git_folder).args(arguments).output().ok()?;
        let text = String::from_utf8(output.stdout).ok()?;
        output.status.success().then(|| text.trim_end().to_owned())
    };
    let path_of = |name: &str| git(&["rev-parse", "--git-path", name]).map(PathBuf::from);
    // A branch that is packed has no file until its next commit, so the folder that will hold it is watched.
    let branch = git(&["symbolic-ref", "--quiet", "HEAD"]).and_then(|name| path_of(&name));
    let branch = branch.and_then(|path| path.ancestors().find(|it| it.exists()).map(PathBuf::from));
    let sources = [path_of("HEAD"), branch, path_of("reftable")].into_iter().flatten();
    Commit {
        hash: git(&["rev-parse", "HEAD"]).and_then(|hash| short_hash(&hash)),
        sources: sources.filter(|path| path.exists()).collect(),
    }
}
