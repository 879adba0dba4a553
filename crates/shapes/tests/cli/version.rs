//! `--version`, and how the build finds its commit in each kind of copy of the source.

#[path = "../../build/commit.rs"]
mod commit;

use crate::support::{Run, in_repository, succeeds};
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    time::SystemTime,
};
use tempfile::TempDir;

const PACKAGE: &str = "crates/shapes";

fn shell(folder: &Path, script: &str) -> String {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(folder).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    for role in ["AUTHOR", "COMMITTER"] {
        command.env(format!("GIT_{role}_NAME"), "Test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
    }
    command.succeeds()
}

fn head(folder: &Path) -> Option<String> {
    Some(shell(folder, "git rev-parse HEAD")[..12].into())
}

/// A repository in the folder `clone`, which is laid out as ours is.
fn repository() -> (TempDir, PathBuf) {
    let scratch = TempDir::new().unwrap();
    let clone = scratch.path().join("clone");
    fs::create_dir_all(clone.join(PACKAGE).join("build")).unwrap();
    fs::copy(in_repository(".gitattributes"), clone.join(".gitattributes")).unwrap();
    fs::write(clone.join(PACKAGE).join("build/commit.txt"), "$Format:%H$\n").unwrap();
    shell(&clone, "git init -q; git add .; git commit -qm first");
    (scratch, clone)
}

fn found_in(workspace: &Path) -> Option<String> {
    commit::find(&workspace.join(PACKAGE)).hash
}

#[test]
fn the_version_names_the_commit() {
    let given = option_env!("SHAPES_COMMIT").and_then(commit::short_hash);
    let hash = given.or(commit::find(Path::new(env!("CARGO_MANIFEST_DIR"))).hash);
    let expected = format!("shapes {} ({})\n", env!("CARGO_PKG_VERSION"), hash.as_deref().unwrap_or("unknown commit"));
    assert_eq!(succeeds("--version"), expected);
}

#[test]
fn a_commit_in_a_clone_or_a_worktree_is_noticed_and_other_work_is_not() {
    let (scratch, clone) = repository();
    shell(&clone, "git worktree add -q -b topic/one ../worktree");
    let worktree = scratch.path().join("worktree");
    for (workspace, setup) in
        [(&clone, ":"), (&worktree, ":"), (&clone, "git pack-refs --all"), (&clone, "git checkout -q --detach")]
    {
        shell(workspace, setup);
        let sources = commit::find(&workspace.join(PACKAGE)).sources;
        // Going back in time first keeps a coarse clock from hiding a change.
        sources.iter().for_each(|path| fs::File::open(path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap());
        let has_changed =
            || sources.iter().any(|it| it.metadata().unwrap().modified().unwrap() != SystemTime::UNIX_EPOCH);
        shell(workspace, "echo more >> file; git add file; git status");
        assert!(!has_changed(), "{setup}");
        shell(workspace, "git commit -qm next");
        assert!(has_changed(), "{setup}");
        assert_eq!(found_in(workspace), head(workspace));
    }
}

#[test]
fn an_archive_keeps_its_commit_inside_another_repository() {
    let (scratch, clone) = repository();
    shell(
        scratch.path(),
        "mkdir other; git -C clone archive HEAD | tar -xC other; cd other; git init -q; git add .; git commit -qm other",
    );
    assert_eq!(found_in(&scratch.path().join("other")), head(&clone));
}

#[test]
fn a_plain_copy_takes_no_commit_from_the_repository_around_it() {
    let (_scratch, clone) = repository();
    shell(&clone, "mkdir copy vendor; cp -R crates copy; cp -R crates/shapes vendor; git add .; git commit -qm copies");
    assert_eq!(found_in(&clone.join("copy")), None);
    let vendored = clone.join("vendor/shapes");
    assert_eq!(commit::find(&vendored).hash, None);

    let info = r#"{"git": {"sha1": "0123456789abcdef0123456789abcdef01234567"}, "path_in_vcs": "crates/shapes"}"#;
    fs::write(vendored.join(".cargo_vcs_info.json"), info).unwrap();
    assert_eq!(commit::find(&vendored).hash.unwrap(), "0123456789ab");
}

#[test]
fn the_references_that_an_image_is_given_are_enough() {
    let (scratch, clone) = repository();
    let ignore = fs::read_to_string(in_repository(".dockerignore")).unwrap();
    let copied: Vec<&str> = ignore.lines().filter_map(|line| line.strip_prefix('!')).collect();
    let dockerfile = fs::read_to_string(in_repository("Dockerfile")).unwrap();
    let repair = dockerfile.split_once("\nRUN ").unwrap().1.split_once(" \\\n").unwrap().0;
    shell(&clone, "touch Cargo.toml Cargo.lock; git pack-refs --all; mkdir ../context");
    shell(&clone, &format!("tar -cf - {} | tar -xC ../context; cd ../context; {repair}", copied.join(" ")));
    assert_eq!(found_in(&scratch.path().join("context")), head(&clone));
}
