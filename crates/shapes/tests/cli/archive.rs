//! `shapes archive`, and an index that starts from its file.

use crate::support::{
    Chain, Index, PRESENTATION_CHANGES, Process, Provider, QUICK, Quirk, Rows, Store, assert_equals_fresh_sync, shapes,
};
use serde_json::json;
use std::{fmt, fs, path::PathBuf};
use tempfile::TempDir;

/// The place of an archive, which is removed when dropped. It displays as its path.
pub(crate) struct Archive(TempDir);

impl Archive {
    const NAME: &str = "history.archive";

    pub(crate) fn absent() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn of(rpc_url: &str) -> Self {
        let archive = Self::absent();
        archive.write(rpc_url, "");
        archive
    }

    fn with_bytes(bytes: &[u8]) -> Self {
        let archive = Self::absent();
        fs::write(archive.path(), bytes).unwrap();
        archive
    }

    fn path(&self) -> PathBuf {
        self.0.path().join(Self::NAME)
    }

    fn bytes(&self) -> Vec<u8> {
        fs::read(self.path()).unwrap()
    }

    fn start_writing(&self, rpc_url: &str, flags: &str) -> Process {
        Process::start(shapes(&format!("archive --rpc-url {rpc_url} -o {self} {flags}")))
    }

    #[track_caller]
    pub(crate) fn write(&self, rpc_url: &str, flags: &str) {
        assert!(self.start_writing(rpc_url, flags).exit_status().success());
    }

    fn index<'store>(&self, rpc_url: &str, store: &'store Store) -> Index<'store> {
        Index::start(rpc_url, store, &format!("{QUICK} --archive {self}"))
    }

    /// Checks that the archive is all that an index needs beside a node that has only the blocks that come next.
    #[track_caller]
    fn assert_holds_all_of(&self, chain: &Chain) {
        let provider = Provider::start(&chain.url, &[Quirk::PrunedBefore(chain.head() + 1)]);
        chain.add_token_history(9, 2);
        chain.mine(70);
        self.index(&provider.url, &Store::sqlite()).ends_right(chain);
    }

    #[track_caller]
    fn assert_is_refused(&self, chain: &Chain, store: &Store, cause: &str) {
        let command = format!("index --port 0 --rpc-url {} --database {store} --archive {self}", chain.url);
        let error = Process::start(shapes(&command)).error();
        assert!(error.contains(cause) && error.contains(Self::NAME), "{error}");
    }

    /// Checks that a new and an existing database both refuse the archive, and can do without it afterwards.
    #[track_caller]
    fn assert_does_no_harm(&self, chain: &Chain, open: fn() -> Store, cause: &str) {
        let new = open();
        self.assert_is_refused(chain, &new, cause);
        Index::start(&chain.url, &new, QUICK).ends_right(chain);

        let existing = open();
        existing.sync(chain, 10);
        let before = Rows::of(&existing);
        self.assert_is_refused(chain, &existing, cause);
        let differences = Rows::of(&existing).differences(&before);
        assert!(differences.is_empty(), "{differences:#?}");
        Index::start(&chain.url, &existing, QUICK).ends_right(chain);
    }
}

impl fmt::Display for Archive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path().display().fmt(f)
    }
}

#[test]
fn an_index_starts_from_an_archive_and_goes_on_with_a_node_that_has_only_recent_blocks() {
    let chain = Chain::with_history(1, 60);
    chain.send_kinds(&mut chain.traffic(0), PRESENTATION_CHANGES);
    let last_old_log = chain.head();
    chain.mine(150);
    let archive = Archive::of(&chain.url);
    chain.add_token_history(2, 5);
    for open in [Store::sqlite, Store::postgres] {
        let existing = open();
        existing.sync(&chain, 10);
        for (store, quirk) in [(open(), Quirk::PrunedBefore(last_old_log + 20)), (existing, Quirk::RecentOnly(128))] {
            let provider = Provider::start(&chain.url, &[quirk]);
            let index = archive.index(&provider.url, &store);
            index.catches_up(&chain);
            assert_equals_fresh_sync(&store, &chain);
        }
    }
}

#[test]
fn an_archive_that_the_index_has_passed_changes_nothing() {
    let chain = Chain::with_history(1, 20);
    let archive = Archive::of(&chain.url);
    chain.add_token_history(2, 5);
    let provider = Provider::start(&chain.url, &[Quirk::PrunedBefore(chain.head() + 1)]);
    chain.mine(70);
    let store = Store::synced(&chain, chain.head());
    archive.index(&provider.url, &store).ends_right(&chain);
}

#[test]
fn an_archive_ends_at_the_block_that_is_given() {
    let chain = Chain::start("");
    chain.add_token_history(1, 40);
    chain.mine(100);
    let archive = Archive::absent();
    archive.write(&chain.url, &format!("--address {} --from-block 1 --until-block 20", chain.shapes));
    let provider = Provider::start(&chain.url, &[Quirk::PrunedBefore(30)]);
    let store = Store::sqlite();
    let index = archive.index(&provider.url, &store);
    index.stalls_for_lack_of(21..=29);
    provider.set(&[Quirk::PrunedBefore(21)]);
    index.ends_right(&chain);
}

#[test]
fn extending_an_archive_asks_only_for_new_blocks() {
    let chain = Chain::with_history(1, 20);
    chain.mine(2_000);
    let provider = Provider::start(&chain.url, &[Quirk::Range(10)]);
    let archive = Archive::of(&provider.url);
    let writing = provider.calls();
    chain.add_token_history(2, 5);
    archive.write(&provider.url, "");
    let extending = provider.calls() - writing;
    assert!(extending < writing / 3, "{writing} calls to write, and {extending} to extend");
    archive.assert_holds_all_of(&chain);
}

#[test]
fn an_archive_is_extended_from_a_node_that_has_since_pruned() {
    let chain = Chain::with_history(1, 20);
    chain.mine(100);
    let archive = Archive::of(&chain.url);
    let provider = Provider::start(&chain.url, &[Quirk::PrunedBefore(chain.head() - 100)]);
    chain.add_token_history(2, 5);
    chain.mine(70);
    archive.write(&provider.url, "");
    archive.assert_holds_all_of(&chain);
}

#[test]
fn an_archive_is_extended_across_a_reorg_of_its_newest_blocks() {
    let chain = Chain::with_history(1, 20);
    chain.add_token_history(2, 6);
    let archive = Archive::of(&chain.url);
    chain.call("anvil_rollback", json!([4]));
    chain.add_token_history(3, 6);
    archive.write(&chain.url, "");
    archive.assert_holds_all_of(&chain);
}

#[test]
fn no_archive_is_written_or_extended_from_a_node_that_lacks_blocks() {
    let chain = Chain::with_history(1, 20);
    let existing = Archive::of(&chain.url);
    let before = existing.bytes();
    let missed = chain.add_token_history(2, 5);
    chain.mine(150);
    chain.add_token_history(3, 3);
    for quirk in [Quirk::PrunedBefore(missed.end() + 20), Quirk::RecentOnly(128)] {
        let provider = Provider::start(&chain.url, &[quirk, Quirk::NoCalls]);
        let new = Archive::absent();
        for archive in [&new, &existing] {
            let error = archive.start_writing(&provider.url, "").error();
            assert!(error.contains("blocks "), "{quirk:?}: {error}");
        }
        assert!(!new.path().exists() && existing.bytes() == before, "{quirk:?}");
    }
}

#[test]
fn a_file_that_is_no_archive_is_neither_read_nor_overwritten() {
    let chain = Chain::with_history(1, 20);
    let text = "These are somebody's notes, and their only copy.\n".repeat(10);
    let file = Archive::with_bytes(text.as_bytes());
    let error = file.start_writing(&chain.url, "").error();
    assert!(error.contains("is not an archive") && error.contains(Archive::NAME), "{error}");
    file.assert_does_no_harm(&chain, Store::sqlite, "is not an archive");
    assert_eq!(file.bytes(), text.as_bytes());
}

#[test]
fn a_cut_or_altered_archive_is_refused() {
    let chain = Chain::with_history(1, 20);
    let whole = Archive::of(&chain.url).bytes();
    for at in [whole.len() / 2, whole.len() - 1] {
        let mut altered = whole.clone();
        altered[at] ^= 1;
        for bytes in [&whole[..at], &altered] {
            Archive::with_bytes(bytes).assert_does_no_harm(&chain, Store::sqlite, "cut short or altered");
        }
    }
}

#[test]
fn an_archive_of_another_chain_is_neither_read_nor_extended() {
    let chain = Chain::with_history(1, 20);
    let other = chain.stranger();
    other.add_history(2, 20);
    let archive = Archive::of(&other.url);
    archive.assert_does_no_harm(&chain, Store::sqlite, "another chain");

    let before = archive.bytes();
    let error = archive.start_writing(&chain.url, "").error();
    assert!(error.contains("another chain") && archive.bytes() == before, "{error}");
}

#[test]
fn an_archive_of_an_abandoned_branch_is_refused() {
    let chain = Chain::with_history(1, 20);
    let archive = Archive::of(&chain.url);
    chain.call("anvil_rollback", json!([3]));
    chain.add_token_history(2, 6);
    archive.assert_does_no_harm(&chain, Store::sqlite, "not on the node's chain");
}

#[test]
fn a_forged_archive_fails_its_audit() {
    let chain = Chain::with_history(1, 20);
    let transfer = chain.mint_and_transfer();
    chain.mine(70);
    let forger = Provider::start(&chain.url, &[Quirk::Hidden(transfer.transaction), Quirk::NoCalls]);
    let forgery = Archive::of(&forger.url);
    for open in [Store::sqlite, Store::postgres] {
        forgery.assert_does_no_harm(&chain, open, "the contract");
    }
}
